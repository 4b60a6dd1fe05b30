"""The tensors that augmentors and encoders work on."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor
from torch.nn import functional as F

from skgcl._columns import Categories, Columns, as_matrix, encode, to_dense
from skgcl._graph import GraphRecord, PackedGraphs, as_packed
from skgcl._tensors._edges import Edges
from skgcl._tensors._features import Features
from skgcl._tensors._placing import to_device
from skgcl._tensors._sparse import Cut, Pattern, SparseMatrix, concatenated_ranges
from skgcl._utils.cache import BoundedCache


class Origin(Protocol):
    """Where a neighbourhood was drawn from, for parts that need the whole graph."""

    def has_unit_weights(self) -> bool:
        """Tell whether every edge of the whole graph weighs 1."""

    def redraw(self, view: GraphBatch, key: Hashable, compute: Callable) -> GraphBatch:
        """Return the same seeds' neighbourhood along derived edges."""

    def statistic(self, name: str, compute: Callable[[GraphBatch], Tensor]) -> Tensor:
        """Return these nodes' share of a value per node that follows from all edges."""


@dataclass(frozen=True, eq=False, repr=False)
class GraphBatch:
    """One graph or several disjoint ones, as tensors on a device.

    Make one with :meth:`from_graphs`, not with the constructor. It never changes: each ``with_``
    method returns a view that shares the rest. A view keeps every node's row, so rows are aligned
    between views.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgcl.data import GraphBatch
    >>> batch = GraphBatch.from_graphs([nx.path_graph(2), nx.cycle_graph(3)])
    >>> batch.graph_index
    tensor([0, 0, 1, 1, 1])
    """

    _features: Features
    _edges: Edges
    _boundaries: Tensor
    _host_boundaries: np.ndarray
    _node_mask: Tensor | None = None
    _categories: tuple[Categories | None, Categories | None] = (None, None)
    _hop_sizes: tuple[int, ...] | None = None
    """In a sampled neighbourhood, how many nodes lie within 0, 1, 2 ... hops of its seeds."""
    _origin: Origin | None = None
    _sample_index: Tensor | None = None
    _source: tuple[PackedGraphs, Features, Edges] | None = None
    """What :meth:`from_graphs` was given, and what it made of that."""

    @classmethod
    def from_graphs(
        cls,
        graphs: Any,
        *,
        like: GraphBatch | None = None,
        device: str | torch.device = "cpu",
        dtype: torch.dtype = torch.float32,
    ) -> GraphBatch:
        """Copy one graph or a collection to a device.

        Parameters
        ----------
        graphs : Graph, PyG Data, networkx graph, or a sequence of them
            Numbers are taken as they are, and categories become one-hot columns. Without
            features, each node gets the single feature 1.
        like : GraphBatch, optional
            An earlier result of this method, whose one-hot columns to use for these graphs too.
        device : str or torch.device, default="cpu"
            Where the tensors live.
        dtype : torch.dtype, default=torch.float32
            The type of features and weights.
        """
        packed = as_packed(graphs)
        graph = packed.graph
        if graph.node_columns.by_type is not None or graph.edge_weight.min(initial=0) < 0:
            raise ValueError(
                "The graph has negative weights, or columns for each type, which only an estimator "
                "encodes. Pass it to one, or build a graph of one type with weights of 0 or more."
            )
        categories = _learn_categories(graph) if like is None else like._categories
        features = (
            as_matrix(graph.node_columns.values)
            if graph.n_features
            else np.ones((graph.n_nodes, 1))
        )
        attributes = None
        if graph.edge_columns.values is not None:
            attributes = encode(as_matrix(graph.edge_columns.values), categories[1])
        layout = graph.incoming, graph.cache, packed.boundaries
        columns = encode(features, categories[0]), attributes
        batch = cls._from_host(*layout, *columns, torch.device(device), dtype)
        return replace(
            batch, _categories=categories, _source=(packed, batch._features, batch._edges)
        )

    @classmethod
    def _from_host(
        cls,
        incoming: sp.csr_array,
        cache: BoundedCache,
        boundaries: np.ndarray,
        features: Columns | Features,
        attributes: Columns | None,
        device: torch.device,
        dtype: torch.dtype,
        scales: np.ndarray | None = None,
    ) -> GraphBatch:
        edge_features, factors = None, None if scales is None else to_device(scales, device, dtype)
        if attributes is not None:
            # Dense, because rows are cut out by edge.
            attributes = attributes._replace(matrix=to_dense(attributes.matrix))
            edge_features = Features.from_host(attributes, device, dtype)
        return cls(
            features
            if isinstance(features, Features)
            else Features.from_host(features, device, dtype),
            Edges(
                SparseMatrix.from_scipy(incoming, device, dtype),
                edge_features,
                cache,
                scales=factors,
            ),
            to_device(boundaries, device, torch.int64),
            boundaries,
        )

    @property
    def n_nodes(self) -> int:
        """The number of nodes in all graphs, dropped ones included."""
        return int(self._host_boundaries[-1])

    @property
    def n_graphs(self) -> int:
        """The number of graphs."""
        return len(self._host_boundaries) - 1

    @property
    def n_features(self) -> int:
        """The number of node features."""
        return self._features.width

    @property
    def device(self) -> torch.device:
        """Where the tensors live."""
        return self._boundaries.device

    @property
    def features(self) -> Tensor:
        """The node features as a dense tensor, which sparse ones are expanded into."""
        return self._features.to_dense()

    @property
    def edge_index(self) -> Tensor:
        """Sources and targets, of shape (2, n_edges), sorted by target."""
        pattern = self._edges.matrix.pattern
        return torch.stack([pattern.columns, pattern.rows])

    @property
    def edge_weight(self) -> Tensor:
        """Each edge's weight; a removed edge stays listed and weighs 0."""
        return self._edges.matrix.values

    @property
    def edge_attr(self) -> Tensor | None:
        """Each edge's attributes, or None."""
        return None if self._edges.attributes is None else self._edges.attributes.to_dense()

    @property
    def node_mask(self) -> Tensor:
        """True for each node that has not been dropped."""
        if self._node_mask is None:
            return torch.ones(self.n_nodes, dtype=torch.bool, device=self.device)
        return self._node_mask

    @cached_property
    def graph_index(self) -> Tensor:
        """The graph that each node belongs to."""
        return torch.repeat_interleave(self._boundaries.diff(), output_size=self.n_nodes)

    @property
    def sample_index(self) -> Tensor:
        """The positions, among all that are trained on, of the samples that a loss is taken on.

        These are a collection's graphs, or else the nodes in the first rows.
        """
        if self._sample_index is not None:
            return self._sample_index
        count = self.n_graphs if self.n_graphs > 1 else self.n_nodes
        return torch.arange(count, device=self.device)

    def with_features(self, features: Tensor) -> GraphBatch:
        """Return a view with other node features, of shape (n_nodes, n_features)."""
        _check_shape("features", features, (self.n_nodes, self.n_features))
        return replace(self, _features=Features(features, self._features.groups))

    def with_feature_scale(self, scale: Tensor) -> GraphBatch:
        """Return a view with each feature column multiplied by a factor, without a copy."""
        _check_shape("scale", scale, (self.n_features,))
        return replace(self, _features=self._features.scale_columns(scale))

    def with_edge_weight(self, edge_weight: Tensor) -> GraphBatch:
        """Return a view with other non-negative edge weights; 0 removes an edge."""
        _check_shape("edge_weight", edge_weight, tuple(self.edge_weight.shape))
        return replace(self, _edges=self._edges.reweighted(edge_weight))

    def with_edge_attr(self, edge_attr: Tensor) -> GraphBatch:
        """Return a view with other edge attributes, of the same shape as :attr:`edge_attr`."""
        if (old := self._edges.attributes) is None:
            raise ValueError("The graph has no edge attributes to replace.")
        _check_shape("edge_attr", edge_attr, (len(self.edge_weight), old.width))
        return replace(
            self,
            _edges=replace(self._edges, attributes=Features(edge_attr, old.groups), origin=None),
        )

    def with_node_mask(self, keep: Tensor) -> GraphBatch:
        """Return a view in which nodes marked False lose their edges and leave the readout."""
        _check_shape("keep", keep, (self.n_nodes,))
        return replace(self, _edges=self._edges.among(keep), _node_mask=keep & self.node_mask)

    def _select(self, host_graphs: np.ndarray, graphs: Tensor) -> GraphBatch:
        """Cut out some graphs, whose numbers are given both on the host and on the device."""
        starts, stops = self._host_boundaries[host_graphs], self._host_boundaries[host_graphs + 1]
        host_boundaries = np.concatenate([[0], np.cumsum(stops - starts)])
        first_nodes = self._boundaries[graphs]
        sizes = self._boundaries[graphs + 1] - first_nodes
        cut = Cut(starts, stops, concatenated_ranges(first_nodes, sizes, int(host_boundaries[-1])))
        return GraphBatch(
            self._features.cut(cut),
            self._edges.cut(cut),
            F.pad(sizes.cumsum(0), (1, 0)),
            host_boundaries,
            None if self._node_mask is None else self._node_mask[cut.nodes],
            _sample_index=graphs if self._sample_index is None else self._sample_index[graphs],
        )

    @cached_property
    def _membership(self) -> SparseMatrix:
        """The (n_graphs, n_nodes) matrix that sums each graph's present nodes."""
        pattern = Pattern(self._boundaries, self.graph_index, self.n_graphs)
        vars(pattern)["rows"] = self.graph_index
        return SparseMatrix(pattern, self.node_mask.to(self.edge_weight.dtype)).by_entry

    def __repr__(self) -> str:
        return (
            f"GraphBatch(n_graphs={self.n_graphs}, n_nodes={self.n_nodes}, "
            f"n_edges={len(self.edge_weight)}, n_features={self.n_features}, "
            f"device={str(self.device)!r})"
        )


def _check_shape(name: str, values: Tensor, expected: tuple[int, ...]) -> None:
    if values.shape != expected:
        raise ValueError(f"{name} must have shape {expected}, got {tuple(values.shape)}.")


def _learn_categories(graph: GraphRecord) -> tuple[Categories | None, Categories | None]:
    nodes, edges = (
        Categories.learn(each.values) if each.are_codes else None
        for each in (graph.node_columns, graph.edge_columns)
    )
    return nodes, edges


def check_batch(graph: object, user: object) -> None:
    """Require a GraphBatch, in the name of the part that was given something else."""
    if not isinstance(graph, GraphBatch):
        raise TypeError(
            f"{type(user).__name__} works on a GraphBatch, got {type(graph).__name__}. "
            "Convert it with skgcl.data.GraphBatch.from_graphs."
        )
