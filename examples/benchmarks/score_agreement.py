"""Measure how well the label-free score ranks GCL's settings, against their accuracy.

    python examples/benchmarks/score_agreement.py Cora Cora:edges NCI1 --data-home DIR

Accuracy is that of a linear probe on a tenth of the nodes or half of the graphs, as a mean over ten
random splits. NAME:edges drops the features, and NAME:communities adds that block to every setting.
"""

import argparse
import time
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import ShuffleSplit, cross_val_score

from skgcl import GCL, FeaturePropagation, Graph, Nodes
from skgcl.datasets import load_dataset
from skgcl.evaluation import effective_rank

OBJECTIVES = ["infonce", "jsd", "bootstrap", "barlow-twins"]
VIEWS = [("ER(0.4)+FM(0.3)", 60), ("ER(0.05)", 60), ("FM(0.8)", 60), ("ER(0.4)+FM(0.3)", 3)]
BLOCKS = ["own_weight", "feature_weight", "hop_weight", "structure_weight", "distance_weight"]
PLAIN = {"n_components": 128, "n_layers": 2, "n_hops": 0} | dict.fromkeys(BLOCKS, 0)
SCORING = {"accuracy": "accuracy", "roc_auc": "roc_auc", "rmse": "r2"}


def measure(model: Any, X: Any, y: np.ndarray, metric: str) -> dict[str, float]:
    start = time.perf_counter()
    model.set_params(random_state=0).fit(X)
    fitted = time.perf_counter()
    row = {"score": model.score(X), "score_s": time.perf_counter() - fitted}
    Z, probe = model.transform(X), Ridge() if metric == "rmse" else LogisticRegression(max_iter=300)
    splits = ShuffleSplit(10, train_size=0.1 if isinstance(X, Nodes) else 0.5, random_state=0)
    accuracy = 100 * cross_val_score(probe, Z, y, cv=splits, scoring=SCORING[metric]).mean()
    return row | {"accuracy": accuracy, "rank": effective_rank(Z), "fit_s": fitted - start}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("datasets", nargs="+", help="NAME, NAME:edges or NAME:communities")
    parser.add_argument("--data-home", help="by default $SKGCL_DATA, or a cache folder")
    arguments = parser.parse_args()

    for name in arguments.datasets:
        data = load_dataset(name.partition(":")[0], arguments.data_home)
        plain = PLAIN | {"structure_weight": 0.5 * name.endswith(":communities")}
        X = Graph.from_scipy(data.X.graph.adjacency).nodes if name.endswith(":edges") else data.X
        default, copied, *cells = (
            measure(model, X, data.y, data.metric)
            for model in [GCL(), FeaturePropagation(n_components=128)]
            + [
                GCL(objective=objective, augmentation=view, max_steps=n, max_epochs=n, **plain)
                for objective in OBJECTIVES
                for view, n in VIEWS
            ]
        )
        table = pd.DataFrame(cells)
        agreement, accuracy = table.corr("spearman"), table["accuracy"]
        print(
            f"{name}: Spearman {agreement.loc['score', 'accuracy']:.2f}, effective rank's "
            f"{agreement.loc['rank', 'accuracy']:.2f}"
            f"; the pick loses {accuracy.max() - accuracy[table['score'].idxmax()]:.1f}, a random "
            f"one {accuracy.max() - accuracy.mean():.1f}; GCL() scores {default['score']:.2f} and "
            f"propagated features {copied['score']:.2f}; fit {default['fit_s']:.1f} s, first score "
            f"{default['score_s']:.2f} s, later ones {table['score_s'].median():.2f} s",
            flush=True,
        )


if __name__ == "__main__":
    main()
