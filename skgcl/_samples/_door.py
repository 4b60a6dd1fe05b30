"""The door: whatever a user passes as X becomes Samples here, and is not asked about again."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from skgcl._graphs import as_graph, column_as_nodes, holds_nodes, is_collection, is_graph, pack
from skgcl._samples._kinds import GraphSamples, NodeSamples, Samples
from skgcl.data import Graphs, Nodes


def as_samples(X: Any, link_rows: Callable[[Any], Nodes]) -> Samples:
    """Convert and check X. What is no kind of graph input is a table, for `link_rows`."""
    if isinstance(X, Nodes):
        return NodeSamples.of(X)
    if is_graph(X):
        return NodeSamples.of(as_graph(X).nodes)
    if holds_nodes(X):
        return NodeSamples.of(column_as_nodes(X))
    if is_collection(X):
        ids = X.ids if isinstance(X, Graphs) else X.index if isinstance(X, pd.Series) else None
        return GraphSamples(pack(X), ids)
    return NodeSamples.of(link_rows(X))
