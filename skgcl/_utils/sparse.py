"""Single entries of sparse matrices and their products, at a cost that no long row blows up."""

from collections.abc import Iterator

import numpy as np
import scipy.sparse as sp

_ENTRIES_AT_ONCE = 2**19


def pieces(costs: np.ndarray, limit: int) -> Iterator[np.ndarray]:
    """Cut some items into runs, each of which costs at most the limit and one item more."""
    bounds = np.flatnonzero(np.diff((np.cumsum(costs) - costs) // limit)) + 1
    return iter(np.split(np.arange(len(costs)), bounds) if len(costs) else [])


def entries(matrix: sp.csr_array, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Return ``matrix[rows, columns]`` by bisection, where scipy would scan a hub's whole row."""
    if not matrix.nnz:
        return np.zeros(len(rows), matrix.dtype)
    if not matrix.has_canonical_format:
        (matrix := matrix.copy()).sum_duplicates()
    low, ends = matrix.indptr[rows].astype(np.int64), matrix.indptr[rows + 1]
    high, last = ends.astype(np.int64), matrix.nnz - 1
    for _ in range(int((high - low).max(initial=0)).bit_length()):
        middle = (low + high) // 2
        is_before = (matrix.indices[np.minimum(middle, last)] < columns) & (low < high)
        low, high = np.where(is_before, middle + 1, low), np.where(is_before, high, middle)
    places = np.minimum(low, last)
    return matrix.data[places] * ((low < ends) & (matrix.indices[places] == columns))


def row_products(
    left: sp.csr_array,
    right: sp.csr_array,
    of_left: np.ndarray,
    of_right: np.ndarray,
    weights: np.ndarray | None = None,
) -> np.ndarray:
    """Return ``left[of_left] * right[of_right] @ weights``, by default with a column of ones.

    Only the shorter row of each pair is listed.
    """
    weights = np.ones((left.shape[1], 1)) if weights is None else weights
    sums, sides = np.empty((len(of_left), weights.shape[1])), [(left, of_left), (right, of_right)]
    lengths = np.stack([matrix.indptr[rows + 1] - matrix.indptr[rows] for matrix, rows in sides])
    for side in (0, 1):
        (short, own), (long, other) = sides[side], sides[1 - side]
        chosen = np.flatnonzero(lengths.argmin(axis=0) == side)
        for piece in pieces(lengths[side, chosen], _ENTRIES_AT_ONCE):
            listed = short[own[pairs := chosen[piece]]]
            partners = other[pairs].repeat(np.diff(listed.indptr))
            listed.data = listed.data * entries(long, partners, listed.indices)
            sums[pairs] = listed @ weights
    return sums


def rescaled(
    matrix: sp.csr_array, of_rows: np.ndarray, of_columns: np.ndarray | None = None
) -> sp.csr_array:
    """Multiply rows and columns by factors, in float32. The result shares the pattern."""
    values = of_rows.astype(np.float32).repeat(np.diff(matrix.indptr))
    values *= matrix.data
    if of_columns is not None:
        values *= of_columns.astype(np.float32).take(matrix.indices)
    return sp.csr_array((values, matrix.indices, matrix.indptr), matrix.shape)
