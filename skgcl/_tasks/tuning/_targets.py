"""Labels as numbers: a column for each task, in which NaN is a missing label."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy.sparse as sp
import torch
from scipy.special import softmax
from sklearn.utils import check_array
from sklearn.utils.multiclass import check_classification_targets
from torch import Tensor
from torch.nn import functional as F

from skgcl._columns import from_tensor
from skgcl._storage import record
from skgcl._utils.part import check_choice


def as_columns(y: Any, user: str) -> np.ndarray:
    """Return y with a column for each task."""
    if y is None:
        raise ValueError(f"{user} requires y to be passed, but the target y is None.")
    if sp.issparse(y):
        raise ValueError("y is sparse, in which a 0 and a missing label look alike. Make it dense.")
    y = from_tensor(y)
    has_gaps = isinstance(y, list | tuple) and pd.isna(np.asarray(y, object)).any()
    y = np.asarray(y, object if has_gaps else None)
    if y.dtype.kind == "c":
        raise ValueError("Complex data not supported in y. Split it into two targets.")
    if y.ndim not in (1, 2) or not y.size:
        raise ValueError(f"y has shape {y.shape}. Give each sample a label, or a row of them.")
    columns = y.reshape(len(y), -1)
    if (is_empty := pd.isna(columns).all(axis=0)).any():
        raise ValueError(
            f"Input y contains NaN throughout its column {is_empty.argmax()}. Label some samples."
        )
    return columns


@record
@dataclass(eq=False)
class ClassTargets:
    """A network gives a logit for each class of each task."""

    classes: list[np.ndarray]

    @classmethod
    def learn(cls, y: np.ndarray, weights: np.ndarray) -> Self:
        """Learn from the training labels."""
        classes = []
        for column in y.T:
            known = column[~pd.isna(column)]
            if known.dtype == object and (
                len(known) < len(column) or pd.api.types.infer_dtype(known) == "boolean"
            ):
                known = np.array(known.tolist())
            check_classification_targets(known)
            if len(np.unique(known[weights[~pd.isna(column)] > 0])) < 2:
                raise ValueError(f"y has only one class, {known[0]!r}, and a classifier needs 2.")
            classes.append(np.unique(known))
        return cls(classes)

    @property
    def sizes(self) -> list[int]:
        """Each task's number of outputs."""
        return list(map(len, self.classes))

    def encode(self, y: np.ndarray) -> np.ndarray:
        """Return each label's place among its task's classes."""
        places = [
            pd.Index(known).get_indexer(column)
            for known, column in zip(self.classes, y.T, strict=True)
        ]
        return np.where(pd.isna(y), np.nan, np.column_stack(places))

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
        for task, (known, given) in enumerate(zip(self.classes, by_task, strict=True)):
            rows = np.flatnonzero(~np.isnan(codes[:, task]))
            places = codes[rows, task].astype(int)
            if given == "balanced":
                masses = np.bincount(places, weights[rows], len(known))
                factors[rows, task] = masses.mean() / np.where(masses > 0, masses, np.inf)[places]
            elif given is not None:
                for name in given:
                    check_choice("A key of class_weight", name, known.tolist())
                factors[rows, task] = np.array([given.get(name, 1) for name in known.tolist()])[
                    places
                ]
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
    def learn(cls, y: np.ndarray, weights: np.ndarray) -> Self:
        """Learn from the training labels."""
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

    def losses(self, outputs: Tensor, codes: Tensor) -> Tensor:
        """Return each label's squared error."""
        return (outputs - codes.nan_to_num()) ** 2


Targets = ClassTargets | RegressionTargets


def _numbers(y: np.ndarray) -> np.ndarray:
    y = np.where(pd.isna(y), np.nan, y) if y.dtype == object else y
    return check_array(y, dtype=np.float64, ensure_all_finite="allow-nan", input_name="y")
