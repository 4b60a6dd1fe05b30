"""Measure each method's default settings, beside its untrained encoder.

    python examples/benchmarks/accuracy.py Cora NCI1 --data-home DIR

Scores are test accuracies in %, averaged over ten random 10/10/80 splits. The plain probe is
LogisticRegression(), and a warning from it stops the run. The tuned probe chooses C, and whether
to standardise, on each split's validation part.
"""

import argparse
import os
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits
from torch_geometric.datasets import Planetoid, TUDataset

import skgcl

METHODS = ["GRACE", "DGI", "GraphCL", "MVGRL", "BGRL", "BarlowTwins", "VICReg"]
METHODS += ["InfoGraph", "GCA", "CCASSG", "GCL"]


def load(name: str, home: Path) -> tuple[Any, np.ndarray]:
    if name in ("Cora", "CiteSeer", "PubMed"):
        data = Planetoid(home / "Planetoid", name)[0]
        return data, data.y.numpy()
    dataset = TUDataset(home / "TU", name)
    return list(dataset), dataset.y.numpy()


def tuned_probes() -> list[Any]:
    unscaled = [LogisticRegression(C=C, max_iter=2000) for C in (0.1, 1, 10, 100)]
    standardised = [LogisticRegression(C=C, max_iter=2000) for C in (0.003, 0.03, 0.3)]
    return unscaled + [make_pipeline(StandardScaler(), probe) for probe in standardised]


@threadpool_limits.wrap(limits=1)  # The probes are too small to gain from threads.
def accuracy(probes: list[Any], embedding: np.ndarray, y: np.ndarray) -> float:
    scores = []
    for seed in range(10):
        order = np.random.default_rng(seed).permutation(len(y))
        train, valid, test = np.split(order, [len(y) // 10, len(y) // 5])
        fitted = [probe.fit(embedding[train], y[train]) for probe in probes]
        best = max(fitted, key=lambda probe: probe.score(embedding[valid], y[valid]))
        scores.append(best.score(embedding[test], y[test]))
    return 100 * np.mean(scores)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("datasets", nargs="+", help="Planetoid or TU names")
    parser.add_argument("--data-home", type=Path, default=os.environ.get("SKGCL_DATA", "data"))
    parser.add_argument("--methods", nargs="+", default=METHODS)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    warnings.simplefilter("error", ConvergenceWarning)

    for dataset in arguments.datasets:
        X, y = load(dataset, arguments.data_home)
        print(f"{dataset:<12} untrained  tuned  plain  fit (s)")
        for name in arguments.methods:
            model = getattr(skgcl, name)(random_state=arguments.seed)
            start = time.perf_counter()
            trained = model.fit_transform(X)
            seconds = time.perf_counter() - start
            untrained = model.set_params(max_epochs=0).fit_transform(X)
            before, tuned = (accuracy(tuned_probes(), each, y) for each in (untrained, trained))
            plain = accuracy([LogisticRegression()], trained, y)
            print(f"{name:<12} {before:9.1f} {tuned:6.1f} {plain:6.1f} {seconds:8.0f}", flush=True)


if __name__ == "__main__":
    main()
