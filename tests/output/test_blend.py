"""Further hops, the embedding's parts, and the budget of steps."""

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
import torch
from numpy.testing import assert_allclose, assert_array_equal
from torch_geometric.nn import GCN as PyGGCN

import skgcl
from skgcl import GCL, GRACE, MVGRL, Graph
from skgcl._estimators import embedder_of
from skgcl._output._blocks import learn_projection
from skgcl.data import GraphBatch
from skgcl.evaluation import effective_rank
from tests.helpers import communities, quick, small_graphs

PARTS = {"n_hops": 2, "own_weight": 0.5, "feature_weight": 2.0}


def propagation_matrix(graph):
    looped = graph.adjacency.toarray() + np.eye(graph.n_nodes)
    scale = looped.sum(axis=1) ** -0.5
    return scale[:, None] * looped * scale


def smoothed(graph, rows, n_hops):
    lazy = np.eye(graph.n_nodes) / 4 + 3 * propagation_matrix(graph) / 4
    return np.linalg.matrix_power(lazy, n_hops) @ rows


def scaled(rows):
    centred = rows - rows.mean(axis=0)
    squares, softness = (centred**2).sum(axis=1, keepdims=True), 2 / rows.shape[1]
    return 2.5 * np.sqrt(1 + softness) * centred / np.sqrt(squares + softness * squares.mean())


def test_further_hops_follow_the_formula(graph):
    plain = quick(GRACE, scale_output=False).fit_transform(graph)
    further = quick(GRACE, scale_output=False, n_hops=3).fit_transform(graph)
    assert_allclose(further, smoothed(graph, plain, 3), atol=1e-5)


@pytest.mark.parametrize("n_nodes", [20, 90], ids=["fewer rows than columns", "more rows"])
def test_the_embedding_spans_the_principal_components_of_the_weighted_parts(n_nodes):
    graph = Graph.from_pyg(communities(n_nodes))
    model = quick(GRACE, n_components=16, feature_scaling=None, **PARTS).fit(graph)
    with torch.no_grad():
        near, alone = (
            model.encoder_(GraphBatch.from_graphs(each)).numpy()
            for each in (graph, Graph([], graph.features))
        )
    features = propagation_matrix(graph) @ graph.features
    parts = [scaled(smoothed(graph, near, 2)), 0.5 * scaled(alone)]
    joined = np.hstack([*parts, 2 * scaled(smoothed(graph, features, 2))]) / np.sqrt(5.25)
    left, values, _ = np.linalg.svd(joined, full_matrices=False)
    expected, embedding = (left * values)[:, :16], model.transform(graph)
    assert_allclose(embedding @ embedding.T, expected @ expected.T, atol=5e-3)


def test_columns_have_similar_spreads_so_that_standardising_is_harmless(graph):
    spreads = quick(GCL, n_components=128).fit_transform(graph).std(axis=0)
    assert spreads.max() < 10 * spreads.min()


def test_wide_features_keep_their_strong_directions(graph):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(60, 3)) @ rng.normal(size=(3, 200))
    batch = GraphBatch.from_graphs(Graph.from_scipy(graph.adjacency, features))
    axes = learn_projection(batch, 4).numpy()
    assert_allclose(features @ axes @ axes.T, features, atol=1e-2)


@pytest.mark.parametrize(
    ("cls", "params"),
    [(GCL, {}), (MVGRL, {}), (GRACE, {"encoder": "gine"}), (GRACE, {"encoder": "gat"})],
)
def test_pieces_give_the_whole_graph_s_rows(cls, params):
    data = communities(200)
    if params.get("encoder") == "gine":
        data.edge_attr = torch.rand(data.num_edges, 2)
    graph = Graph.from_pyg(data)
    model = quick(cls, **PARTS, **params).fit(graph)
    whole = model.transform(graph)
    model.set_params(memory_budget=1e-4)
    assert_allclose(model.transform(graph), whole, atol=1e-3)
    assert_allclose(model.transform(graph.nodes[[9, 3, 9]]), whole[[9, 3, 9]], atol=1e-3)


