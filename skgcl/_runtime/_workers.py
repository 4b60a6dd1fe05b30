"""What the workers of a search on one machine know of each other."""

import functools
import itertools
import multiprocessing
import multiprocessing.util
import os
import re
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
from filelock import BaseFileLock, FileLock, Timeout


def dask_worker() -> Any:
    """Return the Dask worker that this runs in, or None."""
    with suppress(KeyError, ValueError):
        return sys.modules["distributed"].get_worker()
    return None


def is_worker() -> bool:
    """Tell whether this runs in a worker of joblib, Dask or multiprocessing."""
    return multiprocessing.parent_process() is not None or dask_worker() is not None


def count_workers() -> int:
    """Return how many processes were started on this machine as this one was."""
    if "LOCAL_WORLD_SIZE" in os.environ:  # From torchrun.
        return int(os.environ["LOCAL_WORLD_SIZE"])
    if multiprocessing.parent_process() is None or (parent := psutil.Process().parent()) is None:
        return 1

    def command(process: psutil.Process) -> str | None:
        with suppress(psutil.Error):
            return re.sub(r"\d+", "", " ".join(process.cmdline()))
        return None

    return max([*map(command, parent.children())].count(command(psutil.Process())), 1)


@functools.cache
def take_seat(gpus: tuple[str, ...]) -> tuple[int, BaseFileLock]:
    """Return the first of these GPUs with the fewest living workers, and the lock that holds it."""
    folder = Path(tempfile.gettempdir(), f"skgcl-workers-{Path.home().name}")
    folder.mkdir(mode=0o700, exist_ok=True)
    for number in itertools.count():
        row, index = divmod(number, len(gpus))
        name = re.sub(r"\W", "", gpus[index])
        lock = FileLock(folder / f"{name}-{row}.lock", thread_local=False)
        with suppress(Timeout):
            lock.acquire(blocking=False)
            break
    return index, lock
