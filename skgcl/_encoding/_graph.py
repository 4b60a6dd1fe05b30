"""The encoding of a whole graph's nodes and edges."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import torch

from skgcl._arrays import Columns, Table, Values
from skgcl._encoding._communities import Communities
from skgcl._encoding._matrix import MatrixEncoding, check_width
from skgcl._encoding._structure import Structure, measure
from skgcl._encoding._table import TableEncoding, side_by_side
from skgcl._encoding._weights import WeightScaling
from skgcl._graphs import PackedGraphs
from skgcl._tensors import ColumnSource, HostGraph
from skgcl.data import Graph, GraphBatch

STRUCTURES = ("communities", "roles", "both", "degree")

_ALL = slice(None)
# Beside communities, whose rows have length 1, the mean length of the features and of the roles.
_SIDE_LENGTH = 0.5
_ROWS_FOR_A_LENGTH = 2**13


@dataclass(eq=False)
class GraphEncoding:
    """How to prepare an encoder's input, learnt from the training graph for any later one."""

    structure: Structure | None
    """Makes degree features, which then take the place of the node features."""
    nodes: MatrixEncoding | TableEncoding | None
    edges: MatrixEncoding | TableEncoding | None
    weights: WeightScaling | None = None
    communities: Communities | None = None
    roles: MatrixEncoding | None = None
    feature_scale: float = 1.0
    ignores_features: bool = False

    @classmethod
    def learn(
        cls,
        graph: Graph,
        scaling: str | None,
        with_edge_attr: bool,
        structure: str = "degree",
        edge_scaling: str | None = None,
    ) -> Self:
        """Learn from the training graph."""
        self = cls(None, None, None, WeightScaling.learn(graph) if edge_scaling else None)
        graph, features = self.weighted(graph), graph._node_values
        if features is None and structure in ("degree", "roles"):
            self.structure, structure = Structure.learn(measure(graph)), "degree"
            features = self.structure.features(measure(graph))
        if with_edge_attr and graph._edge_values is not None:
            self.edges = _learn(graph._edge_values, "auto", graph.categorical_edge_attr)
        if features is not None:
            self.nodes = _learn(features, scaling, graph.categorical_features)
        if self.nodes is not None and features is not None and structure != "degree":
            some = features[:: graph.n_nodes // _ROWS_FOR_A_LENGTH + 1]
            square = (self.nodes.transform(some).matrix ** 2).sum() / some.shape[0]
            self.feature_scale = _SIDE_LENGTH / float(np.sqrt(square or 1))
        if structure in ("communities", "both"):
            self.communities = Communities.learn(graph)
        if structure in ("roles", "both"):
            self.roles = MatrixEncoding.learn(measure(graph)[:, 1:], "standard")
        return self

    @property
    def width(self) -> int:
        """The number of columns that an encoder gets."""
        n_coordinates = 0 if self.communities is None else len(self.communities.signs)
        return n_coordinates + sum(each.width for each in (self.nodes, self.roles) if each)

    @property
    def has_features(self) -> bool:
        """Whether the training graph had features of its own."""
        return self.nodes is not None and self.structure is None

    def plain(self) -> Self:
        """Return the encoding of the features alone, or failing those of the roles."""
        if self.nodes is not None:
            return replace(self, communities=None, roles=None, feature_scale=1.0)
        return self if self.roles is None else replace(self, communities=None)

    def check(self, graph: Graph, user: str) -> None:
        """Require a graph to have the columns that were learnt from."""
        if self.nodes is not None and self.has_features:
            self.nodes.check(graph._node_values, "features", user)
        elif not self.ignores_features:
            check_width(graph._node_values, 0, "features", user)
        if self.edges is not None and graph.n_edges:
            self.edges.check(graph._edge_values, "edge attributes", user)

    def weighted(self, graph: Graph) -> Graph:
        """Return the graph with its weights as an encoder gets them."""
        return graph if self.weights is None else self.weights.transform(graph)

    def node_columns(self, graph: Graph) -> Columns:
        """Return the encoder's input for each node."""
        return self._node_source(self.weighted(graph))(_ALL)

    def edge_columns(self, graph: Graph) -> Columns | None:
        """Return the encoder's input for each edge, if it gets any."""
        return self._edge_source(graph)(_ALL)

    def on_host(
        self, graph: Graph, device: torch.device, dtype: torch.dtype = torch.float32
    ) -> HostGraph:
        """Prepare to encode one graph, and to copy it to a device, piece by piece."""
        graph = self.weighted(graph)
        nodes, edges = self._node_source(graph), self._edge_source(graph)
        return HostGraph(graph._incoming, graph._cache, nodes, edges, device, dtype)

    def to_device(
        self, packed: PackedGraphs, device: torch.device, dtype: torch.dtype = torch.float32
    ) -> GraphBatch:
        """Encode graphs and copy them to a device."""
        return self.on_host(packed.graph, device, dtype).whole(packed.boundaries)

    def _node_source(self, graph: Graph) -> ColumnSource:
        sources: list[tuple[ColumnSource, float]] = []
        if self.nodes is not None:
            sources.append((self._feature_source(self.nodes, graph), self.feature_scale))
        if self.communities is not None:
            sources.append((self._community_source(self.communities, graph), 1))
        if self.roles is not None:
            scale = _SIDE_LENGTH / self.roles.width**0.5
            sources.append((_source(self.roles, measure(graph)[:, 1:]), scale))
        if len(sources) == 1 and sources[0][1] == 1:
            return sources[0][0]
        return lambda rows: _joined([(source(rows), scale) for source, scale in sources])

    def _community_source(self, communities: Communities, graph: Graph) -> ColumnSource:
        located = communities.locate(graph)
        if located is None:
            located = np.broadcast_to(np.float16(0), (graph.n_nodes, len(communities.signs)))
        if self.roles is None:
            return lambda rows: Columns(communities.centred(located[rows].astype(np.float32)))
        # Their mean is a role too: once propagated, it tells how central a node is.
        return lambda rows: Columns(located[rows].astype(np.float32))

    def _feature_source(self, nodes: MatrixEncoding | TableEncoding, graph: Graph) -> ColumnSource:
        if (structure := self.structure) is None:
            return _source(nodes, graph._node_values)
        statistics = measure(graph)
        return lambda rows: nodes.transform(structure.features(statistics[rows]))

    def _edge_source(self, graph: Graph) -> ColumnSource:
        if self.edges is None or not graph.n_edges:
            return lambda rows: None
        source = _source(self.edges, graph._edge_values)
        return lambda rows: source(rows) if isinstance(rows, slice) or len(rows) else None


def _learn(
    values: Values, scaling: str | None, categorical: bool
) -> MatrixEncoding | TableEncoding:
    if isinstance(values, Table):
        return TableEncoding.learn(values, scaling)
    return MatrixEncoding.learn(values, scaling, categorical)


def _source(encoding: MatrixEncoding | TableEncoding, values: Any) -> ColumnSource:
    """Encode a matrix, which may be mapped, as rows are asked for, and a table all at once."""
    if isinstance(values, Table) or isinstance(encoding, TableEncoding):
        matrix, groups = encoding.transform(values)
        return lambda rows: Columns(matrix if isinstance(rows, slice) else matrix[rows], groups)
    return lambda rows: encoding.transform(values if isinstance(rows, slice) else values[rows])


def _joined(scaled: list[tuple[Columns, float]]) -> Columns:
    """Set columns side by side. Only the first can have groups, and the rest stand alone."""
    matrix = side_by_side([columns.matrix * np.float32(scale) for columns, scale in scaled])
    if (groups := scaled[0][0].groups) is not None:
        groups = np.append(groups, np.arange(len(groups), matrix.shape[1]))
    return Columns(matrix, groups)
