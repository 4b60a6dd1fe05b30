"""Faster, coarser arithmetic in the networks, and never in the loss."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from typing import Any

import torch
from torch import Tensor, nn

from skgcl.objectives import Objective

PRECISIONS = ("float32", "tf32", "bfloat16")

Forward = Callable[..., Tensor]


def is_available(precision: str, device: torch.device) -> bool:
    """Tell whether a device has this arithmetic."""
    return precision != "tf32" or device.type == "cuda"


@contextmanager
def at_precision(precision: str, model: nn.Module, device: torch.device) -> Iterator[Forward]:
    """Yield a model's forward pass at this precision, and leave torch's settings as found."""

    def forward(*views: Any) -> Tensor:
        with torch.autocast(device.type, torch.bfloat16, enabled=precision == "bfloat16"):
            return model(*views)

    with ExitStack() as undo:
        if precision == "tf32":
            undo.callback(torch.set_float32_matmul_precision, torch.get_float32_matmul_precision())
            _coarse()
            # The setting is global, so it is switched at an objective's borders, both ways.
            for loss in (each for each in model.modules() if isinstance(each, Objective)):
                undo.enter_context(loss.register_forward_pre_hook(_exact))
                undo.enter_context(loss.register_forward_hook(_coarse))
                undo.enter_context(loss.register_full_backward_pre_hook(_exact))
                undo.enter_context(loss.register_full_backward_hook(_coarse))
        yield forward


def _coarse(*_: Any) -> None:
    torch.set_float32_matmul_precision("high")


def _exact(*_: Any) -> None:
    torch.set_float32_matmul_precision("highest")


def without_autocast(device: torch.device) -> AbstractContextManager[Any]:
    """Shut out a caller's autocast, since `precision` alone is to decide the arithmetic."""
    is_possible = torch.amp.is_autocast_available(device.type)
    return torch.autocast(device.type, enabled=False) if is_possible else nullcontext()
