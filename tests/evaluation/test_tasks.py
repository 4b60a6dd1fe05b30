import numpy as np
import pytest

from skgcl.evaluation import Split, linear_evaluation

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
