import json
import pickle

import joblib
import numpy as np
import pytest
import safetensors.torch
import torch
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from torch_geometric.nn.models import GCN

import skgcl
from skgcl import GRACE, Graph
from skgcl._storage import _archive
from skgcl.augment import Identity
from skgcl.exceptions import StorageWarning
from tests.helpers import communities, quick, require_stored_descriptors
from tests.model_files.cases import CASES, FOLDER, outputs

STORED = FOLDER / "format-1" / "mixed-columns.safetensors"


def saved_and_loaded(model, folder):
    model.save(folder / "model")
    return skgcl.load(folder / "model")


def test_a_loaded_model_is_the_saved_one(estimator_class, samples, tmp_path):
    X, _ = samples
    model = quick(estimator_class).fit(X)
    random_state = torch.get_rng_state()
    loaded = saved_and_loaded(model, tmp_path)
    assert torch.equal(torch.get_rng_state(), random_state)
    assert (type(loaded), loaded.get_params()) == (type(model), model.get_params())
    assert vars(loaded).keys() == vars(model).keys()
    assert repr(loaded.settings_) == repr(model.settings_)
    assert loaded._fitted.history == model._fitted.history
    assert_array_equal(loaded.transform(X), model.transform(X))


@pytest.mark.filterwarnings("ignore:X is a table")
@pytest.mark.parametrize("name", CASES)
def test_every_kind_of_input_and_part_is_stored(name, tmp_path):
    model, make = CASES[name]
    model = clone(model).set_output(transform="pandas").fit(make(12))
    loaded = saved_and_loaded(saved_and_loaded(model, tmp_path), tmp_path)
    expected = model.transform(make(18))
    assert loaded.transform(make(18)).equals(expected)
    assert loaded.fit(make(12)).transform(make(18)).equals(expected)


@pytest.mark.parametrize(
    "path",
    sorted(FOLDER.glob("*/*.safetensors")),
    ids=lambda path: f"{path.parent.name}/{path.stem}",
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_files_of_every_format_still_open(path):
    if path.stem == "intervals":
        require_stored_descriptors()
    if path.stem in ("pipeline", "search", "back-test"):
        pytest.importorskip("sklearn", "1.8", "An older scikit-learn cannot run a newer's steps.")
    expected = np.loadtxt(path.with_suffix(".txt"))
    assert_allclose(outputs(skgcl.load(path, device="cpu"), path.stem), expected, atol=1e-4)
    if path.with_suffix(".joblib").exists():
        pytest.importorskip("pandas", "3", "An older pandas cannot open a newer one's pickles.")
        model, X = joblib.load(path.with_suffix(".joblib"))
        method = "predict_interval" if path.stem == "intervals" else "predict_proba"
        assert_allclose(getattr(model, method, model.predict)(X), expected, atol=1e-4)


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("damage") / "model"


@given(place=st.integers(0, STORED.stat().st_size - 1), is_cut=st.booleans())
def test_a_cut_or_changed_file_is_refused_or_harmless(scratch, place, is_cut):
    stored, X = bytearray(STORED.read_bytes()), CASES[STORED.stem][1](18)
    stored[place] ^= 1
    scratch.write_bytes(stored[:place] if is_cut else stored)
    try:
        embedding = skgcl.load(scratch).transform(X)
    except ValueError as error:
        assert str(scratch) in str(error)  # noqa: PT017
    else:  # Such as a digit of the version.
        assert not is_cut
        assert_array_equal(embedding, skgcl.load(STORED).transform(X))


def rewritten(old="", new="", **changes):
    with safetensors.safe_open(STORED, "pt") as file:
        metadata = file.metadata()
    tensors = safetensors.torch.load_file(STORED)
    assert old in metadata["content"]
    content = changes.get("content", metadata["content"].replace(old, new))
    checksum = _archive._checksum(content, tensors, None)
    return safetensors.torch.save(
        tensors, metadata | {"content": content, "checksum": checksum} | changes
    )


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: b"", "no safetensors file"),
        (lambda: pickle.dumps(GRACE()), "pickle needs joblib.load"),
        (lambda: safetensors.torch.save({"weight": torch.ones(2)}), "holds other tensors"),
        (lambda: (2**40).to_bytes(8, "little") + b"{}", "header of 1099511627776 bytes"),
        (lambda: rewritten(skgcl_format="99", skgcl_version="9.0"), "newer skgcl 9.0.*Upgrade"),
        (lambda: rewritten('"$call":"GCL"', '"$call":"Popen"'), "not valid.*Popen"),
        (lambda: rewritten('"hidden_dim":4', '"hidden_dim":4000000000'), "not valid"),
        (lambda: rewritten('"n_layers":2', '"n_layers":2000000000'), "n_layers"),
        (lambda: rewritten(content="[" * 100_000), "not valid"),
        (lambda: rewritten(content=json.dumps([1])), "not valid"),
    ],
)
def test_foreign_newer_and_oversized_files_are_refused(make, message, tmp_path):
    (tmp_path / "model").write_bytes(make())
    with pytest.raises(ValueError, match=message):
        skgcl.load(tmp_path / "model")


