"""What skgcl's parts may do with a GraphBatch, beyond its public members."""

from collections.abc import Callable, Hashable
from dataclasses import replace

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from skgcl._columns import Columns
from skgcl._graph import PackedGraphs
from skgcl._tensors._batch import GraphBatch, Origin
from skgcl._tensors._edges import Edges
from skgcl._tensors._features import Features
from skgcl._tensors._sparse import SparseMatrix
from skgcl._utils.cache import BoundedCache
from skgcl._utils.random import randperm


def features_of(graph: GraphBatch) -> Features:
    """Return the features as they are held, which may be sparse."""
    return graph._features


def edges_of(graph: GraphBatch) -> Edges:
    """Return the edges, with the matrices that propagate along them."""
    return graph._edges


def boundaries_of(graph: GraphBatch) -> Tensor:
    """Return each graph's first node, and then the number of nodes."""
    return graph._boundaries


def membership_of(graph: GraphBatch) -> SparseMatrix:
    """Return the (n_graphs, n_nodes) matrix that sums each graph's present nodes."""
    return graph._membership


def hop_sizes_of(graph: GraphBatch) -> tuple[int, ...] | None:
    """Return how many nodes of a sampled neighbourhood lie within 0, 1, 2 ... hops of its seeds."""
    return graph._hop_sizes


def origin_of(graph: GraphBatch) -> Origin | None:
    """Return where a sampled neighbourhood was drawn from."""
    return graph._origin


def source_of(graph: GraphBatch) -> PackedGraphs | None:
    """Return what ``from_graphs`` was given, if it made this batch and no view has changed it."""
    if graph._source is None or graph._source[1:] != (graph._features, graph._edges):
        return None
    return graph._source[0]


def has_one_hot_columns(graph: GraphBatch) -> bool:
    """Tell whether ``from_graphs`` has expanded any categories."""
    return any(graph._categories)


def count_seeds(graph: GraphBatch) -> int:
    """Return how many nodes, from the first, a loss is taken on."""
    return graph.n_nodes if graph._hop_sizes is None else graph._hop_sizes[0]


def seeds_of(graph: GraphBatch) -> GraphBatch:
    """Return the seeds alone, for pooling and pairing their rows."""
    if graph._hop_sizes is None:
        return graph
    count = count_seeds(graph)
    return bare_like(graph, np.array([0, count]), graph.node_mask[:count])


def bare_like(graph: GraphBatch, boundaries: np.ndarray, node_mask: Tensor) -> GraphBatch:
    """Return graphs of these sizes on the same device, with neither features nor edges."""
    n_nodes, dtype = len(node_mask), graph.edge_weight.dtype
    edges, features = sp.csr_array((n_nodes, n_nodes)), Columns(np.empty((n_nodes, 0)))
    bare = graph._from_host(edges, BoundedCache(), boundaries, features, None, graph.device, dtype)
    return replace(bare, _node_mask=node_mask)


def with_features(graph: GraphBatch, features: Features) -> GraphBatch:
    """Return a view with other features, which stay as they are held."""
    return replace(graph, _features=features)


def with_edges(graph: GraphBatch, edges: Edges) -> GraphBatch:
    """Return a view with other edges among the same nodes."""
    return replace(graph, _edges=edges)


def with_derived_edges(
    graph: GraphBatch, key: Hashable, compute: Callable[[sp.csr_array], sp.csr_array]
) -> GraphBatch:
    """Return a view with the edges that a fixed function gives for the whole graph's."""
    if graph._origin is not None:
        return graph._origin.redraw(graph, key, compute)
    return replace(graph, _edges=graph._edges.derive(key, compute))


def with_shuffled_twins(graph: GraphBatch) -> GraphBatch:
    """Follow each node by its twin in a disjoint copy of the graph with shuffled features."""
    own_rows = torch.arange(graph.n_nodes, device=graph.device)
    rows = torch.stack([own_rows, permutation_within_graphs(graph)], dim=1).flatten()
    return GraphBatch(
        graph._features.take_rows(rows),
        graph._edges.twinned,
        2 * graph._boundaries,
        2 * graph._host_boundaries,
        None if graph._node_mask is None else graph._node_mask.repeat_interleave(2),
        _hop_sizes=graph._hop_sizes and tuple(2 * size for size in graph._hop_sizes),
        _origin=graph._origin,
    )


def permutation_within_graphs(graph: GraphBatch) -> Tensor:
    """Draw a random order of the nodes that keeps each in its own graph."""
    order = randperm(graph.n_nodes, graph.device)
    if graph.n_graphs == 1:
        return order
    return order[graph.graph_index[order].argsort(stable=True)]


def reduce_by_graph(graph: GraphBatch, values: Tensor, reduce: str) -> Tensor:
    """Reduce a value per node within each graph, and give each node its graph's result."""
    totals = values.new_zeros(graph.n_graphs)
    totals = totals.scatter_reduce(0, graph.graph_index, values, reduce, include_self=False)
    return totals.index_select(0, graph.graph_index)
