import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from skgcl import GRACE, FeaturePropagation
from skgcl.augment import EdgeRemoving
from skgcl.evaluation import linear_evaluation, random_split
from skgcl.plot import BaselinesDisplay, SearchDisplay, TrainingCurveDisplay
from tests.helpers import quick

TRIALS = pd.DataFrame(
    [
        ("a", 0.1, 1, 1.0),
        ("a", 0.1, 1, 3.0),
        ("a", 0.1, 2, 8.0),
        ("a", 0.5, 1, 4.0),
        ("a", 0.5, 1, np.nan),
        (None, 0.5, 1, 9.0),
    ],
    columns=["method", "rate", "depth", "score"],
)


def results(params, means, **others):
    return {"params": params, "mean_test_score": means, "std_test_score": means, **others}


def test_a_search_and_its_curves(graph, labels, ax):
    pipe = make_pipeline(quick(GRACE), LogisticRegression())
    grid = {"grace__augmentation": [None, EdgeRemoving()], "logisticregression__C": [10, 0.1, 1]}
    search = GridSearchCV(pipe, grid, cv=2, scoring="accuracy").fit(graph.nodes, labels)
    display = SearchDisplay.from_search(search, ax=ax)
    mean, std = (search.cv_results_[f"{kind}_test_score"][[4, 5, 3]] for kind in ("mean", "std"))
    line, _, (bars,) = display.errorbars_[1]
    assert (line.get_xdata().tolist(), ax.get_xscale()) == ([0.1, 1, 10], "log")
    np.testing.assert_allclose(np.array(bars.get_segments())[..., 1], np.c_[mean - std, mean + std])
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("logisticregression__C", "accuracy")
    best = SearchDisplay.from_search(pd.DataFrame(search.cv_results_), "C", ax=ax)
    assert best.mean.iloc[0].tolist() == display.mean.max().tolist()
    assert len(TrainingCurveDisplay.from_estimator(search, ax=ax).values) == 3


def test_values_that_are_unhashable_absent_or_alike(ax):
    params = [{"a": [1, 2]}, {"a": True}, {"a": 1}, {"b": 0}, {"a": 0.5}]
    display = SearchDisplay.from_search(results(params, [1, 2, 3, 4, np.nan]), "a", ax=ax)
    ticks = [label.get_text() for label in ax.get_xticklabels()]
    assert ticks == ["0.5", "1", "[1, 2]", "True", "(not set)"]
    np.testing.assert_array_equal(display.mean, [[np.nan, 3, 1, 2, 4]])


def test_halving_is_drawn_at_equal_resources(ax):
    params = [{"C": 1, "epochs": 5}, {"C": 2, "epochs": 5}, {"C": 2, "epochs": 15}]
    rounds = results(params, [1, 2, 9], iter=[0, 0, 1], n_resources=[5, 5, 15])
    assert SearchDisplay.from_search(rounds, "C", ax=ax).mean.iloc[0].tolist() == [1, 2]
    assert SearchDisplay.from_search(rounds, "epochs", ax=ax).mean.iloc[0].tolist() == [2, 9]


def test_one_of_several_scorers(ax):
    scores = results([{"C": 1}, {"C": 2}], [1, 2], mean_test_f1=[3, 4], std_test_f1=[0, 0])
    assert SearchDisplay.from_search(scores, score="f1", ax=ax).mean.iloc[0].tolist() == [3, 4]
    with pytest.raises(ValueError, match=r"one of \['score', 'f1'\]"):
        SearchDisplay.from_search(scores)


