"""The immutable graph that travels inside X."""

import copy
from collections.abc import Hashable, Mapping
from functools import partial
from typing import Any, Self

import joblib
import numpy as np
import pandas as pd
import scipy.sparse as sp

from skgcl._columns import (
    ByType,
    Events,
    Table,
    Types,
    Values,
    WithFallback,
    as_table,
    check_features,
    split_fallback,
)
from skgcl._graph import _checks
from skgcl._graph._compress import compress_edges
from skgcl._graph._from_objects import Constructors
from skgcl._graph._nodes import Nodes
from skgcl._graph._pairs import Pairs
from skgcl._io import Joined, merge_repeats, without_mirrors, without_repeats
from skgcl._utils.cache import BoundedCache, Section
from skgcl._utils.messages import abridged, warn


class Graph(Constructors):
    """An immutable graph, held in numpy and scipy arrays.

    The arrays are checked and copied, so later changes to them do not reach the graph.

    Parameters
    ----------
    edge_index : array-like of int, shape (2, n_edges)
        Each edge's source and target, as node positions. Repeated edges become one, with the sum
        of their weights.
    features : array-like, sparse matrix or DataFrame of shape (n_nodes, n_features), optional
        A matrix holds numbers, kept as float32; sparse ones stay sparse, and wide ones that are
        mostly zero become so. A frame's named columns may also hold booleans, dates, categories
        and missing cells, which an estimator encodes.
    n_nodes : int, optional
        By default the length of `features` or `node_ids`, or else the highest position plus one.
    edge_weight : array-like of shape (n_edges,), optional
        Weights, 1 by default. A negative one marks an edge of the opposite kind.
    edge_attr : array-like or DataFrame of shape (n_edges, n_attributes), optional
        Edge attributes, of the same kinds as `features`.
    node_ids : array-like of shape (n_nodes,), optional
        Distinct ids of any hashable type, by default the positions.
    labels : array-like, Series or DataFrame with a row per node, optional
        Kept for you as :attr:`labels`. No estimator reads them.
    directed : bool, default=False
        If False, an edge listed one way also runs the other way. If True, edges are taken as
        listed, and an estimator keeps a node's incoming and outgoing ones apart.
    categorical_features : bool, default=False
        Whether the features are category codes, such as atom types, each to get an embedding.
    categorical_edge_attr : bool, default=False
        Whether the edge attributes are.

    Examples
    --------
    >>> from skgcl import Graph
    >>> Graph([[0, 1], [1, 2]], features=[[0.5], [1.0], [2.0]])
    Graph(n_nodes=3, n_edges=4, n_features=1)
    """

    # Graphs that were pickled before these existed have the defaults.
    _types = Types()
    _events: Events | None = None
    _spare: tuple[Any, Any] = (None, None)
    _reading: Mapping[str, Any] = {}
    _by_type: ByType | None = None
    # The outline of the graph that edges were held out from, for a test or for their own rows.
    _split_from: int | None = None
    _is_fold = False
    # Only as an encoder gets the graph: rows of gains, and each edge's row.
    _scales: tuple[np.ndarray, np.ndarray] | None = None

    def __init__(
        self,
        edge_index: Any,
        features: Any = None,
        *,
        n_nodes: int | None = None,
        edge_weight: Any = None,
        edge_attr: Any = None,
        node_ids: Any = None,
        labels: Any = None,
        directed: bool = False,
        categorical_features: bool = False,
        categorical_edge_attr: bool = False,
    ) -> None:
        edges = _checks.check_edge_index(edge_index)
        features, spare_features = split_fallback(features)
        self._by_type = features if isinstance(features, ByType) else None
        self._table = as_table(features, categorical_features)
        is_matrix = self._table is None and not isinstance(features, Table | ByType)
        matrix = check_features(features) if is_matrix else None
        values: Any = self._by_type or (matrix if self._table is None else self._table)
        n_nodes = _checks.count_nodes(n_nodes, values, node_ids, edges)
        _checks.check_edge_ends(edges, n_nodes)
        weights = _checks.check_edge_weight(edge_weight, edges.shape[1])
        edge_attr = _checks.check_edge_attr(edge_attr, categorical_edge_attr, edges.shape[1])
        if n_nodes == int(edges.max(initial=0)) + 1 > 100 * edges.size + 2**20 and values is None:
            warn(_checks.advice_on_ids(n_nodes, edges.shape[1]))
        incoming, edge_attr = compress_edges(edges, weights, edge_attr, n_nodes, directed)
        edge_attr, spare_edge_attr = split_fallback(edge_attr)
        self._edge_values = edge_attr if edge_attr is not None and edge_attr.shape[1] else None
        self._spare = spare_features, spare_edge_attr
        self._reading = {"directed": bool(directed), "weight": edge_weight is not None or None}
        self._node_ids = _checks.check_node_ids(node_ids, n_nodes)
        if node_ids is not None:
            _checks.check_row_order(features, self._node_ids)
        self._labels = None if labels is None else _checks.check_labels(labels, self._node_ids)
        self._n_features = 0 if values is None else values.shape[1]
        self._categorical = {
            "categorical_features": categorical_features and matrix is not None,
            "categorical_edge_attr": categorical_edge_attr and isinstance(edge_attr, np.ndarray),
        }
        # Bare arrays, because a scipy matrix can be altered in place and notes facts about itself
        # as it is used, which would change the graph's hash.
        self._edge_arrays = _arrays_of(incoming)
        self._feature_arrays = _arrays_of(matrix)
        self._cache = BoundedCache()
        self._freeze()

    @classmethod
    def _of(cls, joined: Joined) -> Self:
        """Build a graph whose edges sum up the events, and keep those if they say more."""
        events, n_nodes, place = joined.events, len(joined.ids), joined.place
        if (duplicates := joined.reading.get("duplicates", "sum")) != "sum":
            events = without_repeats(events, n_nodes, duplicates, place)
        merged = merge_repeats(events, n_nodes, place)
        graph = cls(
            merged.ends,
            joined.features,
            edge_weight=merged.weights,
            edge_attr=merged.attributes,
            node_ids=joined.ids,
            labels=joined.labels,
            directed=events.directed,
        )
        n_merged = len(merged)
        del merged
        if len(events) > n_merged and not events.directed:
            events = without_mirrors(events, n_nodes)
        if len(events) > n_merged or events.times is not None or events.relations is not None:
            graph._events = events
        graph._types, graph._reading = joined.types, joined.reading
        return graph

    @property
    def nodes(self) -> Nodes[Self]:
        """All nodes, as samples."""
        return Nodes(self, np.arange(self.n_nodes))

    def pairs(self, sources: Any, targets: Any, *, edge_type: Any = None) -> Pairs[Self]:
        """Return pairs of nodes as samples, whether or not they are linked.

        Parameters
        ----------
        sources, targets : array-like of ids, or Nodes
            Each pair's two ends.
        edge_type : tuple or str, optional
            Says whose ids these are, if the edges join several pairs of types.
        """
        sides = {each[::2] for each in self._types.find_edges(edge_type)}
        ends = []
        for side, ids in enumerate([sources, targets]):
            if isinstance(ids, Nodes) and ids.graph is self:
                ends.append(ids)
                continue
            ids, nodes = ids.ids if isinstance(ids, Nodes) else ids, self.nodes
            if self._node_ids.names == ["type", "id"] and not isinstance(next(iter(ids), 0), tuple):
                if len(sides) > 1:
                    raise ValueError(
                        f"The edges join the types {sorted(sides)}, each with its own ids. Say "
                        "which these are with edge_type=."
                    )
                nodes = nodes.of_type(min(sides)[side])
            ends.append(nodes.loc[list(ids) if isinstance(ids, tuple) else ids])
        return Pairs(*ends)

    @property
    def node_ids(self) -> pd.Index:
        """Each node's id. Where each type has its own ids, it is a pair of type and id."""
        return self._node_ids.copy()

    @property
    def node_types(self) -> list[str]:
        """The types of node. A graph without any has the one type ``"node"``."""
        return list(self._types.nodes)

    @property
    def edge_types(self) -> list[tuple[str, str, str]]:
        """The types of edge, each as the source's type, the relation and the target's type."""
        return list(self._types.edges)

    @property
    def n_nodes(self) -> int:
        """The number of nodes."""
        return len(self._node_ids)

    @property
    def n_edges(self) -> int:
        """The number of edges; as in PyG, an undirected one counts once in each direction."""
        return len(self._edge_arrays[0])

    @property
    def n_features(self) -> int:
        """The number of node features, 0 if there are none."""
        return self._n_features

    @property
    def features(self) -> Any:
        """The node features: a read-only array or CSR array, a frame of named columns, or None.

        Where each type has its own columns, they stand side by side.
        """
        table = self._table if self._by_type is None else self._by_type.to_table()
        if table is None or not table.shape[1]:
            return self._node_values
        return table.for_display().set_axis(self.node_ids) if table.names else table.sparse

    @property
    def feature_names(self) -> list[str] | None:
        """The names of the columns that are node features, if they have names."""
        if self._by_type is None:
            return _names_of(self._table)
        parts = ((name, split_fallback(part)[0]) for name, _, part in self._by_type.each())
        return [
            f"{name}: {column}"
            for name, part in parts
            if part is not None
            for column in _names_of(part) or range(part.shape[1])
        ]

    @property
    def labels(self) -> pd.Series | pd.DataFrame | None:
        """The labels that were set aside, indexed by node id, or None."""
        return None if self._labels is None else self._labels.copy()

    @property
    def adjacency(self) -> sp.csr_array:
        """A matrix whose entry (i, j) is the weight of the edge from i to j."""
        return self._incoming.T.tocsr()

    @property
    def edge_index(self) -> np.ndarray:
        """Sources and targets, of shape (2, n_edges), sorted by target."""
        _, sources, pointers = self._edge_arrays
        return np.stack([sources, np.repeat(np.arange(self.n_nodes), np.diff(pointers))])

    @property
    def edge_weight(self) -> np.ndarray:
        """The weights, in the order of :attr:`edge_index`."""
        return self._edge_arrays[0]

    @property
    def edge_attr(self) -> Any:
        """The edge attributes in the order of :attr:`edge_index`: an array, a frame or None."""
        values = self._edge_values
        return values.for_display() if isinstance(values, Table) else values

    @property
    def categorical_features(self) -> bool:
        """Whether the features are category codes."""
        return self._categorical["categorical_features"]

    @property
    def categorical_edge_attr(self) -> bool:
        """Whether the edge attributes are category codes."""
        return self._categorical["categorical_edge_attr"]

    @property
    def _node_values(self) -> Any:
        """The node features as they are held."""
        if self._by_type is not None:
            return self._by_type if self._n_features else None
        if len(self._feature_arrays) > 1:
            return sp.csr_array(self._feature_arrays, shape=(self.n_nodes, self._n_features))
        return self._feature_arrays[0] if self._feature_arrays else self._table

    @property
    def _incoming(self) -> sp.csr_array:
        """The transposed adjacency matrix: row i lists the nodes that i hears from."""
        return sp.csr_array(self._edge_arrays, shape=(self.n_nodes, self.n_nodes))

    @property
    def _rows(self) -> Events:
        """The events, or where none were kept the edges, once each."""
        if self._events is not None:
            return self._events
        attributes = (
            self._edge_values
            if self._spare[1] is None
            else WithFallback(self._edge_values, self._spare[1])
        )
        edges = Events(self.edge_index, self.edge_weight, self._is_directed, attributes)
        if edges.directed:
            return edges
        # An edge between two types runs from the source's type, and any other from the lower end.
        sides = self._types.of_nodes(self.n_nodes)[edges.ends] != self._types.place(
            self._types.edges[0][0]
        )
        return edges.take(np.where(sides[0] == sides[1], edges.ends[0] <= edges.ends[1], sides[1]))

    @property
    def _is_directed(self) -> bool:
        """Whether the order of an edge's ends says something."""
        if self._events is not None and not self._events.directed:
            return False

        def is_asymmetric() -> bool:
            return bool((self._incoming != self._incoming.T).nnz)

        # Tables that are read as directed may happen to be symmetric today.
        is_declared = self._reading.get("directed", True)
        return is_declared and (
            "source" in self._reading or self._cache.get("directed", is_asymmetric, int)
        )

    def _with(self, name: Hashable, **state: Any) -> Self:
        """Return the graph with other private state, whose results are cached under this name."""
        twin = copy.copy(self)
        vars(twin).update(state, _cache=Section(self._cache, name))
        return twin

    def _reweighted(self, weights: np.ndarray, name: Hashable) -> Self:
        return self._with(name, _edge_arrays=(weights, *self._edge_arrays[1:]))

    def _fingerprint(self, with_relations: bool = False, hasher: Any = joblib.hash) -> str:
        """Return a hash of everything that training can see."""
        content: tuple[Any, ...] = (
            self._edge_arrays,
            self._feature_arrays,
            self._n_features,
            self._table,
            self._edge_values,
            self._categorical,
        )
        content += () if self._by_type is None else (self._by_type,)
        content += (self._types, self._events, self._is_directed) if with_relations else ()
        compute = partial(hasher, content, coerce_mmap=True)
        return self._cache.get(("fingerprint", with_relations, hasher), compute, len)

    def _freeze(self) -> None:
        others = (*_arrays_of(self._table), *_arrays_of(self._edge_values))
        for array in (*self._edge_arrays, *self._feature_arrays, *others):
            array.flags.writeable = False

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._freeze()

    def __repr__(self) -> str:
        facts = [f"n_nodes={self.n_nodes}, n_edges={self.n_edges}, n_features={self.n_features}"]
        if len(self._types.nodes) > 1:
            facts.append(f"node_types={abridged(self.node_types)}")
        if len(self._types.edges) > 1:
            facts.append(f"n_edge_types={len(self._types.edges)}")
        if self._edge_values is not None:
            facts.append(f"n_edge_attr={self._edge_values.shape[1]}")
        if (self.edge_weight != 1).any():
            facts.append("weighted=True")
        if self._labels is not None:
            facts.append("labelled=True")
        if names := self.feature_names:
            facts.append(f"feature_names={abridged(names)}")
        return f"Graph({', '.join(facts)})"


def _names_of(values: Any) -> list[str] | None:
    return [*values.names, *values.sparse_names] if isinstance(values, Table) else None


def _arrays_of(matrix: Values | None) -> tuple[np.ndarray, ...]:
    if matrix is None:
        return ()
    if isinstance(matrix, Table):
        return matrix.cells, *matrix.sparse_arrays
    if isinstance(matrix, np.ndarray):
        return (matrix,)
    return matrix.data, matrix.indices, matrix.indptr
