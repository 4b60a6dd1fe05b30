"""The device that a fit offers to its decompositions."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import torch

_CPU = torch.device("cpu")
_WORKPLACE: ContextVar[tuple[torch.device, float]] = ContextVar("workplace", default=(_CPU, 0))


@contextmanager
def working_on(device: torch.device, budget: float) -> Iterator[None]:
    """Offer a fit's GPU to the decompositions, which are cached and so take no such argument."""
    # Apple's has no float64, which some of them take.
    token = _WORKPLACE.set((_CPU if device.type == "mps" else device, budget))
    try:
        yield
    finally:
        _WORKPLACE.reset(token)


def device_for(n_bytes: float) -> torch.device:
    """Return the device that is on offer, if the work fits its budget, and else the CPU."""
    device, budget = _WORKPLACE.get()
    return device if n_bytes <= budget else _CPU
