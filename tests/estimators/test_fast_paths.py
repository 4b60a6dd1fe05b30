"""Each shortcut against the plain way."""

import copy
import gc
import pickle

import networkx as nx
import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from torch.testing import assert_close

from skgcl import GCL, GRACE, Graph
from skgcl._columns import product
from skgcl._output import FittedModel, _keeping
from skgcl.augment import EdgeRemoving, NodeDropping
from skgcl.data import GraphBatch, GraphLoader
from skgcl.nn import GAT, GCN, GIN, GINE
from tests.helpers import quick


def with_gradients(rows, encoder):
    targets = torch.arange(rows.numel()).view_as(rows).cos()
    return rows, torch.autograd.grad((rows * targets).sum(), list(encoder.parameters()))


@pytest.mark.parametrize("cls", [GCN, GIN, GAT])
@pytest.mark.parametrize(
    "options", [{"norm": "batch"}, {"norm": "layer"}, {"norm": "batch", "concatenate": True}]
)
def test_finishing_only_the_sampled_rows_changes_nothing(cls, options, graph):
    batch, chosen = GraphBatch.from_graphs(graph, dtype=torch.float64), torch.tensor([7, 0, 30])
    plain = cls(graph.n_features, 8, activation="prelu", **options).double()
    fast = copy.deepcopy(plain)
    assert_close(
        with_gradients(fast._embed_seeds(batch, chosen), fast),
        with_gradients(plain(batch)[chosen], plain),
    )
    assert_close(fast.state_dict(), plain.state_dict())


@pytest.mark.parametrize("cls", [GCN, GIN, GINE])
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("view", [NodeDropping(0.3), EdgeRemoving(0.3)], ids=["ND", "ER"])
def test_a_batch_that_is_cut_has_the_gradients_of_one_that_is_built(cls, directed, view):
    rng = np.random.default_rng(0)
    members = [
        Graph(
            np.array(nx.wheel_graph(size).edges).T,
            rng.random((size, 3)),
            edge_weight=rng.random(2 * size - 2),
            edge_attr=rng.random((2 * size - 2, 2)),
            directed=directed,
        )
        for size in range(4, 10)
    ]
    encoder, results = cls(3, 4, **{"edge_dim": 2} if cls is GINE else {}).double(), []
    whole, built = (GraphBatch.from_graphs(members[:n], dtype=torch.float64) for n in (6, 3))
    for batch in (next(iter(GraphLoader(whole, 3, shuffle=False))), built):
        torch.manual_seed(0)
        results.append(with_gradients(encoder.embed_graphs(view(batch)), encoder))
    assert_close(*results)


def test_the_default_samples_fewer_negatives_on_a_whole_graph(graph):
    def count(**params):
        return quick(GCL, max_epochs=0, **params).fit(graph).settings_["n_negatives"]

    assert [count(), count(n_negatives=1023), count(projector_layers=2)] == [511, 1023, 1023]


@pytest.fixture
def passes(monkeypatch):
    """The number of samples in each run of a model."""
    sizes, embed = [], FittedModel.embed

    def counting(self, samples, place):
        sizes.append(len(samples))
        return embed(self, samples, place)

    monkeypatch.setattr(FittedModel, "embed", counting)
    return sizes


def test_known_nodes_are_looked_up(graph, passes):
    model = quick(GCL).fit(graph)
    stored = pickle.dumps(model)
    model.transform(graph.nodes[:3]).fill(0)
    model.transform(graph).fill(0)
    rows = model.transform(graph.nodes[[9, 2, 9]])
    assert passes == [graph.n_nodes]
    assert_allclose(rows, model._embed(model._as_fitted_samples(graph.nodes[[9, 2, 9]])), atol=1e-5)
    assert len(pickle.dumps(model)) < len(stored) + graph.n_nodes


def test_kept_rows_follow_the_weights_and_end_with_their_graph(graph):
    model, other = quick(GCL).fit(graph), copy.deepcopy(graph)
    before = model.transform(other)
    next(model.encoder_.parameters()).data.neg_()
    after = model.transform(other)
    assert not np.allclose(after, before)
    assert_array_equal(after, copy.deepcopy(model).transform(other))
    del other
    gc.collect()
    assert not _keeping._KEPT[model._fitted]


@pytest.mark.parametrize(
    ("make", "budget", "expected"),
    [(nx.cycle_graph, 2e-4, 2), (nx.wheel_graph, 2e-4, 2000), (nx.wheel_graph, 1e-5, 2)],
)
def test_all_nodes_are_embedded_only_if_they_are_near_and_fit(make, budget, expected, passes):
    graph = Graph(np.array(make(2000).edges).T, np.random.default_rng(0).random((2000, 2)))
    model = quick(GRACE, max_epochs=0, memory_budget=budget).fit(graph)
    model.transform(graph.nodes[5:7])
    assert passes == [expected]


def test_an_encoder_that_was_left_training_embeds_the_same_and_stays_so(samples):
    X, _ = samples
    model = quick(GCL).fit(X)
    expected = copy.deepcopy(model).transform(X)
    state = copy.deepcopy(model.encoder_.train().state_dict())
    assert_array_equal(model.transform(X), expected)
    assert model.encoder_.training
    assert_close(model.encoder_.state_dict(), state, rtol=0, atol=0)


def test_repeated_edges_are_not_taken_for_weights_that_were_passed():
    graph = Graph([[0, 0, 1, 2], [1, 1, 2, 3]], np.eye(4))
    assert quick(GRACE).fit(graph).transform(graph).shape == (4, 8)  # A warning would be an error.


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("n_rows", [0, 5])
def test_the_product_on_torch_s_threads_is_numpy_s(n_rows, dtype):
    rng = np.random.default_rng(0)
    left, right = rng.random((n_rows, 4), np.float32)[::-1], rng.random((3, 4), dtype).T
    right.flags.writeable = False  # As joblib hands it to a worker.
    with torch.autocast("cpu", torch.bfloat16):
        result = product(left, right)
    assert_close(result, left @ right)
