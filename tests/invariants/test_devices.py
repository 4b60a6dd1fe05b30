"""A model that is fitted on a GPU answers as it does on the CPU, for every kind of sample."""

import copy

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from sklearn.base import clone

import skgcl
from skgcl._tasks.links import _training
from tests.invariants import catalog
from tests.invariants.test_fitted_models import output, pytestmark  # noqa: F401

TASKS = skgcl.GCL, skgcl.LinkPredictor, skgcl.FineTunedClassifier, skgcl.FineTunedRegressor
CASES = [
    pytest.param(*each.values, id=each.id) for each in catalog.cases() if each.values[0] in TASKS
]


@pytest.mark.parametrize(
    "device",
    [pytest.param("cuda", marks=pytest.mark.cuda), pytest.param("cpu", marks=pytest.mark.slow)],
)
@pytest.mark.parametrize(("cls", "name", "samples"), CASES)
def test_a_device_s_model_answers_alike_on_the_cpu(cls, name, samples, device, tmp_path):
    X, model = catalog.make(name).X(samples), clone(catalog.ESTIMATORS[cls][0])
    model.set_params(**{key: device for key in model.get_params() if key.endswith("__device")})
    model.fit(X, np.arange(len(X)) % 2)
    assert (model[0] if cls is skgcl.GCL else model.estimator_).device_.startswith(device)
    if getattr(getattr(model, "_tuned", None), "body", None):
        model._tuned.share = 0.5  # Random labels would leave the network unused.
    skgcl.save(model, tmp_path / "model")
    expected = output(skgcl.load(tmp_path / "model", device="cpu"), X)
    assert np.std(expected) > 1e-4
    assert_allclose(output(model, X), expected, atol=5e-3)


def on_meta(value):
    if isinstance(value, tuple):
        return getattr(type(value), "_make", tuple)(map(on_meta, value))
    return value.to("meta") if isinstance(value, torch.Tensor) else value


@pytest.mark.parametrize(
    ("name", "loss"),
    [("bare", "EdgeContrast"), ("relations", "EdgeContrast"), ("shop", "NextContrast")],
)
def test_a_step_of_a_link_fit_reads_nothing_from_the_device(name, loss, monkeypatch):
    train, seen = _training.train_further, set()

    def after_a_simulated_step(model, batches, *options):
        twin = copy.deepcopy(model).to("meta")  # Any read of such a tensor fails.
        twin(on_meta(next(iter(batches)))).backward()
        seen.add(type(twin).__name__)
        return train(model, batches, *options)

    monkeypatch.setattr(_training, "train_further", after_a_simulated_step)
    clone(catalog.ESTIMATORS[skgcl.LinkPredictor][0]).fit(catalog.make(name).graph)
    assert loss in seen
