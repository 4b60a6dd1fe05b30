"""All that a graph is, as one frozen record, and the one way to derive another from it."""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, ParamSpec, Protocol, TypeVar

import joblib
import numpy as np
import pandas as pd
import scipy.sparse as sp

from skgcl._columns import CSR, LINK, Clock, ColumnSet, EdgeType, Events, Types
from skgcl._io import Headers
from skgcl._utils.cache import BoundedCache, size_in_bytes

P = ParamSpec("P")
T = TypeVar("T")
# Folds by position serve training, and the models from before format 5.
FoldBy = Literal["id", "position"]
_CACHE_PER_EDGE, _CACHE_PER_NODE = 24, 600  # In bytes.


def memoized(
    key: Callable[..., Hashable] = lambda *others: others,
    size_of: Callable[[Any], int] = size_in_bytes,
) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Keep a function's results in the cache of the graph among its positional arguments.

    The results are shared, and must not be changed. `key` gets the other arguments.
    """

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        @functools.wraps(function)
        def cached(*arguments: P.args, **keywords: P.kwargs) -> T:
            (graph,) = (each for each in arguments if isinstance(each, GraphRecord))
            name = function, key(*(each for each in arguments if each is not graph), **keywords)
            return graph.cache.get(name, lambda: function(*arguments, **keywords), size_of)

        return cached

    return decorate


@dataclass(frozen=True, eq=False)
class Provenance:
    """Where a graph comes from."""

    reading: Mapping[str, Any] = field(default_factory=dict)
    """The options that it was read with."""
    split_from: int | None = None
    """The edge checksum of the graph that edges were held out from."""
    split_by: str | None = None
    """Whether that was at "random", by "time", or each source's "latest"."""
    fold_by: FoldBy | None = None
    """How the pairs were dealt out, if a fold is hidden so that its own rows can be computed."""
    clock: Clock = Clock()  # noqa: RUF009  # Frozen, and older pickles fall back on it.
    """What the events' times count."""
    as_of: float | None = None
    """The moment that all events lie before, and that ages count back from."""
    stands_for_dates: bool = False
    """Whether a fit on this graph is for samples of any date, and may remember no node's past."""
    headers: Headers | None = None
    """The columns of its tables, if it was read from any."""
    listed_back: tuple[np.ndarray, np.ndarray] | None = None
    """If the edge rows no longer show it: the undirected pairs that were listed from the higher
    end, by key, and whether each was listed from the lower too."""


@dataclass(frozen=True, eq=False, repr=False)
class GraphRecord:
    """What a :class:`Graph` holds, and what skgcl's own code works on."""

    ids: pd.Index
    edges: CSR
    """Row i holds the weights of the edges into node i, by source."""
    node_columns: ColumnSet = field(default_factory=ColumnSet)
    edge_columns: ColumnSet = field(default_factory=ColumnSet)
    types: Types = field(default_factory=Types)
    events: Events | None = None
    """The rows that the edges sum up, where those say more."""
    labels: pd.Series | pd.DataFrame | None = None
    provenance: Provenance = field(default_factory=Provenance)
    cache: BoundedCache = field(default_factory=BoundedCache)

    def __post_init__(self) -> None:
        for array in (*self.edges[:3], *self.node_columns.arrays(), *self.edge_columns.arrays()):
            array.flags.writeable = False
        # Or a large graph's weights and communities would push each other out, within one fit.
        self.cache.make_room(_CACHE_PER_EDGE * self.n_edges + _CACHE_PER_NODE * self.n_nodes)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.__post_init__()

    @property
    def n_nodes(self) -> int:
        return len(self.ids)

    @property
    def n_edges(self) -> int:
        return len(self.edges.data)

    @property
    def n_features(self) -> int:
        return self.node_columns.width

    @property
    def node_types(self) -> list[str]:
        return list(self.types.nodes)

    @property
    def edge_types(self) -> list[EdgeType]:
        return list(self.types.edges)

    @property
    def type_codes(self) -> np.ndarray:
        """Each node's position in :attr:`node_types`."""
        return self.types.of_nodes(self.n_nodes)

    @property
    def incoming(self) -> sp.csr_array:
        """The transposed adjacency matrix."""
        return self.edges.matrix

    @property
    def adjacency(self) -> sp.csr_array:
        return self.incoming.T.tocsr()

    @property
    def edge_index(self) -> np.ndarray:
        targets = np.repeat(np.arange(self.n_nodes), np.diff(self.edges.indptr))
        return np.stack([self.edges.indices, targets])

    @property
    def edge_weight(self) -> np.ndarray:
        return self.edges.data

    @property
    def edge_rows(self) -> Events:
        """The events, or where none were kept the edges, once each."""
        if self.events is not None:
            return self.events
        attributes = self.edge_columns.with_fallback
        edges = Events(self.edge_index, self.edge_weight, self.is_directed, attributes)
        if edges.directed:
            return edges
        # An edge between two types runs from the source's type, and any other from the lower end.
        sides = self.type_codes[edges.ends] != self.types.place(self.types.edges[0][0])
        return edges.take(np.where(sides[0] == sides[1], edges.ends[0] <= edges.ends[1], sides[1]))

    @property
    def has_times(self) -> bool:
        return self.events is not None and self.events.times is not None

    @property
    def event_times(self) -> np.ndarray:
        """The time of each of :attr:`edge_rows`, or NaN."""
        events = self.edge_rows
        return np.full(len(events), np.nan) if events.times is None else events.times

    @property
    def is_typed(self) -> bool:
        """Whether any node or edge has a type."""
        return self.types.edges != (LINK,)

    @property
    @memoized()
    def is_directed(self) -> bool:
        """Whether the order of an edge's ends says something."""
        reading = self.provenance.reading
        if not reading.get("directed", True) or (
            self.events is not None and not self.events.directed
        ):
            return False
        # Tables that are read as directed may happen to be symmetric today.
        return "source" in reading or bool((self.incoming != self.incoming.T).nnz)

    @property
    @memoized()
    def is_signed(self) -> bool:
        """Whether any edge or event has a negative weight."""
        weights = self.edge_weight if self.events is None else self.events.weights
        return bool(weights.min(initial=0) < 0)

    @property
    @memoized()
    def is_weighted(self) -> bool:
        """Whether any edge's weight is not 1."""
        return bool((self.edge_weight != 1).any())

    @memoized()
    def fingerprint(self, with_relations: bool, /) -> str:
        """Return a hash of everything that training can see."""
        columns = [(each.held, each.are_codes) for each in (self.node_columns, self.edge_columns)]
        relations = (self.types, self.events, self.is_directed) if with_relations else None
        moment = self.provenance.as_of, self.provenance.stands_for_dates
        return joblib.hash((self.edges, columns, relations, moment), coerce_mmap=True)


