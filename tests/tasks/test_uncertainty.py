"""Intervals, calibrated probabilities, and blocks that the labels weigh."""

from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import softmax
from scipy.stats import multivariate_normal

import skgcl
from skgcl import GCL, FineTunedClassifier, FineTunedRegressor, Graph, Graphs
from skgcl._tasks.tuning import _weighing
from skgcl._tasks.tuning._calibration import sharpness
from skgcl._tasks.tuning._intervals import Intervals
from tests.helpers import quick, ring
from tests.model_files.cases import ring_of_numbers

RANDOM = np.random.default_rng(0)
FEATURES, NOISE = RANDOM.normal(size=(3000, 3)), RANDOM.normal(size=3000)
IS_NOISY = FEATURES[:, 1] > 0
Y = 10 + 2 * FEATURES[:, 0] + NOISE * np.where(IS_NOISY, 2, 0.5)
X = Graph(ring(3000), FEATURES).nodes


def tuned(cls=FineTunedRegressor, **params):
    start = GCL(n_components=32, max_epochs=0, structure="degree", hop_weight=0.3, random_state=0)
    return cls(start, **{"max_epochs": 0, "random_state": 0} | params)


def holds(ends, y):
    return ((ends[..., 0] <= y) & (y <= ends[..., 1])).mean(axis=0)


@pytest.mark.parametrize("max_epochs", [0, 30])
def test_intervals_hold_their_share_and_widen_with_the_noise(max_epochs, monkeypatch):
    monkeypatch.setattr("skgcl._tasks.tuning._model.trusted_share", lambda *_, **__: 0.8)
    model = tuned(max_epochs=max_epochs).fit(X[:1000], Y[:1000])
    for coverage in (0.5, 0.9):
        ends = model.predict_interval(X[1000:], coverage)
        assert holds(ends, Y[1000:]) == pytest.approx(coverage, abs=0.045)
    assert_allclose(ends.mean(axis=1), model.predict(X[1000:]), atol=1e-5)
    widths = np.ptp(ends, axis=1)
    assert widths[IS_NOISY[1000:]].mean() > 1.2 * widths[~IS_NOISY[1000:]].mean()


def test_a_half_width_is_the_conformal_quantile():
    rows, errors = np.zeros((19, 2), "f"), np.arange(1.0, 20)[:, None]
    task = Intervals.learn(rows, errors, errors**0, np.arange(19), 0 * errors).tasks[0]
    task.calibrate(task.errors, np.ones(19), np.ones(19), np.arange(19))
    assert [task.quantile(each) for each in (0.5, 0.9, 0.91, 0.95)] == [10, 18, 19, 19]
    with pytest.warns(UserWarning, match="labels of 24 different samples, and 19 could"):
        assert task.quantile(0.96) == np.inf
    task.calibrate(task.errors, np.ones(19), np.ones(19), np.arange(19) % 4)
    with pytest.warns(UserWarning, match="labels of 9 different samples, and 4 could"):
        assert task.quantile(0.9) == np.inf


def test_unfamiliar_graphs_get_wider_intervals():
    trees = [nx.random_labeled_tree(8 + n % 5, seed=n) for n in range(120)]
    y = [nx.diameter(each) + NOISE[n] / 3 for n, each in enumerate(trees)]
    model = FineTunedRegressor(quick(GCL, n_components=128), max_epochs=0).fit(trees[:90], y[:90])
    near = np.ptp(model.predict_interval(trees[90:]), axis=1)
    with pytest.warns(UserWarning, match="not drawn like"):
        far = np.ptp(model.predict_interval([nx.wheel_graph(n) for n in range(8, 13)]), axis=1)
    assert far.min() > np.quantile(near, 0.9)


def test_samples_from_another_population_draw_a_warning():
    model = tuned().fit(X[IS_NOISY][:500], Y[IS_NOISY][:500])
    for some in (X[IS_NOISY][500:], X[IS_NOISY][500:501]):
        model.predict_interval(some)
    with pytest.warns(UserWarning, match="100 samples of X are not drawn like the labelled"):
        model.predict_interval(X[~IS_NOISY][:100])


