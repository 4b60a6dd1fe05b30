"""Trees on plain features and a constant guess, on the splits of the README's table.

python examples/benchmarks/trees.py Cora PubMed:edges NCI1 --data-home DIR
"""

import argparse
from pathlib import Path
from typing import Any

from sklearn.dummy import DummyClassifier, DummyRegressor

from skgcl import FeaturePropagation, Graph, Nodes
from skgcl.datasets import load_dataset
from skgcl.evaluation import linear_evaluation, random_split


def read(name: str, home: Path) -> tuple[Any, Any, str]:
    if name == "Facebook:edges":
        edges, nodes = (home / f"csv/facebook/{each}.csv" for each in ("edges", "target"))
        graph = Graph.from_csv(edges, nodes, features=None, label="page_type")
        return graph.nodes, graph.labels, "accuracy"
    data = load_dataset(name.removesuffix(":edges"), home)
    X = Graph.from_scipy(data.X.graph.adjacency).nodes if name.endswith(":edges") else data.X
    return X, data.y, data.metric


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("datasets", nargs="+", help="NAME, or NAME:edges to drop its features")
    parser.add_argument("--data-home", type=Path, required=True)
    arguments = parser.parse_args()
    for name in arguments.datasets:
        X, y, metric = read(name, arguments.data_home)
        sizes = {} if isinstance(X, Nodes) else {"train_size": 0.8, "test_size": 0.1}
        table = linear_evaluation(
            FeaturePropagation(n_components=2, random_state=0),
            X,
            y,
            splits=random_split(len(X), **sizes),
            probe=DummyRegressor() if metric == "rmse" else DummyClassifier(),  # For other rows.
            metrics=metric,
        )
        scores = table.loc[["constant guess", "trees on plain features"], f"{metric}_mean"]
        print(name, scores.round(4).to_dict(), flush=True)


if __name__ == "__main__":
    main()
