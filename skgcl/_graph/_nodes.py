"""A graph's nodes as a sequence of samples."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Generic, NoReturn, Protocol, TypeVar

import numpy as np
import pandas as pd

from skgcl._columns import as_index, from_tensor
from skgcl._graph._past import cut_offs
from skgcl._graph._record import GraphRecord, record_of

_NOT_NUMBERS = (
    "Nodes are not a table of numbers. Put an skgcl estimator before this step to embed them, in a "
    "ColumnTransformer if they are a column, or take nodes.graph.features[nodes.positions]."
)
_IDS_SHOWN = 3


class _HasNodes(Protocol):
    _record: GraphRecord

    @property
    def n_nodes(self) -> int: ...
    @property
    def node_ids(self) -> pd.Index: ...


# Always a Graph, which is built on this module.
G = TypeVar("G", bound=_HasNodes)


@dataclass(frozen=True, slots=True, repr=False)
class Node:
    """One node, as the cell of a table."""

    graph: _HasNodes
    position: int

    def __float__(self) -> NoReturn:
        raise TypeError(_NOT_NUMBERS)

    def __repr__(self) -> str:
        return f"Node({self.graph.node_ids[[self.position]].tolist()[0]!r})"


@dataclass(frozen=True, slots=True, repr=False)
class DatedNode(Node):
    """One node as of a moment, as the cell of a table."""

    time: float

    def __repr__(self) -> str:
        date = record_of(self.graph).provenance.clock.spell(self.time)
        return f"{Node.__repr__(self)[:-1]}, as_of={date})"


class Nodes(Generic[G]):
    """Some nodes of a graph, which split like an array and carry the graph along.

    Take them from :attr:`Graph.nodes`. Index by position, slice or mask with ``nodes[...]``,
    and by id with ``nodes.loc[...]``. Assigned to a DataFrame, they become a column, which a
    ``ColumnTransformer`` can hand to an estimator.

    Parameters
    ----------
    graph : Graph
        The graph that the nodes belong to.
    positions : array-like of int
        The nodes' positions in the graph, in the order of the samples.
    ids : array-like, optional
        A label for each sample, in place of the graph's node ids.

    Examples
    --------
    >>> from skgcl import Graph
    >>> nodes = Graph([[0, 1], [1, 2]], node_ids=["a", "b", "c"]).nodes
    >>> nodes[1:].ids.tolist()
    ['b', 'c']
    >>> nodes.loc[["c", "a"]].positions.tolist()
    [2, 0]
    >>> import pandas as pd
    >>> orders = pd.DataFrame({"customer": ["c", "a", "c"], "price": [9, 5, 7]})
    >>> orders.assign(node=nodes.loc[orders["customer"]])
      customer  price       node
    0        c      9  Node('c')
    1        a      5  Node('a')
    2        c      7  Node('c')
    """

    _times: np.ndarray | None = None

    def __init__(self, graph: G, positions: Any, *, ids: Any = None) -> None:
        positions = np.array(from_tensor(positions))
        if positions.ndim != 1 or (positions.size and positions.dtype.kind not in "iu"):
            raise ValueError(
                f"Node positions must be a flat array of integers, got {positions.dtype} values "
                f"of shape {positions.shape}. Select by mask or id through graph.nodes."
            )
        if (outside := positions[(positions < 0) | (positions >= graph.n_nodes)]).size:
            raise IndexError(f"A graph of {graph.n_nodes} nodes has no node {outside[0]}.")
        if ids is not None and len(ids) != len(positions):
            raise ValueError(f"Got {len(ids)} ids for {len(positions)} nodes. Give one per node.")
        self._graph = graph
        self._positions = positions.astype(np.int64, copy=False)
        self._positions.flags.writeable = False
        self._ids = None if ids is None else as_index(ids)

    @property
    def graph(self) -> G:
        """The whole graph."""
        return self._graph

    @property
    def positions(self) -> np.ndarray:
        """Each sample's position in the graph."""
        return self._positions

    @property
    def ids(self) -> pd.Index:
        """Each sample's node id."""
        return self._graph.node_ids[self._positions] if self._ids is None else self._ids

    @property
    def dates(self) -> pd.Index | None:
        """Each sample's cut-off from :meth:`as_of`, or None."""
        clock = record_of(self._graph).provenance.clock
        return None if self._times is None else clock.show(self._times).rename("date")

    @property
    def shape(self) -> tuple[int]:
        """The number of samples, as scikit-learn reads it."""
        return (len(self),)

    @property
    def dtype(self) -> np.dtype:
        """``object``, the type of a column of nodes."""
        return np.dtype(object)

    @property
    def loc(self) -> _ById:
        """Select by id, in the order asked: ``nodes.loc[["b", "a"]]``."""
        return _ById(self)

    def of_type(self, node_type: str) -> Nodes[G]:
        """Return the nodes of one type, under that type's own ids.

        Parameters
        ----------
        node_type : str
            One of :attr:`Graph.node_types`.
        """
        graph = record_of(self._graph)
        nodes = self[graph.type_codes[self._positions] == graph.types.place(node_type)]
        if nodes._ids is None and (ids := nodes.ids).names == ["type", "id"]:
            nodes._ids = ids.get_level_values("id").infer_objects()
        return nodes

    def as_of(self, dates: Any) -> Nodes[G]:
        """Return the samples with cut-offs. Each is embedded from the events before its own.

        Parameters
        ----------
        dates : str, datetime, number, or array-like of shape (n_samples,)
            One for all, or one for each sample by position, of the kind that ``time=`` had.
            Without a time zone, they are in that of the events.
        """
        return with_times(self, cut_offs(record_of(self._graph), dates, len(self)))

    def __len__(self) -> int:
        return len(self._positions)

    def __getitem__(self, key: Any) -> Nodes[G]:
        if isinstance(key, tuple) and len(key) == 2 and key[1] is Ellipsis:
            key = key[0]  # How scikit-learn takes rows.
        if not isinstance(key, slice):
            key = np.atleast_1d(from_tensor(key))
            if key.size == 0:
                key = key.astype(np.int64)
            if key.ndim != 1 or key.dtype.kind not in "iub":
                raise IndexError(
                    f"Nodes take positions, a slice or a flat mask, got {key.dtype} values of "
                    f"shape {key.shape}. To select by id, use nodes.loc[ids]."
                )
        ids = None if self._ids is None else self._ids[key]
        nodes = Nodes(self._graph, self._positions[key], ids=ids)
        return nodes if self._times is None else with_times(nodes, self._times[key])

    def __iter__(self) -> Iterator[Node]:
        if self._times is not None:
            cells = zip(self._positions.tolist(), self._times.tolist(), strict=True)
            return (DatedNode(self._graph, *cell) for cell in cells)
        return (Node(self._graph, position) for position in self._positions.tolist())

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        if dtype is not None and np.dtype(dtype) != self.dtype:
            raise TypeError(_NOT_NUMBERS)
        return np.fromiter(self, self.dtype, len(self))

    def __repr__(self) -> str:
        ids = [*map(repr, self[:_IDS_SHOWN].ids.tolist()), *["..."] * (len(self) > _IDS_SHOWN)]
        return (
            f"Nodes({len(self)} of {self._graph!r}, ids=[{', '.join(ids)}]{describe_dates(self)})"
        )


