"""Sharing a machine's cores and GPUs among the worker processes of a search."""

import functools
import itertools
import multiprocessing
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import torch
from filelock import BaseFileLock, FileLock, Timeout


def own_gpu() -> int:
    """Return the GPU for ``device="auto"``: one picked for this process, or the current one."""
    count, current = torch.cuda.device_count(), torch.cuda.current_device()
    if "LOCAL_RANK" in os.environ:  # From torchrun.
        return int(os.environ["LOCAL_RANK"]) % count
    is_worker = multiprocessing.parent_process() is not None or _dask_worker() is not None
    # A process that has moved on from the first GPU has chosen for itself.
    return _seat()[0] % count if is_worker and count > 1 and current == 0 else current


@contextmanager
def own_threads() -> Iterator[None]:
    """In a Dask worker, run torch on the cores that it was given. joblib caps its own workers."""
    before, worker = torch.get_num_threads(), _dask_worker()
    if worker is None:
        yield
        return
    torch.set_num_threads(worker.state.nthreads)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def _dask_worker() -> Any:
    with suppress(KeyError, ValueError):
        return sys.modules["distributed"].get_worker()
    return None


@functools.cache
def _seat() -> tuple[int, BaseFileLock]:
    """Take the lowest number that no living worker holds, and the lock that holds it."""
    folder = Path(tempfile.gettempdir(), f"skgcl-workers-{Path.home().name}")
    folder.mkdir(mode=0o700, exist_ok=True)
    for number in itertools.count():
        lock = FileLock(folder / f"{number}.lock", thread_local=False)
        with suppress(Timeout):
            lock.acquire(blocking=False)
            break
    return number, lock