def test_copies_do_not_vouch_for_each_other():
    graphs = Graphs(
        [Graph(ring(6), RANDOM.integers(5, size=6), categorical_features=True) for _ in range(400)]
    )
    model = FineTunedRegressor(quick(GCL, n_components=128), max_epochs=0)
    twice = np.arange(200) % 100
    model.fit(graphs[twice], NOISE[twice] + NOISE[-200:] / 100)
    assert holds(model.predict_interval(graphs[100:]), NOISE[100:400]) > 0.8


def test_each_task_has_its_own_intervals_which_are_stored(tmp_path):
    y = np.column_stack([Y, np.where(np.arange(3000) % 3, np.nan, 100 * NOISE)])
    skgcl.save(model := tuned().fit(X[:1500], y[:1500]), tmp_path / "model")
    ends = model.predict_interval(X[1500:])
    assert ends.shape == (1500, 2, 2)
    assert_allclose(holds(ends, np.column_stack([Y, 100 * NOISE])[1500:]), 0.9, atol=0.04)
    assert_allclose(
        skgcl.load(tmp_path / "model").predict_interval(X[[1507]]), ends[[7]], rtol=1e-3
    )


def test_what_cannot_give_an_interval_says_why():
    with pytest.raises(ValueError, match="coverage must be"):
        tuned().fit(X[:20], Y[:20]).predict_interval(X[:2], 90)
    old = skgcl.load(Path(__file__).parents[1] / "model_files/format-7/regressor.safetensors")
    with pytest.raises(ValueError, match=r"before skgcl 0\.7.*Fit it again"):
        old.predict_interval(ring_of_numbers(18))


@pytest.mark.parametrize("factor", [0.3, 1, 4])
def test_the_temperature_undoes_a_scale(factor):
    logits = 2 * FEATURES
    y = (softmax(logits, axis=1).cumsum(axis=1) < RANDOM.random((3000, 1))).sum(axis=1)
    assert sharpness(logits / factor, y, np.ones(3000))[0] == pytest.approx(factor, rel=0.1)


def test_probabilities_come_true_as_often_as_they_say():
    y = Y > 11
    models = [tuned(FineTunedClassifier, calibrate=c).fit(X[:600], y[:600]) for c in (True, False)]
    chances, plain = (each.predict_proba(X[600:])[:, 1] for each in models)
    for part in np.array_split(np.argsort(chances), 4):
        assert chances[part].mean() == pytest.approx(y[600:][part].mean(), abs=0.06)
    assert not np.allclose(chances, plain, atol=1e-3)


def test_the_blocks_weights_maximise_the_evidence(monkeypatch):
    monkeypatch.setattr(_weighing, "_PRIOR", 1e-9)
    monkeypatch.setattr(_weighing, "_N_ROUNDS", 60)
    random = np.random.default_rng(1)
    blocks = [each - each.mean(axis=0) for each in random.normal(size=(2, 80, 10))]
    y = blocks[0] @ random.normal(size=10) + blocks[1] @ random.normal(0, 0.3, 10) + NOISE[:80]
    y = (y - y.mean()) / y.std(ddof=1)

    def surprise(logs):
        parts = zip(
            np.exp(2 * logs), [*(each @ each.T for each in blocks), np.eye(80)], strict=True
        )
        return -multivariate_normal(cov=sum(weight * kernel for weight, kernel in parts)).logpdf(y)

    found = _weighing.most_likely_weights(blocks, y[:, None], np.ones(80), np.ones(2))
    assert_allclose(found, np.exp(minimize(surprise, -np.ones(3)).x[:2]), rtol=0.01)


def test_labels_turn_down_a_block_that_drowns_the_others():
    start = GCL(n_components=16, max_epochs=0, structure_weight=30, random_state=0)
    edges = RANDOM.integers(600, size=(2, 3000))
    nodes, y = Graph(np.hstack([edges, edges[::-1]]), FEATURES[:600]).nodes, FEATURES[:600, 0]
    weighed, plain = (
        FineTunedRegressor(start, max_epochs=0, weigh_blocks=each)
        .fit(nodes[:300], y[:300])
        .score(nodes[300:], y[300:])
        for each in (True, False)
    )
    assert weighed > 0.9 > 0.5 > plain
