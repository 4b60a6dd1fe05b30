"""Pairs of a graph's nodes as a sequence of samples."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Generic, NoReturn

import numpy as np
import pandas as pd

from skgcl._columns import EdgeTypeName
from skgcl._graph._nodes import G, Node, Nodes, describe_dates, times_of, with_times
from skgcl._graph._record import record_of

_NOT_NUMBERS = (
    "Pairs are not a table of numbers. Put an skgcl estimator before this step to embed them, in a "
    "ColumnTransformer if they are a column, or take pairs.ids or pairs.positions."
)


@dataclass(frozen=True, slots=True, repr=False)
class Pair:
    """One pair, as the cell of a table."""

    source: Node
    target: Node
    edge_type: EdgeTypeName

    def __float__(self) -> NoReturn:
        raise TypeError(_NOT_NUMBERS)

    def __repr__(self) -> str:
        return f"Pair({Node.__repr__(self.source)[5:-1]}, {repr(self.target)[5:]}"


class Pairs(Generic[G]):
    """Pairs of nodes, linked or not, which split like an array and carry the graph along.

    Take them from :meth:`Graph.pairs` or :func:`~skgcl.evaluation.split_edges`, and index them by
    position, slice or mask. Assigned to a DataFrame, they become a column, as nodes do.

    Parameters
    ----------
    sources, targets : Nodes
        Equally many nodes of one graph. The pairs take on any cut-off dates that they have.
    edge_type : tuple or str, optional
        The relation that a :class:`~skgcl.LinkPredictor` scores them for. By default any.

    Examples
    --------
    >>> from skgcl import Graph
    >>> graph = Graph([[0, 1], [1, 2]], node_ids=["a", "b", "c"])
    >>> graph.pairs(["a", "a"], ["b", "c"])[1:].ids.tolist()
    [('a', 'c')]
    """

    _edge_type: EdgeTypeName = None  # Pickles from before 0.5 have none.

    def __init__(
        self, sources: Nodes[G], targets: Nodes[G], *, edge_type: EdgeTypeName = None
    ) -> None:
        if not isinstance(sources, Nodes) or not isinstance(targets, Nodes):
            raise TypeError("Pairs are made of Nodes. For ids, use graph.pairs(sources, targets).")
        if sources.graph is not targets.graph:
            raise ValueError("The sources and targets are of different graphs. Take both from one.")
        if len(sources) != len(targets):
            raise ValueError(
                f"Got {len(sources)} sources and {len(targets)} targets. A pair has one of each."
            )
        record_of(sources.graph).types.find_edges(edge_type)
        if dated := [times for end in (sources, targets) if (times := times_of(end)) is not None]:
            if not np.array_equal(dated[0], dated[-1]):
                raise ValueError(
                    "The sources and the targets have different dates, but a pair has one. Call "
                    "as_of on the pairs."
                )
            sources, targets = with_times(sources, dated[0]), with_times(targets, dated[0])
        self._sources, self._targets, self._edge_type = sources, targets, edge_type

    @property
    def graph(self) -> G:
        """The whole graph."""
        return self._sources.graph

    @property
    def sources(self) -> Nodes[G]:
        """Each pair's first node."""
        return self._sources

    @property
    def targets(self) -> Nodes[G]:
        """Each pair's second node."""
        return self._targets

    @property
    def edge_type(self) -> EdgeTypeName:
        """The relation that these pairs may have, or None for any."""
        return self._edge_type

    @property
    def positions(self) -> np.ndarray:
        """The nodes' positions in the graph, of shape (n_pairs, 2)."""
        return np.column_stack([self._sources.positions, self._targets.positions])

    @property
    def ids(self) -> pd.MultiIndex:
        """Each pair's source id and target id."""
        ends = [plain_ids(each) for each in (self._sources, self._targets)]
        return pd.MultiIndex.from_arrays(ends, names=["source", "target"])

    @property
    def dates(self) -> pd.Index | None:
        """Each pair's cut-off from :meth:`as_of`, or None."""
        return self._sources.dates

    @property
    def shape(self) -> tuple[int]:
        """The number of samples, as scikit-learn reads it."""
        return (len(self),)

    def as_of(self, dates: Any) -> Pairs[G]:
        """Return the pairs with cut-offs. Each is embedded from the events before its own.

        Parameters
        ----------
        dates : str, datetime, number, or array-like of shape (n_pairs,)
            As for :meth:`Nodes.as_of`.
        """
        targets = with_times(self._targets, None)
        return Pairs(self._sources.as_of(dates), targets, edge_type=self._edge_type)

    def __len__(self) -> int:
        return len(self._sources)

    def __getitem__(self, key: Any) -> Pairs[G]:
        return Pairs(self._sources[key], self._targets[key], edge_type=self._edge_type)

    def __iter__(self) -> Iterator[Pairs[G]]:
        return (self[place] for place in range(len(self)))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        if dtype is not None and np.dtype(dtype) != object:
            raise TypeError(_NOT_NUMBERS)
        ends = zip(self._sources, self._targets, strict=True)
        return np.fromiter((Pair(*each, self._edge_type) for each in ends), object, len(self))

    def __repr__(self) -> str:
        ids, dates = self[:2].ids.tolist(), describe_dates(self._sources)
        return f"Pairs({len(self)} of {self.graph!r}, ids={ids}{dates})"


def plain_ids(nodes: Nodes) -> pd.Index:
    """Return the nodes' ids, without their type if they have only one."""
    ids = nodes.ids
    if ids.names == ["type", "id"] and len(np.unique(ids.codes[0])) <= 1:
        return ids.get_level_values("id").infer_objects()
    return ids.to_flat_index()
