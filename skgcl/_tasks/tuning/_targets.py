"""Labels as numbers: a column for each task, in which NaN is a missing label."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy.sparse as sp
import torch
from pandas.api.types import infer_dtype
from scipy.special import softmax
from sklearn.utils import check_array
from sklearn.utils.multiclass import check_classification_targets
from torch import Tensor
from torch.nn import functional as F

from skgcl._storage import record
from skgcl._utils.messages import abridged, warn
from skgcl.exceptions import ParameterWarning
from skgcl.preprocessing._internal import as_labels, first_text, has_fractions, known


def as_columns(y: Any, user: str) -> np.ndarray:
    """Return y with a column for each task."""
    if y is None:
        raise ValueError(f"{user} requires y to be passed, but the target y is None.")
    if sp.issparse(y):
        raise ValueError("y is sparse, in which a 0 and a missing label look alike. Make it dense.")
    y = as_labels(y)
    if y.dtype.kind == "c":
        raise ValueError("Complex data not supported in y. Split it into two targets.")
    if y.ndim not in (1, 2) or not y.size:
        raise ValueError(f"y has shape {y.shape}. Give each sample a label, or a row of them.")
    return y.reshape(len(y), -1)


@record
@dataclass(eq=False)
class ClassTargets:
    """A network gives a logit for each class of each task."""

    classes: list[np.ndarray]

    @classmethod
    def learn(cls, y: np.ndarray, weights: np.ndarray, titles: list[str]) -> Self:
        """Learn from the training labels. Messages call each task by its title."""
        classes = []
        for column, title in zip(y.T, titles, strict=True):
            labels = _checked_classes(column, title)
            if len(np.unique(labels[weights[~pd.isna(column)] > 0])) < 2:
                raise ValueError(
                    f"{title} has only one class, {labels[:1].tolist()[0]!r}, and a classifier "
                    "needs 2. Label samples of another class."
                )
            classes.append(np.unique(labels))
        return cls(classes)

    @property
    def sizes(self) -> list[int]:
        """Each task's number of outputs."""
        return list(map(len, self.classes))

    def encode(self, y: np.ndarray) -> np.ndarray:
        """Return each label's place among its task's classes."""
        codes = np.full(y.shape, np.nan)
        for task, (classes, column) in enumerate(zip(self.classes, y.T, strict=True)):
            codes[~pd.isna(column), task] = np.searchsorted(classes, known(column))
        return codes

    def as_numbers(self, codes: np.ndarray) -> np.ndarray:
        """Return a column for each class, which is NaN where its task has no label."""
        tasks = zip(codes.T[:, :, None], self.sizes, strict=True)
        return np.hstack([np.where(np.isnan(own), np.nan, own == np.arange(n)) for own, n in tasks])

    def class_weights(
        self, codes: np.ndarray, weights: np.ndarray, class_weight: Any
    ) -> np.ndarray:
        """Return a factor for each label."""
        by_task = (
            class_weight if isinstance(class_weight, list) else [class_weight] * len(self.classes)
        )
        if len(by_task) != len(self.classes):
            raise ValueError(
                f"class_weight has {len(by_task)} entries for {len(self.classes)} tasks. Give "
                "each task one."
            )
        factors = np.ones(codes.shape)
        for task, (classes, given) in enumerate(zip(self.classes, by_task, strict=True)):
            rows = np.flatnonzero(~np.isnan(codes[:, task]))
            places = codes[rows, task].astype(int)
            if given == "balanced":
                masses = np.bincount(places, weights[rows], len(classes))
                factors[rows, task] = masses.mean() / np.where(masses > 0, masses, np.inf)[places]
            elif given is not None:
                factors[rows, task] = _weights_by_name(given, classes.tolist())[places]
        return factors

    def losses(self, outputs: Tensor, codes: Tensor) -> Tensor:
        """Return each label's cross-entropy."""
        tasks = zip(outputs.split(self.sizes, dim=1), codes.nan_to_num().long().T, strict=True)
        return torch.stack([F.cross_entropy(*task, reduction="none") for task in tasks], dim=1)

    def probabilities(self, outputs: np.ndarray) -> list[np.ndarray]:
        """Return each task's."""
        return [
            softmax(each, axis=1) for each in np.split(outputs, np.cumsum(self.sizes)[:-1], axis=1)
        ]


@record
@dataclass(eq=False)
class RegressionTargets:
    """A network gives each task's standardised number."""

    mean: np.ndarray
    scale: np.ndarray

    @classmethod
    def learn(cls, y: np.ndarray, weights: np.ndarray, titles: list[str]) -> Self:
        """Learn from the training labels. Messages call each task by its title."""
        for column, title in zip(y.T, titles, strict=True):
            if (text := first_text(column)) is not None:
                raise ValueError(
                    f"{title} holds {text!r}, which is no number. Make a bound a number and a "
                    "missing label NaN, or give classes to FineTunedClassifier."
                )
        numbers = np.ma.masked_invalid(_numbers(y))
        mean = np.ma.filled(np.ma.average(numbers, 0, weights), 0)
        scale = np.sqrt(np.ma.filled(np.ma.average((numbers - mean) ** 2, 0, weights), 0))
        return cls(mean, np.where(scale > 0, scale, 1))

    @property
    def sizes(self) -> list[int]:
        """Each task's number of outputs."""
        return [1] * len(self.mean)

    def encode(self, y: np.ndarray) -> np.ndarray:
        """Standardise the labels."""
        return (_numbers(y) - self.mean) / self.scale

    def as_numbers(self, codes: np.ndarray) -> np.ndarray:
        """Return the codes, which are numbers."""
        return codes

    def losses(self, outputs: Tensor, codes: Tensor) -> Tensor:
        """Return each label's squared error."""
        return (outputs - codes.nan_to_num()) ** 2


Targets = ClassTargets | RegressionTargets


def _checked_classes(column: np.ndarray, title: str) -> np.ndarray:
    """Return a task's labels that are not missing, if they are all of one kind."""
    labels = known(column)
    if has_fractions(column):
        raise ValueError(
            f"Unknown label type: continuous. {title} has fractions, so it holds amounts and not "
            "classes. Give those to FineTunedRegressor, apart from any columns of classes."
        )
    if (kind := infer_dtype(labels)).startswith("mixed"):
        examples = list({type(each): each for each in labels}.values())
        raise ValueError(
            f"Unknown label type: {title} mixes values such as {examples}. Make all classes text "
            "or all whole numbers, and a missing label None."
        )
    if kind not in ("string", "integer"):
        check_classification_targets(labels)
    is_given_as_text = kind == "string" and column.dtype == object and len(labels) == len(column)
    return column if is_given_as_text else labels


def _weights_by_name(given: dict[Any, float], classes: list[Any]) -> np.ndarray:
    """Return each class's weight. A key may be a class that only other folds have."""
    absent = [name for name in given if name not in classes]
    if absent and (unnamed := [name for name in classes if name not in given]):
        message = (
            f"class_weight names {abridged(absent)}, which y lacks, and not {abridged(unnamed)}, "
            "which it has. Correct the keys, or if only other folds have them, name every class."
        )
        if len(absent) == len(given):
            raise ValueError(message)
        warn(message, ParameterWarning)
    return np.array([given.get(name, 1) for name in classes])


def _numbers(y: np.ndarray) -> np.ndarray:
    y = np.where(pd.isna(y), np.nan, y) if y.dtype == object else y
    return check_array(y, dtype=np.float64, ensure_all_finite="allow-nan", input_name="y")
