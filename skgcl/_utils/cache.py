"""The store in which a graph keeps what was computed from it."""

import copy
import dataclasses
import threading
import weakref
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import scipy.sparse as sp

T = TypeVar("T")


def size_in_bytes(value: object) -> int:
    """Add up the arrays in a value, through sparse matrices, containers and dataclasses."""
    if isinstance(size := getattr(value, "nbytes", None), int):
        return size
    if sp.issparse(value) or dataclasses.is_dataclass(value):
        value = vars(value)
    value = list(value.values()) if isinstance(value, dict) else value
    return sum(map(size_in_bytes, value)) if isinstance(value, list | tuple) else 0


class BoundedCache:
    """Keeps the most recently used results, up to a total size."""

    def __init__(self, max_bytes: int = 256 * 2**20, max_entries: int = 256) -> None:
        self._max_bytes, self._more_bytes = max_bytes, 0
        self._max_entries = max_entries
        self._entries: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        self._lock = threading.Lock()
        # One for each key being computed, so that two threads never do the same work. A single
        # lock would deadlock: a fit that waits for its turn may hold it while another needs it.
        self._key_locks: dict[Hashable, threading.Lock] = {}

    def get(
        self, key: Hashable, compute: Callable[[], T], size_of: Callable[[T], int] = size_in_bytes
    ) -> T:
        """Return the result stored under `key`, computing it if there is none."""
        with self._key_locks.setdefault(key, threading.Lock()):
            try:
                with self._lock:
                    if key in self._entries:
                        self._entries.move_to_end(key)
                        return self._entries[key][0]
                result = compute()
                self._store(key, result, size_of(result))
                return result
            finally:
                self._key_locks.pop(key, None)

    def make_room(self, n_bytes: int) -> None:
        """Hold so many bytes beyond the usual."""
        self._more_bytes = max(self._more_bytes, n_bytes)

    def section(self, name: Hashable) -> "BoundedCache":
        """Return a cache whose entries are kept in this one, under a name."""
        return Section(self, name)

    def get_copy(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Return a result that the caller may change, since the cache keeps its own deep copy."""
        fresh: list[T] = []

        def measured() -> tuple[T, int]:
            fresh.append(compute())
            copies: dict[int, Any] = {}
            kept = copy.deepcopy(fresh[0], copies)
            sizes = (getattr(each, "nbytes", None) for each in copies.values())
            return kept, sum(size for size in sizes if isinstance(size, int))

        kept, _ = self.get(key, measured, lambda entry: entry[1])
        return fresh[0] if fresh else copy.deepcopy(kept)

    def _store(self, key: Hashable, result: Any, size: int) -> None:
        with self._lock:
            if size <= self._max_bytes + self._more_bytes:
                self._entries[key] = (result, size)
            while self._is_over_limit():
                self._entries.popitem(last=False)

    def _is_over_limit(self) -> bool:
        n_bytes = sum(size for _, size in self._entries.values())
        return (
            n_bytes > self._max_bytes + self._more_bytes or len(self._entries) > self._max_entries
        )

    def __reduce__(self) -> tuple[Any, ...]:
        # Copies start empty, so a graph's pickle and hash do not depend on its past.
        return type(self), (self._max_bytes, self._max_entries)


class Section(BoundedCache):
    """Keeps its entries in another cache for as long as that one lives."""

    def __init__(self, host: BoundedCache, name: Hashable) -> None:
        super().__init__()
        self._host, self._name = weakref.ref(host), name  # Weak, as the host may hold this one.

    def get(
        self, key: Hashable, compute: Callable[[], T], size_of: Callable[[T], int] = size_in_bytes
    ) -> T:
        if (host := self._host()) is None:
            return super().get(key, compute, size_of)
        return host.get((self._name, key), compute, size_of)

    def section(self, name: Hashable) -> BoundedCache:
        # Nothing keeps this one alive, so a section of it would soon be without a host.
        host = self._host()
        return super().section(name) if host is None else host.section((self._name, name))

    def __reduce__(self) -> tuple[Any, ...]:
        return BoundedCache().__reduce__()
