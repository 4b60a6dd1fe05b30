"""skgcl's samples in the form that PyG's data sets have."""

from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor
from torch_geometric.data import Data

from skgcl import Nodes
from skgcl._graph import graph_of, pack
from skgcl.data import Graphs


def to_pyg(X: Nodes | Graphs) -> Data | list[Data]:
    """Return one graph with dense features, or a list of such graphs."""
    if isinstance(X, Nodes):
        return Data(_as_tensor(X.graph.features), torch.tensor(X.graph.edge_index).long())
    record, boundaries = pack(X)  # Taking 40,000 graphs out one by one would be slow.
    graph = graph_of(record)
    edge_index = torch.tensor(graph.edge_index).long()
    edge_counts = np.diff(np.searchsorted(graph.edge_index[1], boundaries)).tolist()
    features = _as_tensor(graph.features, graph.categorical_features)
    attributes = [None] * len(X)
    if graph.edge_attr is not None:
        attributes = _as_tensor(graph.edge_attr, graph.categorical_edge_attr).split(edge_counts)
    members = zip(
        features.split(np.diff(boundaries).tolist()),
        edge_index.split(edge_counts, dim=1),
        attributes,
        boundaries[:-1].tolist(),
        strict=True,
    )
    return [Data(x, edges - first, edge_attr) for x, edges, edge_attr, first in members]


def _as_tensor(matrix: Any, categorical: bool = False) -> Tensor:
    if categorical:  # Numbered without gaps, so that no embedding table has unused rows.
        codes = [np.unique(column, return_inverse=True)[1] for column in matrix.T]
        return torch.from_numpy(np.stack(codes, axis=1))
    return torch.from_numpy(matrix.toarray() if sp.issparse(matrix) else matrix.copy())
