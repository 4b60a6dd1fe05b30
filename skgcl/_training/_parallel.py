"""One fit in several processes, which torchrun has started."""

import atexit
import inspect
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from skorch import NeuralNet
from skorch.callbacks import Callback
from torch import Tensor, distributed as dist, nn
from torch.nn.parallel import DistributedDataParallel

from skgcl._tensors import Shard
from skgcl._utils.random import generators
from skgcl.contrast._internal import Branch, sum_over_processes


def join_processes(device: torch.device, fit_key: str) -> Shard:
    """Join the process group, and require all its members to be running the same fit."""
    if device.type == "mps":
        raise ValueError("data_parallel=True does not work with device='mps'. Use device='cpu'.")
    if not dist.is_initialized():
        if "WORLD_SIZE" not in os.environ:
            raise ValueError(
                "data_parallel=True needs a group of processes, and this one is alone. Start the "
                "script with torchrun, or set data_parallel=False."
            )
        dist.init_process_group(_backend_for(device))
        atexit.register(_leave_group)
    keys: list[Any] = [None] * dist.get_world_size()
    with _current(device):
        dist.all_gather_object(keys, fit_key)
    if odd := [rank for rank, key in enumerate(keys) if key != keys[0]]:
        raise ValueError(
            f"Process {odd[0]} has other data, parameters or library versions than process 0. "
            "Give every process the whole of X and an equal estimator; fit shares out the batches."
        )
    return Shard(dist.get_rank(), dist.get_world_size())


def _leave_group() -> None:
    if dist.is_initialized():
        dist.destroy_process_group()


def _backend_for(device: torch.device) -> str:
    """Return NCCL if it is there and each process has a GPU to itself, as it demands."""
    if device.type != "cuda" or not dist.is_nccl_available():
        return "gloo"
    is_crowded = int(os.environ.get("LOCAL_WORLD_SIZE", 1)) > torch.cuda.device_count()
    return "gloo" if is_crowded else "nccl"


@contextmanager
def spanning_processes(model: nn.Module, device: torch.device) -> Iterator[nn.Module]:
    """Yield the model as one that sees all processes' samples and averages their gradients.

    Each process encodes its own part of a batch. The heads and the objective then get all parts.
    """
    branches = [module for module in model.modules() if isinstance(module, Branch)]
    for branch in branches:
        branch.spans_processes = True
    # The norms' statistics are equal already. Torch has renamed the option.
    is_renamed = "forward_sync_buffers" in inspect.signature(DistributedDataParallel).parameters
    unsynced: Any = {"forward_sync_buffers" if is_renamed else "broadcast_buffers": False}
    try:
        with _current(device):
            yield DistributedDataParallel(model.to(device), find_unused_parameters=True, **unsynced)
    finally:
        for branch in branches:
            branch.spans_processes = False


class SameOrder(Callback):
    """Give all processes the first one's random state, so that they cut the same batches."""

    def on_epoch_begin(self, net: NeuralNet, *args: object, **kwargs: object) -> None:
        """Broadcast the state, which drifts apart during an epoch."""
        on_host = generators()[0]
        state = on_host.get_state().to(net.device)
        dist.broadcast(state, 0)
        on_host.set_state(state.cpu())


def from_first_process(value: object, device: torch.device) -> Any:
    """Return the first process's value, in every process."""
    box = [value]
    with _current(device):
        dist.broadcast_object_list(box, 0)
    return box[0]


def mean_over_processes(values: Tensor) -> Tensor:
    """Average a tensor, so that all processes take the same decisions from it."""
    return sum_over_processes(values) / dist.get_world_size()


@contextmanager
def _current(device: torch.device) -> Iterator[None]:
    with torch.cuda.device(device.index if device.type == "cuda" else -1):
        yield
