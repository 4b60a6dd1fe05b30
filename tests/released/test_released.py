import json
import pickle
import shutil

import joblib
import numpy as np
import pytest
import sklearn
import torch
from numpy.testing import assert_allclose
from sklearn.base import clone

import skgcl
from skgcl._cli import main
from tests.estimators.test_checkpoint import Steps
from tests.helpers import recipe_of_0_1
from tests.released import cases

pytestmark = pytest.mark.filterwarnings("ignore:X is a table|The edge attributes are not used")

FOLDER = cases.FOLDER / "0.1.0"
MACHINE = json.loads((FOLDER / "machine.json").read_text())
with np.load(FOLDER / "rows.npz") as file:
    ROWS = dict(file)
SEEDED = [key.removeprefix("seeded ") for key in ROWS if key.startswith("seeded ")]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("name", cases.PIPELINES)
def test_a_pipeline_gives_its_rows_and_can_be_stored_and_fitted_again(name):
    if name == "smiles":
        pytest.importorskip("rdkit")
    stored, X = joblib.load(FOLDER / f"{name}.joblib"), cases.PIPELINES[name][1](18)
    for pipeline in (stored, pickle.loads(pickle.dumps(stored))):
        assert_allclose(pipeline[:-1].transform(X), ROWS[f"pipeline {name}"], atol=1e-4)
        assert_allclose(pipeline.predict(X), ROWS[f"predictions {name}"], atol=1e-3)
    assert np.isfinite(clone(stored).fit(X, np.arange(len(X))).predict(X)).all()


@pytest.mark.parametrize("name", cases.MODELS)
def test_a_model_file_gives_its_rows_and_can_be_stored_again(name, tmp_path):
    stored, X = skgcl.load(FOLDER / f"{name}.safetensors"), cases.MODELS[name][1](18)
    stored.save(tmp_path / "again")
    for model in (stored, skgcl.load(tmp_path / "again")):
        assert_allclose(model.transform(X), ROWS[f"model {name}"], atol=1e-4)


@pytest.mark.parametrize("name", cases.SAMPLES)
def test_pickled_samples_are_whole(name):
    pytest.importorskip("pandas", "3", "An older pandas cannot open a newer one's pickles.")
    stored = pickle.loads((FOLDER / f"{name}.pickle").read_bytes())
    assert repr(stored) == repr(cases.SAMPLES[name]())
    rows = skgcl.FeaturePropagation(scale_output=False).fit_transform(stored)
    assert_allclose(rows, ROWS[f"samples {name}"], atol=1e-5)


@pytest.mark.parametrize("name", cases.KILLED)
def test_a_checkpoint_resumes(name, tmp_path, monkeypatch):
    # A checkpoint is only for the versions of torch and scikit-learn that wrote it.
    monkeypatch.setattr(torch, "__version__", type(torch.__version__)(MACHINE["torch"]))
    monkeypatch.setattr(sklearn, "__version__", MACHINE["sklearn"])
    folder = shutil.copytree(FOLDER / f"killed-{name}", tmp_path / "killed")
    model, make = cases.KILLED[name]
    model = clone(model).set_params(checkpoint=folder, callbacks=[steps := Steps()])
    if isinstance(model, skgcl.GCL):
        model.set_params(**recipe_of_0_1(make()))
    rows = model.fit_transform(make())
    assert steps.count_ < len(model.history_[0, "batches"]) * model.n_iter_
    assert not list(folder.iterdir())
    assert_allclose(rows, ROWS[f"unbroken {name}"], atol=0.05)


def test_a_study_finds_its_trials(tmp_path, trainings, capsys):
    folder = shutil.copytree(FOLDER / "study", tmp_path / "study")
    assert main(["study", str(folder / "ring.toml"), "-o", str(folder / "ring.csv")]) == 0
    assert "4 trials, of which 4 are in" in capsys.readouterr().err
    assert not trainings
    assert (folder / "ring.csv").read_bytes() == (FOLDER / "study" / "ring.csv").read_bytes()


@pytest.mark.parametrize("case", SEEDED)
def test_a_seeded_fit_is_the_released_one(case):
    estimator, name = case.split()
    old = recipe_of_0_1(cases.SEEDED[name][0]()) if estimator == "GCL" else {"structure": "degree"}
    model, rows = cases.fit_seeded(getattr(skgcl, estimator), name, **old)
    # Training magnifies another processor's rounding, but the first step comes before that.
    if f"loss {case}" in ROWS:
        loss = model.history_[0, "batches", 0, "train_loss"]
        assert loss == pytest.approx(ROWS[f"loss {case}"], rel=1e-3, abs=1e-4)
    else:
        assert_allclose(np.abs(rows), np.abs(ROWS[f"seeded {case}"]), atol=1e-2)
