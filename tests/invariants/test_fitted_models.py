"""A fitted model knows its input by name, and is the same after it has been stored."""

import inspect
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline

import skgcl
from tests.invariants import catalog

pytestmark = pytest.mark.filterwarnings(
    "ignore:X is a table|The (features|edge attributes) .*are not used|.* score falsely well"
)


def output(model, X):
    if isinstance(model, Pipeline):
        return model[:-1].transform(X)
    if isinstance(model, skgcl.LinkPredictor):
        # A stranger with columns is a new product, and may be offered.
        options, basket = {"edge_type": X.edge_type, "candidates": X.targets}, X.targets[:1]
        lists = [
            model.recommend(X.sources[:9], 3, **options),
            model.recommend_for(basket, 3, **options),
            model.similar(basket, 3, candidates=X.targets),
        ]
        return np.hstack([model.decision_function(X), *(each["score"] for each in lists)])
    return getattr(model, "predict_proba", model.predict)(X)


def test_every_public_estimator_is_listed():
    public = {cls for _, cls in inspect.getmembers(skgcl, inspect.isclass)}
    assert {cls for cls in public if issubclass(cls, BaseEstimator)} <= {*catalog.ESTIMATORS}


@pytest.mark.parametrize(("cls", "name", "samples"), list(catalog.cases()))
def test_order_a_stranger_and_storing_change_nothing(cls, name, samples, tmp_path):
    tables = catalog.make(name)
    X = tables.X(samples)
    model = clone(catalog.ESTIMATORS[cls][0]).fit(X, np.arange(len(X)) % 2)
    if getattr(getattr(model, "_tuned", None), "body", None):
        model._tuned.share = 0.5  # Random labels would leave the network unused.
    expected = output(model, X)
    assert np.std(expected) > 1e-4

    skgcl.save(model, tmp_path / "model")
    for stored in (skgcl.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert_array_equal(output(stored, X), expected)

    other = tables.shuffled(np.random.default_rng(1)).X(samples)
    if samples == "rows":
        with pytest.raises(ValueError, match="feature names"):
            output(model, other)
    else:
        assert_allclose(output(model, other), expected, atol=1e-3)
