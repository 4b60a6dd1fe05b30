"""``skgcl demo``: a first result, on generated data."""

import sys
from argparse import Namespace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from skgcl._cli._output import prepare_plots, write_figure
from skgcl._methods import GCL, FeaturePropagation, SpectralFeatures
from skgcl._runtime import resolve_device
from skgcl.data import Graph, Nodes

_N_PAPERS, _N_TOPICS, _N_JOURNALS = 1500, 6, 12
_LABELS_PER_CLASS = 5
_EPOCHS = 100


def run(arguments: Namespace) -> None:
    """Search a pipeline on the papers' citations, and print it beside the baselines."""
    device, seed, plots = str(resolve_device(arguments.device)), arguments.seed, arguments.plots
    if plots is not None:
        prepare_plots(plots)
    graph, y = _make_papers(np.random.default_rng(seed))
    nodes, n_labels = graph.nodes, _LABELS_PER_CLASS * _N_TOPICS
    by_topic = (np.flatnonzero(y == topic)[:_LABELS_PER_CLASS] for topic in range(_N_TOPICS))
    train = np.concatenate([*by_topic])
    test = np.setdiff1d(np.arange(len(y)), train)
    print(
        f"{len(y)} generated papers on {_N_TOPICS} topics, and their citations: {graph}\n"
        "Most of a paper's words are its journal's house style. Training has to find the few that\n"
        f"linked papers share. {n_labels} papers have labels. Searching on {device}...",
        flush=True,
    )
    shared = {"device": device, "random_state": seed}
    model = GCL(n_components=64, max_epochs=_EPOCHS, verbose=sys.stderr.isatty(), **shared)
    augmentations = {"gcl__augmentation": ["ER(0.6)", "ER(0.6)+FM(0.3)"]}
    contenders = [
        ("raw words", FeaturePropagation(n_hops=0, **shared), {}),
        ("FeaturePropagation", FeaturePropagation(**shared), {}),
        ("SpectralFeatures", SpectralFeatures(**shared), {}),
        ("untrained GCL", clone(model).set_params(max_epochs=0), {}),
        ("GCL", model, augmentations),
    ]
    lines = [f"\nAccuracy on the other {len(test)}, and the settings that cross-validation chose:"]
    scores = {}
    for name, step, choices in contenders:
        pipeline = make_pipeline(step, LogisticRegression())
        grid = choices | {"logisticregression__C": [1, 10, 100]}
        search = GridSearchCV(pipeline, grid, cv=_LABELS_PER_CLASS, error_score="raise")
        scores[name] = search.fit(nodes[train], y[train]).score(nodes[test], y[test])
        best = (f"{key.split('__')[1]}={value}" for key, value in search.best_params_.items())
        lines.append(f"  {name:<18} {scores[name]:6.1%}   {', '.join(best)}")
    print("\n".join(lines), flush=True)
    if plots is not None:
        names = _write_plots(plots, search, nodes, pd.Series(y, name="topic"), scores, seed)
        print(f"\nWrote {', '.join(names)} in {plots}")


def _make_papers(rng: np.random.Generator) -> tuple[Graph, np.ndarray]:
    """Return bags of 6 words on a subject and 20 of a journal, 3 links each, and the topics."""
    topics = np.arange(_N_PAPERS) % _N_TOPICS

    def mostly(own: np.ndarray, share: float) -> np.ndarray:
        return np.where(rng.random(own.shape) < share, own, rng.integers(_N_TOPICS, size=own.shape))

    subjects = mostly(np.repeat(topics[:, None], 6, axis=1), 0.6)
    journals = rng.integers(_N_JOURNALS, size=(_N_PAPERS, 1))
    on_subject = 60 * subjects + rng.integers(60, size=subjects.shape)
    in_style = 60 * _N_TOPICS + 20 * journals + rng.integers(20, size=(_N_PAPERS, 20))
    bags = np.zeros((_N_PAPERS, 60 * _N_TOPICS + 20 * _N_JOURNALS))
    np.put_along_axis(bags, np.hstack([on_subject, in_style]), 1, axis=1)
    citing = rng.integers(_N_PAPERS, size=3 * _N_PAPERS // 2)
    cited = _N_TOPICS * rng.integers(_N_PAPERS // _N_TOPICS, size=len(citing))
    return Graph([citing, cited + mostly(topics[citing], 0.8)], bags), topics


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

    ax = page("embedding", "Generated papers, embedded by GCL without labels")
    plot.EmbeddingDisplay.from_estimator(search, nodes, y, method="tsne", random_state=seed, ax=ax)
    plot.TrainingCurveDisplay.from_estimator(search, ax=page("training", "Training"))
    ax = page("search", "Cross-validated accuracy on the labelled papers", (6.4, 3.0))
    plot.SearchDisplay.from_search(search, "C", "augmentation", kind="heatmap", ax=ax)
    ax = page("baselines", "Accuracy on the unlabelled papers", (6.4, 2.6))
    plot.BaselinesDisplay.from_table(pd.DataFrame({"accuracy_mean": scores}), ax=ax)
    ax = page("views", "A neighbourhood, and two views that GCL learns to match", (10, 5.2))
    plot.ViewsDisplay.from_estimator(search, nodes.graph, y, max_nodes=25, random_state=seed, ax=ax)
    ax = page("negatives", "The hardest negatives are false ones: the same topic")
    plot.NegativesDisplay.from_estimator(search, nodes, y, anchor=np.arange(len(y)), ax=ax)
    ax = page("importance", "What the accuracy rests on", (6.4, 2.2))
    plot.ImportanceDisplay.from_estimator(search, nodes, y, random_state=seed, ax=ax)
    ax = page("explanation", "The links behind one paper's topic", (6.4, 3.6))
    busiest = np.diff(nodes.graph.adjacency.indptr).argmax()
    plot.ExplanationDisplay.from_estimator(search, nodes[busiest], ax=ax)
    for name, figure in figures.items():
        write_figure(figure, folder / name)
    return list(figures)
