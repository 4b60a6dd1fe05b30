import numpy as np
import pandas as pd
import pytest

from skgcl.evaluation import Split, linear_evaluation
from skgcl.exceptions import InputWarning

Z = np.random.default_rng(0).normal(size=(90, 3))
SPLIT = Split(*np.split(np.arange(90), 3))


def score(y, **options):
    return linear_evaluation(Z, y, splits=SPLIT, **options).iat[0, 0]


@pytest.mark.parametrize("y", [Z**3, Z > 0.3], ids=["numbers", "classes"])
def test_several_tasks_give_the_mean_of_their_scores(y):
    assert score(y) == pytest.approx(np.mean([score(column) for column in y.T]))


def test_rmse_makes_whole_numbers_a_regression():
    y = np.round(10 * Z[:, 0])
    assert score(y, metrics="mae") < score(y, metrics="rmse") < 1


def test_a_task_with_nothing_to_choose_by_takes_the_first_settings():
    y = 1.0 * (Z > 0)
    y[SPLIT.valid] = np.nan
    first = score(Z > 0, metrics="roc_auc", param_grid={"C": [0.01]})
    assert score(y, metrics="roc_auc") == first


@pytest.mark.parametrize(
    ("part", "message"), [("train", "Task 0 has 1 distinct"), ("test", "No task has two")]
)
def test_tasks_that_cannot_be_learnt_or_scored_are_refused(part, message):
    y = Z > 0
    y[getattr(SPLIT, part)] = False
    with pytest.raises(ValueError, match=message):
        score(y)


def test_one_hot_classes_are_not_taken_for_tasks():
    with pytest.raises(ValueError, match="argmax"):
        score(np.eye(3)[Z.argmax(axis=1)])


def test_tasks_may_hold_different_kinds_of_class():
    signs = Z > 0
    y = pd.DataFrame({"word": np.where(signs[:, 0], "up", "down"), "flag": signs[:, 1]})
    y["code"] = pd.array(2**60 + signs[:, 2], "Int64")
    y.iloc[3, 2], codes = None, 1.0 * signs
    codes[3, 2] = np.nan
    assert score(y) == score(codes) > 0.8


@pytest.mark.parametrize("dtype", [object, "Int64", "category"])
def test_whole_numbers_are_classes_in_any_dtype(dtype):
    assert score(pd.Series(2**60 + (Z[:, 0] > 0)).astype(dtype)) == score(Z[:, 0] > 0)


@pytest.mark.parametrize(
    ("other", "metrics", "message"),
    [
        (np.where(Z[:, 1] > 0, "a", "b"), None, "column 'other' holds 'b'"),
        (Z[:, 1] > 0, None, "column 'other' has only two whole values"),
        (Z[:, 1] > 0, "roc_auc", "'roc_auc' is for classes"),
    ],
)
def test_classes_beside_amounts_are_refused(other, metrics, message):
    with pytest.raises(ValueError, match=message):
        score(pd.DataFrame({"amount": Z[:, 0], "other": other}), metrics=metrics)


def test_a_bound_among_numbers_is_mentioned():
    with pytest.warns(InputWarning, match="'>0' is a bound"):
        score(np.where(Z[:, 0] > 0, ">0", "-1.5"))


@pytest.mark.parametrize("metric", ["roc_auc", "average_precision"])
def test_a_class_that_training_lacks_scores_at_chance(metric):
    y = np.isin(np.arange(90), [40, 70, 71, 72])
    with pytest.warns(InputWarning, match="In 1 of 1 splits.*constant guess"):
        assert score(y, metrics=metric) == pytest.approx(0.5 if metric == "roc_auc" else 0.1)


@pytest.mark.parametrize("metric", ["roc_auc", "neg_log_loss"])
def test_a_split_whose_test_part_lacks_a_class_is_left_out(metric):
    y, turned = np.isin(np.arange(90), [5, 70]), Split(SPLIT.train, SPLIT.test, SPLIT.valid)
    with pytest.warns(InputWarning, match="1 of 2 splits are left out"):
        table = linear_evaluation(Z, y, splits=[SPLIT, turned], metrics=metric)
    assert table.iloc[0].tolist() == [score(y, metrics=metric), 0]
    with pytest.raises(ValueError, match="need two classes"):
        linear_evaluation(Z, y, splits=turned, metrics=metric)
