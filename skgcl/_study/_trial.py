"""One estimator with one seed on one data set."""

import hashlib
import json
import time
import warnings
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import torch

from skgcl._estimators import GraphTransformer
from skgcl._methods import find_estimator
from skgcl._study._config import Protocol
from skgcl._study._source import Dataset, Source, read
from skgcl.augment import Views
from skgcl.evaluation import Splits, random_split
from skgcl.evaluation._internal import (
    Metric,
    Probe,
    as_metrics,
    as_probe,
    check_targets,
    embed_for_each,
    fold_split,
    is_regression,
    score_each,
)


@dataclass(frozen=True, eq=False)
class Trial:
    """What one row of a study's table is the result of."""

    source: Source
    name: str
    """The estimator's name, or the baseline's."""
    estimator: str
    params: dict[str, Any]
    seed: int
    protocol: Protocol

    @property
    def description(self) -> dict[str, Any]:
        """The row's first columns; ``trial`` is a hash of all that the result depends on."""
        protocol = {key: value for key, value in asdict(self.protocol).items() if value is not None}
        columns = {
            "dataset": self.source.name,
            "name": self.name,
            "estimator": self.estimator,
            "params": json.dumps(self.params, sort_keys=True),
            "seed": self.seed,
            "protocol": json.dumps(protocol, sort_keys=True),
        }
        digest = hashlib.sha256(json.dumps([columns, self.source.identity]).encode())
        return {"trial": digest.hexdigest()[:12]} | columns

    def run(self) -> dict[str, Any]:
        """Return the row, with an ``error`` in place of the scores if the trial fails."""
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            try:
                outcome = self._score()
            except Exception as error:
                outcome = {"error": f"{type(error).__name__}: {error}"}
        said = (str(each.message) for each in caught if issubclass(each.category, UserWarning))
        return self.description | outcome | {"warnings": " ".join(dict.fromkeys(said))}

    def _score(self) -> dict[str, Any]:
        dataset = read(self.source)
        y, splits, probe, metrics = prepare_scoring(dataset, self.protocol)
        estimator = make_estimator(self.estimator, self.params | {"random_state": self.seed})
        start = time.perf_counter()
        embeddings, fitted = embed_for_each(estimator, dataset.X, splits)
        seconds = time.perf_counter() - start
        scores = score_each(embeddings, y, splits, probe, metrics)
        (metric,) = metrics
        tests = [each.test[metric] for each in scores]
        return {
            "metric": metric,
            "valid": float(np.mean([each.valid for each in scores])),
            "test": float(np.mean(tests)),
            "test_std": float(np.std(tests)),
            "n_splits": len(splits),
            "epochs": getattr(fitted, "n_iter_", 0),
            "seconds": round(seconds, 1),
            "device": fitted.device_,
            "threads": torch.get_num_threads(),
        }


def make_estimator(name: str, params: dict[str, Any]) -> GraphTransformer:
    """Build an estimator from a config's values, in which two augmentations are two views."""
    if isinstance(views := params.get("augmentation"), list):
        if len(views) != 2:
            raise ValueError(f"augmentation={views} must be one string, or one for each view.")
        params = params | {"augmentation": Views(*views)}
    return find_estimator(name)().set_params(**params)


def prepare_scoring(
    dataset: Dataset, protocol: Protocol
) -> tuple[np.ndarray, Splits, Probe, dict[str, Metric]]:
    """Resolve a protocol for a data set."""
    y = check_targets(dataset.y, len(dataset.X))
    metric = protocol.metric or dataset.metric
    for_numbers = is_regression(y, protocol.probe, metric)
    if for_numbers and y.dtype.kind not in "biuf":
        raise ValueError(f"Its targets are classes, such as {str(y[0])!r}. Choose another metric.")
    probe = as_probe(protocol.probe, protocol.param_grid, for_numbers)
    metrics = dict([next(iter(as_metrics(metric, for_numbers).items()))])
    splits, X = dataset.splits, dataset.X if dataset.groups_copies else len(y)
    if protocol.splits == "random":
        splits = random_split(X, **protocol.sizes)
    elif protocol.splits == "folds":
        splits = fold_split(y, stratify=not for_numbers and y.ndim == 1, X=X, **protocol.sizes)
    elif splits is None:
        raise ValueError('It has no official splits. Set protocol.splits to "random" or "folds".')
    return y, splits, probe._replace(refit=protocol.refit), metrics
