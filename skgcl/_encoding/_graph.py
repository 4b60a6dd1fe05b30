"""The encoding of a whole graph's nodes and edges."""

from dataclasses import dataclass
from typing import Any, Self

import torch

from skgcl._arrays import Columns, Table, Values
from skgcl._encoding._matrix import MatrixEncoding, check_width
from skgcl._encoding._structure import Structure, measure
from skgcl._encoding._table import TableEncoding
from skgcl._graphs import PackedGraphs
from skgcl._tensors import ColumnSource, HostGraph
from skgcl.data import Graph, GraphBatch

_ALL = slice(None)


@dataclass(eq=False)
class GraphEncoding:
    """How to prepare an encoder's input, learnt from the training graph for any later one."""

    structure: Structure | None
    nodes: MatrixEncoding | TableEncoding
    edges: MatrixEncoding | TableEncoding | None

    @classmethod
    def learn(cls, graph: Graph, scaling: str | None, with_edge_attr: bool) -> Self:
        """Learn from the training graph."""
        structure, features = None, graph._node_values
        if features is None:
            structure = Structure.learn(statistics := measure(graph))
            features = structure.features(statistics)
        edges = None
        if with_edge_attr and graph._edge_values is not None:
            edges = _learn(graph._edge_values, "auto", graph.categorical_edge_attr)
        return cls(structure, _learn(features, scaling, graph.categorical_features), edges)

    def check(self, graph: Graph, user: str) -> None:
        """Require a graph to have the columns that were learnt from."""
        if self.structure is None:
            self.nodes.check(graph._node_values, "features", user)
        else:
            check_width(graph._node_values, 0, "features", user)
        if self.edges is not None and graph.n_edges:
            self.edges.check(graph._edge_values, "edge attributes", user)

    def node_columns(self, graph: Graph) -> Columns:
        """Return the encoder's input for each node."""
        return self._node_source(graph)(_ALL)

    def on_host(
        self, graph: Graph, device: torch.device, dtype: torch.dtype = torch.float32
    ) -> HostGraph:
        """Prepare to encode one graph, and to copy it to a device, piece by piece."""
        nodes, edges = self._node_source(graph), self._edge_source(graph)
        return HostGraph(graph._incoming, graph._cache, nodes, edges, device, dtype)

    def to_device(
        self, packed: PackedGraphs, device: torch.device, dtype: torch.dtype = torch.float32
    ) -> GraphBatch:
        """Encode graphs and copy them to a device."""
        return self.on_host(packed.graph, device, dtype).whole(packed.boundaries)

    def _node_source(self, graph: Graph) -> ColumnSource:
        if (structure := self.structure) is None:
            return _source(self.nodes, graph._node_values)
        statistics = measure(graph)
        return lambda rows: self.nodes.transform(structure.features(statistics[rows]))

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
