"""The cache of rows."""

import copy
import gc
import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.preprocessing import FunctionTransformer

from skgcl import GCL, GRACE, FeaturePropagation, Graph, LinkPredictor
from skgcl._estimators import embedder_of
from skgcl._graph import N_FOLDS
from skgcl._output import FittedModel
from skgcl._reuse import _rows
from tests.helpers import quick, ring


@pytest.fixture
def passes(monkeypatch):
    """The number of samples in each run of a model."""
    sizes, embed = [], FittedModel.embed

    def counting(self, samples, *others):
        sizes.append(len(samples))
        return embed(self, samples, *others)

    monkeypatch.setattr(FittedModel, "embed", counting)
    return sizes


def test_known_nodes_are_looked_up(graph, passes):
    model = quick(GCL).fit(graph)
    stored = pickle.dumps(model)
    model.transform(graph.nodes[:3]).fill(0)
    model.transform(graph).fill(0)
    rows = model.transform(graph.nodes[[9, 2, 9]])
    assert passes == [graph.n_nodes]
    assert_allclose(
        rows,
        embedder_of(model).embed(embedder_of(model).samples(graph.nodes[[9, 2, 9]])),
        atol=1e-5,
    )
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
    assert not _rows._OWN[model._fitted]


@pytest.mark.parametrize(
    ("make", "budget", "expected"),
    [(nx.cycle_graph, 2e-4, 2), (nx.wheel_graph, 2e-4, 2000), (nx.wheel_graph, 1e-5, 2)],
)
def test_all_nodes_are_embedded_only_if_they_are_near_and_fit(make, budget, expected, passes):
    graph = Graph(np.array(make(2000).edges).T, np.random.default_rng(0).random((2000, 2)))
    model = quick(GRACE, max_epochs=0, memory_budget=budget).fit(graph)
    model.transform(graph.nodes[5:7])
    assert passes == [expected]


def test_equal_fits_share_the_rows_of_folds(graph, passes):
    pairs = graph.pairs(range(60), np.arange(60) * 7 % 59)
    first, second, other = (quick(GCL, random_state=seed).fit(graph) for seed in (0, 0, 1))
    second.transform(graph)
    passes.clear()
    assert_array_equal(first.transform(pairs), second.transform(pairs))
    assert len(passes) == N_FOLDS
    assert not np.allclose(other.transform(pairs), first.transform(pairs))
    assert len(passes) == 2 * N_FOLDS


def test_a_link_model_embeds_a_graph_once_for_all_calls(graph, passes):
    model = LinkPredictor(quick(GCL), max_epochs=0).fit(graph)
    passes.clear()
    for each in (graph, other := copy.deepcopy(graph), graph, other):
        model.recommend(each.nodes[:2])
        copy.deepcopy(model).decision_function(each.pairs([0], [1]))
    assert passes == [graph.n_nodes] * 2


def test_a_pair_s_row_follows_the_encoder_beyond_its_weights(graph):
    model, pairs = FeaturePropagation().fit(graph), graph.pairs([0, 1], [2, 3])
    before = model.transform(pairs)
    model.encoder_.n_hops = 1
    assert not np.allclose(model.transform(pairs), before)


def test_a_model_that_cannot_be_hashed_is_only_not_shared():
    notes = pd.DataFrame({"note": [f"a word on {'thing ' * each}" for each in range(24)]})
    graph = Graph(ring(24), notes)
    lengths = FunctionTransformer(lambda texts: np.array([[len(each)] for each in texts]))
    model = LinkPredictor(quick(GCL, text_encoder=lengths), max_epochs=1, random_state=0)
    assert np.isfinite(model.fit(graph).transform(graph.pairs([0], [5]))).all()
