"""Columns of category codes, as one-hot columns."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from skgcl._columns._validation import Matrix, to_dense
from skgcl._utils.messages import warn

# Bounds the width when a column of ids or counts is taken for categories.
MAX_PER_COLUMN = 256


class Columns(NamedTuple):
    """An encoder's input on the host."""

    matrix: Matrix
    groups: np.ndarray | None = None
    """For one-hot categories, the variable that each column belongs to."""


@dataclass(eq=False)
class Categories:
    """Each column's codes. A linear layer on the result is a sum of embedding tables.

    A masked, unknown or very rare code has no column set. That is a token of its own, unlike the
    code 0, which is a real category.
    """

    values: list[np.ndarray]

    @classmethod
    def learn(cls, codes: Matrix) -> Self:
        """Note the most frequent codes of each column."""
        kept = []
        for number, column in enumerate(to_dense(codes).T):
            values, counts = np.unique(column, return_counts=True)
            if len(values) > MAX_PER_COLUMN:
                warn(
                    f"Categorical column {number} has {len(values)} codes, and only the "
                    f"{MAX_PER_COLUMN} most frequent are told apart. If they are counts, cast "
                    "them to float; if ids, pass a sparse identity matrix as features."
                )
            kept.append(np.sort(values[np.argsort(-counts, kind="stable")[:MAX_PER_COLUMN]]))
        return cls(kept)

    @property
    def groups(self) -> np.ndarray:
        """The original column that each one-hot column comes from."""
        return np.repeat(np.arange(len(self.values)), [len(values) for values in self.values])

    def one_hot(self, codes: Matrix) -> sp.csr_array:
        """Return a sparse matrix with a column for each learnt code."""
        codes, start = to_dense(codes), 0
        places, is_known = np.empty(codes.shape, np.int32), np.empty(codes.shape, bool)
        for number, (column, values) in enumerate(zip(codes.T, self.values, strict=True)):
            own = np.minimum(values.searchsorted(column), len(values) - 1)
            places[:, number], is_known[:, number] = start + own, values[own] == column
            start += len(values)
        pointers = np.concatenate([[0], is_known.sum(axis=1).cumsum()])
        ones = np.ones(pointers[-1], np.float32)
        return sp.csr_array((ones, places[is_known], pointers), (len(codes), start))


def encode(matrix: Matrix, categories: Categories | None) -> Columns:
    """Return codes as one-hot columns, and numbers as they are."""
    if categories is None:
        return Columns(matrix)
    return Columns(categories.one_hot(matrix), categories.groups)