def times_of(nodes: Nodes) -> np.ndarray | None:
    """Return the samples' cut-offs as the graph's times, if they have any."""
    return nodes._times


def with_times(nodes: Nodes[G], times: np.ndarray | None) -> Nodes[G]:
    """Return the samples with these cut-offs, or with none."""
    dated = copy.copy(nodes)
    dated._times = times
    return dated


def describe_dates(nodes: Nodes) -> str:
    """Return the end of a repr."""
    if nodes._times is None or not (times := np.unique(nodes._times)).size:
        return ""
    first, last = map(record_of(nodes.graph).provenance.clock.spell, times[[0, -1]])
    return f", as of {first}" if len(times) == 1 else f", {len(times)} dates from {first} to {last}"


class _ById:
    def __init__(self, nodes: Nodes) -> None:
        self._nodes = nodes

    def __getitem__(self, ids: Any) -> Nodes:
        # A tuple is one id, as in networkx's grid graphs.
        is_one_id = isinstance(ids, tuple) or not pd.api.types.is_list_like(ids)
        wanted = as_index([ids] if is_one_id else ids)
        known = self._nodes.ids
        first = np.flatnonzero(~known.duplicated())
        is_typed = known.names == ["type", "id"]
        found = np.full(len(wanted), -1)
        if not is_typed or all(isinstance(each, tuple) for each in wanted):
            found = known[first].get_indexer(wanted)
        if (unknown := wanted[found < 0]).size:
            stray, everyone = unknown.tolist()[0], self._nodes.graph.node_ids
            advice = f"Ids keep their type, and these begin {known[:3].tolist()}."
            if everyone.names == ["type", "id"]:
                owners = [*everyone[everyone.isin([stray], level="id")].get_level_values("type")]
                advice = (
                    f"It is one of {owners}: select with nodes.of_type(type).loc[ids]."
                    if owners
                    else advice
                )
            raise KeyError(
                f"No node has the id {stray!r} here ({len(unknown)} unknown in all). {advice}"
            )
        if (times := times_of(self._nodes)) is not None:
            n_dates = pd.Series(times).groupby(known.factorize()[0]).nunique().to_numpy()[found]
            if n_dates.max(initial=0) > 1:
                raise KeyError(
                    f"The id {wanted.tolist()[n_dates.argmax()]!r} has {n_dates.max()} dates here. "
                    "Select by mask, as in X[X.ids.isin(ids)], or call as_of after loc."
                )
        return self._nodes[first[found]]
