"""The seconds that a user waits for a default fit, for `transform` and for a search.

    python examples/benchmarks/waits.py DIR [CASE ...]

DIR is a data home with the cases' benchmarks, and facebook and com_dblp under csv/. Each case has a
fresh process. PYTHONPATH can point at any release that has the estimator. Needs Linux or macOS.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from harness.cases import chosen_cases
from harness.isolation import run_isolated
from joblib.externals.loky import get_reusable_executor
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import skgcl
from skgcl import GCL, GRACE, Graph
from skgcl.datasets import load_dataset
from skgcl.preprocessing import SmilesToGraph

Figures = dict[str, float]


def seconds(work: Callable[..., Any], *arguments: Any) -> float:
    start = time.perf_counter()
    work(*arguments)
    return round(time.perf_counter() - start, 4)


def random_graph(n_nodes: int, edges_per_node: int) -> Graph:
    rng = np.random.default_rng(0)
    edges = rng.integers(n_nodes, size=(2, edges_per_node * n_nodes))
    return Graph(edges, rng.standard_normal((n_nodes, 32), np.float32))


def ten_at_a_time(model: Any, X: Any) -> Figures:
    """Time the first call, and the median of later ones on other samples."""
    first, *later = (seconds(model.transform, X[10 * n : 10 * n + 10]) for n in range(12))
    return {"first_ten_s": first, "later_ten_s": statistics.median(later)}


def default_fit(home: Path) -> Figures:
    X = load_dataset("Cora", home).X
    model = GCL(max_epochs=1).fit(X).set_params(max_epochs="auto")  # The imports are done.
    fit = statistics.median(seconds(model.fit, X) for _ in range(3))
    return {"fit_s": fit} | ten_at_a_time(model, X)


def after_the_imports(name: str, work: str, make: Callable[[Path], Any], home: Path) -> Figures:
    GCL(max_epochs=1).fit(random_graph(100, 3))
    return {f"{work}_s": seconds(getattr(getattr(skgcl, name)(random_state=0), work), make(home))}


def fine_tuning(name: str, home: Path) -> Figures:
    GCL(max_epochs=1).fit(random_graph(100, 3))
    data = load_dataset(name, home)
    return {"fit_s": seconds(skgcl.FineTunedRegressor(random_state=0).fit, data.X, data.y)}


def serving(home: Path) -> Figures:
    """Store a pipeline for Lipophilicity, and start a program that predicts one molecule."""
    table = pd.read_csv(home / "MoleculeNet/lipo/raw/Lipophilicity.csv")
    pipe = make_pipeline(SmilesToGraph(), GCL(max_epochs=1), RidgeCV())
    program = "import sys, skgcl; skgcl.load(sys.argv[1]).predict(['CCO'])"
    with tempfile.TemporaryDirectory() as folder:
        skgcl.save(pipe.fit(table["smiles"], table["exp"]), path := Path(folder, "model"))
        start = partial(subprocess.check_call, [sys.executable, "-c", program, path])
        return {"file_mb": path.stat().st_size / 1e6, "start_s": min(seconds(start) for _ in "abc")}


def benchmark(name: str, home: Path) -> Any:
    return load_dataset(name, home).X


def facebook(home: Path) -> Graph:
    folder = home / "csv/facebook"
    return Graph.from_csv(folder / "edges.csv", sparse_features=folder / "features.csv")


def ten_nodes(n_nodes: int, edges_per_node: int, home: Path) -> Figures:
    graph = random_graph(n_nodes, edges_per_node)
    return ten_at_a_time(GCL(max_epochs=0).fit(graph), graph.nodes)


def ten_molecules(home: Path) -> Figures:
    X = load_dataset("BBBP", home).X
    return ten_at_a_time(GCL(max_epochs=1).fit(X), X)


def whole(n_nodes: int, home: Path) -> Figures:
    graph = random_graph(n_nodes, 10)
    model = GRACE(n_components=128, encoder_norm=None, max_epochs=0, batch_size=1024).fit(graph)
    return {"transform_s": seconds(model.transform, graph)} | ten_at_a_time(model, graph.nodes)


def dblp(home: Path) -> Figures:
    graph, model = Graph.from_csv(home / "csv/com_dblp/edges.csv.gz"), GCL(random_state=0)
    figures = {"fit_s": seconds(model.fit, graph), "transform_s": seconds(model.transform, graph)}
    return figures | ten_at_a_time(model, graph.nodes)


def search(n_jobs: int, home: Path) -> Figures:
    """Two encoders, two values of C and three folds on Cora, with the workers' start."""
    data = load_dataset("Cora", home)
    grid = {"gcl__n_components": [128, 256], "logisticregression__C": [1, 10]}
    pipe = make_pipeline(GCL(random_state=0), LogisticRegression(max_iter=1000))
    taken = seconds(GridSearchCV(pipe, grid, cv=3, n_jobs=n_jobs, refit=False).fit, data.X, data.y)
    get_reusable_executor(reuse=True).shutdown()
    return {"search_s": taken}


fitting = partial(after_the_imports, "GCL", "fit")
embedding = partial(after_the_imports, "GCL", "fit_transform")
CASES: dict[str, Callable[[Path], Figures]] = {
    "cora": default_fit,
    **{
        name: partial(embedding, partial(benchmark, name))
        for name in ("Computers", "CS", "Physics")
    },
    "facebook": partial(embedding, facebook),
    "links": partial(after_the_imports, "LinkPredictor", "fit", partial(benchmark, "Computers")),
    **{
        name: partial(fitting, partial(benchmark, name))
        for name in ("tolokers", "NCI1", "ESOL", "Lipophilicity")
    },
    **{f"tune-{name}": partial(fine_tuning, name) for name in ("ESOL", "Lipophilicity")},
    "serving": serving,
    "molecules": ten_molecules,
    "dense-8k": partial(ten_nodes, 8_000, 100),
    "random-108k": partial(ten_nodes, 108_000, 5),
    "whole-300k": partial(whole, 300_000),
    "whole-3m": partial(whole, 3_000_000),
    "dblp": dblp,
    "search-1": partial(search, 1),
    "search-2": partial(search, 2),
}


def main() -> None:
    home, names = chosen_cases(__doc__, CASES)
    for name in names:
        print(name, run_isolated(partial(CASES[name], home), 16, 900), flush=True)


if __name__ == "__main__":
    main()
