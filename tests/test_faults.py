"""Disks that fail, files that are damaged, and hosts that do other things meanwhile."""

import errno
import hashlib
import os
import pickle
import stat
import threading

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from hypothesis import given, strategies as st
from numpy.testing import assert_array_equal
from skorch.callbacks import Callback
from torch_geometric.nn.models import GCN

from skgcl import GCL, GRACE, Graph
from skgcl._cli._messages import describe
from skgcl._study import ResultTable
from skgcl._utils.spreadsheet import escaped, unescaped
from skgcl.augment import Augmentor
from skgcl.datasets import _source, load_dataset
from skgcl.exceptions import OutOfMemoryError, StorageWarning
from skgcl.objectives import _pairs
from tests.helpers import communities, quick, ring
from tests.released.cases import Kill


@pytest.fixture
def full_disk(monkeypatch):
    def fail(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fail)


@pytest.mark.skipif(os.name != "posix", reason="needs modes")
@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_replaced_file_keeps_its_mode(mode, graph, tmp_path):
    (path := tmp_path / "model").touch()
    path.chmod(mode)
    quick(GRACE).fit(graph).save(path)
    assert stat.S_IMODE(path.stat().st_mode) == mode


def test_a_full_disk_is_named_and_ends_no_fit(graph, tmp_path, full_disk):
    with pytest.warns(StorageWarning, match=r"goes on without.*saves") as caught:
        model = quick(GRACE, checkpoint=tmp_path / "saves").fit(graph)
    assert len(caught) == 1
    with pytest.raises(OSError, match=r"No space.*model'"):
        model.save(tmp_path / "model")
    with pytest.raises(OSError, match=r"No space.*study\.csv"):
        ResultTable(tmp_path / "study.csv").append({"trial": "a"})


def test_a_damaged_checkpoint_is_passed_over(graph, tmp_path):
    model = quick(GRACE, max_epochs=4, checkpoint=tmp_path, callbacks=[Kill()])
    with pytest.raises(KeyboardInterrupt):
        model.fit(graph)
    (path,) = tmp_path.iterdir()
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.warns(StorageWarning, match="starts afresh"):
        rows = model.set_params(callbacks=None).fit_transform(graph)
    assert_array_equal(rows, quick(GRACE, max_epochs=4).fit_transform(communities()))


def test_a_damaged_stored_fit_is_made_anew(tmp_path):
    def embed():
        return quick(GCL, n_components=64, memory=tmp_path).fit_transform(communities())

    expected = embed()
    for entry in tmp_path.rglob("output.pkl"):
        content = bytearray(entry.read_bytes())
        content[len(content) // 2] ^= 0xFF
        entry.write_bytes(content)
    with pytest.warns(StorageWarning, match="damaged"):
        assert_array_equal(embed(), expected)
    assert_array_equal(embed(), expected)


def test_a_study_keeps_a_typed_line_and_drops_a_cut_one(tmp_path):
    ResultTable(path := tmp_path / "study.csv").append({"trial": "0" * 12, "dataset": "=A1"})
    whole = path.read_text()
    assert ",'=A1," in whole
    for last, kept in [("note: check tau", "note: check tau\n"), ("0123456789ab,ring,GR", "")]:
        path.write_text(whole + last)
        assert ResultTable(path).read().loc["0" * 12, "dataset"] == "=A1"
        assert path.read_text() == whole + kept


def test_a_download_with_a_known_hash_is_checked(tmp_path, monkeypatch):
    monkeypatch.setattr(_source, "_download", lambda url, path: path.write_bytes(b"other"))
    with pytest.raises(FileNotFoundError, match=r"ind\.cora\.x is damaged or changed"):
        load_dataset("Cora", tmp_path)
    assert not list(tmp_path.iterdir())


def test_planetoid_s_pickles_may_hold_only_arrays(tmp_path):
    (folder := tmp_path / "Planetoid/Cora/raw").mkdir(parents=True)
    for part in ("x", "tx", "allx", "y", "ty", "ally", "graph", "test.index"):
        (folder / f"ind.cora.{part}").write_bytes(pickle.dumps(hashlib.file_digest))
    with pytest.raises(ValueError, match=r"asks for hashlib\.file_digest"):
        load_dataset("Cora", tmp_path)


@pytest.mark.parametrize("text", ["=1+1", "@SUM(A1)", "+A1", "-2+3", " =x", "-cmd|a", "'=1"])
def test_what_could_compute_is_escaped(text):
    assert escaped(text) == f"'{text}"


@pytest.mark.parametrize(
    "text", ["@ann_b", "@a@b.social", "+41 (0)44 123-45", "-7", "-1.5e3", "a=b"]
)
def test_handles_and_numbers_still_join(text):
    assert escaped(text) == text


@given(st.text("'=@+- a1", max_size=4))
def test_escaping_loses_nothing(text):
    assert unescaped(escaped(text)) == text


def test_the_command_rewrites_options_and_not_data():
    error = ValueError("The id 'a?label=b' of weight=2.csv isn't there. Pass label='c' or sep=.")
    expected = "The id 'a?label=b' of weight=2.csv isn't there. Pass --label 'c' or --sep."
    assert describe(error, with_flags=True) == expected


@pytest.mark.parametrize(
    ("X", "advice"),
    [
        (Graph(ring(9), sp.eye_array(9, 2**21)), "2,097,152 feature columns.*n_components"),
        ([*[Graph(ring(3))] * 9, Graph(ring(20_000))], "Graph 9 has 20,000 nodes"),
    ],
)
def test_running_out_of_memory_names_the_cause(X, advice, monkeypatch):
    def fail(*arguments):
        raise MemoryError

    monkeypatch.setattr(GRACE, "_learn", fail)
    with pytest.raises(OutOfMemoryError, match=advice):
        quick(GRACE).fit(X)


class Noise(Augmentor):
    def augment(self, graph):
        return graph.with_features(graph.features + torch.randn(graph.n_features))


@pytest.mark.parametrize("params", [{}, {"augmentation": Noise()}, {"mining": "mixing"}])
def test_a_fit_and_another_thread_draw_apart(params, monkeypatch):
    monkeypatch.setattr(_pairs, "_BLOCK_SCORES", 2**12)
    expected, rows, drawn = quick(GCL, **params).fit_transform(communities()), [], []
    model, data = quick(GCL, **params), communities()
    thread = threading.Thread(target=lambda: rows.append(model.fit_transform(data)))
    torch.manual_seed(1)
    thread.start()
    while thread.is_alive():
        drawn.append(torch.rand(1).item())
        thread.join(0.001)
    torch.manual_seed(1)
    assert drawn == [torch.rand(1).item() for _ in drawn]
    assert_array_equal(rows[0], expected)


def test_dropout_in_a_module_is_seeded_and_leaves_the_generator_alone(graph):
    class Watch(Callback):
        def on_batch_end(self, net, **_):
            assert torch.equal(torch.get_rng_state(), state)

    model = quick(GRACE, encoder=GCN(12, 8, 2, dropout=0.5), callbacks=[Watch()])
    state = torch.get_rng_state()
    first = model.fit_transform(graph)
    torch.manual_seed(5)
    state = torch.get_rng_state()
    assert_array_equal(model.fit_transform(graph), first)


def test_a_caller_s_autocast_changes_nothing(samples):
    with torch.autocast("cpu", torch.bfloat16):
        rows = quick(GCL, callbacks=[Callback()]).fit_transform(samples[0])
    assert_array_equal(rows, quick(GCL).fit_transform(samples[0]))
    assert rows.dtype == np.float32
