"""A collection of graphs as a sequence of samples."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NoReturn, Self, overload

import numpy as np
import pandas as pd

from skgcl._columns import as_index, from_tensor
from skgcl._graph._graph import Graph, graph_of
from skgcl._graph._packed import PackedGraphs, Prepacked
from skgcl._graph._packing import is_collection, pack
from skgcl._graph._subsets import cut, remembered_cut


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

    def __init__(self, graphs: Any, *, ids: Any = None) -> None:
        if isinstance(graphs, Graphs):
            self._refer(graphs._whole, graphs._positions, graphs._ids if ids is None else ids)
            return
        if not is_collection(graphs):
            raise TypeError(
                f"Expected a sequence of graphs, got {type(graphs).__name__}. Put a single graph "
                "in a list, and turn SMILES strings into graphs with SmilesToGraph."
            )
        if ids is None and isinstance(graphs, pd.Series):
            ids = graphs.index
        self._refer(pack(graphs), None, ids)

    @classmethod
    def _from_packed(
        cls, whole: PackedGraphs, positions: np.ndarray | None = None, ids: Any = None
    ) -> Self:
        graphs = cls.__new__(cls)
        graphs._refer(whole, positions, ids)
        return graphs

    def _refer(self, whole: PackedGraphs, positions: np.ndarray | None, ids: Any) -> None:
        self._whole = whole
        self._positions = np.arange(whole.n_graphs) if positions is None else positions
        self._ids = None if ids is None else as_index(ids)
        if ids is not None and len(ids) != len(self):
            raise ValueError(f"Got {len(ids)} ids for {len(self)} graphs. Give one per graph.")

    @property
    def ids(self) -> pd.Index:
        """Each graph's label."""
        return pd.Index(self._positions, copy=True) if self._ids is None else self._ids.copy()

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
        return self._from_packed(self._whole, self._positions[key], ids)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NoReturn:
        raise TypeError(
            "Graphs are not a table of numbers. Put an skgcl estimator before this step to embed "
            "them, or take list(graphs)."
        )

    def __repr__(self) -> str:
        graph, boundaries = self._whole
        n_nodes = np.diff(boundaries)[self._positions].sum()
        n_edges = np.diff(graph.incoming.indptr[boundaries])[self._positions].sum()
        return (
            f"Graphs(n_graphs={len(self)}, n_nodes={n_nodes}, n_edges={n_edges}, "
            f"n_features={graph.n_features})"
        )


def graphs_of(packed: PackedGraphs, ids: pd.Index | None = None) -> Graphs:
    """Return packed graphs as users get them."""
    return Graphs._from_packed(packed, ids=ids)


def whole_collection(graphs: Graphs) -> Graphs:
    """Return all graphs of the collection that these are a selection of."""
    return Graphs._from_packed(graphs._whole)
