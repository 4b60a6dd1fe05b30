"""Probes by name, and their tuning on validation samples."""

import copy
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import ParameterGrid
from sklearn.svm import SVC, SVR

from skgcl._utils.part import check_choice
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

_MAX_OFFSET = 100


class Scores(NamedTuple):
    """The first metric on the validation part, and every metric on the test part."""

    valid: float
    test: dict[str, float]


class Probe(NamedTuple):
    """A supervised model, and the settings to choose among."""

    estimator: BaseEstimator
    grid: ParameterGrid
    follows_path: bool = False
    """Whether each fit starts from the last one's solution, which a convex problem allows."""
    refit: bool = False
    """Whether the chosen settings are fitted again with the validation part added."""

    def scores(
        self, embedding: Any, y: np.ndarray, split: Split, metrics: dict[str, Metric]
    ) -> Scores:
        """Fit on the training part, choose on validation by the first metric, and test once."""
        if y.ndim == 2:
            return self._mean_over_tasks(embedding, y, split, metrics)
        if not is_classifier(self.estimator) and np.abs(y.mean()) > _MAX_OFFSET * y.std():
            embedding = embedding.astype(np.float64)  # A ridge gives y the precision of the rows.
        train, valid, test = ((embedding[part], y[part]) for part in split)
        chooser, models = next(iter(metrics.values())), self._fit_each(*train)
        if is_classifier(self.estimator) and len(np.unique(train[1])) < 2:
            models = iter([_constant_guess(y[np.concatenate(split)], train[1][0])])
        rated = ((chooser.scorer(model, *valid), model) for model in models)
        merit, best = max(rated, key=lambda pair: np.nan_to_num(pair[0], nan=-np.inf))
        if self.refit:
            both = np.concatenate([split.train, split.valid])
            best.fit(embedding[both], y[both])
        tests = {name: metric.sign * metric.scorer(best, *test) for name, metric in metrics.items()}
        return Scores(chooser.sign * merit, tests)

    def _fit_each(self, rows: object, targets: np.ndarray) -> Iterator[BaseEstimator]:
        model = clone(self.estimator)
        for cell in self.grid:
            if self.follows_path:
                model = copy.deepcopy(model).set_params(warm_start=True)
            else:
                model = clone(self.estimator)
            yield model.set_params(**cell).fit(rows, targets)

    def _mean_over_tasks(
        self, embedding: Any, y: np.ndarray, split: Split, metrics: dict[str, Metric]
    ) -> Scores:
        scores = []
        for targets in y.T:
            labelled = Split(*(part[~np.isnan(targets[part])] for part in split))
            in_train, in_valid, in_test = (len(np.unique(targets[part])) for part in labelled)
            if in_test < 2 or not in_train:
                continue
            probe = self
            if in_valid < 2:  # Nothing to choose by, so the grid's first settings are taken.
                probe = self._replace(grid=[self.grid[0]], refit=False)
                labelled = labelled._replace(valid=labelled.train)
            scores.append(probe.scores(embedding, targets, labelled, metrics))
        if not scores:
            return Scores(np.nan, dict.fromkeys(metrics, np.nan))
        tests = {name: float(np.mean([each.test[name] for each in scores])) for name in metrics}
        return Scores(float(np.mean([each.valid for each in scores])), tests)


def _constant_guess(targets: np.ndarray, guess: Any) -> BaseEstimator:
    """Return a model that knows all classes, as scorers require, and always names one."""
    return DummyClassifier(strategy="constant", constant=[guess]).fit(targets[:, None], targets)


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
    cells = ParameterGrid(grid if param_grid is None else param_grid)
    follows_path = probe == "logistic" and all(set(cell) == {"C"} for cell in cells)
    return Probe(estimator, cells, follows_path)
