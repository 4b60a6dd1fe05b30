"""Probes by name, and their tuning on validation samples."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import ParameterGrid
from sklearn.svm import SVC, SVR

from skgcl._part import check_choice
from skgcl.evaluation._logistic import TorchLogisticRegression
from skgcl.evaluation._metrics import Metric
from skgcl.evaluation._splits import Split

_POWERS = [0.01, 0.1, 1, 10, 100, 1000]

# A classifier, a regressor and their grid, which runs from the simplest model so that it wins ties.
_NAMED: dict[str, tuple[BaseEstimator, BaseEstimator | None, dict[str, list[Any]]]] = {
    "logistic": (LogisticRegression(max_iter=3000), None, {"C": _POWERS}),
    "torch-logistic": (TorchLogisticRegression(max_iter=3000), None, {"C": _POWERS}),
    "svm": (SVC(random_state=0), SVR(), {"C": _POWERS}),
    "random-forest": (
        RandomForestClassifier(random_state=0),
        RandomForestRegressor(max_features=1 / 3, random_state=0),
        {"min_samples_leaf": [5, 1]},
    ),
    "ridge": (RidgeClassifier(), Ridge(), {"alpha": _POWERS[::-1]}),
}


class Probe(NamedTuple):
    """A supervised model, and the settings to choose among."""

    estimator: BaseEstimator
    grid: ParameterGrid

    def test_scores(
        self, embedding: Any, y: np.ndarray, split: Split, metrics: dict[str, Metric]
    ) -> dict[str, float]:
        """Fit on the training part, choose on validation by the first metric, and test once."""
        if y.ndim == 2:
            return self._mean_over_tasks(embedding, y, split, metrics)
        train, valid, test = ((embedding[part], y[part]) for part in split)
        chooser = next(iter(metrics.values())).scorer
        fitted = (clone(self.estimator).set_params(**cell).fit(*train) for cell in self.grid)
        best = max(fitted, key=lambda model: np.nan_to_num(chooser(model, *valid), nan=-np.inf))
        return {name: metric.sign * metric.scorer(best, *test) for name, metric in metrics.items()}

    def _mean_over_tasks(
        self, embedding: Any, y: np.ndarray, split: Split, metrics: dict[str, Metric]
    ) -> dict[str, float]:
        scores = []
        for number, targets in enumerate(y.T):
            labelled = Split(*(part[~np.isnan(targets[part])] for part in split))
            in_train, in_valid, in_test = (len(np.unique(targets[part])) for part in labelled)
            if in_test < 2:
                continue
            if in_train < 2:
                raise ValueError(
                    f"Task {number} has {in_train} distinct targets in a training part, too few to "
                    "learn from. Pass splits with larger parts, or leave that column out of y."
                )
            probe = self
            if in_valid < 2:  # Nothing to choose by, so the grid's first settings are taken.
                probe = self._replace(grid=[self.grid[0]])
                labelled = labelled._replace(valid=labelled.train)
            scores.append(probe.test_scores(embedding, targets, labelled, metrics))
        if not scores:
            raise ValueError("No task has two distinct targets in a test part. Pass larger parts.")
        return {name: float(np.mean([each[name] for each in scores])) for name in metrics}


def as_probe(probe: Any, param_grid: Any, is_regression: bool) -> Probe:
    """Resolve a probe's name."""
    if hasattr(probe, "fit"):
        return Probe(probe, ParameterGrid(param_grid or {}))
    check_choice("probe", probe, ["auto", *_NAMED])
    if probe == "auto":
        probe = "ridge" if is_regression else "logistic"
    classifier, regressor, grid = _NAMED[probe]
    if is_regression and regressor is None:
        raise ValueError(
            f"probe={probe!r} classifies, but this is a regression. Use 'ridge', 'svm' or "
            "'random-forest'."
        )
    estimator = regressor if is_regression else classifier
    return Probe(estimator, ParameterGrid(grid if param_grid is None else param_grid))
