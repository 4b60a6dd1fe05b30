"""The encoding of a whole graph's nodes and edges."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import torch

from skgcl._encoding._matrix import MatrixEncoding, check_width
from skgcl._encoding._structure import Structure
from skgcl._encoding._table import TableEncoding
from skgcl.data import Graph, GraphBatch
from skgcl.data._features import Columns
from skgcl.data._host import HostGraph
from skgcl.data._packing import PackedGraphs
from skgcl.data._table import Table, Values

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
        structure = None if graph.n_features else Structure.learn(graph)
        features = graph._node_values if structure is None else structure.features(graph, _ALL)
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

    def node_columns(self, graph: Graph, rows: np.ndarray | slice = _ALL) -> Columns:
        """Return the encoder's input for all nodes or some."""
        if self.structure is not None:
            return self.nodes.transform(self.structure.features(graph, rows))
        return self.nodes.transform(_take(graph._node_values, rows))

    def edge_columns(self, graph: Graph, rows: np.ndarray | slice = _ALL) -> Columns | None:
        """Return the encoder's input for all edges or some, if it takes any."""
        if self.edges is None or not graph.n_edges:
            return None
        values = _take(graph._edge_values, rows)
        return self.edges.transform(values) if len(values) else None

    def on_host(
        self, graph: Graph, device: torch.device, dtype: torch.dtype = torch.float32
    ) -> HostGraph:
        """Prepare to encode one graph, and to copy it to a device, piece by piece."""
        nodes, edges = partial(self.node_columns, graph), partial(self.edge_columns, graph)
        return HostGraph(graph._incoming, graph._cache, nodes, edges, device, dtype)

    def to_device(
        self, packed: PackedGraphs, device: torch.device, dtype: torch.dtype = torch.float32
    ) -> GraphBatch:
        """Encode graphs and copy them to a device."""
        nodes, edges = self.node_columns(packed.graph), self.edge_columns(packed.graph)
        return GraphBatch._from_packed(packed, nodes, edges, device, dtype)


def _learn(
    values: Values, scaling: str | None, categorical: bool
) -> MatrixEncoding | TableEncoding:
    if isinstance(values, Table):
        return TableEncoding.learn(values, scaling)
    return MatrixEncoding.learn(values, scaling, categorical)


def _take(values: Values, rows: np.ndarray | slice) -> Values:
    return values if isinstance(rows, slice) else values[rows]
