"""The door: whatever a user passes as X becomes Samples here."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skgcl.data import Graphs, Nodes
from skgcl.data._column import column_as_nodes, holds_nodes
from skgcl.data._packing import PackedGraphs, as_graph, is_collection, is_graph, pack
from skgcl.data._subsets import cut


class Samples(NamedTuple):
    """Graphs, and which of their nodes are the samples; with no `nodes`, the graphs are."""

    packed: PackedGraphs
    nodes: Nodes | None
    graph_ids: pd.Index | None = None

    @property
    def are_graphs(self) -> bool:
        """Whether a sample is a graph."""
        return self.nodes is None

    @property
    def has_edge_attr(self) -> bool:
        """Whether there are edges with attributes."""
        return self.packed.graph._edge_values is not None and self.packed.graph.n_edges > 0

    @property
    def ids(self) -> pd.Index | None:
        """The samples' ids, if they have any."""
        return self.graph_ids if self.nodes is None else self.nodes.ids

    def at_most(self, limit: int) -> "Samples":
        """Return all samples, or a fixed random choice of them."""
        count = self.packed.n_graphs if self.nodes is None else len(self.nodes)
        if count <= limit:
            return self
        chosen = np.sort(np.random.RandomState(0).choice(count, limit, replace=False))
        if self.nodes is None:
            return Samples(cut(self.packed, chosen), None)
        return Samples(self.packed, self.nodes[chosen])

    def for_training(self, transductive: bool) -> "Samples":
        """Return what a fit may see: every node of the graph, or of the samples' subgraph."""
        if self.nodes is None:
            if self.packed.n_graphs < 2:
                raise ValueError(
                    "X is a collection of 1 graph, which is 1 sample, and training needs at least "
                    "2. To embed its nodes, pass the graph itself, as in dataset[0]."
                )
            return self
        graph = self.nodes.graph
        if not transductive and len(np.unique(self.nodes.positions)) < graph.n_nodes:
            graph = graph._subgraph(self.nodes.positions)
        if graph.n_nodes < 2:
            raise ValueError("X has 1 sample, or only equal ones, and training needs at least 2.")
        return as_samples(graph)


def is_table(X: Any) -> bool:
    """Tell whether X is to be read as a table, being no kind of graph input."""
    return not (isinstance(X, Nodes) or is_graph(X) or holds_nodes(X) or is_collection(X))


def as_samples(X: Any) -> Samples:
    """Convert and check nodes, a column of them, one graph or a collection."""
    if holds_nodes(X):
        X = column_as_nodes(X)
    if is_collection(X):
        ids = X.ids if isinstance(X, Graphs) else X.index if isinstance(X, pd.Series) else None
        return Samples(pack(X), None, ids)
    nodes = X if isinstance(X, Nodes) else as_graph(X).nodes
    if len(nodes) == 0:
        raise ValueError("X is empty: it holds 0 nodes. Select at least one.")
    return Samples(PackedGraphs.of_one(nodes.graph), nodes)
