"""Seeding that leaves no trace."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from skgcl._runtime._device import dask_worker

# Torch's layers and users' own parts draw from the process's generators, so fits in threads have
# to take turns to be repeatable. Each uses every core anyway.
_GENERATORS = threading.RLock()


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Seed torch on the CPU and on `device`, and put both generators back afterwards."""
    gpus = [device.index] if device.type == "cuda" else []
    with _GENERATORS, _own_threads(), torch.random.fork_rng(devices=gpus, device_type="cuda"):
        # torch.manual_seed would also reseed every other GPU.
        torch.default_generator.manual_seed(seed)
        for index in gpus:
            torch.cuda.default_generators[index].manual_seed(seed)
        yield


@contextmanager
def _own_threads() -> Iterator[None]:
    """In a Dask worker, run torch on the cores that it was given. joblib caps its own workers."""
    before, worker = torch.get_num_threads(), dask_worker()
    if worker is None:
        yield
        return
    torch.set_num_threads(worker.state.nthreads)
    try:
        yield
    finally:
        torch.set_num_threads(before)
