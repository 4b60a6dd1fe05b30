"""Metrics by name, as scorers."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax
from sklearn.metrics import get_scorer, get_scorer_names, roc_auc_score

Scorer = Callable[[Any, Any, np.ndarray], float]


class Metric(NamedTuple):
    """A scorer, for which higher is better, and the sign with which to report it."""

    scorer: Scorer
    sign: int = 1


def _roc_auc(probe: Any, X: object, y: np.ndarray) -> float:
    """Average each class against the rest; unlike scikit-learn's, for any kind of classifier."""
    if hasattr(probe, "predict_proba"):
        scores = probe.predict_proba(X)
    else:
        scores = probe.decision_function(X)
        scores = np.c_[-scores, scores] if scores.ndim == 1 else softmax(scores, axis=1)
    areas = [
        roc_auc_score(y == label, column)
        for label, column in zip(probe.classes_, scores.T, strict=True)
        if 0 < (y == label).sum() < len(y)
    ]
    if not areas:  # A part that lacks a rare class.
        return np.nan
    # Two classes have one area, and the first's rounded probabilities would add ties to it.
    return float(areas[-1] if len(probe.classes_) == 2 else np.mean(areas))


_NAMED = {
    "accuracy": Metric(get_scorer("accuracy")),
    "micro_f1": Metric(get_scorer("f1_micro")),
    "macro_f1": Metric(get_scorer("f1_macro")),
    "roc_auc": Metric(_roc_auc),
    "mae": Metric(get_scorer("neg_mean_absolute_error"), sign=-1),
    "rmse": Metric(get_scorer("neg_root_mean_squared_error"), sign=-1),
}
_FOR_CLASSES = ("accuracy", "micro_f1", "macro_f1", "roc_auc")


def as_metrics(metrics: Any, is_regression: bool) -> dict[str, Metric]:
    """Resolve None, a name or scorer, a list of them, or a dict of them."""
    if metrics is None:
        metrics = ["mae"] if is_regression else ["accuracy", "macro_f1"]
    if isinstance(metrics, str) or callable(metrics):
        metrics = [metrics]
    if not isinstance(metrics, Mapping):
        named = {_name_of(metric): metric for metric in metrics}
        if len(named) < len(metrics):
            raise ValueError(f"Two of the metrics {metrics!r} have one name. Pass a dict.")
        metrics = named
    if not metrics:
        raise ValueError("metrics is empty. Name at least one.")
    if is_regression and (wrong := [each for each in metrics.values() if each in _FOR_CLASSES]):
        raise ValueError(
            f"The metric {wrong[0]!r} is for classes, but some targets or metrics are for amounts. "
            "Score classes and amounts apart, the latter by 'mae' or 'rmse'."
        )
    return {name: _as_metric(metric) for name, metric in metrics.items()}


def _name_of(metric: Any) -> str:
    return metric if isinstance(metric, str) else getattr(metric, "__name__", "score")


def _as_metric(metric: Any) -> Metric:
    if callable(metric):
        if getattr(metric, "__module__", "").startswith("sklearn.") and hasattr(metric, "__name__"):
            raise ValueError(f"{metric.__name__} is a metric function. Wrap it in make_scorer.")
        return Metric(metric)
    if metric in _NAMED:
        return _NAMED[metric]
    if metric not in get_scorer_names():
        raise ValueError(
            f"Unknown metric {metric!r}. Choose from {list(_NAMED)} or scikit-learn's scorer "
            "names, or pass a scorer."
        )
    return Metric(partial(_if_defined, get_scorer(metric)))


def _if_defined(scorer: Scorer, probe: Any, X: object, y: np.ndarray) -> float:
    """Give NaN where a scorer of probabilities refuses a part that has other classes."""
    try:
        return scorer(probe, X, y)
    except ValueError:
        if not hasattr(probe, "classes_") or np.array_equal(np.unique(y), probe.classes_):
            raise
        return np.nan
