"""Choosing the edges around some nodes, on the host and with no Python per node."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from skgcl._columns import host_ranges


class Neighborhood(NamedTuple):
    """Seeds and their senders, numbered hop by hop from the seeds."""

    nodes: np.ndarray
    """Each one's position in the whole graph."""
    sizes: tuple[int, ...]
    """How many lie within 0, 1, 2 ... hops. Those of the last hop have no incoming edges here."""
    incoming: sp.csr_array
    entries: np.ndarray
    """Each edge's position in the whole graph."""
    unseen: np.ndarray
    """For a node of the last hop, what its degree in the whole graph adds to a loop of 1."""


class Sampler:
    """Draws neighbourhoods. It reads only their own rows, so the graph may be memory-mapped."""

    def __init__(self, incoming: sp.csr_array) -> None:
        self.incoming = incoming
        # 0 for a node that has not been met. Pages of zeros cost nothing until they are written.
        self._looped_degrees = np.zeros(incoming.shape[0], np.float32)

    def sample(
        self, seeds: np.ndarray, fanouts: tuple[int | None, ...], rng: np.random.Generator | None
    ) -> Neighborhood:
        """Follow edges from distinct seeds: at each hop, at most its fanout into each new node."""
        nodes, sizes = seeds, [0, len(seeds)]
        hops = [(np.zeros(1, np.int64), np.zeros(0, np.int64), np.zeros(0, np.float32), seeds[:0])]
        for fanout in fanouts:
            counts, entries, weights = self._edges_into(nodes[sizes[-2] :], fanout, rng)
            # Numbered by first appearance, so the known nodes keep their numbers.
            numbers, nodes = pd.factorize(np.concatenate([nodes, self.incoming.indices[entries]]))
            hops.append((counts, entries, weights, numbers[sizes[-1] :]))
            sizes.append(len(nodes))
        counts, entries, weights, sources = map(np.concatenate, zip(*hops, strict=True))
        pointers = np.pad(counts.cumsum(), (0, sizes[-1] - sizes[-2]), "edge")
        incoming = sp.csr_array((weights, sources, pointers), (len(nodes), len(nodes)))
        unseen = np.zeros(len(nodes), np.float32)
        if fanouts:
            unseen[sizes[-2] :] = self.degrees(nodes[sizes[-2] :]) - 1
        return Neighborhood(nodes, tuple(sizes[1:]), incoming, entries, unseen)

    def pieces(self, nodes: np.ndarray, max_size: int) -> list[slice]:
        """Cut nodes into runs that have about `max_size` nodes and incoming edges together."""
        pointers = self.incoming.indptr
        totals = np.cumsum(pointers[nodes + 1] - pointers[nodes] + 1)
        starts = np.flatnonzero(np.diff(totals // max_size, prepend=-1))
        return list(map(slice, starts, [*starts[1:], len(nodes)]))

    def with_neighbors(self, nodes: np.ndarray) -> np.ndarray:
        """Return these distinct nodes and all their senders, sorted."""
        if len(nodes) == self.incoming.shape[0]:
            return nodes
        is_needed = np.zeros(self.incoming.shape[0], bool)
        is_needed[nodes] = True
        for piece in self.pieces(nodes, 2**22):
            is_needed[self.incoming[nodes[piece]].indices] = True
        return np.flatnonzero(is_needed)

    def _edges_into(
        self, nodes: np.ndarray, fanout: int | None, rng: np.random.Generator | None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return how many edges each node gets, which ones, and their weights."""
        starts = self.incoming.indptr[nodes].astype(np.int64)
        degrees = self.incoming.indptr[nodes + 1] - starts
        counts = degrees if fanout is None else np.minimum(degrees, fanout)
        entries = host_ranges(starts, starts + counts)
        weights = np.asarray(self.incoming.data[entries])
        if fanout is not None and rng is not None and (is_cut := degrees > fanout).any():
            slots = np.repeat(is_cut, counts)
            drawn, shares = self._draw(starts[is_cut, None], degrees[is_cut, None], fanout, rng)
            entries[slots], weights[slots] = drawn.ravel(), shares.repeat(fanout)
        return counts, entries, weights

    def _draw(
        self, starts: np.ndarray, degrees: np.ndarray, fanout: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Cut each row's weight into equal shares, and draw an edge to stand for each share.

        A sum over the drawn edges is then unbiased, and the row keeps its exact degree.
        """
        points = (np.arange(fanout) + rng.random((len(starts), fanout))) / fanout
        if self.common_weight is not None:
            masses = degrees * self.common_weight
            drawn = starts + (points * degrees).astype(np.int64)
        else:
            totals = self._running_weights
            masses = totals[starts + degrees] - totals[starts]
            drawn = np.searchsorted(totals, totals[starts] + points * masses, side="right") - 1
        return drawn.clip(starts, starts + degrees - 1), masses / fanout

    @cached_property
    def common_weight(self) -> float | None:
        """The weight that all edges have, if they have one."""
        if not (weights := self.incoming.data).size:
            return 1.0
        return float(weights[0]) if weights.min() == weights.max() else None

    @cached_property
    def _running_weights(self) -> np.ndarray:
        """The sum of the weights before each edge."""
        return np.pad(np.cumsum(self.incoming.data, dtype=np.float64), (1, 0))

    def degrees(self, nodes: np.ndarray) -> np.ndarray:
        """Return each node's weighted degree, with a loop of 1 if it has none of its own."""
        new = nodes[self._looped_degrees[nodes] == 0]
        for piece in self.pieces(new, 2**20):
            rows = self.incoming[own := new[piece]]
            found = np.flatnonzero(rows.indices == own.repeat(np.diff(rows.indptr)))
            owners = np.searchsorted(rows.indptr, found, side="right") - 1
            has_no_loop = np.bincount(owners, rows.data[found], len(own)) == 0
            self._looped_degrees[own] = rows.sum(axis=1, dtype=np.float64) + has_no_loop
        return self._looped_degrees[nodes]