def test_a_graph_beyond_the_budget_learns_its_projection_from_a_sample(graph):
    bags = sp.random_array((60, 300), density=0.05, random_state=0)
    model = quick(GCL, memory_budget=1e-5).fit(Graph.from_scipy(graph.adjacency, bags))
    projection = model._fitted.blocks[2].projection.numpy()
    assert_allclose(projection.T @ projection, np.eye(8), atol=1e-5)


def test_a_module_of_one_s_own_can_be_blended(graph):
    model = GCL(encoder=PyGGCN(12, 8, 1), n_components=8, max_epochs=2, random_state=0)
    assert np.linalg.matrix_rank(model.fit_transform(graph)) == 8


def test_a_blend_is_stored(method, samples, tmp_path):
    X, _ = samples
    model = quick(method, n_components=3, max_epochs=1, **PARTS).fit(X)
    model.save(tmp_path / "model")
    assert_array_equal(skgcl.load(tmp_path / "model").transform(X), model.transform(X))


def test_unscaled_output_is_the_encoder_s_alone(graph):
    assert quick(GCL, scale_output=False).fit(graph).settings_["feature_weight"] == 0
    with pytest.raises(ValueError, match="own_weight=1 adds a block"):
        quick(GCL, scale_output=False, own_weight=1).fit(graph)


@pytest.mark.parametrize(
    ("params", "n_epochs"),
    [
        ({"max_steps": 7}, 3),
        ({"max_steps": 70}, 24),
        ({"max_steps": 7, "max_epochs": 2}, 2),
        ({"max_steps": 7, "max_epochs": 0}, 0),
        ({"max_steps": 1, "max_epochs": 9}, 1),
    ],
)
def test_a_budget_of_steps_is_rounded_up_to_epochs(params, n_epochs):
    model = GRACE(n_components=4, n_layers=1, batch_size=12, random_state=0, **params)
    assert model.fit(small_graphs(36)[0]).n_iter_ == n_epochs


def test_gcl_s_own_budget_yields_to_a_number_of_epochs(graph):
    assert quick(GCL, max_epochs=101).fit(graph).n_iter_ == 101


@pytest.mark.parametrize(
    ("params", "batch_size"),
    [
        ({}, 1024),
        ({"n_layers": 2}, None),
        ({"augmentation": "ER+PPR"}, None),
        ({"n_negatives": None}, None),
        ({"n_negatives": 1024}, None),
    ],
)
def test_gcl_takes_mini_batches_where_they_are_faster_and_possible(params, batch_size):
    graph = Graph.from_networkx(nx.random_labeled_tree(4200, seed=0))
    assert quick(GCL, max_epochs=0, **params).fit(graph).settings_["batch_size"] == batch_size


def test_negatives_lost_to_the_budget_are_pointed_out():
    graph = Graph.from_networkx(nx.random_labeled_tree(1100, seed=0))
    with pytest.warns(UserWarning, match="n_negatives=None is cut to the 1023"):
        quick(GRACE, max_epochs=0, n_negatives=None, memory_budget=1e-3).fit(graph)


def test_a_search_over_the_parts_trains_once_and_equals_fresh_fits(graph, trainings):
    cells = [{"own_weight": 0}, {"n_hops": 1}, {"feature_weight": 3}]
    reused = [quick(GCL, **cell).fit_transform(graph) for cell in cells]
    assert len(trainings) == 1
    for cell, embedding in zip(cells, reused, strict=True):
        assert_array_equal(quick(GCL, **cell).fit_transform(communities()), embedding)


def test_smoothing_a_dense_graph_is_not_taken_for_collapse():
    edges = nx.to_scipy_sparse_array(nx.planted_partition_graph(2, 60, 0.8, 0.05, seed=0))
    graph = Graph.from_scipy(edges, np.random.default_rng(0).normal(size=(120, 10)))
    model = quick(GCL, n_components=16, n_hops=6).fit(graph)  # A warning would be an error.
    source = model._fitted.source(embedder_of(model).samples(graph), embedder_of(model).placement)
    assert effective_rank(model._fitted.blocks[0].rows(source)) < 1.5
    assert np.linalg.matrix_rank(model.transform(graph)) == 16
