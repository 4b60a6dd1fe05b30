"""Searches on two worker processes: joblib's, and a Dask cluster's on loopback."""

import os
import signal
import tempfile
import time
from pathlib import Path

import joblib
import pytest
import torch
from joblib.externals.loky import get_reusable_executor
from numpy.testing import assert_allclose, assert_array_equal

from skgcl import GRACE, Graph
from skgcl._estimators import _run
from skgcl._reuse import _workers
from skgcl._runtime import _device, resolve_device
from skgcl._runtime._workers import count_workers
from tests.helpers import communities, quick
from tests.reuse.test_reuse import search_scores

distributed = pytest.importorskip("distributed")
# Dask leaves sockets for the garbage collector.
pytestmark = pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")


def log_trainings(folder, seconds):
    """Make this worker note each training and its threads, and linger so that others meet it."""
    train = vars(_run).setdefault("real_train", _run.train)

    def logged(*args, **kwargs):
        Path(folder, f"{os.getpid()}-{time.time_ns()}-{torch.get_num_threads()}").touch()
        time.sleep(seconds)
        return train(*args, **kwargs)

    _run.train = logged


def device_among_two_gpus():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(torch.cuda, "is_available", lambda: True)
        patch.setattr(torch.cuda, "current_device", lambda: 0)
        patch.setattr(torch.cuda, "device_count", lambda: 2)
        patch.setattr(_device, "_try_out", lambda device: None)
        return str(resolve_device("auto"))


@pytest.mark.integration
def test_a_cluster_trains_each_encoder_once_and_outlives_a_killed_worker(labels, tmp_path):
    nodes, log, memory = Graph.from_pyg(communities()).nodes, tmp_path / "log", tmp_path / "memory"
    log.mkdir()
    with distributed.Client(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=str(tmp_path),
        env={"TMPDIR": str(tmp_path)},
    ) as client:
        assert sorted(client.run(device_among_two_gpus).values()) == ["cuda:0", "cuda:1"]
        assert [*client.run(count_workers).values()] == [2, 2]
        client.run(torch.set_num_threads, 2)
        client.run(log_trainings, log, 0.5)
        with joblib.parallel_config(backend="dask"):
            scores = search_scores(nodes, labels, n_jobs=-1, memory=memory)
        assert [path.name[-2:] for path in log.iterdir()] == ["-1", "-1"]
        assert_allclose(scores, search_scores(nodes, labels), rtol=1e-3)

        with joblib.parallel_config(backend="dask"):
            search_scores(nodes, labels, n_jobs=-1, random_state=2)
        assert len([*log.iterdir()]) == 4  # Two more, though there is no memory.

        client.run(log_trainings, log, 600)
        model, earlier = quick(GRACE, memory=memory, random_state=1), set(log.iterdir())
        # Pinned, or Dask would start it again on the other worker.
        doomed = client.submit(model.fit, nodes, workers=[min(client.nthreads())])
        while not (started := set(log.iterdir()) - earlier):
            assert doomed.status == "pending"
            time.sleep(0.05)
        doomed.cancel()
        os.kill(int(started.pop().name.split("-")[0]), getattr(signal, "SIGKILL", signal.SIGTERM))
        assert_allclose(
            model.fit_transform(nodes), quick(GRACE, random_state=1).fit_transform(communities())
        )


def fit_and_log(log, nodes, tau):
    log_trainings(log, 0.2)
    return count_workers(), quick(GRACE, tau=tau).fit_transform(nodes)


@pytest.mark.integration
def test_joblib_s_workers_train_each_encoder_once_and_leave_nothing(tmp_path):
    nodes, taus = Graph.from_pyg(communities()).nodes, [0.21, 0.21, 0.91, 0.91] * 2
    get_reusable_executor().shutdown()
    fits = (joblib.delayed(fit_and_log)(tmp_path, nodes, tau) for tau in taus)
    counts, rows = zip(*joblib.Parallel(2)(fits), strict=True)
    assert (len([*tmp_path.iterdir()]), {*counts}) == (2, {2})
    assert _workers._folder().is_dir()
    get_reusable_executor(reuse=True).shutdown()
    assert not _workers._folder().exists()
    for tau, each in zip(taus, rows, strict=True):
        assert_array_equal(each, quick(GRACE, tau=tau).fit_transform(nodes))


def test_the_workers_store_reads_only_its_own_entries_and_stays_small(tmp_path, monkeypatch):
    monkeypatch.setattr(_workers, "_folder", lambda: tmp_path / "store")
    monkeypatch.setattr(_workers, "is_worker", lambda: True)
    once = _workers.once_among_workers
    assert [once("a", lambda: b"first"), once("a", lambda: b"second")] == [b"first"] * 2
    (tmp_path / "store/b").write_bytes((tmp_path / "store/a").read_bytes())
    assert once("b", lambda: b"third") == b"third"
    monkeypatch.setattr(_workers, "_MAX_SHARED_BYTES", 1)
    assert [once("c", lambda: b"fourth"), once("a", lambda: b"fifth")] == [b"fourth", b"fifth"]


def test_the_next_run_clears_the_stores_of_killed_workers(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    marks = {"killed": 2**22 + 1, "alive": os.getpid(), "number used again": os.getpid()}
    for name, pid in (marks | {"starting": None}).items():
        (folder := tmp_path / f"skgcl-fits-{name}").mkdir()
        (folder / (f"{pid}.worker" if pid else "entry")).touch()
    os.utime(tmp_path / f"skgcl-fits-number used again/{os.getpid()}.worker", (0, 0))
    _workers._clear_abandoned.cache_clear()
    quick(GRACE).fit(communities())
    left = sorted(each.name for each in tmp_path.glob("skgcl-*"))
    assert left == ["skgcl-fits-alive", "skgcl-fits-starting"]
