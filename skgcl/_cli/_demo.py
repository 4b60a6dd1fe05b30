"""``skgcl demo``: a first result, on data that ships with scikit-learn."""

import sys
from argparse import Namespace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline

from skgcl._cli._output import prepare_plots, write_figure
from skgcl._methods import GRACE
from skgcl._runtime import resolve_device
from skgcl.data import Nodes
from skgcl.preprocessing import KNNGraph

_LABELS_PER_CLASS = 5
_EPOCHS = 150


def run(arguments: Namespace) -> None:
    """Search a pipeline on the digits' neighbour graph, and print it beside the baselines."""
    device, seed, plots = str(resolve_device(arguments.device)), arguments.seed, arguments.plots
    if plots is not None:
        prepare_plots(plots)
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
        ("GRACE", pipeline(max_epochs=_EPOCHS), grid, nodes),
    ]
    lines = [f"\nAccuracy on the other {len(test)}, and the settings that cross-validation chose:"]
    scores = {}
    for name, model, choices, X in contenders:
        search = GridSearchCV(model, choices, cv=_LABELS_PER_CLASS, error_score="raise")
        scores[name] = search.fit(X[train], y[train]).score(X[test], y[test])
        best = (f"{key.split('__')[1]}={value}" for key, value in search.best_params_.items())
        lines.append(f"  {name:<18} {scores[name]:6.1%}   {', '.join(best)}")
    print("\n".join(lines), flush=True)
    if plots is not None:
        names = _write_plots(plots, search, nodes, pd.Series(y, name="digit"), scores, seed)
        print(f"\nWrote {', '.join(names)} in {plots}")


def _write_plots(
    folder: Path,
    search: GridSearchCV,
    nodes: Nodes,
    y: pd.Series,
    scores: dict[str, float],
    seed: int,
) -> list[str]:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from skgcl import plot

    figures: dict[str, Figure] = {}

    def page(name: str, title: str, size: tuple[float, float] = (6.4, 4.2)) -> Axes:
        figure = figures[f"{name}.png"] = Figure(size, layout="constrained")
        figure.suptitle(title)
        return figure.subplots()

    ax = page("embedding", "Handwritten digits, embedded by GRACE without labels")
    plot.EmbeddingDisplay.from_estimator(search, nodes, y, method="tsne", random_state=seed, ax=ax)
    plot.TrainingCurveDisplay.from_estimator(search, ax=page("training", "Training"))
    ax = page("search", "Cross-validated accuracy on the labelled digits", (6.4, 3.0))
    plot.SearchDisplay.from_search(search, "C", "augmentation", kind="heatmap", ax=ax)
    ax = page("baselines", "Accuracy on the unlabelled digits", (6.4, 2.6))
    plot.BaselinesDisplay.from_table(pd.DataFrame({"accuracy_mean": scores}), ax=ax)
    ax = page("views", "A neighbourhood, and two views that GRACE learns to match", (10, 5.2))
    plot.ViewsDisplay.from_estimator(search, nodes.graph, y, max_nodes=25, random_state=seed, ax=ax)
    ax = page("negatives", "The hardest negatives are false ones: the same digit")
    plot.NegativesDisplay.from_estimator(search, nodes, y, anchor=np.arange(len(y)), ax=ax)
    for name, figure in figures.items():
        write_figure(figure, folder / name)
    return list(figures)
