"""Back-tests of labels that lie in the future, beside boosting on a groupby, and their cost.

    python examples/benchmarks/dated.py DIR [CASE ...]

DIR holds a folder of CSV tables for each of online_retail and bitcoin_otc.
"""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from harness import futures
from harness.cases import chosen_cases
from harness.isolation import run_isolated
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from skgcl import GCL, FineTunedClassifier, Graph, Nodes
from skgcl.evaluation import ForwardSplit

BOOSTING = HistGradientBoostingClassifier(
    max_iter=150, max_depth=3, learning_rate=0.05, early_stopping=False
)
SEEDS, N_DRAWS = (0, 1, 2), 20


def samples(task: futures.Task) -> Nodes:
    graph = Graph.from_pandas(task.events, time="time", **task.options)
    return graph.nodes.of_type(task.node_type).loc[task.labels["id"]].as_of(task.labels["date"])


def folds(task: futures.Task, X: Nodes) -> list[tuple[np.ndarray, np.ndarray]]:
    return list(ForwardSplit(task.n_tested, f"{task.horizon}D", test_size=1).split(X))


def areas(model: Any, rows: np.ndarray, y: np.ndarray, train: Any, test: Any) -> list[float]:
    """Return the ROC-AUC from all labels, and its mean over draws of 100 with both classes."""

    def area(seen: np.ndarray) -> float:
        known = ~np.isnan(rows[seen]).all(axis=0)
        fitted = clone(model).fit(rows[seen][:, known], y[seen])
        return 100 * roc_auc_score(y[test], fitted.predict_proba(rows[test][:, known])[:, 1])

    rng, few = np.random.default_rng(0), []
    while len(few) < N_DRAWS:
        if 0 < y[drawn := rng.choice(train, 100, replace=False)].sum() < 100:
            few.append(area(drawn))
    return [area(train), float(np.mean(few))]


def back_test(make: Callable[[Path, int], futures.Task], home: Path) -> Iterator[str]:
    scores: dict[str, list[list[float]]] = {}
    for seed in SEEDS:
        task = make(home, seed)
        X, y = samples(task), task.labels["y"].to_numpy()
        by_hand = futures.by_groupby(task).to_numpy()
        for train, test in folds(task, X):
            contenders = {"boosting on groupby": (BOOSTING, by_hand)}
            for name, epochs in [("GCL()", "auto"), ("GCL(max_epochs=100)", 100)]:
                model = GCL(max_epochs=epochs, random_state=seed).fit(X[train])
                contenders[name] = LogisticRegression(), model.transform(X)
            for name, (model, rows) in contenders.items():
                scores.setdefault(name, []).append(areas(model, rows, y, train, test))
    for name, own in scores.items():
        yield "{} {:.1f}, from 100 labels {:.1f}".format(name, *np.mean(own, axis=0))


def fine_tuning(home: Path) -> Iterator[str]:
    for task in (futures.churn(home), futures.distrust(home), futures.drifting(0)):
        X, y = samples(task), task.labels["y"].to_numpy()
        for epochs in (0, "auto"):
            model, own = FineTunedClassifier(max_epochs=epochs, random_state=0), []
            start = time.perf_counter()
            for train, test in folds(task, X):
                chances = clone(model).fit(X[train], y[train]).predict_proba(X[test])
                own.append(100 * roc_auc_score(y[test], chances[:, 1]))
            yield f"max_epochs={epochs} {np.mean(own):.1f} ({time.perf_counter() - start:.0f} s)"


def embed_once(home: Path, is_large: bool) -> dict[str, float]:
    """Read the events, and embed every active node at every date."""
    if is_large:
        task = futures.churn(home)
    else:
        events = futures.ratings(home).sort_values("time")[:15_000]
        dates = pd.date_range(*events["time"].iloc[[100, -1]], periods=100)
        labels = futures.labelled(
            events, dates, 0, lambda past, *_: futures.among(past["source"], [])
        )
        task = futures.Task(events, {"weight": "rating", "directed": True}, labels, 0, 0)
    start = time.perf_counter()
    rows = GCL(random_state=0).fit_transform(samples(task))
    return {"samples": len(rows), "seconds": round(time.perf_counter() - start, 1)}


def cost(home: Path) -> Iterator[str]:
    for is_large, name in enumerate(["100 dates, 15,000 events", "4 dates, 406,829 events"]):
        yield f"{name} {run_isolated(partial(embed_once, home, bool(is_large)), 12, 900)}"


CASES = {
    "churn": partial(back_test, lambda home, seed: futures.churn(home)),
    "distrust": partial(back_test, lambda home, seed: futures.distrust(home)),
    "drifting": partial(back_test, lambda home, seed: futures.drifting(seed)),
    "unforeseeable": partial(back_test, lambda home, seed: futures.unforeseeable(seed)),
    **{case.__name__: case for case in (fine_tuning, cost)},
}


def main() -> None:
    home, names = chosen_cases(__doc__, CASES)
    for name in names:
        for line in CASES[name](home):
            print(f"{name}: {line}", flush=True)


if __name__ == "__main__":
    main()
