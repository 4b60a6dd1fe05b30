"""Measure each method's default settings, beside its untrained encoder.

    python examples/benchmarks/accuracy.py Cora NCI1 --data-home DIR

Scores are test accuracies in %, averaged over ten random 10/10/80 splits. The plain probe is
LogisticRegression(), and a warning from it stops the run. The tuned probe chooses C, and whether
to standardise, on each split's validation part.
"""

import argparse
import time
import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import skgcl
from skgcl.datasets import load_dataset

METHODS = ["GRACE", "DGI", "GraphCL", "MVGRL", "BGRL", "BarlowTwins", "VICReg"]
METHODS += ["InfoGraph", "GCA", "CCASSG", "GCL"]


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
    parser.add_argument("datasets", nargs="+", help="names that load_dataset knows")
    parser.add_argument("--data-home", help="by default $SKGCL_DATA, or a cache folder")
    parser.add_argument("--methods", nargs="+", default=METHODS)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    warnings.simplefilter("error", ConvergenceWarning)

    for dataset in arguments.datasets:
        print(f"{dataset:<12} untrained  tuned  plain  fit (s)")
        for name in arguments.methods:
            # Loaded anew, so that no method's time gains from what another left in the cache.
            loaded = load_dataset(dataset, arguments.data_home)
            X, y = loaded.X, loaded.y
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
