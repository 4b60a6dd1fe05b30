"""Fine-tuning gives labels back as they came, and knows columns, types and copies."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import skgcl
from skgcl import GCL, FineTunedClassifier, FineTunedRegressor, Graph, Graphs
from skgcl._tasks.tuning import _model
from skgcl.exceptions import InputWarning, ParameterWarning
from tests.helpers import communities, molecules, quick, shop_tables

NODES = Graph.from_pyg(communities(30, noise=0.05)).nodes
SIDE = (np.arange(30) % 3 == 0).astype(int)
LONG = 2**60 + 1


def tuned(cls=FineTunedClassifier, start=None, **params):
    return cls(start or quick(GCL), **{"max_epochs": 0, "random_state": 0} | params)


def spelled(*classes, gap=False):
    return [None if gap and row == 4 else classes[side] for row, side in enumerate(SIDE)]


def exactly(values):
    return [(type(each), each) for each in np.ravel(values).tolist()]


@pytest.mark.parametrize(
    ("classes", "form"),
    [
        ((LONG, LONG + 1), list),
        ((LONG, LONG + 1), lambda y: pd.Series(y, dtype="Int64")),
        ((LONG, LONG + 1), lambda y: pd.Series(y, dtype="Int64").astype("category")),
        ((LONG, LONG + 1), lambda y: pd.Series(y, dtype="int64[pyarrow]")),
        ((LONG, LONG + 1), pl.Series),
        ((LONG, LONG + 1), lambda y: pl.DataFrame({"code": y})),
        ((LONG, LONG + 1), pa.array),
        ((7, 2**63 + 1), list),
        ((10**30, 10**30 + 1), list),
        ((0, 1), lambda y: np.array(y, object)),
        ((0, 1), lambda y: np.ma.masked_equal([9 if each is None else each for each in y], 9)),
        ((False, True), lambda y: pd.Series(y, dtype="boolean")),
        ((False, True), list),
        (("007", "7"), pd.Categorical),
    ],
)
@pytest.mark.parametrize("gap", [False, True])
def test_classes_come_back_unchanged(classes, form, gap):
    model = tuned().fit(NODES, y := form(spelled(*classes, gap=gap)))
    assert exactly(model.predict(NODES)) == exactly(np.array(spelled(*classes), object))
    assert model.score(NODES, y) == 1


@pytest.mark.parametrize("form", [pd.DataFrame, lambda tasks: [*zip(*tasks.values(), strict=True)]])
def test_each_task_keeps_its_kind_of_class_in_a_stored_model(form, tmp_path):
    kinds = {"a": ("x", "y"), "b": (LONG, LONG + 1), "c": (False, True), "d": (10**30, 3)}
    kinds["e"] = (2**63 + 1, 2**63 + 2)
    y = form({name: spelled(*classes) for name, classes in kinds.items()})
    tuned().fit(NODES, y).save(tmp_path / "model")
    model = skgcl.load(tmp_path / "model")
    for guesses, classes in zip(model.predict(NODES).T, kinds.values(), strict=True):
        assert exactly(guesses) == exactly(np.array(spelled(*classes), object))
    assert model.score(NODES, y) == 1


@pytest.mark.parametrize(
    ("cls", "other", "message"),
    [
        (FineTunedClassifier, SIDE + 0.5, "column 'other' has fractions.*FineTunedRegressor"),
        (FineTunedClassifier, spelled(1, "two"), r"column 'other' mixes values such as \['two', 1"),
        (FineTunedClassifier, 0 * SIDE, "column 'other' has only one class, 0"),
        (FineTunedRegressor, spelled("low", "high"), "column 'other' holds 'high'"),
        (FineTunedRegressor, spelled(0.5, ">10"), "column 'other' holds '>10'"),
    ],
)
def test_a_task_of_the_wrong_kind_is_named(cls, other, message):
    with pytest.raises(ValueError, match=message):
        tuned(cls).fit(NODES, pd.DataFrame({"side": SIDE, "other": other}))


@pytest.mark.parametrize("odd", ["N/A", "null", "<0.5", "~3"])
def test_a_doubtful_class_is_mentioned_unless_it_is_declared(odd):
    y = pd.Series(spelled("1.5", odd))
    with pytest.warns(InputWarning, match=repr(odd)):
        tuned().fit(NODES, y)
    assert odd in tuned().fit(NODES, y.astype("category")).classes_


def test_a_class_of_one_sample_is_learnt_with_the_network():
    y = np.where(np.arange(30) == 7, "rare", "usual")
    model = tuned(max_epochs=1, class_weight="balanced").fit(NODES, y)
    assert model.predict_proba(NODES)[:, 0].argmax() == 7


def test_class_weight_may_name_a_class_of_other_folds():
    def chances(weights):
        return tuned(class_weight=weights).fit(NODES, SIDE).predict_proba(NODES)

    assert_array_equal(chances({0: 1, 1: 5, 2: 9}), expected := chances({1: 5}))
    with pytest.warns(ParameterWarning, match=r"names \[2\], which y lacks"):
        assert_array_equal(chances({1: 5, 2: 9}), expected)


def test_score_finds_the_tasks_by_name_and_skips_one_without_labels():
    y = pd.DataFrame({"in": SIDE, "out": 1 - SIDE})
    model = tuned().fit(NODES, y)
    assert model.score(NODES, y[["out", "in"]]) == model.score(NODES, y.assign(out=None)) == 1
    with pytest.raises(ValueError, match=r"fit had \['in', 'out'\]"):
        model.score(NODES, y.rename(columns={"in": "within"}))


@pytest.mark.filterwarnings("ignore:X is a table")
def test_a_fitted_start_knows_a_table_s_columns_by_name():
    table = pd.DataFrame(NODES.graph.features[:, :3], columns=["x", "y", "z"])
    start = quick(GCL).fit(table)
    model = tuned(start=start).fit(table, SIDE)
    assert model.score(table, SIDE) == 1
    for other in (table[["z", "x", "y"]], table.rename(columns={"x": "w"})):
        with pytest.raises(ValueError, match="feature names"):
            tuned(start=start).fit(other, SIDE)
        with pytest.raises(ValueError, match="feature names"):
            model.predict(other)


def test_predictions_follow_names_and_not_positions():
    edges, nodes = shop_tables(24)
    nodes["user"]["height"] = np.arange(24) % 5
    users = Graph.from_tables(edges, nodes).nodes.of_type("user")
    model = tuned(FineTunedRegressor, max_epochs=2).fit(users, np.arange(24) % 4)
    model._tuned.share = 0.5
    nodes["user"].loc[24] = [99, 30, 2]
    backwards = {name: nodes[name].iloc[::-1, ::-1] for name in reversed(nodes)}
    other = Graph.from_tables({name: rows[::-1] for name, rows in edges.items()}, backwards)
    same = other.nodes.of_type("user").loc[range(24)]
    assert_allclose(model.predict(same), model.predict(users), atol=1e-3)
    with pytest.warns(InputWarning, match=r"labels on \['user'\] alone.*\['item'\]"):
        model.predict(other.nodes.of_type("item"))


def test_labels_in_another_order_than_their_ids_are_mentioned():
    ids = [f"n{each}" for each in range(30)]
    nodes = Graph(NODES.graph.edge_index, NODES.graph.features, node_ids=ids).nodes
    model = tuned().fit(nodes, y := pd.Series(SIDE, ids))
    with pytest.warns(InputWarning, match=r"y\.loc\[X\.ids\]"):
        model.score(nodes, y.sort_index())


@pytest.mark.parametrize("cls", [FineTunedClassifier, FineTunedRegressor])
def test_no_copy_validates_its_twin(cls, monkeypatch):
    parts, take = [], _model.Labels.take
    monkeypatch.setattr(
        _model.Labels, "take", lambda *given: parts.append(part := take(*given)) or part
    )
    # Replicates disagree, so they cannot be merged.
    tuned(cls, max_epochs=1).fit(Graphs(molecules(20) * 2), np.repeat([0, 1], 20))
    train, valid = (part.rows for part in parts)
    assert (len(train), len(valid)) == (34, 6)
    assert np.abs(train[:, None] - valid).max(axis=2).min() > 1e-3


def test_replicates_teach_the_probe_no_more_than_their_mean():
    graphs, noise = molecules(30), np.random.default_rng(0).normal(size=30)
    start = quick(GCL, n_components=32).fit(graphs)
    replicates = np.concatenate([noise - 0.01, noise + 0.01])
    model = tuned(FineTunedRegressor, start).fit(graphs * 2, replicates)
    once = tuned(FineTunedRegressor, start).fit(graphs, noise, np.full(30, 2))
    assert_allclose(model.predict(graphs), once.predict(graphs), atol=1e-4)