@pytest.mark.parametrize(
    ("options", "mean", "std", "best"),
    [
        ({}, 4, np.std([1, 3, 8]), (1, 1)),
        ({"best_of": "depth"}, 8, 0, (1, 1)),
        ({"best_of": ["depth"], "greater_is_better": False}, 2, 1, (0, 0)),
    ],
)
def test_trials_as_a_heatmap(options, mean, std, best, ax):
    display = SearchDisplay.from_trials(TRIALS, "rate", "method", kind="heatmap", ax=ax, **options)
    assert display.image_.get_array().tolist() == [[mean, 4], [None, 9]]
    assert display.std.iloc[0, 0] == pytest.approx(std)
    assert [label.get_text() for label in ax.get_yticklabels()] == ["a", "None"]
    assert tuple(np.add(ax.patches[0].get_xy(), 0.5)) == best


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: SearchDisplay.from_search(GridSearchCV(GRACE(), {})), "fitted search"),
        (lambda: SearchDisplay.from_search(results([{"a": 1}], [1])), "varies 0 parameters"),
        (
            lambda: SearchDisplay.from_search(results([{"a__p": 1, "b__p": 1}], [1]), "p"),
            "matches 2",
        ),
        (lambda: SearchDisplay.from_search(results([{"a": 1}], [np.nan]), "a"), "error_score"),
        (lambda: SearchDisplay.from_trials(TRIALS, "tau"), "no column 'tau'"),
        (lambda: SearchDisplay.from_trials(TRIALS, "rate", "rate"), "both 'rate'"),
        (lambda: SearchDisplay.from_trials(TRIALS, "rate", score="method"), "must be numbers"),
        (lambda: SearchDisplay.from_trials(TRIALS, "rate", kind="bars"), "'bars'"),
        (lambda: BaselinesDisplay.from_table(TRIALS), "linear_evaluation"),
        (lambda: BaselinesDisplay.from_table(TRIALS.add_suffix("_mean"), "f1"), "no metric 'f1'"),
        (lambda: TrainingCurveDisplay.from_estimator(FeaturePropagation()), "holds 0 estimators"),
        (lambda: TrainingCurveDisplay.from_estimator(GRACE()), "not fitted"),
    ],
)
def test_mistakes(draw, message):
    with pytest.raises(ValueError, match=message):
        draw()


def test_an_evaluation_s_table(graph, labels, ax):
    splits = random_split(graph.nodes, 2)
    table = linear_evaluation(
        quick(GRACE), graph.nodes, labels, splits=splits, param_grid={"C": [1]}
    )
    display = BaselinesDisplay.from_table(table, "macro_f1", ax=ax)
    assert [bar[0].get_xdata()[0] for bar in display.errorbars_] == table["macro_f1_mean"].tolist()
    assert [label.get_text() for label in ax.get_yticklabels()] == table.index.tolist()
    assert table.index[~display.is_baseline].tolist() == ["GRACE"]
    assert (
        BaselinesDisplay.from_table(table, baselines="raw features", ax=ax).is_baseline.sum() == 1
    )
    with pytest.raises(ValueError, match="no row 'raw'"):
        BaselinesDisplay.from_table(table, baselines=["raw"])


def test_training_curves_share_a_legend(graph, ax):
    columns = make_column_transformer((quick(GRACE, batch_size=30), "node"))
    model = columns.fit(pd.DataFrame({"node": graph.nodes})).named_transformers_["grace"]
    epochs = TrainingCurveDisplay.from_estimator(columns, ax=ax)
    steps = TrainingCurveDisplay.from_estimator(model, per="step", name="steps", ax=ax)
    assert epochs.line_.get_ydata().tolist() == model.history_[:, "train_loss"]
    np.testing.assert_allclose(steps.values.reshape(3, 2).mean(axis=1), epochs.values)
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["GRACE", "steps"]
    model.history_[1]["probe"] = 0.5
    assert TrainingCurveDisplay.from_estimator(model, key="probe", ax=ax).times.tolist() == [2]
    with pytest.raises(ValueError, match=r"'loss'.*'train_loss'"):
        TrainingCurveDisplay.from_estimator(model, key="loss")
    with pytest.raises(ValueError, match="0 epochs"):
        TrainingCurveDisplay.from_estimator(quick(GRACE, max_epochs=0).fit(graph))
