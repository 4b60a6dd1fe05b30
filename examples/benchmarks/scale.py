"""Time, peak memory and accuracy on large graphs.

    python examples/benchmarks/scale.py --data-home DIR [CASE ...]

Each case has a fresh process, and its memory is that process's peak resident size, with the
libraries and the data. Needs Linux or macOS.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from harness.isolation import run_isolated

from skgcl import BGRL, GRACE, MVGRL, BarlowTwins, Graph
from skgcl.datasets import load_dataset
from skgcl.evaluation import linear_evaluation, random_split

Figures = dict[str, Any]


def fit_and_embed(model: Any, graph: Graph) -> tuple[np.ndarray, Figures]:
    start = time.perf_counter()
    model.fit(graph)
    fitted = time.perf_counter()
    embedding = model.transform(graph)
    return embedding, {
        "batch_size": model.settings_["batch_size"],
        "epochs": model.n_iter_,
        "fit_s": round(fitted - start, 1),
        "transform_s": round(time.perf_counter() - fitted, 1),
    }


def on_benchmark(name: str, model: Any, arguments: argparse.Namespace) -> Figures:
    data = load_dataset(name, arguments.data_home)
    embedding, figures = fit_and_embed(model, data.X.graph)
    scores = linear_evaluation(embedding, data.y, splits=random_split(data.X, 3))
    return figures | {"accuracy": round(100 * scores["accuracy_mean"].item(), 1)}


def on_generated(n_nodes: int, arguments: argparse.Namespace) -> Figures:
    """Ten undirected edges for each node, between random ends, and 32 random features."""
    rng = np.random.default_rng(0)
    edges = rng.integers(n_nodes, size=(2, 10 * n_nodes))
    graph = Graph(edges, rng.standard_normal((n_nodes, 32), np.float32))
    del edges
    model = GRACE(
        n_components=128,
        encoder_norm=None,
        max_epochs=1,
        batch_size=1024,
        fanout=10,
        random_state=0,
    )
    return fit_and_embed(model, graph)[1]


CASES: dict[str, Callable[[argparse.Namespace], Figures]] = {
    "physics-grace": partial(
        on_benchmark,
        "Physics",
        GRACE(n_negatives=None, encoder_norm=None, max_epochs=2, random_state=0),
    ),
    "physics-mvgrl": partial(
        on_benchmark, "Physics", MVGRL(max_epochs=5, batch_size=None, random_state=0)
    ),
    "generated-300k": partial(on_generated, 300_000),
    "generated-3m": partial(on_generated, 3_000_000),
    **{
        f"computers-{method.__name__.lower()}-{batch_size or 'whole'}": partial(
            on_benchmark, "Computers", method(batch_size=batch_size, random_state=0)
        )
        for method in (BarlowTwins, GRACE, BGRL)
        for batch_size in (None, 1024)
    },
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", help=f"by default all: {', '.join(CASES)}")
    parser.add_argument("--data-home", help="the folder of the data sets, as for load_dataset")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.cases if name not in CASES]:
        parser.error(f"unknown cases {unknown}")
    for name in arguments.cases or CASES:
        figures = run_isolated(partial(CASES[name], arguments), max_gigabytes=16, max_seconds=3600)
        print(name, *(f"{key}={value}" for key, value in figures.items()), flush=True)


if __name__ == "__main__":
    main()
