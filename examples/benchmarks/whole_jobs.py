"""Whole jobs with default settings, beside the tool that a user would otherwise run.

    pip install chemprop
    python examples/benchmarks/whole_jobs.py DIR [CASE ...]

A time covers fitting and predicting, in a fresh process and after the imports. Each tool has the
same split, and chooses nothing by the test part. Needs Linux or macOS.
"""

import importlib
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from harness.cases import chosen_cases
from harness.isolation import run_isolated
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, roc_auc_score, root_mean_squared_error
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline

from skgcl import GCL, FineTunedRegressor, Graph, LinkPredictor
from skgcl.datasets import load_dataset
from skgcl.preprocessing import SmilesToGraph

MOLECULES = {
    "ESOL": ("esol/raw/delaney-processed.csv", "measured log solubility in mols per litre"),
    "Lipophilicity": ("lipo/raw/Lipophilicity.csv", "exp"),
}
# What a tool is given, and what rates its answer.
Task = tuple[tuple[Any, ...], Callable[[np.ndarray], float]]


def nodes(name: str, home: Path) -> Task:
    """Classify nine tenths of the nodes from the labels of the rest, and give the accuracy."""
    data = load_dataset(name, home)
    y = np.asarray(data.y)
    train, test = train_test_split(np.arange(len(y)), train_size=0.1, random_state=0)
    return (data.X.graph, train, y[train], test), partial(accuracy_score, y[test])


def links(name: str, home: Path) -> Task:
    """Tell a hidden tenth of the edges from as many random pairs, and give the ROC AUC."""
    graph = load_dataset(name, home).X.graph
    edges = graph.edge_index[:, graph.edge_index[0] < graph.edge_index[1]]
    kept, hidden = (each.T for each in train_test_split(edges.T, test_size=0.1, random_state=0))
    others = np.random.default_rng(0).integers(graph.n_nodes, size=hidden.shape)
    others = others[:, (others[0] != others[1]) & (graph.adjacency[*others] == 0)]
    is_edge = np.repeat([1, 0], [hidden.shape[1], others.shape[1]])
    rest = Graph(np.hstack([kept, kept[::-1]]), graph.features)
    return (rest, np.hstack([hidden, others])), partial(roc_auc_score, is_edge)


def molecules(name: str, home: Path) -> Task:
    """Predict a fifth of the molecules from their SMILES, and give the RMSE."""
    path, column = MOLECULES[name]
    table = pd.read_csv(home / "MoleculeNet" / path)
    smiles, y = table["smiles"].str.strip().to_numpy(), table[column].to_numpy()
    seen, new, labels, true = train_test_split(smiles, y, test_size=0.2, random_state=0)
    return (seen, labels, new), partial(root_mean_squared_error, true)


def classify(graph: Graph, train: np.ndarray, y: np.ndarray, test: np.ndarray) -> np.ndarray:
    model = make_pipeline(GCL(random_state=0), LogisticRegression(max_iter=1000))
    return model.fit(graph.nodes[train], y).predict(graph.nodes[test])


def score_links(graph: Graph, pairs: np.ndarray) -> np.ndarray:
    return LinkPredictor(random_state=0).fit(graph).decision_function(graph.pairs(*pairs))


def fine_tune(smiles: np.ndarray, y: np.ndarray, new: np.ndarray, **params: Any) -> np.ndarray:
    model = make_pipeline(SmilesToGraph(), FineTunedRegressor(**{"random_state": 0} | params))
    return model.fit(smiles, y).predict(new)


# A tool is a function, or the name of one in `peers`.
FOR_NODES = {"skgcl": classify, "PyG's GCN": "usual_pyg.gcn"}
FOR_LINKS = {"skgcl": score_links, "PyG's GAE": "usual_pyg.autoencoder"}
FOR_MOLECULES = {
    "skgcl": fine_tune,
    # With the same seed, it would find the pre-training that the last process has stored.
    "skgcl, max_epochs=0": partial(fine_tune, max_epochs=0, random_state=1),
    "Chemprop": "with_chemprop.network",
    "trees": "with_rdkit.trees",
}
CASES = {
    **{name: (partial(nodes, name), FOR_NODES) for name in ("Cora", "Computers", "CS")},
    "links": (partial(links, "Computers"), FOR_LINKS),
    **{name: (partial(molecules, name), FOR_MOLECULES) for name in MOLECULES},
}


def timed(make: Callable[[Path], Task], tool: Any, home: Path) -> dict[str, float]:
    if isinstance(tool, str):
        module, name = tool.split(".")
        tool = getattr(importlib.import_module(f"peers.{module}"), name)
    GCL(max_epochs=1).fit(Graph([[0, 1, 2], [1, 2, 3]], np.eye(4)))  # The imports are done.
    arguments, rate = make(home)
    start = time.perf_counter()
    answer = tool(*arguments)
    return {"seconds": round(time.perf_counter() - start, 1), "score": round(rate(answer), 4)}


def main() -> None:
    home, names = chosen_cases(__doc__, CASES)
    for name in names:
        make, tools = CASES[name]
        for label, tool in tools.items():
            result = run_isolated(partial(timed, make, tool, home), 16, 1800)
            print(name, label, result, flush=True)


if __name__ == "__main__":
    main()
