import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import StackingClassifier
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    GridSearchCV,
    HalvingGridSearchCV,
    cross_val_predict,
    cross_val_score,
    learning_curve,
    train_test_split,
)
from sklearn.pipeline import Pipeline, make_pipeline, make_union

from skgcl import GRACE
from skgcl.augment import EdgeRemoving
from tests.helpers import quick

GRID = {"embed__n_components": [4, 8]}


def pipeline(embedder, **options):
    return Pipeline([("embed", embedder), ("classify", LogisticRegression())], **options)


@pytest.fixture
def pipe(estimator_class):
    return pipeline(quick(estimator_class, n_components=32))


@pytest.mark.engine
def test_cross_validation_beats_chance(method, samples):
    X, y = samples
    pipe = pipeline(quick(method, n_components=32))
    scores = cross_val_score(pipe, X, y, cv=3, error_score="raise")
    assert scores.mean() > 1 / len(set(y)) + 0.1
    assert (cross_val_predict(pipe, X, y, cv=3) == y).mean() == pytest.approx(scores.mean())


@pytest.mark.engine
def test_searches_and_curves(pipe, samples):
    X, y = samples
    for search in (GridSearchCV, HalvingGridSearchCV):
        best = search(pipe, GRID, cv=2, error_score="raise").fit(X, y).best_estimator_
        assert best[:-1].transform(X).shape[1] in (4, 8)
    _, _, scores = learning_curve(pipe, X, y, train_sizes=[0.5, 1], cv=2, error_score="raise")
    assert np.isfinite(scores).all()


@pytest.mark.engine
def test_calibration_and_stacking(pipe, samples):
    X_train, X_test, y_train, _ = train_test_split(*samples, random_state=0)
    for model in (CalibratedClassifierCV(pipe, cv=2), StackingClassifier([("a", pipe)], cv=2)):
        probabilities = model.fit(X_train, y_train).predict_proba(X_test)
        assert probabilities.sum(axis=1) == pytest.approx(np.ones(len(X_test)), abs=1e-5)


@pytest.mark.engine
def test_union_and_freezing(method, samples, trainings):
    X, y = samples
    frozen = FrozenEstimator(quick(method, random_state=None).fit(X))
    union = make_union(frozen, quick(method, n_components=3))
    assert make_pipeline(union, LogisticRegression()).fit(X, y)[-1].n_features_in_ == 11
    assert len(trainings) == 2


@pytest.mark.integration
def test_a_parallel_search_over_a_part_s_parameter_equals_a_serial_one(samples):
    pipe = pipeline(quick(GRACE, augmentation=EdgeRemoving()))
    grid = {"embed__augmentation__p": [0.1, 0.9]}
    serial, parallel = (
        GridSearchCV(pipe, grid, cv=2, n_jobs=n_jobs, scoring="neg_log_loss", error_score="raise")
        .fit(*samples)
        .cv_results_["mean_test_score"]
        for n_jobs in (1, 2)
    )
    assert parallel == pytest.approx(serial, abs=1e-3)
    assert serial[0] != serial[1]


def test_a_pipeline_s_own_memory_recognises_the_graph(graph, labels, trainings, tmp_path):
    for _ in range(2):
        pipeline(quick(GRACE, random_state=None), memory=str(tmp_path)).fit(graph.nodes, labels)
    assert len(trainings) == 1
