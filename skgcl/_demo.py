"""A first result, on data that ships with scikit-learn."""

import sys

import numpy as np
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline

from skgcl._estimators._grace import GRACE
from skgcl._training._device import resolve_device
from skgcl.preprocessing import KNNGraph

_LABELS_PER_CLASS = 5


def run_demo(device: str, seed: int) -> None:
    """Search a pipeline on the digits' neighbour graph, and print it beside the baselines."""
    device = str(resolve_device(device))
    pixels, y = load_digits(return_X_y=True)
    pixels = pixels / pixels.max()
    n_labels = _LABELS_PER_CLASS * len(np.unique(y))
    train, test = train_test_split(
        np.arange(len(y)), train_size=n_labels, stratify=y, random_state=seed
    )
    nodes = KNNGraph(n_neighbors=10).fit_transform(pixels)
    print(f"{len(y)} handwritten digits, each linked to its 10 nearest: {nodes.graph}")
    print(
        f"{n_labels} have labels. Searching GRACE + LogisticRegression on {device}...", flush=True
    )

    def pipeline(max_epochs: int) -> object:
        grace = GRACE(
            n_components=128,
            feature_scaling="row",
            max_epochs=max_epochs,
            device=device,
            random_state=seed,
            verbose=sys.stderr.isatty(),
        )
        return make_pipeline(grace, LogisticRegression())

    probe_grid = {"logisticregression__C": [1, 10, 100]}
    grid = probe_grid | {"grace__augmentation": ["ER(0.3)", "ER(0.3)+FM(0.2)"]}
    contenders = [
        ("raw pixels", make_pipeline(LogisticRegression(max_iter=1000)), probe_grid, pixels),
        ("untrained encoder", pipeline(max_epochs=0), probe_grid, nodes),
        ("GRACE", pipeline(max_epochs=150), grid, nodes),
    ]
    lines = [f"\nAccuracy on the other {len(test)}, and the settings that cross-validation chose:"]
    for name, model, choices, X in contenders:
        search = GridSearchCV(model, choices, cv=_LABELS_PER_CLASS, error_score="raise")
        accuracy = search.fit(X[train], y[train]).score(X[test], y[test])
        best = (f"{key.split('__')[1]}={value}" for key, value in search.best_params_.items())
        lines.append(f"  {name:<18} {accuracy:6.1%}   {', '.join(best)}")
    print("\n".join(lines))
