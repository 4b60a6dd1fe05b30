"""Faster, coarser arithmetic in the networks, and never in the loss."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from skgcl.objectives import Objective

PRECISIONS = ("float32", "tf32", "bfloat16")

_AMPERE = (8, 0)
_MATMUL = torch.backends.cuda.matmul
# Once anyone has used the newer switch, reading the older one is an error.
_SWITCH, _COARSE, _EXACT = (
    ("fp32_precision", "tf32", "ieee")
    if hasattr(_MATMUL, "fp32_precision")
    else ("allow_tf32", True, False)
)

Forward = Callable[..., Tensor]


def is_available(precision: str, device: torch.device) -> bool:
    """Tell whether a device has this arithmetic."""
    if device.type == "cuda" and precision != "float32":
        return torch.cuda.get_device_capability(device) >= _AMPERE
    return precision == "float32" or (precision, device.type) == ("bfloat16", "cpu")


@contextmanager
def at_precision(precision: str, model: nn.Module, device: torch.device) -> Iterator[Forward]:
    """Yield a model's forward pass at this precision, and leave torch's settings as found."""

    def forward(*views: Any) -> Tensor:
        with torch.autocast(device.type, torch.bfloat16):
            return model(*views)

    with ExitStack() as undo:
        if precision == "tf32":
            undo.callback(setattr, _MATMUL, _SWITCH, getattr(_MATMUL, _SWITCH))
            _coarse()
            # The setting is global, so it is switched at an objective's borders, both ways.
            for loss in (each for each in model.modules() if isinstance(each, Objective)):
                undo.enter_context(loss.register_forward_pre_hook(_exact))
                undo.enter_context(loss.register_forward_hook(_coarse))
                undo.enter_context(loss.register_full_backward_pre_hook(_exact))
                undo.enter_context(loss.register_full_backward_hook(_coarse))
        yield forward if precision == "bfloat16" else model.__call__


def _coarse(*_: Any) -> None:
    setattr(_MATMUL, _SWITCH, _COARSE)


def _exact(*_: Any) -> None:
    setattr(_MATMUL, _SWITCH, _EXACT)
