import json
import pickle
import shutil
from dataclasses import replace

import joblib
import numpy as np
import pytest
import sklearn
import torch
from numpy.testing import assert_allclose
from sklearn.base import clone

import skgcl
from skgcl._cli import main
from skgcl._estimators import _job
from skgcl._methods import _gcl
from skgcl._tasks.links import _batches
from tests.helpers import recipe_of_0_1, require_stored_descriptors
from tests.released import cases
from tests.released.steps import assert_same_steps, recording

pytestmark = pytest.mark.filterwarnings(
    "ignore:X is a table|The edge attributes are not used|Left out of",
    "ignore::sklearn.exceptions.InconsistentVersionWarning",
)


class Release:
    def __init__(self, folder):
        self.folder, self.version = folder, folder.name
        self.machine = json.loads((folder / "machine.json").read_text())
        with np.load(folder / "rows.npz") as rows, np.load(folder / "steps.npz") as steps:
            self.rows, self.steps = dict(rows), dict(steps)


RELEASES = [Release(folder) for folder in sorted(cases.FOLDER.glob("[0-9]*"))]


def each(kind, among="rows"):
    """Run a test for each release's cases of a kind."""
    found = [
        pytest.param(release, name, id=f"{release.version} {name}")
        for release in RELEASES
        for own, _, name in (key.partition(" ") for key in getattr(release, among))
        if own == kind
    ]
    return pytest.mark.parametrize(("release", "name"), found)


@pytest.fixture(autouse=True)
def folds_of_the_release(request, monkeypatch):
    """New fits deal pairs out by id, and learn nothing from a bare node. All else is as it was."""
    if request.node.callspec.params["release"].version < "0.5":
        monkeypatch.setattr(_job, "FOLD_BY", "position")
        monkeypatch.setattr(_batches, "bareness", lambda degrees, _: 0 * degrees)


@pytest.fixture
def recipe_of_the_release(release, monkeypatch):
    """Do what the upgrade notes say, for every GCL."""
    if "0.7" <= release.version < "0.8":
        guard = _gcl.with_own_features

        def with_a_layer(*arguments):
            found = guard(*arguments)
            return (
                replace(found, kernel_weight=0.0, input_weight=1.5)
                if found.kernel_weight
                else found
            )

        monkeypatch.setattr(_gcl, "with_own_features", with_a_layer)
        plain = replace(skgcl.GCL.for_graphs, subtree_kernel="minmax")
        monkeypatch.setattr(skgcl.GCL, "for_graphs", plain)
    if release.version < "0.7":
        monkeypatch.setattr(_gcl, "with_own_features", lambda defaults, *_: defaults)
        counts = {"subtree_kernel": "linear", "structure_weight": 1.5, "descriptor_weight": 0.0}
        monkeypatch.setattr(skgcl.GCL, "for_graphs", replace(skgcl.GCL.for_graphs, **counts))
    if release.version < "0.6":
        today = _gcl.recipe_for_nodes
        monkeypatch.setattr(
            _gcl, "recipe_for_nodes", lambda *a: replace(today(*a), recency_weight=0.0)
        )


def require_libraries(name, has_frames=False):
    if "smiles" in name or name == "chiral":
        pytest.importorskip("rdkit")
    if has_frames:
        pytest.importorskip("pandas", "3", "An older pandas cannot open a newer one's pickles.")


def tolerance(name):
    # Pairs get new communities for each fold, which are rounded to float16.
    return 5e-3 if name == "pairs" else 1e-4


@each("pipeline")
def test_a_pipeline_gives_its_rows_and_can_be_stored_and_fitted_again(release, name):
    if "smiles" in name:
        require_stored_descriptors()
    require_libraries(name)
    stored, X = joblib.load(release.folder / f"{name}.joblib"), cases.PIPELINES[name][1](18)
    for pipeline in (stored, pickle.loads(pickle.dumps(stored))):
        rows = pipeline[:-1].transform(X)
        assert_allclose(rows, release.rows[f"pipeline {name}"], atol=tolerance(name))
        assert_allclose(
            pipeline.predict(X), release.rows[f"predictions {name}"], atol=10 * tolerance(name)
        )
    assert np.isfinite(clone(stored).fit(X, np.arange(len(X))).predict(X)).all()


@each("model")
def test_a_model_file_gives_its_rows_and_can_be_stored_again(release, name, tmp_path):
    stored, X = skgcl.load(release.folder / f"{name}.safetensors"), cases.MODELS[name][1](18)
    stored.save(tmp_path / "again")
    for model in (stored, skgcl.load(tmp_path / "again")):
        assert_allclose(model.transform(X), release.rows[f"model {name}"], atol=tolerance(name))


@each("task")
def test_links_and_fine_tuned_models_predict_as_they_did(release, name, tmp_path):
    if "smiles" in name:
        require_stored_descriptors()
    require_libraries(name)
    path = release.folder / name
    for stored in (skgcl.load(f"{path}.safetensors"), joblib.load(f"{path}.joblib")):
        skgcl.save(stored, tmp_path / "again")
        for model in (stored, skgcl.load(tmp_path / "again")):
            assert_allclose(cases.predictions(model, name), release.rows[f"task {name}"], atol=1e-3)


