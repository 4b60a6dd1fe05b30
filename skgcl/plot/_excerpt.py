"""The part of a graph, and of its views, that is small enough to draw."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import networkx as nx
import numpy as np
import scipy.sparse as sp
import torch
from scipy.sparse.csgraph import breadth_first_order

from skgcl._features import InputEncoding
from skgcl._graph import PackedGraphs, record_of
from skgcl._runtime import seeded
from skgcl._tensors import features_of
from skgcl._utils.random import Redirected
from skgcl.augment import Augmentor
from skgcl.data import Graph, GraphBatch

_MAX_COLUMNS = 48
_CPU = torch.device("cpu")


class Excerpt(NamedTuple):
    """Some nodes of a graph or view, with the edges among them."""

    weights: np.ndarray
    """Entry (i, j) weighs the edge from i to j. Loops are left out."""
    is_kept: np.ndarray
    features: np.ndarray
    edge_attr: dict[tuple[int, int], bytes]


def choose_nodes(graph: Graph, center: Hashable | None, limit: int, seed: int) -> np.ndarray:
    """Return the positions of all nodes, or of those nearest to one of them."""
    if center is None and graph.n_nodes <= limit:
        return np.arange(graph.n_nodes)
    if center is not None:
        start = graph.nodes.loc[center].positions[0]
    else:  # The end of a random edge is seldom in a tiny component.
        ends = record_of(graph).incoming.indices if graph.n_edges else np.arange(graph.n_nodes)
        start = np.random.default_rng(seed).choice(ends)
    # csgraph wants writable 32-bit indices.
    links = sp.csr_matrix(record_of(graph).incoming, copy=True)
    return breadth_first_order(links, start, directed=False, return_predecessors=False)[:limit]


def cut_views(
    graph: Graph, augmentors: Sequence[Augmentor], nodes: np.ndarray, seed: int
) -> list[Excerpt]:
    """Augment the whole graph, as training does, and return the original and then each view."""
    encoding = InputEncoding.learn(record_of(graph), None, with_edge_attr=True)
    original = encoding.to_device(PackedGraphs.of_one(record_of(graph)), _CPU)
    with seeded(seed, _CPU), Redirected(), torch.no_grad():
        views = [original, *(augmentor(original) for augmentor in augmentors)]
    excerpts = [_cut(view, nodes) for view in views]
    in_use = np.count_nonzero(excerpts[0].features, axis=0)
    columns = np.sort(np.argsort(-in_use, kind="stable")[:_MAX_COLUMNS])
    return [excerpt._replace(features=excerpt.features[:, columns]) for excerpt in excerpts]


def lay_out(weights: np.ndarray, seed: int) -> np.ndarray:
    """Return each node's place, between -1 and 1."""
    links = nx.from_numpy_array(((weights + weights.T) > 0).astype(int))
    places = nx.spring_layout(links, seed=seed)
    if len(links) > 2 and nx.is_connected(links):  # Spaces nodes more evenly, but needs paths.
        places = nx.kamada_kawai_layout(links, pos=places)
    return np.array([places[node] for node in range(len(weights))])


def _cut(view: GraphBatch, nodes: np.ndarray) -> Excerpt:
    number = np.full(view.n_nodes, -1)
    number[nodes] = np.arange(len(nodes))
    sources, targets = number[view.edge_index.numpy()]
    weight = view.edge_weight.numpy()
    inside = np.flatnonzero((sources >= 0) & (targets >= 0) & (sources != targets) & (weight > 0))
    weights = np.zeros((len(nodes), len(nodes)))
    np.add.at(weights, (sources[inside], targets[inside]), weight[inside])
    attributes = {}
    if (values := view.edge_attr) is not None:
        # Adding 0 turns the -0.0 that a mask leaves into 0.0.
        rows = values.numpy()[inside] + 0.0
        pairs = zip(sources[inside].tolist(), targets[inside].tolist(), strict=True)
        attributes = {pair: row.tobytes() for pair, row in zip(pairs, rows, strict=True)}
    return Excerpt(weights, view.node_mask.numpy()[nodes], _rows_of(view, nodes), attributes)


def _rows_of(view: GraphBatch, nodes: np.ndarray) -> np.ndarray:
    """Return some nodes' features, without making a large sparse matrix dense."""
    features = features_of(view).take_rows(torch.from_numpy(nodes.astype(np.int64)))
    if isinstance(base := features.base, torch.Tensor):
        return features.to_dense().numpy()
    arrays = (base.values.numpy(), base.pattern.columns.numpy(), base.pattern.pointers.numpy())
    rows = sp.csr_array(arrays, shape=base.shape)[np.asarray(features.rows)].toarray()
    return rows if features.column_scale is None else rows * features.column_scale.numpy()
