"""Whole jobs with default settings, on generated data."""

import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from sklearn.base import clone

import skgcl
from skgcl import GCL, FineTunedRegressor, Graph, Graphs, LinkPredictor

TOLERANCE = 1e-2


class Job(NamedTuple):
    """What is fitted on what, and the answer that is then asked for."""

    name: str
    model: Any
    make: Callable[[], Any]
    """Gives X anew, since a graph keeps what has been computed on it."""
    answer: Callable[[Any, Any], Any]

    def on(self, device: torch.device) -> Any:
        """Return an unfitted model."""
        key = "device" if isinstance(self.model, GCL) else "estimator__device"
        return clone(self.model).set_params(**{key: device})

    def run(self, model: Any, X: Any) -> np.ndarray:
        """Fit and answer."""
        labels = np.random.default_rng(0).normal(size=len(X))
        model.fit(X, labels if isinstance(model, FineTunedRegressor) else None)
        return np.asarray(self.answer(model, X))


def jobs(n_nodes: int, graphs: Callable[[], Graphs], max_epochs: int | None) -> Iterator[Job]:
    """Yield one for each task and kind of sample. `max_epochs` shortens them all."""
    random = np.random.default_rng(0)
    ends = (n_nodes * random.random((2, 10 * n_nodes)) ** [[1], [2]]).astype(int)
    when = pd.Timestamp("2024-01-01") + pd.to_timedelta(
        random.integers(360, size=10 * n_nodes), "D"
    )
    events = pd.DataFrame({"source": ends.min(axis=0), "target": ends.max(axis=0), "when": when})
    events, features = events.query("source != target"), random.standard_normal((n_nodes, 32), "f")

    def nodes() -> Any:
        return Graph(ends, features).nodes

    def timed() -> Any:
        return Graph.from_pandas(events, time="when").nodes

    def dated() -> Any:
        dates = pd.date_range("2024-09-01", periods=3, freq="30D")
        return (X := timed()).as_of(np.resize(dates, len(X)))

    def best_scores(model: Any, X: Any) -> Any:
        return model.recommend(X[:1000], 10)["score"]

    short: dict[str, Any] = {"random_state": 0} | ({"max_epochs": max_epochs} if max_epochs else {})
    start, links = GCL(**short), LinkPredictor(GCL(n_components=256, **short), **short)
    tuned = FineTunedRegressor(start, **short)
    yield Job("embed nodes", start, nodes, GCL.transform)
    yield Job("embed dated nodes", start, dated, GCL.transform)
    yield Job("recommend", links, nodes, best_scores)
    yield Job("recommend from dated links", links, timed, best_scores)
    yield Job("fine-tune on nodes", tuned, nodes, FineTunedRegressor.predict)
    yield Job("fine-tune on graphs", tuned, graphs, FineTunedRegressor.predict)


def measure(job: Job, device: torch.device) -> tuple[float, float]:
    """Return a job's seconds, and how far its answer is from that of the same model on the CPU."""
    model, X, start = job.on(device), job.make(), time.perf_counter()
    found = job.run(model, X)
    seconds = time.perf_counter() - start
    with tempfile.TemporaryDirectory() as folder:
        skgcl.save(model, path := Path(folder, "model.safetensors"))
        expected = np.asarray(job.answer(skgcl.load(path, device="cpu"), X))
    return seconds, float(np.linalg.norm(found - expected) / np.linalg.norm(expected))
