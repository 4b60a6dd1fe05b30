"""Seeding that leaves no trace."""

import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

from skgcl._runtime._workers import dask_worker
from skgcl._utils.random import drawing_from
from skgcl._utils.typing import Seed

# Precision, threads and the allocator are set for the whole process, so fits in threads take turns.
# Each uses every core anyway.
_TURN = threading.RLock()


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Draw from new generators, on the CPU and on `device`."""
    places = [each for each in (torch.device("cpu"), device) if each.type != "meta"]
    own = {each.type: torch.Generator(each).manual_seed(seed) for each in places}
    with _TURN, _own_threads(), drawing_from(own):
        yield


def count_threads() -> int:
    """Return the threads of a fit: in a Dask worker, its own. joblib caps its workers itself."""
    return torch.get_num_threads() if (worker := dask_worker()) is None else worker.state.nthreads


@contextmanager
def _own_threads() -> Iterator[None]:
    if (before := torch.get_num_threads()) == count_threads():
        yield
        return
    torch.set_num_threads(count_threads())
    try:
        yield
    finally:
        torch.set_num_threads(before)


def draw_seed(random_state: Seed) -> int:
    """Resolve a ``random_state`` parameter."""
    if random_state is None:
        return secrets.randbits(32)  # Not from numpy's global generator, which must not move.
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31))
    return int(random_state)
