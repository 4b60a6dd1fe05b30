"""What runs inside a cell's process."""

import importlib
import time
from collections.abc import Callable
from functools import partial
from statistics import median
from typing import Any

import numpy as np
import torch
from peers.data import to_pyg
from peers.training import Training
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize
from sklearn.utils import Bunch
from torch_geometric.data import InMemoryDataset
from torch_geometric.transforms import NormalizeFeatures

from harness import ours
from harness.clock import Clock
from harness.infonce import time_infonce
from harness.plan import Cell
from harness.workloads import PUBLISHED_EPOCHS, PUBLISHED_GRACE, QUICK_GRACE, WORKLOADS, Workload
from skgcl import GRACE
from skgcl.datasets import load_dataset
from skgcl.evaluation import random_split

Figures = dict[str, float]
Load = Callable[[], Bunch]
_REPEATS = 3


def measure(cell: Cell, data_home: str | None, min_seconds: float) -> Figures:
    """Return a cell's figures."""
    # Each call makes new objects, so nothing that skgcl keeps on a graph reaches a second fit.
    load = partial(load_dataset, cell.dataset, data_home)
    work, clock = WORKLOADS[cell.method], Clock(min_seconds=min_seconds)
    match cell.part, cell.library:
        case "infonce", _:
            return time_infonce(int(cell.variant), work.width, work.tau, min_seconds)
        case "reading", _:
            return _time_reading(work, cell.variant, load)
        case "accuracy", "skgcl":
            return _quick_fit(int(cell.variant), load)
        case "accuracy", peer:
            return _published_fit(_import_peer(peer), load())
        case _, "skgcl":
            return ours.time_epochs(work, load().X, clock)
        case _, peer:
            training = _import_peer(peer)(work, to_pyg(load().X))
            return clock.repeat(training.epoch) | {"weights": ours.count_weights(training.model)}


def _import_peer(name: str) -> Callable[[Workload, Any], Training]:
    return importlib.import_module(f"peers.with_{name.lower()}").prepare


def _time_reading(work: Workload, source: str, load: Load) -> Figures:
    def read_once() -> float:
        if source == "raw files":
            return ours.time_to_first_epoch(work, lambda: load().X)
        return ours.time_to_first_epoch(work, lambda: graphs)

    graphs = None if source == "raw files" else to_pyg(load().X)
    if source == "PyG dataset":
        collated, graphs = InMemoryDataset.collate(graphs), InMemoryDataset()
        graphs.data, graphs.slices = collated
    return {"seconds": median(read_once() for _ in range(_REPEATS)), "n_timed": _REPEATS}


def _published_fit(prepare: Callable[[Workload, Any], Training], dataset: Bunch) -> Figures:
    torch.manual_seed(0)
    data = NormalizeFeatures()(to_pyg(dataset.X))
    start = time.perf_counter()
    training = prepare(PUBLISHED_GRACE, data)
    for _ in range(PUBLISHED_EPOCHS):
        training.epoch()
    with torch.no_grad():
        embedding = training.encoder.eval()(data.x, data.edge_index).numpy()
    seconds = time.perf_counter() - start
    valid, test = _accuracies(embedding, dataset.y)
    return {"seconds": seconds, "n_timed": 1, "valid": valid, "test": test}


def _quick_fit(n_epochs: int, load: Load) -> Figures:
    seconds, accuracies = [], []
    for seed in range(_REPEATS):  # A short fit varies enough for one seed to be lucky.
        dataset = load()
        model = GRACE(**QUICK_GRACE, max_epochs=n_epochs, device="cpu", random_state=seed)
        start = time.perf_counter()
        embedding = model.fit_transform(dataset.X)
        seconds.append(time.perf_counter() - start)
        accuracies.append(_accuracies(embedding, dataset.y))
    valid, test = np.mean(accuracies, axis=0).tolist()
    return {"seconds": median(seconds), "n_timed": _REPEATS, "valid": valid, "test": test}


def _accuracies(embedding: np.ndarray, y: np.ndarray) -> list[float]:
    """Return mean validation and test accuracy in %, with GRACE's probe on unit rows."""
    rows, scores = normalize(embedding), []
    for train, valid, test in random_split(len(y)):
        probes = [LogisticRegression(C=C, max_iter=1000) for C in (1, 10, 100, 1000)]
        fitted = [probe.fit(rows[train], y[train]) for probe in probes]
        best = max(fitted, key=lambda probe: probe.score(rows[valid], y[valid]))
        scores.append([100 * best.score(rows[part], y[part]) for part in (valid, test)])
    return np.mean(scores, axis=0).tolist()
