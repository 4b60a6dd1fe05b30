"""Products of large dense matrices, by the faster of two kernels."""

import functools
import itertools
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.nn.grad import conv2d_weight

from skgcl._utils.buffers import empty

_LEAST_WORK = 2**25  # In multiplications.
_STEP, _ROWS_AT_ONCE = 64, 2**12


def matmul(left: Tensor, right: Tensor) -> Tensor:
    """Multiply matrices that need no gradient, whatever autocast is in force."""
    if not suits_convolution(left, right):
        return torch.mm(left, right, out=empty((len(left), right.shape[1]), left))
    with torch.autocast("cpu", enabled=False):
        if left.T.is_contiguous():
            pieces = zip(left.T.split(_ROWS_AT_ONCE), right.split(_ROWS_AT_ONCE), strict=True)
            return functools.reduce(Tensor.add_, itertools.starmap(_summed_over_rows, pieces))
        if len(left) <= _ROWS_AT_ONCE:
            return _by_rows(left, right)
        result = empty((len(left), right.shape[1]), left)
        for rows, own in zip(left.split(_ROWS_AT_ONCE), result.split(_ROWS_AT_ONCE), strict=True):
            own.copy_(_by_rows(rows, right))
        return result


def suits_convolution(left: Tensor, right: Tensor) -> bool:
    """Tell whether a product is faster as a convolution of size 1.

    torch multiplies with MKL, which leaves AVX-512 unused on AMD's processors. It convolves with
    oneDNN, which is twice as fast there.
    """
    return (
        left.numel() * right.shape[-1] >= _LEAST_WORK
        and min(*left.shape, right.shape[-1]) >= _STEP
        and left.is_cpu
        and left.ndim == right.ndim == 2
        and left.dtype == right.dtype == torch.float32
        and _has_idle_vectors()
        and bool(torch.backends.mkldnn.enabled)
    )


@functools.cache
def _has_idle_vectors() -> bool:
    facts: dict[str, Any] = getattr(torch.cpu, "get_capabilities", dict)()  # In newer torch.
    is_wide = torch.backends.cpu.get_cpu_capability() == "AVX512"
    return "AMD" in facts.get("cpu_name", "") and is_wide and torch.backends.mkldnn.is_available()


def _padded(rows: Tensor) -> Tensor:
    """Add rows of zeros up to a round number, since oneDNN compiles a kernel for each size."""
    if len(rows) > _ROWS_AT_ONCE or not (lacking := -len(rows) % _STEP):
        return rows.contiguous()
    return torch.cat([rows, rows.new_zeros(lacking, rows.shape[1])])


def _first(rows: Tensor, count: int) -> Tensor:
    return rows[:count].detach()  # As a view, autograd would not let a layer change it in place.


def _as_image(rows: Tensor) -> Tensor:
    return _padded(rows).view(1, -1, 1, rows.shape[1]).permute(0, 3, 1, 2)


def _by_rows(left: Tensor, right: Tensor) -> Tensor:
    if right.T.is_contiguous():
        image = F.conv2d(_as_image(left), right.T[:, :, None, None])
    else:
        image = F.conv_transpose2d(_as_image(left), right.contiguous()[:, :, None, None])
    return _first(image.permute(0, 2, 3, 1).flatten(0, 2), len(left))


def _summed_over_rows(left: Tensor, right: Tensor) -> Tensor:
    """Return ``left.T @ right``."""
    shape = left.shape[1], right.shape[1]
    return conv2d_weight(_as_image(right), (*shape, 1, 1), _as_image(left)).reshape(shape)


def linear(rows: Tensor, weight: Tensor) -> Tensor:
    """Return ``rows @ weight``, with gradients."""
    if not suits_convolution(rows, weight) or torch.is_autocast_enabled("cpu"):
        return rows @ weight
    return _Linear.apply(rows, weight)


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, rows: Tensor, weight: Tensor) -> Tensor:
        ctx.save_for_backward(rows, weight, padded := _padded(rows))
        return _first(matmul(padded, weight), len(rows))

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, Tensor | None]:
        (given, weight, rows), needs = ctx.saved_tensors, ctx.needs_input_grad
        if torch.is_grad_enabled():  # For a second derivative.
            return gradient @ weight.T, given.T @ gradient
        gradient = _padded(gradient)
        to_rows = _first(matmul(gradient, weight.T), len(given)) if needs[0] else None
        if not needs[1]:
            return to_rows, None
        is_turned = weight.T.is_contiguous()  # In its own layout, a gradient is not copied.
        return to_rows, matmul(gradient.T, rows).T if is_turned else matmul(rows.T, gradient)
