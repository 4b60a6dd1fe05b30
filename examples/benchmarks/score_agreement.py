"""Measure how well the label-free score ranks GCL's settings, against their accuracy.

    python examples/benchmarks/score_agreement.py Cora NCI1 --data-home DIR

Each objective is trained with each of four augmentations, at one width. Accuracy is the mean test
accuracy of LogisticRegression() over ten random 10/10/80 splits.
"""

import argparse

import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import ParameterGrid

from skgcl import GCL, Nodes
from skgcl.datasets import load_dataset
from skgcl.evaluation import linear_evaluation

GRID = {
    "objective": ["infonce", "jsd", "triplet", "bootstrap", "barlow-twins", "vicreg"],
    "augmentation": ["ER(0.1)", "ND(0.2)", "FM(0.3)", "ER(0.5)+FM(0.4)"],
}
# The encoder's own rows, so that the score and the probe rate the same thing.
PLAIN = {"n_hops": 0, "own_weight": 0, "feature_weight": 0, "projector_layers": 2}
PLAIN |= {"hop_weight": 0, "structure_weight": 0, "distance_weight": 0}
ON_NODES = {"n_layers": 2, "max_epochs": 100, "learning_rate": 1e-3, "batch_size": None}
ON_GRAPHS = {"mode": "global-global", "max_epochs": 10, "learning_rate": 1e-3, "batch_size": 128}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("datasets", nargs="+", help="names that load_dataset knows")
    parser.add_argument("--data-home", help="by default $SKGCL_DATA, or a cache folder")
    arguments = parser.parse_args()

    for dataset in arguments.datasets:
        loaded = load_dataset(dataset, arguments.data_home)
        X, y = loaded.X, loaded.y
        recipe = ON_NODES if isinstance(X, Nodes) else ON_GRAPHS
        rows = []
        for cell in [*ParameterGrid(GRID), {"max_epochs": 0}]:
            model = GCL(n_components=96, random_state=0, **PLAIN | recipe | cell)
            scores = linear_evaluation(model.fit_transform(X), y, probe=LogisticRegression())
            rows.append(cell | {"score": model.score(X), "accuracy": scores.accuracy_mean.item()})
            print(dataset, rows[-1], flush=True)
        untrained, trained = rows[-1], pd.DataFrame(rows[:-1])
        accuracy = trained.accuracy
        print(
            f"{dataset}: Spearman {trained.score.corr(accuracy, method='spearman'):.2f}; "
            f"chosen {accuracy[trained.score.idxmax()]:.1%}, best {accuracy.max():.1%}, "
            f"mean {accuracy.mean():.1%}; the untrained encoder outscores "
            f"{(trained.score < untrained['score']).sum()} of {len(trained)}"
        )


if __name__ == "__main__":
    main()