class _HasRecord(Protocol):
    _record: GraphRecord


def record_of(graph: _HasRecord) -> GraphRecord:
    """Return what a :class:`Graph` holds."""
    return graph._record


class Selection(NamedTuple):
    """Some of a graph's edges, and all or some of its nodes, by position."""

    edges: np.ndarray
    """Sorted by their new targets, and then by their new sources."""
    ends: np.ndarray
    """Those edges' new sources and targets."""
    nodes: np.ndarray | None = None
    """They may repeat only in a graph without events."""


def derive(
    graph: GraphRecord,
    selection: Selection | None = None,
    *,
    cache: BoundedCache | None = None,
    **changes: Any,
) -> GraphRecord:
    """Return a part of a graph, or all of it, with changes to some fields and all others kept.

    Its `cache` is new unless given: nothing that was computed from the original applies to it.
    """
    selected = {} if selection is None else _selected(graph, selection)
    return replace(graph, **selected | changes, cache=BoundedCache() if cache is None else cache)


def _selected(graph: GraphRecord, selection: Selection) -> dict[str, Any]:
    edges, (sources, targets), nodes = selection
    size, index_type = graph.n_nodes if nodes is None else len(nodes), graph.edges.indices.dtype
    pointers = np.searchsorted(targets, np.arange(size + 1)).astype(index_type)
    fields = {
        "edges": CSR(graph.edge_weight[edges], sources.astype(index_type), pointers, (size, size)),
        "edge_columns": graph.edge_columns.take(edges, may_be_sparse=False),
        "provenance": replace(graph.provenance, listed_back=None),
    }
    if nodes is None:
        return fields
    codes, events = graph.types.codes, graph.events
    if events is not None:
        renumbered = np.full(graph.n_nodes, -1)
        renumbered[nodes] = np.arange(size)
        events = replace(events, ends=renumbered[events.ends])
        events = events.take(events.ends.min(axis=0) >= 0)
    return fields | {
        "ids": graph.ids[nodes],
        "node_columns": graph.node_columns.take(nodes, may_be_sparse=True),
        "types": replace(graph.types, codes=None if codes is None else codes[nodes]),
        "events": events,
        "labels": None if graph.labels is None else graph.labels.iloc[nodes],
    }


def reweighted(graph: GraphRecord, weights: np.ndarray, name: Hashable) -> GraphRecord:
    """Return the graph with other weights. All that get the same `name` share their results."""
    return derive(graph, edges=graph.edges._replace(data=weights), cache=graph.cache.section(name))


def with_provenance(graph: GraphRecord, **changes: Any) -> GraphRecord:
    """Return the graph with changes to where it comes from."""
    return derive(graph, provenance=replace(graph.provenance, **changes))
