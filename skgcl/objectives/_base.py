"""What every objective is."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from skgcl._utils.part import Part


class Objective(Part, nn.Module):
    """The base of all objectives: store the parameters and write ``forward(first, second)``."""

    def __init__(self) -> None:
        nn.Module.__init__(self)

    __post_init__ = __init__  # For subclasses that are dataclasses.

    def __call__(self, *inputs: Any, **options: Any) -> Tensor:
        """Return the loss, which stays in float32 where autocast narrows the networks."""
        kind = inputs[0].device.type if inputs and isinstance(inputs[0], Tensor) else "cpu"
        if not (torch.amp.is_autocast_available(kind) and torch.is_autocast_enabled(kind)):
            return super().__call__(*inputs, **options)
        with torch.autocast(kind, enabled=False):
            return super().__call__(*map(_widened, inputs), **options)

    def _check_paired(self, first: Tensor, second: Tensor, min_rows: int = 2) -> None:
        self._check_params()
        name = type(self).__name__
        if first.ndim != 2 or first.shape != second.shape:
            raise ValueError(
                f"{name} pairs the rows of two matrices of one shape, got {tuple(first.shape)} "
                f"and {tuple(second.shape)}."
            )
        if len(first) < min_rows:
            raise ValueError(
                f"{name} needs at least {min_rows} samples, got {len(first)}. Use a larger batch."
            )


def _widened(value: Any) -> Any:
    return value.float() if getattr(value, "dtype", 0) in (torch.bfloat16, torch.half) else value


def unit_rows(rows: Tensor) -> Tensor:
    """Scale rows to length 1, as ``F.normalize`` does, in a third of its passes over memory."""
    return _UnitRows.apply(rows)


class _UnitRows(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, rows: Tensor) -> Tensor:
        lengths = torch.linalg.vector_norm(rows, dim=1, keepdim=True)
        # A zero row has no direction, and dividing by a tiny floor would blow up its gradient.
        scale = torch.where(lengths <= 1e-12, 0, 1 / lengths)
        units = rows * scale
        ctx.save_for_backward(units, scale)
        return units

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        units, scale = ctx.saved_tensors
        along = torch.linalg.vecdot(gradient, units)[:, None]
        return torch.addcmul(gradient, units, along, value=-1).mul_(scale)
