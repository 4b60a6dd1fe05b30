"""The store of fits: train once, under a key of all that determines the result."""

import pickle
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypeVar

from skgcl._graph import GraphRecord
from skgcl._reuse._folder import once_in_folder
from skgcl._reuse._workers import has_shared_store, once_among_workers
from skgcl._runtime import count_threads

T = TypeVar("T")


class StoreKey(NamedTuple):
    """What a fit is stored under."""

    on_graph: Hashable
    """Tells it from the other fits on its graph."""
    anywhere: Callable[[], str] | None = None
    """Names it with its data, which takes a hash of those. None keeps it in this process."""


@dataclass(frozen=True)
class FitStore:
    """Keeps fits with their graph, and in a `memory` folder or else among a search's workers."""

    graph: GraphRecord
    memory: Any = None

    def get(self, key: StoreKey, compute: Callable[[], T]) -> T:
        """Return a stored fit or a new one, which the caller may change."""
        on_graph = partial(self.graph.cache.get_copy, key.on_graph)
        if (name := key.anywhere) is not None and self.memory is not None:
            # First, so that the folder gets the fits that the graph already has.
            return _pickled(partial(once_in_folder, self.memory, name()), lambda: on_graph(compute))
        if name is not None and has_shared_store():
            # Nobody has asked for this store, so it must give the bits of a fresh fit.
            return on_graph(
                lambda: _pickled(
                    partial(once_among_workers, f"{name()}-{count_threads()}"), compute
                )
            )
        return on_graph(compute)


def _pickled(once: Callable[[Callable[[], bytes]], bytes], compute: Callable[[], T]) -> T:
    """Open a stored fit. One that is computed here is not copied, which would double its memory."""
    own: list[T] = []

    def dumped() -> bytes:
        own.append(compute())
        return pickle.dumps(own[0])

    content = once(dumped)
    return own[0] if own else pickle.loads(content)
