"""What the workers of a search on one machine know of each other, and share."""

import functools
import hashlib
import hmac
import itertools
import multiprocessing
import multiprocessing.util
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
from filelock import BaseFileLock, FileLock, Timeout

_MAX_SHARED_BYTES = 2**30
_SEAL_BYTES = 64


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


def has_shared_store() -> bool:
    """Tell whether this is a worker, or has workers that have stored something."""
    with suppress(OSError):  # There may be no temporary folder.
        return _folder().is_dir() or is_worker()
    return False


def once_among_workers(key: str, compute: Callable[[], bytes]) -> bytes:
    """Compute an entry, or wait for the worker that does. A full disk only costs the sharing."""
    path = _folder() / key
    if (content := _read(path)) is not None:
        return content
    if not is_worker():
        return compute()
    try:
        _join(os.getpid())
        (lock := FileLock(f"{path}.lock")).acquire()
    except OSError:
        return compute()
    try:
        if (content := _read(path)) is None:
            content = compute()
            with suppress(OSError):
                _make_room(path.parent)
                path.write_bytes(_seal(key, content) + content)
        return content
    finally:
        lock.release()


def _secret() -> bytes:
    """Return the random key that a process hands down to its workers."""
    return bytes(multiprocessing.current_process().authkey)


def _folder() -> Path:
    return Path(tempfile.gettempdir(), f"skgcl-fits-{hashlib.sha256(_secret()).hexdigest()[:16]}")


def _seal(key: str, content: bytes) -> bytes:
    # Entries are pickles in a folder that all may write beside, so only ours are read.
    return hmac.digest(_secret() + key.encode(), content, "sha512")


def _read(path: Path) -> bytes | None:
    with suppress(OSError), path.open("rb") as file:
        seal, content = file.read(_SEAL_BYTES), file.read()
        return content if hmac.compare_digest(seal, _seal(path.name, content)) else None
    return None


def _make_room(folder: Path) -> None:
    """Delete the oldest entries beyond the limit."""
    entries = [(path.stat(), path) for path in folder.iterdir()]
    total = 0
    for facts, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
        if (total := total + facts.st_size) > _MAX_SHARED_BYTES and facts.st_size:
            path.unlink(missing_ok=True)


def _join(pid: int) -> None:
    (folder := _folder()).mkdir(mode=0o700, exist_ok=True)
    if not (mark := folder / f"{pid}.worker").exists():
        mark.touch()
        # Unlike atexit, this runs at the end of a worker.
        multiprocessing.util.Finalize(None, _leave, (mark,), exitpriority=0)


def _leave(mark: Path) -> None:
    """Delete the store, if this is its last living worker."""
    mark.unlink(missing_ok=True)
    if not any(psutil.pid_exists(int(each.stem)) for each in mark.parent.glob("*.worker")):
        shutil.rmtree(mark.parent, ignore_errors=True)
