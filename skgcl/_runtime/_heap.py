"""Letting each step on the CPU reuse the memory of the step before."""

import ctypes
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

# Options of mallopt(3).
_TRIM_THRESHOLD, _MMAP_THRESHOLD, _MMAP_MAX = -1, -3, -4
_KEEP = {_TRIM_THRESHOLD: 2**31 - 1, _MMAP_MAX: 0}
# The values cannot be read. These are what glibc adapts to once it has freed a large block.
_USUAL = {_TRIM_THRESHOLD: 2**26, _MMAP_THRESHOLD: 2**25, _MMAP_MAX: 2**16}


@contextmanager
def keeping_freed_memory() -> Iterator[None]:
    """Keep freed blocks until the end, if SKGCL_KEEP_MEMORY is 1 and the allocator is not tuned.

    glibc hands each large tensor back to the kernel, and faulting its pages in again takes up to
    half of a step. It cannot be set back exactly, so the process's owner has to ask for this.
    """
    is_asked = os.environ.get("SKGCL_KEEP_MEMORY") == "1"
    libc = ctypes.CDLL(None) if is_asked and sys.platform == "linux" else None
    is_tuned = any(name.startswith(("MALLOC_", "GLIBC_TUNABLES")) for name in os.environ)
    if libc is None or is_tuned or not hasattr(libc, "gnu_get_libc_version"):
        yield
        return
    for option in _KEEP.items():
        libc.mallopt(*option)
    try:
        yield
    finally:
        for option in _USUAL.items():
            libc.mallopt(*option)
        libc.malloc_trim(0)
