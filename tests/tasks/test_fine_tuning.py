"""Training an encoder further on labels."""

import joblib
import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import cross_val_predict
from sklearn.utils.estimator_checks import parametrize_with_checks

import skgcl
from skgcl import GCL, FeaturePropagation, FineTunedClassifier, FineTunedRegressor, Graph, Graphs
from skgcl._cli import main
from skgcl._tasks.tuning._share import SHARES, CrossFitted, trusted_share
from tests.helpers import communities, quick, shop_tables, small_graphs


def tuned(cls=FineTunedClassifier, start=None, **params):
    return cls(start or quick(GCL), **{"max_epochs": 3, "random_state": 0} | params)


def network(model, X):
    """Return the outputs with all trust in the network, which little data would not earn it."""
    model._tuned.share = 1.0
    return model._outputs(X)[0]


@pytest.fixture(params=["nodes", "graphs", "pairs", "typed"])
def labelled(request, graph, labels):
    if request.param == "graphs":
        members, y = small_graphs(36)
        return Graphs(members), y
    if request.param == "pairs":
        sources, targets = np.arange(60), np.arange(60) ** 2 % 59
        return graph.pairs(sources, targets), (labels[sources] == labels[targets]).astype(int)
    if request.param == "typed":
        return Graph.from_tables(*shop_tables(36)).nodes.of_type("item"), np.arange(36) % 3
    return graph.nodes, labels


def with_stock_checks(max_epochs):
    start = GCL(n_components=16, max_epochs=max_epochs)
    models = [
        cls(start, max_epochs=max_epochs) for cls in (FineTunedClassifier, FineTunedRegressor)
    ]
    return parametrize_with_checks(models)


@pytest.mark.filterwarnings("ignore")
@with_stock_checks(max_epochs=0)
def test_scikit_learn_s_checks_of_the_probe(estimator, check):
    check(estimator)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@with_stock_checks(max_epochs=1)
def test_scikit_learn_s_checks_with_the_network(estimator, check):
    check(estimator)


def test_held_out_labels_cannot_reach_a_fit(labelled, trainings):
    X, y = labelled
    train, test = np.arange(len(y) - 12), np.arange(len(y) - 12, len(y))
    alone = network(tuned().fit(X[train], y[train]), X[test])
    cross_val_predict(tuned(), X, y, cv=2)  # These fits learn those labels.
    assert_array_equal(network(tuned().fit(X[train], y[train]), X[test]), alone)
    blanked = np.where(np.arange(len(y)) < len(train), y, np.nan)
    assert_array_equal(network(tuned().fit(X, blanked), X[test]), alone)
    assert len(trainings) == 1


def test_a_stored_model_predicts_the_same_whatever_the_other_samples(labelled, tmp_path):
    X, y = labelled
    expected = network(model := tuned().fit(X, np.array(list("abc"))[y]), X)
    model.save(tmp_path / "model")
    joblib.dump(model, tmp_path / "pickle")
    for loaded in (skgcl.load(tmp_path / "model"), joblib.load(tmp_path / "pickle")):
        assert_allclose(loaded._outputs(X[[5, 2]])[0], expected[[5, 2]], atol=1e-4)
        assert_array_equal(loaded.predict(X), model.predict(X))


def test_a_fitted_start_stays_as_it_is_in_every_fold(graph, labels, trainings):
    start = quick(GCL, random_state=None).fit(graph)
    before, state = start.transform(graph), torch.get_rng_state()
    cross_val_predict(tuned(start=start), graph.nodes, labels, cv=2)
    assert_array_equal(tuned(start=start).fit(graph, labels).estimator_.transform(graph), before)
    assert_array_equal(start.transform(graph), before)
    assert len(trainings) == 1
    assert torch.equal(torch.get_rng_state(), state)


@pytest.mark.parametrize("budget", ["auto", 1e-3])
def test_the_network_learns_what_no_linear_probe_can(budget):
    graph = Graph.from_pyg(communities(400, n_features=3))
    y = np.abs(graph.features[:, 0] - 0.3)
    start = quick(GCL, n_components=4, memory_budget=budget)
    scores = [
        tuned(FineTunedRegressor, start, max_epochs=n)
        .fit(graph.nodes[:300], y[:300])
        .score(graph.nodes[300:], y[300:])
        for n in (0, 60)
    ]
    assert scores[1] > 0.6 > scores[0]