@each("samples")
def test_pickled_samples_are_whole(release, name):
    require_libraries(name, has_frames=True)
    stored = pickle.loads((release.folder / f"{name}.pickle").read_bytes())
    expected = repr(cases.SAMPLES[name]())
    if name == "held-out" and release.version < "0.5":  # Those splits held out refunds too.
        expected = (
            "Pairs(24 of Graph(n_nodes=12, n_edges=25, n_features=0, n_edge_types=2, "
            "n_edge_attr=2, weighted=True), ids=[(0, 4), (6, 8)])"
        )
    for samples in (stored, pickle.loads(pickle.dumps(stored))):
        assert repr(samples) == expected
        rows = skgcl.FeaturePropagation(scale_output=False).fit_transform(samples)
        assert_allclose(rows, release.rows[f"samples {name}"], atol=1e-4)


@each("unbroken")
def test_a_checkpoint_resumes(release, name, tmp_path, monkeypatch):
    if name.startswith("warm-") and sklearn.__version__ != release.machine["sklearn"]:
        pytest.skip("Its name takes in the fitted model's scikit-learn objects.")
    # A checkpoint is only for the versions of torch and scikit-learn that wrote it.
    monkeypatch.setattr(torch, "__version__", type(torch.__version__)(release.machine["torch"]))
    monkeypatch.setattr(sklearn, "__version__", release.machine["sklearn"])
    folder = shutil.copytree(release.folder / f"killed-{name}", tmp_path / "killed")
    if name.startswith("warm-"):
        model, X = cases.warm(release.folder, name.removeprefix("warm-"))
    else:
        model, X = clone(cases.KILLED[name][0]), cases.KILLED[name][1]()
    model.set_params(
        checkpoint=folder,
    )
    if isinstance(model, skgcl.GCL) and release.version == "0.1.0":
        model.set_params(**recipe_of_0_1(X))
    since = {"events": "0.6", "batches": "0.7", "text": "0.7"}
    if release.version < since.get(name, ""):
        with recording() as steps:  # It resumes under today's recipe too, which adds a block.
            clone(model).set_params(checkpoint=shutil.copytree(folder, tmp_path / "b")).fit(X)
        assert 0 < len(steps) < model.max_epochs * (1 + (name == "batches"))
        old = {"recency_weight" if name == "events" else "input_weight": 0}
        model, X = model.set_params(**old), cases.KILLED[name][1]()
    elif release.version < "0.8" and name in ("batches", "text"):
        model.set_params(input_weight=1.5)
    with recording() as steps:
        rows = model.fit_transform(X)
    assert 0 < len(steps) < len(model.history_[0, "batches"]) * model.n_iter_
    assert not list(folder.iterdir())
    assert_allclose(rows, release.rows[f"unbroken {name}"], atol=0.05)
    if f"resumed {name}" in release.steps:
        assert_same_steps(steps, release.steps[f"resumed {name}"])


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.version)
def test_a_study_finds_its_trials(release, tmp_path, trainings, capsys):
    folder = shutil.copytree(release.folder / "study", tmp_path / "study")
    assert main(["study", str(folder / "ring.toml"), "-o", str(folder / "ring.csv")]) == 0
    assert "4 trials, of which 4 are in" in capsys.readouterr().err
    assert not trainings
    assert (folder / "ring.csv").read_bytes() == (release.folder / "study/ring.csv").read_bytes()


@each("seeded")
def test_a_seeded_fit_takes_the_released_steps(release, name):
    estimator, data = name.split()
    old = {"structure": "degree"}
    if estimator == "GCL" and release.version == "0.1.0":
        old = recipe_of_0_1(cases.SEEDED[data][0]())
    model, rows, steps = cases.fit_seeded(getattr(skgcl, estimator), data, **old)
    if f"loss {name}" in release.rows:
        loss = model.history_[0, "batches", 0, "train_loss"]
        assert loss == pytest.approx(release.rows[f"loss {name}"], rel=1e-3, abs=1e-4)
        assert_same_steps(steps, release.steps[f"seeded {name}"])
    else:
        assert_allclose(np.abs(rows), np.abs(release.rows[f"seeded {name}"]), atol=1e-2)


@each("untrained")
@pytest.mark.usefixtures("recipe_of_the_release")
def test_a_recipe_gives_the_released_settings_rows_and_steps(release, name):
    assert_allclose(cases.fit_recipe(name, 0)[1], release.rows[f"untrained {name}"], atol=1e-2)
    model, _, steps = cases.fit_recipe(name, 2)
    settings = json.loads((release.folder / "settings.json").read_text())[name]
    blocks = ["recency_weight", "input_weight", "descriptor_weight", "graph_feature_weight"]
    added = dict.fromkeys(blocks, 0) | {"kernel_weight": 0, "subtree_kernel": "linear"}
    added = added if isinstance(model, skgcl.GCL) else {}
    assert json.loads(json.dumps(model.settings_)) == added | settings
    if isinstance(model, skgcl.GCL):
        assert_same_steps(steps, release.steps[f"recipe {name}"])


@each("task", among="steps")
@pytest.mark.usefixtures("recipe_of_the_release")
def test_links_and_fine_tuning_take_the_released_steps(release, name):
    # Between its components, this graph's far paths add up to a rounding error before a ReLU. The
    # error's sign decides the gradient of the bands' weights, which follow 2 x 6 x 4 others.
    bands = range(48, 54) if name == "relation-links" else ()
    assert_same_steps(cases.steps_of_task(name), release.steps[f"task {name}"], bands)
