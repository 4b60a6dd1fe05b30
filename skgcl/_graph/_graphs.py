"""A collection of graphs as a sequence of samples."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NoReturn, Self, overload

import numpy as np
import pandas as pd
import scipy.sparse as sp

from skgcl._columns import (
    ColumnSet,
    Table,
    as_frame,
    as_index,
    as_table,
    check_features,
    from_tensor,
)
from skgcl._graph._graph import Graph, graph_of
from skgcl._graph._packed import PackedGraphs, Prepacked
from skgcl._graph._packing import is_collection, pack
from skgcl._graph._subsets import cut, remembered_cut
from skgcl._utils.messages import warn


class Graphs(Prepacked):
    """Graphs that are packed once, and then split like an array at little cost.

    An integer gives a :class:`Graph`, and a slice, a mask or positions give ``Graphs``. Equal
    selections share what was computed from them, so a search trains each encoder once per fold.

    Parameters
    ----------
    graphs : sequence of graphs
        A list, tuple, object array, ``Series``, PyG dataset or ``Batch``. The graphs' own node ids
        are not kept.
    ids : array-like, optional
        A label for each graph, which indexes pandas output. By default a Series' index, or else
        each graph's position in this collection.
    features : DataFrame or array-like of shape (n_graphs, n_columns), optional
        A row for each graph, by position, such as a temperature or an assay's conditions. A table
        may have categories, dates, text and gaps. The rows join the embedding, and stay with every
        selection, but not with a single :class:`Graph`.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgcl.data import Graphs
    >>> rings = Graphs([nx.cycle_graph(size) for size in (3, 4, 5)], ids=["a", "b", "c"])
    >>> rings[[2, 0]].ids.tolist()
    ['c', 'a']
    >>> rings[1]
    Graph(n_nodes=4, n_edges=8, n_features=0)
    """

    _features: ColumnSet | None = None  # For the whole collection.

    def __init__(self, graphs: Any, *, ids: Any = None, features: Any = None) -> None:
        if isinstance(graphs, Graphs):
            ids = graphs._ids if ids is None else ids
            if features is None:
                self._refer(graphs._whole, graphs._positions, ids, graphs._features)
            else:  # The rest of a collection that these were selected from has no such rows.
                self._refer(graphs._pack(), None, graphs.ids if ids is None else ids)
                self._features = _as_features(features, self.ids)
            return
        if not is_collection(graphs):
            raise TypeError(
                f"Expected a sequence of graphs, got {type(graphs).__name__}. Put a single graph "
                "in a list, and turn SMILES strings into graphs with SmilesToGraph."
            )
        if ids is None and isinstance(graphs, pd.Series):
            ids = graphs.index
        self._refer(pack(graphs), None, ids)
        self._features = None if features is None else _as_features(features, self.ids)

    @classmethod
    def _from_packed(
        cls,
        whole: PackedGraphs,
        positions: np.ndarray | None = None,
        ids: Any = None,
        features: ColumnSet | None = None,
    ) -> Self:
        graphs = cls.__new__(cls)
        graphs._refer(whole, positions, ids, features)
        return graphs

    def _refer(
        self,
        whole: PackedGraphs,
        positions: np.ndarray | None,
        ids: Any,
        features: ColumnSet | None = None,
    ) -> None:
        self._whole, self._features = whole, features
        self._positions = np.arange(whole.n_graphs) if positions is None else positions
        self._ids = None if ids is None else as_index(ids)
        if ids is not None and len(ids) != len(self):
            raise ValueError(f"Got {len(ids)} ids for {len(self)} graphs. Give one per graph.")

    @property
    def ids(self) -> pd.Index:
        """Each graph's label."""
        return pd.Index(self._positions, copy=True) if self._ids is None else self._ids.copy()

    @property
    def features(self) -> Any:
        """Each graph's own row of columns, or None."""
        values = getattr(features_of_graphs(self), "values", None)
        shown = values.for_display() if isinstance(values, Table) else values
        return shown.set_axis(self.ids) if isinstance(shown, pd.DataFrame) else shown

    @property
    def shape(self) -> tuple[int]:
        """The number of samples, as scikit-learn reads it."""
        return (len(self),)

    def _pack(self) -> PackedGraphs:
        if len(self) == 0:
            raise ValueError("X is empty: it holds 0 graphs. Select at least one.")
        if np.array_equal(self._positions, np.arange(self._whole.n_graphs)):
            return self._whole
        return remembered_cut(self._whole, self._positions)

    def __len__(self) -> int:
        return len(self._positions)

    def __iter__(self) -> Iterator[Graph]:
        return (self[number] for number in range(len(self)))

    @overload
    def __getitem__(self, key: int | np.integer) -> Graph: ...
    @overload
    def __getitem__(self, key: slice | list[Any] | tuple[Any, ...] | np.ndarray) -> Graphs: ...
    def __getitem__(self, key: Any) -> Graph | Graphs:
        if isinstance(key, tuple) and len(key) == 2 and key[1] is Ellipsis:
            key = key[0]  # How scikit-learn takes rows.
        if not isinstance(key, slice):
            is_tuple, key = isinstance(key, tuple), np.asarray(from_tensor(key))
            if key.size == 0:
                key = key.astype(np.int64)
            if key.ndim == 0 and key.dtype.kind in "iu":
                return graph_of(cut(self._whole, self._positions[key[None]]).graph)
            if is_tuple or key.ndim != 1 or key.dtype.kind not in "iub":
                raise IndexError(
                    f"Graphs take one position, a list of them, a slice or a flat mask, got "
                    f"{key.dtype} values of shape {key.shape}. To select by id, use "
                    "graphs[graphs.ids.isin(ids)]."
                )
        ids = None if self._ids is None else self._ids[key]
        return self._from_packed(self._whole, self._positions[key], ids, self._features)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NoReturn:
        raise TypeError(
            "Graphs are not a table of numbers. Put an skgcl estimator before this step to embed "
            "them, or take list(graphs)."
        )

    def __repr__(self) -> str:
        graph, boundaries = self._whole
        n_nodes = np.diff(boundaries)[self._positions].sum()
        n_edges = np.diff(graph.incoming.indptr[boundaries])[self._positions].sum()
        own = "" if self._features is None else f", n_graph_features={self._features.width}"
        return (
            f"Graphs(n_graphs={len(self)}, n_nodes={n_nodes}, n_edges={n_edges}, "
            f"n_features={graph.n_features}{own})"
        )


