"""The store that the workers of a search on one machine share, in a temporary folder."""

import hashlib
import hmac
import multiprocessing
import multiprocessing.util
import os
import shutil
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil
from filelock import FileLock

from skgcl._runtime import is_worker

_MAX_SHARED_BYTES = 2**30
_SEAL_BYTES = 64
_PREFIX = "skgcl-fits-"
_SECONDS_TO_JOIN = 60


def has_shared_store() -> bool:
    """Tell whether this is a worker, or has workers that have stored something."""
    with suppress(OSError):  # There may be no temporary folder.
        _clear_abandoned(os.getpid())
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
                with path.open("wb") as file:
                    file.writelines([_seal(key, content), content])
        return content
    finally:
        lock.release()


def _secret() -> bytes:
    """Return the random key that a process hands down to its workers."""
    return bytes(multiprocessing.current_process().authkey)


def _folder() -> Path:
    return Path(tempfile.gettempdir(), f"{_PREFIX}{hashlib.sha256(_secret()).hexdigest()[:16]}")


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
    if not _has_workers(mark.parent):
        shutil.rmtree(mark.parent, ignore_errors=True)


@cache  # Once in each process.
def _clear_abandoned(pid: int) -> None:
    """Delete the stores of other runs whose workers were killed before they could leave."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError, psutil.Error):  # It may be another user's, or vanish meanwhile.
            was_joined = any(folder.glob("*.worker"))
            is_old = time.time() - folder.stat().st_mtime > _SECONDS_TO_JOIN
            if folder != _folder() and (was_joined or is_old) and not _has_workers(folder):
                shutil.rmtree(folder)


def _has_workers(folder: Path) -> bool:
    for mark in folder.glob("*.worker"):
        with suppress(psutil.NoSuchProcess, FileNotFoundError, ValueError):
            worker = psutil.Process(int(mark.stem))
            # A process that started later has only inherited the number.
            is_same = worker.create_time() < mark.stat().st_mtime + _SECONDS_TO_JOIN
            if is_same and worker.status() != psutil.STATUS_ZOMBIE:
                return True
    return False
