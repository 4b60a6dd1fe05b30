"""Each shortcut against the plain way."""

import copy

import networkx as nx
import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal
from torch.testing import assert_close

from skgcl import GCL, GRACE, Graph
from skgcl._columns import product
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