def test_a_failed_save_leaves_the_old_file(graph, tmp_path, monkeypatch):
    def fail(descriptor):
        raise OSError("No space left on device")

    (tmp_path / "model").write_text("old")
    monkeypatch.setattr("os.fsync", fail)
    with pytest.raises(OSError, match="No space"):
        quick(GRACE).fit(graph).save(tmp_path / "model")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
    with pytest.raises(NotFittedError):
        GRACE().save(tmp_path / "model")


class Own(Identity):
    pass


def test_own_code_is_named(graph, tmp_path):
    with pytest.raises(ValueError, match=r"your own class GCN.*joblib"):
        quick(GRACE, encoder=GCN(-1, 8, 2)).fit(graph).save(tmp_path / "model")
    model = quick(GRACE, augmentation=Own(), random_state=np.random.RandomState(0)).fit(graph)
    with pytest.warns(UserWarning, match="augmentation holds your own class Own"):
        loaded = saved_and_loaded(model, tmp_path)
    assert_array_equal(loaded.transform(graph), model.transform(graph))
    assert loaded.random_state.rand() == model.random_state.rand()


def test_a_model_from_an_absent_gpu_opens_on_the_cpu(graph, tmp_path):
    model = quick(GRACE).fit(graph).set_params(device="cuda:99")
    assert saved_and_loaded(model, tmp_path).device_ == "cpu"
    with pytest.raises(ValueError, match="'cuda:99' is not available"):
        skgcl.load(tmp_path / "model", device="cuda:99")


def test_joblib_stores_a_pipeline_without_the_training_graph(method, tmp_path, monkeypatch):
    monkeypatch.setattr("skgcl._output._gaussian._N_LANDMARKS", 20)  # All that it may keep.
    sizes = []
    for data in (communities(30), communities(600)):
        nodes = Graph.from_pyg(data).nodes
        pipe = make_pipeline(quick(method), LogisticRegression()).fit(nodes, data.y)
        joblib.dump(pipe, tmp_path / "pipe")
        sizes.append((tmp_path / "pipe").stat().st_size)
    assert sizes[1] < sizes[0] + 500
    assert_array_equal(joblib.load(tmp_path / "pipe").predict(nodes), pipe.predict(nodes))


def test_only_a_pickle_from_a_newer_version_warns(monkeypatch):
    stored = pickle.dumps(GRACE())
    monkeypatch.setattr("skgcl._estimators._state.__version__", "0.10")
    pickle.loads(stored)
    monkeypatch.setattr("skgcl._estimators._state.__version__", "0.0.1")
    with pytest.warns(StorageWarning, match="may not work in 0.0.1"):
        pickle.loads(stored)
