import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from skgcl import GCL, FeaturePropagation, Graph
from skgcl._estimators import embedder_of
from skgcl._output import made_up_tasks, rated, skill
from skgcl._output._rank import describe_collapse
from skgcl.evaluation import effective_rank, modularity_scorer
from tests.helpers import quick

UNSCALED = {"feature_scaling": None, "scale_output": False}


def test_the_score_falls_with_noise_and_ignores_width_and_scale(samples):
    X, _ = samples
    model = quick(GCL).fit(X)
    chosen = rated(embedder_of(model).samples(X))
    rows, tasks = (
        embedder_of(model).embed(chosen),
        made_up_tasks(chosen, embedder_of(model).placement),
    )
    noise = np.random.default_rng(0).normal(size=rows.shape)
    assert model.score(X) == skill(rows, tasks) > 0.15 > abs(skill(noise, tasks))
    assert skill(100 * np.tile(rows, 4), tasks) == pytest.approx(model.score(X), abs=0.01)
    assert skill(0 * rows, tasks) == model.score(X[:3]) == 0


def test_the_probes_are_ridge_classifiers():
    rows = np.random.default_rng(0).normal(size=(80, 5))
    rows, task = (rows - rows.mean(axis=0)) / rows.var(axis=0).sum() ** 0.5, rows[:, :3].argmax(1)
    errors = np.zeros(2)
    for known, rest in [
        (slice(0, None, 2), slice(1, None, 2)),
        (slice(1, None, 2), slice(0, None, 2)),
    ]:
        shares = (targets := np.eye(3)[task[known]]).mean(axis=0)
        ridge = Ridge(0.3, fit_intercept=False).fit(rows[known], targets - shares)
        guesses = (ridge.predict(rows[rest]) + shares).argmax(axis=1)
        errors += [(guesses != task[rest]).sum(), (shares.argmax() != task[rest]).sum()]
    assert skill(rows, [task]) == pytest.approx(1 - errors[0] / errors[1])


def test_modularity_is_that_of_networkx():
    network = nx.les_miserables_graph()
    graph = Graph.from_networkx(network)
    for clusterer in (KMeans(4, random_state=0), AgglomerativeClustering(4)):
        pipe = make_pipeline(quick(FeaturePropagation), clusterer)
        parts = graph.node_ids.groupby(pipe.fit_predict(graph.nodes)).values()
        expected = nx.community.modularity(network, parts)
        assert modularity_scorer(pipe, graph.nodes[:5]) == pytest.approx(expected)
    with pytest.raises(ValueError, match="one graph's nodes"):
        modularity_scorer(pipe, [graph, graph])


def test_effective_rank_counts_directions():
    assert effective_rank(np.vstack([np.eye(5, 30), -np.eye(5, 30)])) == pytest.approx(5)
    assert effective_rank(np.ones((9, 4))) == 0


def test_a_search_runs_without_labels(graph, trainings):
    search = GridSearchCV(quick(GCL), {"objective": ["jsd", "vicreg"]}, cv=2).fit(graph.nodes)
    assert 0 < search.best_score_ <= 1
    assert len(trainings) == 2


def test_collapse_is_reported_also_for_a_reused_fit():
    ring = Graph.from_networkx(nx.cycle_graph(20))
    for _ in range(2):
        with pytest.warns(UserWarning, match="collapsed: every sample has the same vector"):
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
