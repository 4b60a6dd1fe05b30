"""The linear evaluation protocol."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, is_classifier
from sklearn.utils.parallel import Parallel, delayed
from threadpoolctl import threadpool_limits

from skgcl._estimators import GraphTransformer
from skgcl._graph import PYG_BATCH, as_graph, is_collection, is_graph
from skgcl._utils.imports import is_a
from skgcl._utils.messages import each_once, warn
from skgcl.data import Graphs
from skgcl.evaluation._contenders import Contender, as_rows, contenders_of
from skgcl.evaluation._metrics import Metric, as_metrics
from skgcl.evaluation._probes import Probe, Scores, as_probe
from skgcl.evaluation._splits import Splits, as_splits, count_samples
from skgcl.evaluation._targets import check_targets, for_probes, is_regression
from skgcl.preprocessing._internal import as_codes


@each_once()
def linear_evaluation(
    embedding: Any,
    X: Any = None,
    y: Any = None,
    *,
    splits: Any = None,
    probe: Any = "auto",
    param_grid: Any = None,
    metrics: Any = None,
    baselines: bool = True,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Score frozen embeddings with a probe that is tuned on validation samples only.

    Call it as ``linear_evaluation(embedding, y)`` or ``linear_evaluation(estimator, X, y)``. In
    each split, the probe is fitted on the training part, its settings are chosen on the
    validation part, and that same fit is scored on the test part.

    Parameters
    ----------
    embedding : array-like of shape (n_samples, width), or transformer
        The rows to score, or what makes them. A transformer is cloned and fitted once on all of X,
        without labels; with ``transductive=False`` or dated samples, once on each training part. It
        may be a pipeline, union or ``ColumnTransformer`` around an skgcl estimator. Wrap a fitted
        one in ``FrozenEstimator``.
    X : optional
        The transformer's input.
    y : array-like of shape (n_samples,) or (n_samples, n_tasks)
        Classes or numbers. It is a regression if the probe or the metrics say so, or else if y has
        fractions. Several tasks must be all classes, of any kinds, or all amounts. Each gets its
        own probe and may have NaN for missing targets; as in ogb, scores are averaged over the
        tasks whose test targets are not all equal.
    splits : Splits, ForwardSplit, one split or a list of them, optional
        By default :func:`random_split`'s ten of 10%, 10% and 80%, which keep copies together. Dated
        samples need a :class:`ForwardSplit`, whose training parts give a fifth of their nodes to
        validation.
    probe : str or estimator, default="auto"
        One of "logistic", "torch-logistic", "svm" (with an RBF kernel), "random-forest" and
        "ridge". ``"auto"`` is "logistic" for classes and "ridge" for numbers.
    param_grid : dict or list of dict, optional
        The probe's settings to choose among. A named probe has a grid of its own.
    metrics : str, scorer, or a list or dict of them, optional
        "accuracy", "micro_f1", "macro_f1", "roc_auc", "mae", "rmse", or any of scikit-learn's
        scorers. The first tunes the probe. By default accuracy and macro F1, or MAE.
    baselines : bool, default=True
        Whether an skgcl estimator is shown beside the raw features, :class:`FeaturePropagation`, a
        constant guess, trees on plain features, and its own untrained encoder. Nodes also get the
        hops side by side and :class:`SpectralFeatures`, and graphs get :class:`WeisfeilerLehman`.
        For dated samples, the trees are boosting on counts, sums and means over recent windows.
    n_jobs : int, optional
        How many splits are probed at once.

    Returns
    -------
    DataFrame
        A row for each embedding. Each metric has a ``_mean`` and a ``_std`` column, over splits.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from skgcl import GRACE
    >>> from skgcl.evaluation import linear_evaluation, random_split
    >>> from skgcl.preprocessing import KNNGraph
    >>> pixels, y = load_digits(n_class=3, return_X_y=True)
    >>> nodes = KNNGraph().fit_transform(pixels)
    >>> model = GRACE(n_components=16, max_epochs=10, random_state=0)
    >>> scores = linear_evaluation(model, nodes, y, splits=random_split(nodes, 2))
    >>> scores.index.tolist()  # doctest: +NORMALIZE_WHITESPACE
    ['raw features', 'FeaturePropagation', 'hops side by side', 'SpectralFeatures',
     'constant guess', 'trees on plain features', 'untrained GRACE', 'GRACE']
    """
    is_transformer = hasattr(embedding, "fit")
    if not is_transformer and y is None:
        X, y = None, X
    if y is None or is_transformer != (X is not None):
        raise ValueError(
            "Call linear_evaluation(embedding, y) or linear_evaluation(estimator, X, y)."
        )
    X = _splittable(X, embedding) if is_transformer else as_rows(embedding)
    given, y = y, check_targets(y, count_samples(X))
    for_numbers = is_regression(y, probe, metrics)
    y = for_probes(given, y, for_numbers, is_guessed=metrics is None and isinstance(probe, str))
    splits = as_splits(splits, X)
    probe, metrics = as_probe(probe, param_grid, for_numbers), as_metrics(metrics, for_numbers)

    table, contenders = {}, iter([Contender("embedding", [X] * len(splits))])
    if is_transformer:
        contenders = contenders_of(embedding, X, y, splits, baselines, for_numbers)
    for name, embeddings, own in contenders:
        scores = score_each(embeddings, y, splits, own or probe, metrics, n_jobs)
        table[name] = {
            f"{metric}_{statistic.__name__}": statistic([each.test[metric] for each in scores])
            for metric in metrics
            for statistic in (np.mean, np.std)
        }
    return pd.DataFrame.from_dict(table, orient="index")


