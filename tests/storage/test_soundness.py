"""Indices that would take scikit-learn's compiled code outside its arrays."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal
from sklearn.ensemble import (
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import skgcl
from skgcl.exceptions import UnreadableFileError

X = np.random.default_rng(0).integers(6, size=(200, 3))
Y = (X[:, 0] % 2 | (X[:, 1] > 3)).astype(int)


def assert_refused_once_changed(model, change, path):
    skgcl.save(model.fit(X, Y), path)
    assert_array_equal(skgcl.load(path).predict_proba(X), model.predict_proba(X))
    change(model)
    skgcl.save(model, path)
    with pytest.raises(UnreadableFileError, match="not valid"):
        skgcl.load(path)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("children_left", 2**40),
        ("children_left", 0),
        ("children_left", -1),
        ("children_right", -5),
        ("children_right", 1),
        ("feature", 3),
        ("feature", -2),
    ],
)
@pytest.mark.parametrize(
    "model",
    [
        DecisionTreeClassifier(),
        RandomForestClassifier(2),
        GradientBoostingClassifier(n_estimators=2),
    ],
    ids=lambda model: type(model).__name__,
)
def test_a_tree_with_a_bad_index_is_refused(model, field, value, tmp_path):
    def change(model):
        getattr(np.ravel(getattr(model, "estimators_", [model]))[-1].tree_, field)[0] = value

    assert_refused_once_changed(model, change, tmp_path / "model")


@pytest.mark.parametrize(
    ("field", "value"), [("left", 10**6), ("right", 0), ("feature_idx", 3), ("bitset_idx", 99)]
)
def test_a_boosted_tree_with_a_bad_index_is_refused(field, value, tmp_path):
    def change(model):
        nodes = model._predictors[-1][0].nodes
        nodes[field][nodes["is_categorical"].argmax()] = value

    model = HistGradientBoostingClassifier(max_iter=2, categorical_features=[0])
    assert_refused_once_changed(model, change, tmp_path / "model")


def narrowed(model):
    model.n_features_in_ = 1


def flattened(model):
    model.tree_.max_depth = 0


def misordered(model):
    np.asarray(model._tree.get_arrays()[1])[0] = 10**6


def with_stray_column(model):
    model._fit_X = sp.csr_matrix(model._fit_X)
    model._fit_X.indices[0] = 10**6


@pytest.mark.parametrize(
    ("model", "change"),
    [
        (DecisionTreeClassifier(), narrowed),
        (GradientBoostingClassifier(n_estimators=2), narrowed),
        (HistGradientBoostingClassifier(max_iter=2), narrowed),
        (DecisionTreeClassifier(), flattened),
        (KNeighborsClassifier(algorithm="kd_tree"), misordered),
        (KNeighborsClassifier(algorithm="ball_tree"), misordered),
        (KNeighborsClassifier(algorithm="brute"), with_stray_column),
    ],
)
def test_other_indices_are_checked(model, change, tmp_path):
    assert_refused_once_changed(model, change, tmp_path / "model")