def test_several_tasks_with_gaps_and_weights(graph, labels):
    y = pd.DataFrame(
        {"kind": np.array(list("abc"))[labels], "rare": np.where(np.arange(60) % 7, "no", "yes")}
    )
    y.iloc[::4, 0] = y.iloc[1::4, 1] = None
    model = tuned().fit(graph, y)
    assert [each.tolist() for each in model.classes_] == [["a", "b", "c"], ["no", "yes"]]
    assert model.score(graph, y) > 0.75
    heavy = tuned(class_weight=[None, {"yes": 100}]).fit(graph, y)
    assert (heavy.predict_proba(graph)[1] - model.predict_proba(graph)[1])[:, 1].mean() > 0.05


def test_the_network_s_share_needs_evidence():
    rng = np.random.default_rng(0)
    true, noise = rng.normal(size=(2, 200))
    assert trusted_share((true - SHARES[:, None] * noise) ** 2) == 0
    assert trusted_share((true - SHARES[:, None] * true) ** 2) == 1
    assert 0.3 < trusted_share((true - SHARES[:, None] * (true + noise)) ** 2) < 0.7
    few = (true - SHARES[:, None] * (true + noise))[:, :20] ** 2
    assert 0 < trusted_share(few, is_wary=True) < trusted_share(few)
    assert trusted_share((true - SHARES[:, None] * true) ** 2, is_wary=True) > 0.9


def test_the_luckiest_epoch_is_not_judged_by_the_labels_that_picked_it():
    checks, honest = (
        np.random.default_rng(0).normal(size=(300, 40, 1)),
        CrossFitted(np.arange(40), 1),
    )
    for outputs in checks:
        honest.add(outputs, outputs[:, 0])
    for fold in range(5):
        is_own = np.arange(40) % 5 == fold
        assert_array_equal(
            honest.outputs[is_own], checks[checks[:, ~is_own].sum(axis=1).argmin(), is_own]
        )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda g, y: tuned(start=FeaturePropagation()).fit(g, y), "no weights to fine-tune"),
        (lambda g, y: tuned().fit(g, y[:5]), "X has 60 and y 5"),
        (lambda g, y: tuned(class_weight={7: 2}).fit(g, y), "class_weight"),
        (lambda g, y: tuned().fit(g, y).predict(g.pairs([0], [1])), "labels of nodes"),
    ],
)
def test_a_wrong_call_is_explained(graph, labels, call, message):
    with pytest.raises(ValueError, match=message):
        call(graph, labels)


@pytest.mark.parametrize("label", ["kind", "size", "kind,flag"])
def test_the_command_fills_in_blank_labels(label, graph, labels, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("skgcl._tasks.tuning._model._STEPS_ON_NODES", 2)
    pd.DataFrame(graph.edge_index.T, columns=["source", "target"]).to_csv("e.csv", index=False)
    columns = {"kind": np.array(["=a", "b", "c"])[labels], "size": labels + 0.5, "flag": labels > 0}
    known = pd.DataFrame(columns)[label.split(",")][:50]
    pd.DataFrame(graph.features).add_prefix("x").join(known).to_csv("n.csv", index_label="id")
    command = f"predict e.csv --nodes n.csv --label {label} --dimensions 8 --epochs 3"
    assert main(f"{command} --save-model m -o a.csv".split()) == 0
    *_, baseline, own = capsys.readouterr().out.splitlines()
    assert (baseline.split()[0], own.split()[0]) == ("GCL", "fine-tuned")
    assert main(["predict", "e.csv", "--nodes", "n.csv", "--model", "m", "-o", "b.csv"]) == 0
    rest = pd.read_csv("a.csv", index_col="id")
    pd.testing.assert_frame_equal(rest, pd.read_csv("b.csv", index_col="id")[50:], atol=1e-4)
    if label == "size":
        assert np.corrcoef(rest["prediction"], labels[50:])[0, 1] > 0.7
    else:
        assert (rest.iloc[:, 0] == np.array(["'=a", "b", "c"])[labels[50:]]).mean() > 0.7
