"""The one place where a device is chosen."""

import functools
import itertools
import multiprocessing
import os
import re
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
from filelock import BaseFileLock, FileLock, Timeout


def resolve_device(device: str | torch.device) -> torch.device:
    """Return the device that a user's setting stands for, or explain why there is none."""
    name = str(device)
    if name == "auto" or (
        name == "cuda" and "LOCAL_RANK" in os.environ and torch.cuda.is_available()
    ):
        name = f"cuda:{_own_gpu()}" if torch.cuda.is_available() else "cpu"
    if name == "cpu":
        return torch.device("cpu")
    if not (match := re.fullmatch(r"cuda(?::(\d+))?", name)):
        raise ValueError(f"device must be 'auto', 'cpu', 'cuda' or 'cuda:N', got {name!r}.")
    if not torch.cuda.is_available():
        cause = "no GPU is visible"
        if not torch.backends.cuda.is_built():
            cause = f"torch {torch.__version__} was built without CUDA"
        raise ValueError(
            f"device={name!r} is not available: {cause}. Use device='cpu' or device='auto'."
        )
    index = torch.cuda.current_device() if match[1] is None else int(match[1])
    if index >= (count := torch.cuda.device_count()):
        raise ValueError(
            f"device={name!r} is not available: the visible GPUs end at 'cuda:{count - 1}'. "
            "Choose one of them, or use device='auto'."
        )
    return torch.device("cuda", index)


def _own_gpu() -> int:
    """Return the GPU for ``device="auto"``: one picked for this process, or the current one."""
    count, current = torch.cuda.device_count(), torch.cuda.current_device()
    if "LOCAL_RANK" in os.environ:  # From torchrun.
        return int(os.environ["LOCAL_RANK"]) % count
    is_worker = multiprocessing.parent_process() is not None or dask_worker() is not None
    # A process that has moved on from the first GPU has chosen for itself.
    return _seat()[0] % count if is_worker and count > 1 and current == 0 else current


def dask_worker() -> Any:
    """Return the Dask worker that this runs in, or None."""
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
