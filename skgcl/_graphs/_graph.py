"""The immutable graph that travels inside X."""

import copy
import os
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, Literal, Self, TypeAlias

import joblib
import numpy as np
import pandas as pd
import scipy.sparse as sp

from skgcl._arrays import Table, Values, as_table, check_features
from skgcl._cache import BoundedCache, Section
from skgcl._graphs import _checks
from skgcl._graphs._compress import compress_edges
from skgcl._graphs._convert import GraphArrays, read_networkx, read_pyg, read_scipy
from skgcl._graphs._nodes import Nodes
from skgcl._messages import abridged
from skgcl._reading import ColumnNames, Roles, join_tables, read_tables, wrap_frames

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame


class Graph:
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
        Non-negative weights, 1 by default.
    edge_attr : array-like or DataFrame of shape (n_edges, n_attributes), optional
        Edge attributes, of the same kinds as `features`.
    node_ids : array-like of shape (n_nodes,), optional
        Distinct ids of any hashable type, by default the positions.
    labels : array-like, Series or DataFrame with a row per node, optional
        Kept for you as :attr:`labels`. No estimator reads them.
    directed : bool, default=False
        If False, an edge listed one way also runs the other way. If True, edges are taken as
        listed, and a target hears from its source.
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
        self._table = as_table(features, categorical_features)
        is_matrix = self._table is None and not isinstance(features, Table)
        matrix = check_features(features) if is_matrix else None
        values = matrix if self._table is None else self._table
        n_nodes = _checks.count_nodes(n_nodes, values, node_ids, edges)
        _checks.check_edge_ends(edges, n_nodes)
        weights = _checks.check_edge_weight(edge_weight, edges.shape[1])
        edge_attr = _checks.check_edge_attr(edge_attr, categorical_edge_attr, edges.shape[1])
        incoming, self._edge_values = compress_edges(edges, weights, edge_attr, n_nodes, directed)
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
    def from_pyg(cls, data: Any, *, node_ids: Any = None, directed: bool = True) -> Self:
        """Convert a PyTorch Geometric graph.

        Parameters
        ----------
        data : torch_geometric.data.Data
            Its ``x``, ``edge_index`` (or ``adj`` or ``adj_t``), ``edge_weight`` and ``edge_attr``
            are read. An integer ``x`` or ``edge_attr`` of up to 32 columns holds categories.
        node_ids : array-like of shape (n_nodes,), optional
            Distinct ids, by default the positions.
        directed : bool, default=True
            If True, edges are taken as listed, as PyG does. False adds missing reverse edges.
        """
        return cls(**read_pyg(data)._replace(node_ids=node_ids)._asdict(), directed=directed)

    @classmethod
    def from_scipy(
        cls, adjacency: Any, features: Any = None, *, node_ids: Any = None, directed: bool = True
    ) -> Self:
        """Convert an adjacency matrix.

        Parameters
        ----------
        adjacency : sparse matrix or array of shape (n_nodes, n_nodes)
            Entry (i, j) is the weight of the edge from i to j.
        features : array-like or sparse matrix of shape (n_nodes, n_features), optional
            Numeric node features.
        node_ids : array-like of shape (n_nodes,), optional
            Distinct ids, by default the positions.
        directed : bool, default=True
            If True, entries are taken as they are. False adds missing reverse edges.
        """
        arrays = read_scipy(adjacency)._replace(features=features, node_ids=node_ids)
        return cls(**arrays._asdict(), directed=directed)

    @classmethod
    def from_networkx(
        cls,
        graph: Any,
        *,
        features: str | Sequence[str] | None = "auto",
        weight: str | None = "weight",
    ) -> Self:
        """Convert a networkx graph, keeping its nodes as ids and their order.

        Parameters
        ----------
        graph : networkx.Graph
            Directed or not; a multigraph's parallel edges add up.
        features : str, list of str or None, default="auto"
            The node attributes, numbers or vectors, to use as features. ``"auto"`` takes ``x``
            or else ``features``, and warns if the nodes have only other attributes.
        weight : str or None, default="weight"
            The edge attribute that holds weights. An edge without it weighs 1.
        """
        return cls(**read_networkx(graph, features, weight)._asdict(), directed=True)

    @classmethod
    def from_pandas(
        cls,
        edges: pd.DataFrame,
        nodes: pd.DataFrame | None = None,
        *,
        source: Hashable | None = None,
        target: Hashable | None = None,
        weight: Hashable | None = "auto",
        edge_attr: ColumnNames = "auto",
        node_id: Hashable | None = None,
        features: ColumnNames = "auto",
        label: ColumnNames = None,
        categorical: ColumnNames = (),
        sparse_features: pd.DataFrame | None = None,
        directed: bool = False,
        duplicates: Literal["sum", "first", "error"] = "sum",
        self_loops: bool = True,
    ) -> Self:
        """Join a table of edges to a table of nodes.

        Column names match in any letter case, and a named index counts as a column.

        Parameters
        ----------
        edges : DataFrame
            A row for each edge.
        nodes : DataFrame, optional
            A row for each node, which gives the nodes' order. Without it, the nodes are the ids
            that the other tables mention, sorted.
        source, target : str, optional
            The columns of an edge's ends. By default those named source and target, src and dst,
            from and to, or id_1 and id_2, or else the first two.
        weight : str or None, default="auto"
            The column of edge weights. ``"auto"`` takes one named weight, or the third of three
            unnamed columns.
        edge_attr : str, list of str or None, default="auto"
            The columns of edge attributes. ``"auto"`` chooses as it does for `features`.
        node_id : str, optional
            The column of node ids. By default the column, or the index, that the edges join on.
        features : str, list of str or None, default="auto"
            The columns of node features. ``"auto"`` takes all that have no other role, but leaves
            out ids and free text with a warning. :attr:`feature_names` lists the result.
        label : str or list of str, optional
            Node columns to set aside as :attr:`labels`.
        categorical : str or list of str, default=()
            Columns that hold categories although they look like numbers, ids or free text.
        sparse_features : DataFrame, optional
            More node features, in long form: a node id, a feature id and, optionally, a value.
        directed : bool, default=False
            If False, every edge runs both ways, and a pair that is listed both ways gets the
            larger of its two weights.
        duplicates : {"sum", "first", "error"}, default="sum"
            Whether rows with the same source and target add their weights, count once, or are
            refused.
        self_loops : bool, default=True
            Whether to keep edges from a node to itself.

        Examples
        --------
        >>> import pandas as pd
        >>> from skgcl import Graph
        >>> edges = pd.DataFrame({"from": ["ann", "bob"], "to": ["bob", "cy"]})
        >>> nodes = pd.DataFrame({"id": ["ann", "bob", "cy"], "age": [34, 41, None], "paid": True})
        >>> Graph.from_pandas(edges, nodes, label="paid")
        Graph(n_nodes=3, n_edges=4, n_features=1, labelled=True, feature_names=['age'])
        """
        roles = Roles(source, target, weight, edge_attr, node_id, features, label, categorical)
        sheets = wrap_frames({"edges": edges, "nodes": nodes, "sparse_features": sparse_features})
        return cls(**join_tables(sheets, roles, directed, duplicates, self_loops))

    @classmethod
    def from_csv(
        cls,
        edges: Source,
        nodes: Source | None = None,
        *,
        source: Hashable | None = None,
        target: Hashable | None = None,
        weight: Hashable | None = "auto",
        edge_attr: ColumnNames = "auto",
        node_id: Hashable | None = None,
        features: ColumnNames = "auto",
        label: ColumnNames = None,
        categorical: ColumnNames = (),
        sparse_features: Source | None = None,
        directed: bool = False,
        duplicates: Literal["sum", "first", "error"] = "sum",
        self_loops: bool = True,
        sep: str | Mapping[str, str] = "auto",
        decimal: str | Mapping[str, str] = "auto",
        encoding: str | Mapping[str, str] = "auto",
        header: bool | str | Mapping[str, bool] = "auto",
    ) -> Self:
        """Read CSV, TSV, whitespace-separated or Parquet files, gzipped or not, and join them.

        Each file's layout is detected. Where it is ambiguous, the error names the option that
        settles it. Such an option holds for every file, or is a dict with any of the keys
        ``"edges"``, ``"nodes"`` and ``"sparse_features"``.

        Parameters
        ----------
        edges : path or DataFrame
            A row for each edge.
        nodes : path or DataFrame, optional
            A row for each node.
        source, target, weight, edge_attr, node_id, features, label, categorical
            As in :meth:`from_pandas`. Columns without a header are named 0, 1 and so on.
        sparse_features : path or DataFrame, optional
            More node features, in long form: a node id, a feature id and, optionally, a value.
        directed, duplicates, self_loops
            As in :meth:`from_pandas`.
        sep : str or dict, default="auto"
            One character, ``"tab"`` or ``"whitespace"``.
        decimal : {"auto", ".", ","} or dict, default="auto"
            The decimal mark. The other mark may separate thousands.
        encoding : str or dict, default="auto"
            A codec's name. ``"auto"`` reads UTF-8, Windows-1252, and UTF-16 or UTF-32 with a BOM.
        header : "auto", bool or dict, default="auto"
            Whether the first row names the columns.
        """
        roles = Roles(source, target, weight, edge_attr, node_id, features, label, categorical)
        sources = {"edges": edges, "nodes": nodes, "sparse_features": sparse_features}
        options = {"sep": sep, "decimal": decimal, "encoding": encoding, "header": header}
        sheets = read_tables(sources, options, roles.names_by_table())
        return cls(**join_tables(sheets, roles, directed, duplicates, self_loops))

    @property
    def nodes(self) -> Nodes[Self]:
        """All nodes, as samples."""
        return Nodes(self, np.arange(self.n_nodes))

    @property
    def node_ids(self) -> pd.Index:
        """Each node's id."""
        return self._node_ids.copy()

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
        """The node features: a read-only array or CSR array, a frame of named columns, or None."""
        if self._table is None:
            return self._node_values
        features = self._table.for_display()
        return features.set_axis(self.node_ids) if self._table.names else features

    @property
    def feature_names(self) -> list[str] | None:
        """The names of the columns that are node features, if they have names."""
        return None if self._table is None else [*self._table.names, *self._table.sparse_names]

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
    def _node_values(self) -> Values | None:
        """The node features as they are held."""
        if len(self._feature_arrays) > 1:
            return sp.csr_array(self._feature_arrays, shape=(self.n_nodes, self._n_features))
        return self._feature_arrays[0] if self._feature_arrays else self._table

    @property
    def _incoming(self) -> sp.csr_array:
        """The transposed adjacency matrix: row i lists the nodes that i hears from."""
        return sp.csr_array(self._edge_arrays, shape=(self.n_nodes, self.n_nodes))

    def _arrays(self) -> GraphArrays:
        return GraphArrays(
            self.edge_index,
            self.n_nodes,
            self._node_values,
            self.edge_weight,
            self._edge_values,
            None,
            self.categorical_features,
            self.categorical_edge_attr,
        )

    def _subgraph(self, positions: np.ndarray) -> "Graph":
        """Return the graph of these nodes and the edges among them, in the graph's own order."""
        kept = np.unique(positions)
        renumbered = np.full(self.n_nodes, -1)
        renumbered[kept] = np.arange(len(kept))
        edges = renumbered[self.edge_index]
        inside = (edges >= 0).all(axis=0)
        return Graph(
            edges[:, inside],
            None if self._node_values is None else self._node_values[kept],
            edge_weight=self.edge_weight[inside],
            edge_attr=None if self._edge_values is None else self._edge_values[inside],
            node_ids=self._node_ids[kept],
            directed=True,
            **self._categorical,
        )

    def _reweighted(self, weights: np.ndarray, name: Hashable) -> Self:
        """Return the graph with other weights, whose results are cached under this name."""
        twin = copy.copy(self)
        twin._edge_arrays, twin._cache = (
            (weights, *self._edge_arrays[1:]),
            Section(self._cache, name),
        )
        return twin

    def _fingerprint(self) -> str:
        """Return a hash of everything that training can see."""
        content = (
            self._edge_arrays,
            self._feature_arrays,
            self._n_features,
            self._table,
            self._edge_values,
            self._categorical,
        )
        return self._cache.get("fingerprint", lambda: joblib.hash(content, coerce_mmap=True), len)

    def _freeze(self) -> None:
        others = (*_arrays_of(self._table), *_arrays_of(self._edge_values))
        for array in (*self._edge_arrays, *self._feature_arrays, *others):
            array.flags.writeable = False

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._freeze()

    def __repr__(self) -> str:
        facts = [f"n_nodes={self.n_nodes}, n_edges={self.n_edges}, n_features={self.n_features}"]
        if self._edge_values is not None:
            facts.append(f"n_edge_attr={self._edge_values.shape[1]}")
        if (self.edge_weight != 1).any():
            facts.append("weighted=True")
        if self._labels is not None:
            facts.append("labelled=True")
        if names := self.feature_names:
            facts.append(f"feature_names={abridged(names)}")
        return f"Graph({', '.join(facts)})"


def _arrays_of(matrix: Values | None) -> tuple[np.ndarray, ...]:
    if matrix is None:
        return ()
    if isinstance(matrix, Table):
        return matrix.cells, *matrix.sparse_arrays
    if isinstance(matrix, np.ndarray):
        return (matrix,)
    return matrix.data, matrix.indices, matrix.indptr