def graphs_of(
    packed: PackedGraphs, ids: pd.Index | None = None, features: ColumnSet | None = None
) -> Graphs:
    """Return packed graphs as users get them."""
    return Graphs._from_packed(packed, None, ids, features)


def whole_collection(graphs: Graphs) -> Graphs:
    """Return all graphs of the collection that these are a selection of."""
    return Graphs._from_packed(graphs._whole, features=graphs._features)


def features_of_graphs(graphs: Graphs) -> ColumnSet | None:
    """Return each graph's own row of columns, if they have any."""
    return graphs._features and graphs._features.take(graphs._positions, False)


def _as_features(values: Any, ids: pd.Index) -> ColumnSet:
    values = as_frame(values.to_frame() if isinstance(values, pd.Series) else values)
    values = pd.DataFrame(values) if isinstance(values, Mapping) else values
    table = as_table(values, False)
    if table is None and not sp.issparse(values):
        cells = pd.DataFrame(from_tensor(values))
        if cells.select_dtypes(["number", bool]).shape != cells.shape or cells.isna().any(
            axis=None
        ):
            raise ValueError(
                "features holds text or gaps, but its columns have no names. Pass a DataFrame with "
                "named columns, which may have both."
            )
    columns = ColumnSet.of(check_features(values) if table is None else table)
    if not columns.width or columns.values.shape[0] != len(ids):  # type: ignore[union-attr]
        raise ValueError(
            f"features has shape {np.shape(values)}, but there are {len(ids)} graphs. Give each "
            "graph one row, with at least one column."
        )
    index = values.index if isinstance(values, pd.DataFrame) else ids
    if not isinstance(index, pd.RangeIndex) and not index.equals(ids) and {*index} == {*ids}:
        warn(
            "features has the graphs' ids in another order, and is matched by position. To match "
            "by id, pass features.loc[ids]."
        )
    return columns
