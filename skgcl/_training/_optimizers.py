"""Adam and AdamW for the CPU, which leave the GPU alone.

Before each step, torch's own ask CUDA whether a graph is being captured, wherever the weights are.
That starts CUDA, and so fails where a GPU is visible but broken, busy or inherited by a fork. These
run the same kernel on the same state without asking.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch.optim import Adam, AdamW, Optimizer
from torch.optim.adam import adam
from torch.optim.adamw import adamw

_MOMENTS = ("exp_avg", "exp_avg_sq")
_OPTIONS = ("lr", "weight_decay", "eps", "amsgrad", "maximize", "fused")


class CPUAdam(Adam):
    """Adam, for weights on the CPU."""

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        return _step(self, adam, closure)


class CPUAdamW(AdamW):
    """AdamW, for weights on the CPU."""

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        return _step(self, adamw, closure)


def for_device(optimizer: type[Optimizer], device: torch.device) -> type[Optimizer]:
    """Return the class to use in place of an optimiser on this device."""
    on_cpu: dict[type[Optimizer], type[Optimizer]] = {Adam: CPUAdam, AdamW: CPUAdamW}
    return on_cpu.get(optimizer, optimizer) if device.type == "cpu" else optimizer


def _step(optimizer: Optimizer, update: Callable[..., None], closure: Any) -> Any:
    loss = None if closure is None else closure()
    for group in optimizer.param_groups:
        weights = [each for each in group["params"] if each.grad is not None]
        states = [optimizer.state[each] for each in weights]
        for each, state in zip(weights, states, strict=True):
            if not state:
                state["step"] = torch.zeros((), dtype=torch.float32, device="cpu")
                state |= {name: torch.zeros_like(each) for name in _MOMENTS}
        with torch.no_grad():
            update(
                weights,
                [each.grad for each in weights],
                *([state[name] for state in states] for name in _MOMENTS),
                [],
                [state["step"] for state in states],
                beta1=group["betas"][0],
                beta2=group["betas"][1],
                **{name: group[name] for name in _OPTIONS},
            )
    return loss
