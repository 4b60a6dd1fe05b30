"""The encoding of a matrix of numbers or of category codes."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.sparse as sp
from sklearn.preprocessing import StandardScaler

from skgcl._columns import (
    Categories,
    Columns,
    Matrix,
    Values,
    as_matrix,
    encode,
    row_pieces,
    to_dense,
)
from skgcl._storage import record, register

# Wide features with fewer non-zeros than this are taken for bags of words or the like.
_BAG_MAX_DENSITY = 0.15
_BAG_MIN_WIDTH = 64


@record
@dataclass(eq=False)
class MatrixEncoding:
    """The learnt categories and scaling of columns that are known by position."""

    n_columns: int
    categories: Categories | None
    scaling: str | None
    scaler: StandardScaler | None

    @classmethod
    def learn(cls, matrix: Matrix, scaling: str | None, categorical: bool = False) -> Self:
        """Learn from the training rows."""
        n_columns = matrix.shape[1]
        categories = Categories.learn(matrix) if categorical else None
        matrix = encode(matrix, categories).matrix
        if scaling == "auto":
            scaling = None if categorical else choose_scaling(matrix)
        scaler = None
        if scaling == "standard":
            # Centring would fill a sparse matrix.
            scaler = StandardScaler(with_mean=not sp.issparse(matrix))
            for piece in row_pieces(matrix):
                scaler.set_output(transform="default").partial_fit(piece)
            # No weight learns from a constant column, so it must stay 0 whatever it holds later.
            scaler.scale_[(scaler.scale_ == 1) & ~np.isclose(scaler.var_, 1)] = np.inf
        return cls(n_columns, categories, scaling, scaler)

    @property
    def width(self) -> int:
        """The number of columns after encoding."""
        return self.n_columns if self.categories is None else len(self.categories.groups)

    def check(self, values: Values | None, noun: str, user: str) -> None:
        """Require the columns that were learnt from."""
        check_width(values, self.n_columns, noun, user)

    def transform(self, values: Values) -> Columns:
        """Repeat the encoding on any rows."""
        matrix, groups = encode(as_matrix(values), self.categories)
        if self.scaler is not None:
            matrix = self.scaler.transform(to_dense(matrix) if self.scaler.with_mean else matrix)
        elif self.scaling == "row":
            matrix = _unit_rows(matrix)
        return Columns(matrix, groups)


def check_width(values: Values | None, expected: int, noun: str, user: str) -> None:
    """Require a number of columns, in the words that scikit-learn uses."""
    if (width := 0 if values is None else values.shape[1]) != expected:
        raise ValueError(
            f"X has {width} {noun}, but {user} is expecting {expected} {noun} as input. Give it "
            "the same columns as in fit."
        )


def choose_scaling(matrix: Matrix) -> str:
    """Return "row" for binary features and bags, whose rare columns standardising blows up."""
    n_set, is_binary = 0, True
    for piece in row_pieces(matrix):
        values = piece[piece != 0] if isinstance(piece, np.ndarray) else piece.data
        n_set, is_binary = n_set + len(values), is_binary and (values == 1).all()
    n_rows, width = matrix.shape
    is_bag = width >= _BAG_MIN_WIDTH and n_set <= _BAG_MAX_DENSITY * n_rows * width
    return "row" if is_binary or is_bag else "standard"


def _unit_rows(features: Matrix) -> Matrix:
    # In float64, where squares of large float32 values do not overflow.
    if isinstance(features, np.ndarray):
        lengths = np.sqrt(np.einsum("ij,ij->i", features, features, dtype=np.float64))[:, None]
        units = np.empty(features.shape, np.float32)
        return np.multiply(features, 1 / np.where(lengths > 0, lengths, 1), out=units)
    rows = features.astype(np.float64)
    rows.eliminate_zeros()
    layout = rows.indices, rows.indptr
    lengths = np.sqrt(sp.csr_array((rows.data**2, *layout), rows.shape).sum(axis=1))
    values = rows.data * (1 / lengths.clip(min=1e-300)).repeat(np.diff(rows.indptr))
    return sp.csr_array((values.astype(np.float32), *layout), rows.shape)


def _standard_scaler(mean: np.ndarray, scale: np.ndarray, with_mean: bool) -> StandardScaler:
    scaler = StandardScaler(with_mean=with_mean).set_output(transform="default")
    scaler.mean_, scaler.scale_, scaler.n_features_in_ = mean, scale, len(scale)
    return scaler


# As numbers, so that an embedder's file does not depend on scikit-learn's version.
register(
    StandardScaler,
    lambda scaler: {"mean": scaler.mean_, "scale": scaler.scale_, "with_mean": scaler.with_mean},
    _standard_scaler,
)
