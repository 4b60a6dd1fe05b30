"""The targets that an embedding is scored on."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier, is_regressor
from sklearn.utils import check_array
from sklearn.utils.multiclass import type_of_target

from skgcl._columns import from_tensor

_REGRESSION_METRICS = ("mae", "rmse", "r2", "explained_var", "neg_me", "neg_root_")


def check_targets(y: Any, n_samples: int) -> np.ndarray:
    """Return a target for each sample, or a row with one for each task."""
    y = np.asarray(from_tensor(y))
    if y.ndim not in (1, 2) or len(y) != n_samples or y.size == 0:
        raise ValueError(
            f"y has shape {y.shape}, but there are {n_samples} samples. Give each one target, or "
            "a row with one for each task."
        )
    if y.size > n_samples:
        y = check_array(y, dtype=np.float64, ensure_all_finite="allow-nan", input_name="y")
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
    return y.ravel()


def is_regression(y: np.ndarray, probe: Any, metrics: Any) -> bool:
    """Tell numbers from classes, by the probe, the metrics or else the targets."""
    if hasattr(probe, "fit") and (is_regressor(probe) or is_classifier(probe)):
        return is_regressor(probe)
    named = metrics.values() if isinstance(metrics, dict) else np.atleast_1d(metrics)
    if any(isinstance(each, str) and each.startswith(_REGRESSION_METRICS) for each in named):
        return True
    return type_of_target(y[~pd.isna(y)]) == "continuous"


def labelled_samples(X: Any, labels: Any) -> tuple[Any, np.ndarray]:
    """Return the samples that have a value in a file's label columns, and their targets."""
    labels = pd.DataFrame(labels)
    is_labelled = labels.notna().any(axis=1).to_numpy()
    labels = labels[is_labelled]
    are_numbers = all(kind.kind in "biuf" for kind in labels.dtypes)
    if labels.shape[1] > 1 and not are_numbers:
        raise ValueError("Several label= columns must all hold numbers. Score them one at a time.")
    if labels.nunique().max() < 2:
        raise ValueError(f"label={labels.columns[0]!r} has fewer than two different values.")
    y = labels.to_numpy(float, na_value=np.nan) if are_numbers else labels.to_numpy(str)
    return X[np.flatnonzero(is_labelled)], y
