"""From a user's arrays to finite float32 matrices, dense or sparse."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import scipy.sparse as sp
import torch

from skgcl._utils.dense import matmul

Matrix: TypeAlias = np.ndarray | sp.csr_array

# Beyond these limits a dense product with the first weight matrix is the faster one.
_SPARSE_MAX_DENSITY = 0.15
_SPARSE_MIN_WIDTH = 64
_CELLS_PER_PIECE = 2**24


def from_tensor(values: object) -> Any:
    """Return a tensor as a numpy or scipy array, and anything else unchanged."""
    if not isinstance(values, torch.Tensor):
        return values
    values = values.detach().cpu()
    if values.dtype == torch.bfloat16:
        values = values.float()
    if values.layout == torch.strided:
        return values.numpy()
    entries = values.to_sparse_coo().coalesce()
    coordinates = tuple(entries.indices().numpy())
    return sp.csr_array((entries.values().numpy(), coordinates), shape=tuple(values.shape))


def to_dense(matrix: Matrix) -> np.ndarray:
    """Return a matrix as an array, expanding a sparse one."""
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Multiply matrices on torch's threads. numpy's would go on spinning and slow the encoder."""
    dtype = np.result_type(left, right)
    factors = (torch.from_numpy(np.require(each, dtype, ["C", "W"])) for each in (left, right))
    return matmul(*factors).numpy()


def row_pieces(matrix: Matrix) -> Iterator[Matrix]:
    """Yield a sparse matrix whole, and a dense one, which may be memory-mapped, in pieces."""
    if sp.issparse(matrix):
        yield matrix
        return
    n_rows = max(_CELLS_PER_PIECE // matrix.shape[1], 1)
    for start in range(0, len(matrix), n_rows):
        yield matrix[start : start + n_rows]


def host_ranges(starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """Join ``arange(start, stop)`` for each pair, on the host."""
    lengths = stops - starts
    return np.arange(lengths.sum()) + np.repeat(stops - np.cumsum(lengths), lengths)


def check_features(features: Any) -> Matrix | None:
    """Return a finite float32 copy of the features, sparse if given so or if mostly zero."""
    if features is None:
        return None
    if _is_mapped(features) and all(np.isfinite(piece).all() for piece in row_pieces(features)):
        return features
    matrix = as_finite_matrix(features, "The node features", "node")
    if matrix.shape[1] == 0:
        return None
    is_wide_and_dense = isinstance(matrix, np.ndarray) and matrix.shape[1] >= _SPARSE_MIN_WIDTH
    if is_wide_and_dense and np.count_nonzero(matrix) <= _SPARSE_MAX_DENSITY * matrix.size:
        return sp.csr_array(matrix)
    return matrix


def _is_mapped(features: Any) -> bool:
    """Tell whether features are a file that can be used where it lies, with no copy."""
    is_read_only = isinstance(features, np.memmap) and features.mode == "r"
    return (
        is_read_only and features.dtype == np.float32 and features.ndim == 2 and features.size > 0
    )


def as_index(ids: Any) -> pd.Index:
    """Return ids as a flat index that keeps each one's type."""
    if isinstance(ids, pd.Index):
        return ids
    return pd.Index(from_tensor(ids), tupleize_cols=False, copy=True)


def as_finite_matrix(values: object, subject: str, row_name: str) -> Matrix:
    """Return a float32 copy, or name the first cell that is not a finite number."""
    values = from_tensor(values)
    if np.iscomplexobj(values):
        raise ValueError(f"{subject} are complex. Split them into real and imaginary columns.")
    matrix: Matrix
    with np.errstate(over="ignore"):  # An overflow is reported below, with its position.
        if sp.issparse(values):
            matrix = sp.csr_array(values, dtype=np.float32, copy=True)
            matrix.sum_duplicates()
            matrix.eliminate_zeros()
        else:
            matrix = _as_dense_matrix(values, subject, row_name)
    if not np.isfinite(matrix if isinstance(matrix, np.ndarray) else matrix.data).all():
        cells = sp.coo_array(matrix)
        cell = np.isfinite(cells.data).argmin()
        fault = "NaN" if np.isnan(cells.data[cell]) else "infinity (or a value beyond float32)"
        raise ValueError(
            f"{subject} contain {fault} at {row_name} {cells.row[cell]}, column "
            f"{cells.col[cell]}. Impute or remove such values first."
        )
    return matrix


def _as_dense_matrix(values: object, subject: str, row_name: str) -> np.ndarray:
    try:
        matrix = np.array(values, dtype=np.float32, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"{subject} are not a table of numbers ({error}). Encode text and missing values "
            f"first, and give every {row_name} equally many values."
        ) from error
    if matrix.ndim not in (1, 2):
        raise ValueError(f"{subject} have shape {matrix.shape}. Give one row per {row_name}.")
    return matrix[:, None] if matrix.ndim == 1 else matrix
