"""skgcl leaves the process that hosts it as it found it."""

import ctypes
import os
import subprocess
import sys
import warnings
from unittest.mock import Mock

import joblib
import pytest
from skorch.callbacks import Callback

import skgcl
from skgcl import GRACE, exceptions
from skgcl._cli import main
from skgcl._estimators import _keys
from tests.helpers import communities, quick


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("from skgcl import GCL, Graph", "torch_geometric torch._dynamo skorch networkx"),
        ("from skgcl._cli._main import _parser; _parser().format_help()", "torch numpy"),
    ],
)
@pytest.mark.integration
def test_slow_libraries_wait_until_they_are_needed(code, unwanted):
    script = f"{code}; import sys; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not set(unwanted.split()).intersection(imported)


@pytest.mark.integration
def test_subpackages_are_attributes_without_an_import():
    script = "import skgcl; skgcl.augment.Views, skgcl.preprocessing.KNNGraph, skgcl.nn.GCN"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.skipif(sys.platform != "linux", reason="needs glibc")
def test_only_the_command_or_a_request_tunes_the_allocator(monkeypatch, tmp_path):
    quick(GRACE).fit(communities())  # Whatever a first fit imports gets the real CDLL.
    for name in [each for each in os.environ if each.startswith(("MALLOC_", "GLIBC_", "SKGCL_K"))]:
        monkeypatch.delenv(name)
    libc, load = Mock(), ctypes.CDLL
    monkeypatch.setattr(ctypes, "CDLL", lambda name, **kw: load(name, **kw) if name else libc)
    quick(GRACE).fit(communities())
    assert not libc.mallopt.called

    (edges := tmp_path / "edges.csv").write_text("from,to\na,b\nb,c\nb,d\nd,e\n")
    assert main(["embed", str(edges), "--epochs", "1", "-o", str(tmp_path / "rows.npy")]) == 0
    assert libc.mallopt.called
    assert "SKGCL_KEEP_MEMORY" not in os.environ

    libc.reset_mock()
    monkeypatch.setenv("SKGCL_KEEP_MEMORY", "1")
    quick(GRACE).fit(communities())
    assert libc.mallopt.called


def test_no_module_s_forward_is_replaced(graph):
    class Look(Callback):
        def on_batch_end(self, net, **kwargs):
            self.patched_ = [each for each in net.module_.modules() if "forward" in vars(each)]

    quick(GRACE, precision="bfloat16", callbacks=[look := Look()]).fit(graph)
    assert look.patched_ == []


def test_changed_code_never_finds_an_old_fit(trainings, tmp_path, monkeypatch):
    quick(GRACE, memory=tmp_path).fit(communities())
    monkeypatch.setattr(_keys, "_source_digest", lambda: "another recipe")
    quick(GRACE, memory=tmp_path).fit(communities())
    assert len(trainings) == 2


def test_warnings_are_filtered_by_category(graph):
    with warnings.catch_warnings(record=True, action="always") as caught:
        quick(GRACE, n_layers=1, hidden_dim=4).fit(graph.features)
        quick(GRACE).fit(skgcl.Graph([], n_nodes=3))
    ours = [each.category for each in caught if issubclass(each.category, UserWarning)]
    assert ours == [
        exceptions.InputWarning,
        exceptions.ParameterWarning,
        exceptions.CollapseWarning,
    ]


def test_errors_are_caught_by_class(graph, tmp_path):
    with pytest.raises(exceptions.DivergenceError):
        quick(GRACE, learning_rate=1e30, max_epochs=9).fit(graph)
    with pytest.raises(exceptions.PairingError):
        quick(GRACE, encoder="gine").fit(graph)
    (tmp_path / "model").write_text("no model")
    with pytest.raises(exceptions.UnreadableFileError):
        skgcl.load(tmp_path / "model")


@pytest.mark.integration
def test_a_stored_model_predicts_without_the_libraries_that_trained_it(tmp_path):
    X = skgcl.Graph.from_pyg(communities()).nodes
    model = skgcl.FineTunedRegressor(quick(GRACE), max_epochs=2).fit(X, range(len(X)))
    skgcl.save(model, tmp_path / "model")
    joblib.dump((model, X), tmp_path / "both")
    script = (
        "import joblib, skgcl, sys; pickled, X = joblib.load('both'); "
        "models = pickled, skgcl.load('model'); [each.predict(X) for each in models]; "
        "assert not {'skorch', 'torch_geometric'} & sys.modules.keys(); "
        "print([len(m.history_[:, 'epoch'] + m.estimator_.history_[:, 'epoch']) for m in models])"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], text=True, cwd=tmp_path)
    assert printed.strip() == "[5, 5]"
