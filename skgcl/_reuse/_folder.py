"""The store behind ``memory=``: a joblib folder, in which each entry is computed by one process."""

import hashlib
import os
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from filelock import FileLock
from sklearn.utils.validation import check_memory

from skgcl._utils.messages import warn
from skgcl.exceptions import StorageWarning


def once_in_folder(memory: Any, key: str, compute: Callable[[], bytes]) -> bytes:
    """Compute an entry, or wait for the process that does. A lock dies with its holder."""
    memory = check_memory(os.fspath(memory) if isinstance(memory, os.PathLike) else memory)
    if getattr(memory, "location", None) is None:
        return memory.cache(_stored_fit, ignore=["compute"])(key, compute)[1]
    (locks := Path(memory.location, "skgcl-locks")).mkdir(parents=True, exist_ok=True)
    # joblib notes the function's code at first use, and clears all entries if it reads half a note.
    with FileLock(locks / "start.lock"):
        stored_fit = memory.cache(_stored_fit, ignore=["compute"])
        is_stored = stored_fit.check_call_in_cache(key, compute)
    with nullcontext() if is_stored else FileLock(locks / f"{key}.lock"):
        match stored_fit(key, compute):
            case (digest, bytes(content)) if digest == _digest(key, content):
                return content
        warn(f"A stored fit in {memory.location} is damaged, and is made anew.", StorageWarning)
        stored_fit.call_and_shelve(key, compute).clear()
        return stored_fit(key, compute)[1]


def _stored_fit(key: str, compute: Callable[[], bytes]) -> tuple[str, bytes]:
    content = compute()
    return _digest(key, content), content


def _digest(key: str, content: bytes) -> str:
    return key + hashlib.blake2b(content).hexdigest()
