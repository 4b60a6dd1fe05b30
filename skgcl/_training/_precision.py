"""Faster, coarser arithmetic in the networks, and never in the loss."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import Tensor, nn

PRECISIONS = ("float32", "tf32", "bfloat16")

Forward = Callable[..., Tensor]


def is_available(precision: str, device: torch.device) -> bool:
    """Tell whether a device has this arithmetic."""
    return precision != "tf32" or device.type == "cuda"


@contextmanager
def at_precision(
    precision: str, forward: Forward, objective: nn.Module, device: torch.device
) -> Iterator[Forward]:
    """Yield a model's forward pass at this precision, and leave torch's settings as found."""
    with ExitStack() as undo:
        if precision == "bfloat16":
            forward = _in_bfloat16(forward, device)
            vars(objective)["forward"] = _in_float32(objective.forward, device)
            undo.callback(vars(objective).pop, "forward")
        elif precision == "tf32":
            undo.callback(torch.set_float32_matmul_precision, torch.get_float32_matmul_precision())
            _coarse()
            # The setting is global, so it is switched at the objective's borders, both ways.
            undo.enter_context(objective.register_forward_pre_hook(_exact))
            undo.enter_context(objective.register_forward_hook(_coarse))
            undo.enter_context(objective.register_full_backward_pre_hook(_exact))
            undo.enter_context(objective.register_full_backward_hook(_coarse))
        yield lambda *views: forward(*views)  # No module, which skorch would want to manage.


def _in_bfloat16(forward: Forward, device: torch.device) -> Forward:
    def narrowed(*views: Any) -> Tensor:
        with torch.autocast(device.type, torch.bfloat16):
            return forward(*views)

    return narrowed


def _in_float32(forward: Forward, device: torch.device) -> Forward:
    def widened(*inputs: Tensor) -> Tensor:
        with torch.autocast(device.type, enabled=False):
            return forward(*(each.float() if each.is_floating_point() else each for each in inputs))

    return widened


def _coarse(*_: Any) -> None:
    torch.set_float32_matmul_precision("high")


def _exact(*_: Any) -> None:
    torch.set_float32_matmul_precision("highest")
