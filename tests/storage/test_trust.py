"""Nothing outside the trusted set can be reached from a file."""

import logging
import sys

import numpy as np
import pytest
import scipy.stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import FunctionTransformer

import skgcl
from skgcl._storage import MODEL_FILE, _trust
from skgcl._storage._archive import Call
from skgcl.exceptions import UnreadableFileError
from tests.storage.forging import call, holding, node, plain, unchecked, write_skops

LOADERS = [*_trust._allowed(), "MethodNode", "OperatorFuncNode", "ALoaderOfTomorrow"]
CALLING = [each for each in _trust._allowed() if each != "RandomGeneratorNode"]


def is_admitted(payload):
    try:
        _trust.audit({"protocol": 2, "content": payload}, [])
    except _trust.Untrusted:
        return False
    return True


def test_a_class_that_scikit_learn_merely_imports_is_not_called(tmp_path, monkeypatch):
    monkeypatch.setattr("sklearn.base.FileHandler", logging.FileHandler, raising=False)
    path = holding(tmp_path / "model", call("sklearn.base.FileHandler", str(tmp_path / "made")))
    with pytest.raises(UnreadableFileError, match=r"untrusted sklearn\.base\.FileHandler"):
        skgcl.load(path)
    assert not (tmp_path / "made").exists()
    # The file does work, for one who vouches for it.
    skgcl.load(path, trusted=["sklearn.base.FileHandler"]).kw_args.close()
    assert (tmp_path / "made").exists()


def test_no_name_in_any_imported_module_reaches_outside_code():
    homes = ("sklearn.", "_loss", "skgcl.evaluation.")
    others = {"BSpline", "OrderedDict", "Generator", "RandomState", "ndarray", "frozenset", "range"}
    others |= {"amax", "amin", "asarray", "clip", "max", "mean", "median", "min", "nan_to_num"}
    others |= {"array", "round", "std", "sum", *(cls.__name__ for cls in _trust._PLAIN_TYPES)}
    known = {key for members in _trust._allowed().values() for key in members}
    n_admitted = 0
    for path, module in list(sys.modules.items()):
        for name, member in list(getattr(module, "__dict__", {}).items()):
            # Every name of scikit-learn's is tried, and elsewhere every one that could pass.
            if not callable(member) or not (path.startswith("sklearn") or id(member) in known):
                continue
            if any(is_admitted(node(each, f"{path}.{name}")) for each in CALLING):
                n_admitted += 1
                is_scalar = isinstance(member, type) and issubclass(member, np.generic)
                is_ours = str(getattr(member, "__module__", "")).startswith(homes)
                is_numeric = is_scalar or isinstance(member, np.ufunc)
                assert (
                    is_ours
                    or is_numeric
                    or getattr(member, "func", member).__name__.lstrip("_") in others
                ), f"{path}.{name}"
    assert n_admitted > 500


@pytest.mark.parametrize("loader", LOADERS)
@pytest.mark.parametrize(
    "name",
    [
        "os.system",
        "builtins.eval",
        "builtins.map",
        "builtins.type",
        "numpy.load",
        "numpy.memmap",
        "joblib.Memory",
        "sklearn.datasets.fetch_openml",
        "sklearn.utils.parallel.Parallel",
        "sklearn.tree.export_graphviz",
        "skgcl.load",
        "skgcl.GCL",
        "scipy.stats._distn_infrastructure.rv_continuous",
    ],
)
def test_no_loader_admits_these(loader, name):
    generator = {"content": {"bit_generator": plain("PCG64")}}
    assert not is_admitted(node(loader, name, content={"func": "f", "bit_generator": generator}))


@pytest.mark.parametrize(
    "payload",
    [
        call("sklearn.linear_model.Ridge", 1.0),
        node("ListNode", "sklearn.linear_model.Ridge", content=[]),
        node("TypeNode", "numpy.ndarray"),
        node("MethodNode", "sklearn.linear_model.Ridge", content={"func": "fit"}),
    ],
    ids=lambda payload: payload["__loader__"],
)
def test_a_trusted_class_is_refused_in_another_role(payload):
    assert not is_admitted(payload)


def test_a_module_that_a_file_names_is_not_imported(tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text("raise SystemExit")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(UnreadableFileError, match=r"trusted=\['planted.Step'\]"):
        skgcl.load(holding(tmp_path / "model", node("ObjectNode", "planted.Step")))
    assert "planted" not in sys.modules


def generator_named(name):
    state = node("DictNode", "builtins.dict", content={"bit_generator": plain(name)})
    return node("RandomGeneratorNode", "numpy.random.Generator", content={"bit_generator": state})


def scorer_that_saves(path):
    scorer = get_scorer("accuracy")
    scorer._response_method = "save"
    return unchecked(path, FunctionTransformer(scorer))


def with_memory(path):
    bare = Call("GCL", {"memory": "somewhere"})
    fields = {"estimator": bare, "state": {"any": np.ones(1)}, "output": None, "request": None}
    MODEL_FILE.write(path, Call("Estimator", fields))


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda path: holding(path, plain(1), protocol=0), "protocol 0"),
        (lambda path: holding(path, generator_named("test")), "none of numpy's bit generators"),
        (lambda path: write_skops(path, b"no zip"), "not valid"),
        (scorer_that_saves, "_response_method is"),
        (with_memory, "never sets memory"),
        (
            lambda path: unchecked(path, GridSearchCV(None, {"C": scipy.stats.uniform()})),
            "untrusted scipy.stats",
        ),
        (
            lambda path: MODEL_FILE.write(
                path, Call("Distribution", {"name": "test", "arguments": ((np.ones(1),), {})})
            ),
            "no distribution",
        ),
    ],
)
def test_other_ways_round_are_closed(write, message, tmp_path):
    write(tmp_path / "model")
    with pytest.raises(UnreadableFileError, match=message):
        skgcl.load(tmp_path / "model")


@pytest.mark.parametrize("trusted", [True, [LogisticRegression]])
def test_trusted_takes_names(trusted, tmp_path):
    with pytest.raises(TypeError, match="must list full names"):
        skgcl.save(LogisticRegression().fit([[0], [1]], [0, 1]), tmp_path / "m", trusted=trusted)
