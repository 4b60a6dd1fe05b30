"""Types, directions and signs, as kinds of edge that an encoder keeps apart."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import scipy.linalg
import scipy.sparse as sp

from skgcl._columns import CSR, ColumnSet, EdgeType, Events, group, pair_keys
from skgcl._graph import GraphRecord, derive, memoized
from skgcl._storage import record
from skgcl._utils.messages import abridged

_MAX_GROUPS = 8


class Messages(NamedTuple):
    """Every event as each of its ends meets it: first as all targets do, then as all sources do."""

    events: Events
    receivers: np.ndarray
    senders: np.ndarray
    kinds: np.ndarray
    """Four for each relation. A negative weight adds 2, and being the source adds 1."""


@record
@dataclass(eq=False)
class Relations:
    """Makes edges run both ways, and gives each kind a scale in each group of a layer's columns.

    The scales are fixed, and independent for up to 8 kinds. A layer thus costs one sparse product,
    and no weights, however many relations there are.
    """

    node_types: tuple[str, ...]
    edge_types: tuple[EdgeType, ...]
    directed: bool
    signed: bool
    units: np.ndarray
    """Each relation's median weight."""
    scales: np.ndarray
    """A row for each kind."""

    @classmethod
    def learn(cls, graph: GraphRecord) -> Self:
        """Learn from the training graph."""
        n_relations = len(graph.edge_types)
        units, scales = np.ones(n_relations), np.ones((4 * n_relations, 1), np.float32)
        types = graph.types
        self = cls(types.nodes, types.edges, graph.is_directed, graph.is_signed, units, scales)
        messages = self.messages(graph)
        if n_relations > 1 and (sizes := np.abs(messages.events.weights)).min(
            initial=1
        ) != sizes.max(initial=1):
            medians = pd.Series(sizes).where(sizes > 0).groupby(messages.events.relations).median()
            self.units = (
                medians.reindex(range(n_relations)).fillna(1).to_numpy(np.float64, copy=True)
            )
        self.scales = _scales(np.bincount(messages.kinds, minlength=len(scales)))
        return self

    def check(self, graph: GraphRecord, user: str) -> None:
        """Refuse a type that fit never saw."""
        for noun, own, known in [
            ("node", graph.types.nodes, self.node_types),
            ("edge", graph.types.edges, self.edge_types),
        ]:
            if new := [each for each in own if each not in {*known}]:
                raise ValueError(
                    f"X has the type of {noun} {new[0]!r}, which {user} never saw: it was fitted "
                    f"on {abridged(list(known), 8)}. Read X as in fit, leave that type out, or fit "
                    "again."
                )

    def messages(self, graph: GraphRecord) -> Messages:
        """Sort a graph's events into the kinds that were learnt."""
        events, types = graph.edge_rows, graph.types
        places = {edge_type: place for place, edge_type in enumerate(self.edge_types)}
        known = np.array([places[each] for each in types.edges], np.int32)
        own = np.zeros(len(events), np.int32) if events.relations is None else events.relations
        events = replace(events, relations=known[own])
        has_sides = np.array([self.directed or one != other for one, _, other in self.edge_types])
        kinds = 4 * known[own] + 2 * (events.weights < 0)
        kinds = np.concatenate([kinds, kinds + has_sides[known[own]]], dtype=np.int32)
        return Messages(events, events.ends[::-1].ravel(), events.ends.ravel(), kinds)

    def transform(self, graph: GraphRecord) -> GraphRecord:
        """Return the graph with every edge both ways, at its absolute weight in its unit."""
        edges, cache = self._both_ways(graph)[0], graph.cache.section(("relations", self.key))
        return derive(graph, edges=edges, edge_columns=ColumnSet(), cache=cache)

    def edge_scales(self, graph: GraphRecord) -> tuple[np.ndarray, np.ndarray] | None:
        """Return rows of scales, and the row of each edge of :meth:`transform`, if kinds differ."""
        return self._both_ways(graph)[1] if self.scales.shape[1] > 1 else None

    def listed(self, graph: GraphRecord) -> np.ndarray:
        """Return the graph's own edge for each of :meth:`transform`'s, or else its reverse."""
        own, both = graph.edge_index[::-1], self.transform(graph).edge_index[::-1]
        keys = pd.Index(pair_keys(own, graph.n_nodes, ordered=True))
        forth, back = (
            keys.get_indexer(pair_keys(ends, graph.n_nodes, True)) for ends in (both, both[::-1])
        )
        return np.where(forth < 0, back, forth)

    @property
    def key(self) -> Hashable:
        """Tells what is cached for these relations from what is for others."""
        return self.edge_types, self.directed, self.units.tobytes(), self.scales.tobytes()

    @memoized(lambda self: self.key, size_of=lambda result: 3 * result[0].data.nbytes)
    def _both_ways(self, graph: GraphRecord) -> tuple[CSR, tuple[np.ndarray, np.ndarray]]:
        events, receivers, senders, kinds = self.messages(graph)
        sizes = np.tile(np.abs(events.weights) / self.units[events.relations].astype(np.float32), 2)
        sizes[receivers == senders] /= 2  # A loop is met from both ends.
        first, entries = group(
            pair_keys(np.stack([receivers, senders]), graph.n_nodes, ordered=True)
        )
        weights = np.bincount(entries, sizes, len(first)).astype(np.float32)
        pointers = np.searchsorted(receivers[first], np.arange(graph.n_nodes + 1))
        index_type = np.int32 if max(len(first), graph.n_nodes) < 2**31 else np.int64
        arrays = weights, senders[first].astype(index_type), pointers.astype(index_type)

        # An edge of several kinds gets a row of its own, with their mean.
        rows, is_mixed = kinds[first], np.zeros(len(first), bool)
        is_mixed[entries[kinds != rows[entries]]] = True
        rows[is_mixed] = len(self.scales) + np.arange(is_mixed.sum())
        members = np.flatnonzero(is_mixed[entries])
        cells = rows[entries[members]] - len(self.scales), kinds[members]
        shares = sizes[members] / np.maximum(weights[entries[members]], np.finfo(np.float32).tiny)
        mixing = sp.csr_array((shares, cells), shape=(is_mixed.sum(), len(self.scales)))
        scales = np.vstack([self.scales, mixing @ self.scales], dtype=np.float32)
        return CSR(*arrays, (graph.n_nodes, graph.n_nodes)), (scales, rows)


def _scales(counts: np.ndarray) -> np.ndarray:
    """Let the first group receive every kind, and each other about half of them."""
    seen = np.flatnonzero(counts)
    n_groups = min(2 ** math.ceil(math.log2(max(len(seen), 1))), _MAX_GROUPS)
    scales = np.random.RandomState(0).uniform(0, 1.5, (len(counts), n_groups))
    common = np.argsort(-counts, kind="stable")[: min(len(seen), n_groups)]
    scales[common] = (1 + scipy.linalg.hadamard(n_groups)[: len(common)]) / 2
    scales[:, 0] = 1
    unseen = np.flatnonzero(counts == 0)  # A sign that fit did not meet counts as the other.
    scales[unseen] = scales[unseen ^ 2]
    return scales.astype(np.float32)
