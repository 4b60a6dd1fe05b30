"""The targets that an embedding is scored on."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier, is_regressor
from sklearn.utils import check_array

from skgcl._graph import pack
from skgcl._io import EXACT_AS_FLOAT
from skgcl.data import Graphs
from skgcl.preprocessing._internal import (
    are_placeholders,
    as_labels,
    as_numbers,
    first_text,
    has_fractions,
    holds_numbers,
    known,
    narrowed,
    task_titles,
    warn_of_doubtful_classes,
)

_REGRESSION_METRICS = ("mae", "rmse", "r2", "explained_var", "neg_me", "neg_root_")


def check_targets(y: Any, n_samples: int) -> np.ndarray:
    """Return a target for each sample, or a row with one for each task.

    Several tasks are floats, or objects if floats would not hold them.
    """
    y = as_labels(y)
    if y.ndim not in (1, 2) or len(y) != n_samples or y.size == 0:
        raise ValueError(
            f"y has shape {y.shape}, but there are {n_samples} samples. Give each one target, or "
            "a row with one for each task."
        )
    if y.size > n_samples:
        if not all(map(holds_numbers, y.T)) or any(map(_has_long_integers, y.T)):
            return y.astype(object)
        y = check_array(as_numbers(y), ensure_all_finite="allow-nan", input_name="y")
        if np.isin(y, (0, 1)).all() and (y.sum(axis=1) == 1).all():
            raise ValueError(
                f"y has shape {y.shape} and is one-hot, so its columns are classes and not tasks. "
                "Pass y.argmax(axis=1)."
            )
        return y
    if (missing := np.flatnonzero(pd.isna(y))).size:
        raise ValueError(
            f"y is missing for {len(missing)} samples, the first at position {missing[0]}. Pass "
            "only the labelled ones, as in graph.nodes[labelled]."
        )
    y = narrowed(y.ravel())
    # What no plain dtype holds, scikit-learn takes for classes only as text.
    return y if y.dtype != object else as_numbers(y) if has_fractions(y) else y.astype(str)


def _has_long_integers(column: np.ndarray) -> bool:
    labels = known(column)
    return labels.dtype.kind in "iuO" and bool((abs(as_numbers(labels)) >= EXACT_AS_FLOAT).any())


def is_regression(y: np.ndarray, probe: Any, metrics: Any) -> bool:
    """Tell numbers from classes, by the probe, the metrics or else the targets."""
    if hasattr(probe, "fit") and (is_regressor(probe) or is_classifier(probe)):
        return is_regressor(probe)
    named = metrics.values() if isinstance(metrics, dict) else np.atleast_1d(metrics)
    if any(isinstance(each, str) and each.startswith(_REGRESSION_METRICS) for each in named):
        return True
    return any(map(has_fractions, y.reshape(len(y), -1).T))


def for_probes(given: Any, y: np.ndarray, for_numbers: bool, is_guessed: bool) -> np.ndarray:
    """Return checked targets as one kind of probe takes them, or say why none serves them all."""
    columns = y.reshape(len(y), -1)
    for title, column in zip(task_titles(given, columns.shape[1]), columns.T, strict=True):
        if not for_numbers and has_fractions(column):
            raise ValueError(
                f"The probe classifies, but {title} has fractions. Score amounts on their own, "
                "with a regressor."
            )
        if for_numbers and (text := first_text(column)) is not None:
            raise ValueError(
                f"This is a regression, but {title} holds {text!r}. Score classes on their own, "
                "and make a bound a number or leave it out."
            )
        if for_numbers and is_guessed and _is_binary(column):
            raise ValueError(
                f"Some tasks have fractions, but {title} has only two whole values. Score classes "
                "and amounts apart, or pass metrics='mae' if all are amounts."
            )
    if for_numbers:
        return y if y.dtype.kind in "iuf" else as_numbers(y)
    warn_of_doubtful_classes(given, columns)
    return y


def _is_binary(column: np.ndarray) -> bool:
    return len(pd.unique(known(column))) == 2 and not has_fractions(column)


def labelled_samples(X: Any, labels: Any) -> tuple[Any, np.ndarray]:
    """Return the samples that have a value in a file's label columns, and their targets."""
    labels = pd.DataFrame(labels)
    rows = np.flatnonzero(labels.notna().any(axis=1).to_numpy() & are_valid(X))
    if labels.iloc[rows].nunique().max() < 2:
        raise ValueError(f"label={labels.columns[0]!r} has fewer than two different values.")
    return X[rows], as_labels(labels.iloc[rows])


def are_valid(X: Any) -> np.ndarray:
    """Return a mask of all samples but the invalid molecules."""
    return ~are_placeholders(pack(X)) if isinstance(X, Graphs) else np.ones(len(X), bool)
