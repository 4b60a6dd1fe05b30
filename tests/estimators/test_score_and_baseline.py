import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import GridSearchCV

from skgcl import GCL, FeaturePropagation, Graph
from skgcl._embedding._rank import describe_collapse, effective_rank
from tests.helpers import quick

UNSCALED = {"feature_scaling": None, "scale_output": False}


def test_score_is_the_effective_rank_of_the_encoder_s_output(estimator_class, samples):
    X, _ = samples
    rows = quick(estimator_class, scale_output=False).fit_transform(X).astype(float)
    shares = np.linalg.svd(rows - rows.mean(axis=0), compute_uv=False)
    shares = shares[shares > 0] / shares.sum()
    expected = np.exp(-(shares * np.log(shares)).sum())
    assert quick(estimator_class).fit(X).score(X) == pytest.approx(expected, rel=1e-3)


def test_effective_rank_counts_directions():
    assert effective_rank(np.vstack([np.eye(5, 30), -np.eye(5, 30)])) == pytest.approx(5)
    assert effective_rank(np.ones((9, 4))) == 0


def test_a_search_runs_without_labels(graph):
    search = GridSearchCV(quick(GCL), {"objective": ["jsd", "vicreg"]}, cv=2).fit(graph.nodes)
    assert 1 < search.best_score_ <= 8


def test_collapse_is_reported_also_for_a_reused_fit():
    ring = Graph.from_networkx(nx.cycle_graph(20))
    for _ in range(2):
        with pytest.warns(UserWarning, match="collapsed: every sample has the same row"):
            quick(GCL, structure="roles").fit(ring)
    rng = np.random.default_rng(0)
    assert "rank of 1.00" in describe_collapse(np.outer(*rng.normal(size=(2, 40))))
    assert describe_collapse(rng.normal(size=(40, 1))) is None


@pytest.mark.parametrize("n_hops", [0, 1, 3])
def test_propagation_matches_its_formula(graph, n_hops):
    looped = graph.adjacency.toarray() + np.eye(60)
    step = looped / np.sqrt(np.outer(looped.sum(axis=1), looped.sum(axis=1)))
    expected = np.linalg.matrix_power(step, n_hops) @ graph.features
    model = FeaturePropagation(n_hops=n_hops, **UNSCALED)
    assert_allclose(model.fit_transform(graph), expected, atol=1e-5)
    assert_allclose(model.fit_transform([graph, graph])[1], expected.sum(axis=0), atol=1e-4)


def test_projecting_beyond_the_rank_keeps_all_inner_products(graph):
    full = FeaturePropagation(**UNSCALED).fit_transform(graph)
    wide = FeaturePropagation(n_components=20, **UNSCALED).fit_transform(graph)
    assert wide.shape == (60, 20)
    assert_allclose(wide @ wide.T, full @ full.T, atol=1e-4)
