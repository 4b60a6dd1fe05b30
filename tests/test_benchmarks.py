import importlib
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch

from skgcl import Graph
from skgcl.data import Graphs
from skgcl.objectives import InfoNCELoss

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="The benchmarks need forkserver.")


@pytest.fixture
def module(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "examples" / "benchmarks")
    return importlib.import_module


@pytest.fixture
def run(module, monkeypatch, capsys):
    def run(script, *arguments):
        monkeypatch.setattr(sys, "argv", [script, *map(str, arguments)])
        module(script).main()
        return capsys.readouterr().out

    return run


@pytest.mark.filterwarnings("ignore:precision='tf32' has no effect")
@pytest.mark.integration
def test_the_gpu_benchmark_runs_on_the_cpu(run):
    output = run("gpu", "--device", "cpu", "--nodes", 300, "--epochs", 1, "--job-epochs", 1)
    assert output.partition("## Whole jobs")[2].count("agrees") == 6
    assert "DISAGREES" not in output
    assert output.count(" ms") == 19


@pytest.mark.parametrize("error", [0.5, float("nan")])
def test_disagreement_is_an_error(error, run, module, monkeypatch):
    check = module("harness.agreement").Check("GRACE", "float32", "loss", error)
    monkeypatch.setattr(module("gpu"), "check_agreement", lambda *_: [check])
    with pytest.raises(SystemExit, match="disagrees"):
        run("gpu", "--device", "cpu", "--nodes", 60)


def test_the_gpu_benchmark_goes_on_after_too_little_memory(module, monkeypatch):
    for name in ("empty_cache", "reset_peak_memory_stats"):
        monkeypatch.setattr(torch.cuda, name, lambda *_: None)

    def train(clock):
        raise MemoryError

    assert module("gpu").run_on(torch.device("cuda", 0), 1, train) == {}


def test_a_missing_gpu_is_one_line(run, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(SystemExit, match=r"^No CUDA device.*$"):
        run("gpu")


def test_the_baseline_has_skgcl_s_loss(module):
    views = torch.randn(2, 20, 8, generator=torch.Generator().manual_seed(0))
    expected = InfoNCELoss(0.5, intra_view=True)(*views)
    torch.testing.assert_close(module("peers.textbook").infonce(*views, 0.5), expected)


@pytest.mark.parametrize("method", ["DGI", "BGRL", "BarlowTwins", "VICReg", "GraphCL", "InfoGraph"])
def test_the_peers_get_skgcl_s_networks(method, module):
    ours, networks = module("harness.ours"), module("peers.networks")
    work = module("harness.workloads").WORKLOADS[method]
    path, codes = [[0, 1, 2], [1, 2, 3]], np.array([[0, 5], [2, 5], [7, 1], [2, 1]])
    X = Graph(path, codes.astype(float)).nodes
    if work.on_graphs:
        categorical = {"categorical_features": True, "categorical_edge_attr": True}
        X = Graphs([Graph(path, codes + n, edge_attr=codes[:3], **categorical) for n in range(3)])
    heads = [networks.make_head(work) for _ in range(2 if method == "InfoGraph" else 1)]
    parts = [networks.make_encoder(work, module("peers.data").to_pyg(X)), *heads]
    figures = ours.time_epochs(work, X, module("harness.clock").Clock())
    assert figures["n_timed"] == 2
    assert figures["weights"] == sum(map(ours.count_weights, parts))


def test_a_process_reports_figures_or_the_limit_it_met(module):
    run_isolated = module("harness.isolation").run_isolated
    figures = run_isolated(partial(dict, seconds=1), 10, 60)
    assert (figures["seconds"], figures["status"]) == (1, "ok")
    assert figures["peak_mb"] > 1
    sleep = partial(time.sleep, 60)
    assert run_isolated(sleep, 0.001, 60) == {"status": "over 0.001 GB"}
    assert run_isolated(sleep, 10, 0) == {"status": "over 0 s"}
    missing = partial(importlib.import_module, "no_such_peer")
    assert run_isolated(missing, 10, 60) == {"status": "no_such_peer not installed"}


def test_infonce_is_timed_beside_its_products(module):
    figures = module("harness.infonce").time_infonce(600, 8, 0.5, min_seconds=0)
    assert figures["seconds"] > 0
    assert figures["floor_seconds"] > 0


@pytest.fixture
def speed(run, module, monkeypatch, tmp_path):
    """Run speed.py with made-up figures, and return its output and the cells it measured."""
    for library in ("OMP", "MKL", "OPENBLAS"):
        monkeypatch.setenv(f"{library}_NUM_THREADS", "1")
    monkeypatch.setattr(module("speed"), "preload", lambda _: None)

    def speed(figures_of, *arguments):
        cells = []

        def pretend(work, *_):
            cells.append(work.args[0])
            return {"status": "ok", "peak_mb": 1} | figures_of(cells[-1])

        monkeypatch.setattr(module("speed"), "run_isolated", pretend)
        return run("speed", "--out", tmp_path / "speed.csv", *arguments), cells

    return speed


def test_the_fastest_peer_counts_and_finished_cells_are_skipped(speed):
    figures = {
        "skgcl": {"seconds": 1, "weights": 9},
        "graphssl": {"seconds": 8, "weights": 9},
        "PyG": {"seconds": 2, "weights": 9},
        "PyGCL": {"status": "over 16 GB"},
    }
    options = ["--parts", "nodes", "--datasets", "CS", "--methods", "DGI", "BGRL"]
    run = partial(speed, lambda cell: figures[cell.library], *options)
    output, cells = run()
    assert len(cells) == 7
    for text in ("over 16 GB", "not offered", "geometric mean 4.0x, minimum 2.0x"):
        assert text in output
    assert run() == (output, [])
    figures["skgcl"]["seconds"] = 0.5
    output, cells = run("--redo", "skgcl")
    assert [cell.library for cell in cells] == ["skgcl"] * 2
    assert "minimum 4.0x" in output
    figures["skgcl"]["weights"] = 8
    with pytest.raises(SystemExit, match="networks differ"):
        run("--redo", "skgcl")


def test_epochs_are_chosen_by_validation_accuracy(speed):
    def figures_of(cell):
        if cell.library == "skgcl":
            return {"seconds": int(cell.variant), "valid": 75 + int(cell.variant), "test": 99}
        return {"seconds": 100, "valid": 80, "test": 70}

    output, cells = speed(figures_of, "--parts", "accuracy")
    assert cells[-1].variant == "5"
    assert "| 20.0" in output
