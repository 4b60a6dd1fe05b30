"""Small layers that encoders and heads are made of."""

import math
from collections.abc import Callable
from typing import Any, TypeVar

import torch
from torch import Tensor, nn
from torch.utils.hooks import RemovableHandle

from skgcl._tensors import Features, for_sums
from skgcl._utils.dense import linear, suits_convolution
from skgcl._utils.part import check_choice, is_built_in

Rows = TypeVar("Rows", bound=Tensor | Features)


def arguments_of(variables: dict[str, Any]) -> dict[str, Any]:
    """Return, from a constructor's first ``locals()``, what a model file rebuilds it from."""
    return {name: value for name, value in variables.items() if name not in ("self", "__class__")}


def first_rows(rows: Rows, count: int) -> Rows:
    """Slice only if there is something to cut off, since a slice's gradient is a copy."""
    return rows if len(rows) == count else rows[:count]  # type: ignore[return-value]


def glorot(weight: Tensor) -> None:
    """Draw Glorot's uniform weights for the matrices in the last two dimensions."""
    bound = math.sqrt(6 / sum(weight.shape[-2:]))
    nn.init.uniform_(weight, -bound, bound)


class Hookable(nn.Module):
    """A module that knows whether it was ever given a hook, which a short cut would pass by."""

    _was_hooked = False

    def register_forward_hook(self, hook: Any, **options: Any) -> RemovableHandle:
        """Register it as torch does."""
        self._was_hooked = True
        return super().register_forward_hook(hook, **options)

    def register_forward_pre_hook(self, hook: Any, **options: Any) -> RemovableHandle:
        """Register it as torch does."""
        self._was_hooked = True
        return super().register_forward_pre_hook(hook, **options)


def is_as_built(module: nn.Module) -> bool:
    """Tell whether a module is skgcl's own and has had no hook."""
    return isinstance(module, Hookable) and is_built_in(module) and not module._was_hooked  # noqa: SLF001


class Projection(nn.Module):
    """A linear map without bias that also takes sparse or lazily masked features."""

    def __init__(self, in_dim: int, out_dim: int) -> None:
        super().__init__()
        # One contiguous row per input column, which is what a sparse product gathers.
        self.weight = nn.Parameter(torch.empty(in_dim, out_dim))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Draw new weights."""
        glorot(self.weight)

    def forward(self, inputs: Tensor | Features) -> Tensor:
        """Return ``inputs @ weight``."""
        return linear(inputs, self.weight) if isinstance(inputs, Tensor) else inputs @ self.weight

    def extra_repr(self) -> str:
        """Show the widths."""
        return "{}, {}".format(*self.weight.shape)


class Linear(nn.Linear):
    """torch's layer, with the faster of two kernels."""

    def forward(self, inputs: Tensor) -> Tensor:
        """Return ``inputs @ weight.T + bias``."""
        if not suits_convolution(inputs, self.weight.T) or torch.is_autocast_enabled("cpu"):
            return super().forward(inputs)
        rows = linear(inputs, self.weight.T)
        return rows if self.bias is None else rows.add_(self.bias)


class PReLU(nn.PReLU):
    """PReLU with one slope, and a backward pass several times faster than torch's on the CPU."""

    def __init__(self) -> None:
        super().__init__(num_parameters=1)

    def forward(self, inputs: Tensor) -> Tensor:
        """Scale the negative inputs by the learnt slope."""
        return _PReLU.apply(inputs, self.weight.to(inputs.dtype))


class _PReLU(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor, slope: Tensor) -> Tensor:
        ctx.save_for_backward(inputs, slope)
        return torch.prelu(inputs, slope)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        inputs, slope = ctx.saved_tensors
        gradient = gradient.to(inputs.dtype)  # Autocast may have narrowed the output.
        where_positive = torch.ops.aten.threshold_backward(gradient, inputs, 0)
        # The negative part is what is left of the whole, and needs no tensor of its own.
        flat = for_sums(inputs).flatten()
        whole, positive = (for_sums(each).flatten() @ flat for each in (gradient, where_positive))
        return where_positive.lerp_(gradient, slope), (whole - positive).reshape(1)


ACTIVATIONS: dict[str, Callable[[], nn.Module]] = {
    "relu": nn.ReLU,
    "prelu": PReLU,
    "rrelu": nn.RReLU,
    "leaky_relu": nn.LeakyReLU,
    "elu": nn.ELU,
    "gelu": nn.GELU,
    "silu": nn.SiLU,
    "tanh": nn.Tanh,
    "identity": nn.Identity,
}

NORMS: dict[str | None, Callable[[int], nn.Module]] = {
    "batch": nn.BatchNorm1d,
    "layer": nn.LayerNorm,
    None: nn.Identity,
}


def make_activation(name: str) -> nn.Module:
    """Build an activation by name."""
    check_choice("activation", name, ACTIVATIONS)
    return ACTIVATIONS[name]()


def make_norm(name: str | None, width: int) -> nn.Module:
    """Build a normalisation layer by name."""
    check_choice("norm", name, NORMS)
    return NORMS[name](width)
