"""Graph's constructors for other libraries' objects."""

from collections.abc import Sequence
from typing import Any, Self

from skgcl._graph._convert import PYG_HETERO, GraphArrays, as_joined, read_scipy
from skgcl._graph._from_tables import FromTables
from skgcl._graph._networkx import networkx_types, read_networkx
from skgcl._graph._pyg import read_hetero, read_pyg
from skgcl._graph._record import GraphRecord, derive
from skgcl._utils.imports import is_a


class Constructors(FromTables):
    """The base of Graph."""

    _record: GraphRecord

    @classmethod
    def _of_arrays(cls, arrays: GraphArrays, directed: bool = True) -> Self:
        return cls(**arrays._asdict(), directed=directed)  # type: ignore[call-arg]

    @classmethod
    def from_pyg(
        cls,
        data: Any,
        *,
        node_ids: Any = None,
        directed: bool = True,
        features: str | Sequence[str] | None = "auto",
    ) -> Self:
        """Convert a PyTorch Geometric graph.

        Parameters
        ----------
        data : torch_geometric.data.Data or HeteroData
            Its ``x``, ``edge_index`` (or ``adj`` or ``adj_t``), ``edge_weight`` and ``edge_attr``
            are read. An integer ``x`` or ``edge_attr`` of up to 32 columns holds categories.
        node_ids : array-like of shape (n_nodes,), optional
            Distinct ids, by default the positions. For ``HeteroData``, a dict of them by type.
        directed : bool, default=True
            If True, edges are taken as listed, as PyG does. False adds missing reverse edges.
        features : str, list of str or None, default="auto"
            The node attributes to use. ``"auto"`` takes ``x``, and warns of any others that are no
            labels or masks.
        """
        if is_a(data, PYG_HETERO):
            return cls._of(read_hetero(data, node_ids, directed, features))
        return cls._of_arrays(read_pyg(data, features)._replace(node_ids=node_ids), directed)

    @classmethod
    def from_scipy(
        cls, adjacency: Any, features: Any = None, *, node_ids: Any = None, directed: bool = True
    ) -> Self:
        """Convert an adjacency matrix.

        Parameters
        ----------
        adjacency : sparse matrix, array or DataFrame of shape (n_nodes, n_nodes)
            Entry (i, j) is the weight of the edge from i to j. A frame is aligned by its labels.
        features : array-like or sparse matrix of shape (n_nodes, n_features), optional
            Numeric node features.
        node_ids : array-like of shape (n_nodes,), optional
            Distinct ids, by default a frame's labels or else the positions.
        directed : bool, default=True
            If True, entries are taken as they are. False adds missing reverse edges.
        """
        arrays = read_scipy(adjacency)._replace(features=features)
        return cls._of_arrays(
            arrays if node_ids is None else arrays._replace(node_ids=node_ids), directed
        )

    @classmethod
    def from_networkx(
        cls,
        graph: Any,
        *,
        features: str | Sequence[str] | None = "auto",
        weight: str | None = "weight",
        edge_attr: str | Sequence[str] | None = "auto",
    ) -> Self:
        """Convert a networkx graph, keeping its nodes as ids and their order.

        Parameters
        ----------
        graph : networkx.Graph
            Directed or not; a multigraph's parallel edges add up. If every node has the attribute
            ``bipartite``, its values are the types of node.
        features : str, list of str or None, default="auto"
            The node attributes to use as features: numbers, vectors, categories or text. ``"auto"``
            takes ``x`` or else ``features``, and warns of any others.
        weight : str or None, default="weight"
            The edge attribute that holds weights. An edge without it weighs 1.
        edge_attr : str, list of str or None, default="auto"
            Further edge attributes to use. ``"auto"`` takes none, and warns if there are any.
        """
        types = networkx_types(graph)
        arrays = read_networkx(graph, features, weight, edge_attr, has_types=types is not None)
        if arrays.edge_attr is not None and graph.is_multigraph():
            self = cls._of(as_joined(arrays, graph.is_directed()))
        else:
            self = cls._of_arrays(arrays)
        self._record = derive(self._record, types=types or self._record.types)
        return self