def score_each(
    embeddings: list[Any],
    y: np.ndarray,
    splits: Splits,
    probe: Probe,
    metrics: dict[str, Metric],
    n_jobs: int | None = None,
) -> list[Scores]:
    """Probe each split's embedding, and leave out the splits that give no score."""
    if y.dtype == object:  # Several tasks, each with its own kind of class.
        y = np.column_stack([as_codes(column) for column in y.T])
    _check_training_parts(y, splits, is_classifier(probe.estimator))
    # A probe's products are small, and BLAS threads only slow them down.
    with threadpool_limits(1, "blas"):
        scores = Parallel(n_jobs)(
            delayed(probe.scores)(rows, y, split, metrics)
            for rows, split in zip(embeddings, splits, strict=True)
        )
    defined = [each for each in scores if not np.isnan([*each.test.values()]).any()]
    if not defined:
        fault = "No task has two distinct targets in a test part"
        if y.ndim == 1:
            fault = (
                f"No split gives a score: the metrics {[*metrics]} need two classes in a test "
                "part, or the same ones as in training"
            )
        raise ValueError(f"{fault}. Pass splits with larger or stratified parts.")
    if len(defined) < len(scores):
        warn(
            f"{len(scores) - len(defined)} of {len(scores)} splits are left out, since their test "
            "parts have too few distinct targets for a score. Pass larger test parts."
        )
    return defined


def _check_training_parts(y: np.ndarray, splits: Splits, are_classes: bool) -> None:
    tasks = pd.DataFrame(y)
    counts = np.array([tasks.iloc[split.train].nunique() for split in splits])
    if are_classes and y.ndim == 1 and len(np.unique(y)) < 2:
        raise ValueError(f"y has only one class, {y[:1].tolist()[0]!r}, and a probe needs 2.")
    if y.ndim == 2 and counts.max() < 2:
        raise ValueError(
            f"Task 0 has {counts[0, 0]} distinct targets in a training part, too few to learn "
            "from, and no task has more. Pass splits with larger parts."
        )
    if n_poor := (counts < 1 + are_classes).any(axis=1).sum():
        warn(
            f"In {n_poor} of {len(splits)} splits, the training part has too few distinct targets "
            "to learn a task from, so every embedding scores as a constant guess. Pass a larger "
            "train_size= or stratified splits."
        )


def _splittable(X: Any, transformer: BaseEstimator) -> Any:
    if isinstance(transformer, GraphTransformer) and is_collection(X):
        return Graphs(X)  # Packed once, for all contenders and splits.
    if is_a(X, PYG_BATCH):
        return X.to_data_list()
    return as_graph(X).nodes if is_graph(X) else X
