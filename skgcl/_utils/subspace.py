"""The strongest directions of a matrix that is known only by its products."""

from collections.abc import Callable
from typing import Any

import numpy as np


def leading_eigenvectors(
    multiply: Callable[[np.ndarray], np.ndarray],
    shape: tuple[int, int],
    *,
    n_rounds: int,
    n_products: int,
    dtype: Any,
) -> tuple[np.ndarray, np.ndarray]:
    """Return about the largest eigenvalues of a symmetric matrix by magnitude, and their vectors.

    `shape` is that of the vectors, of which there are fewer where the rank is lower, or where the
    products of one round take a direction below the rounding of the strongest. For hundreds of
    vectors, this subspace iteration is several times faster than ARPACK.
    """
    random = np.random.RandomState(0)
    basis = random.standard_normal((shape[0], min(shape))).astype(dtype)
    for _ in range(n_rounds):
        for _ in range(n_products):
            basis = multiply(basis)
        squares, directions = np.linalg.eigh((basis.T @ basis).astype(np.float64))
        kept = squares > 10 * np.finfo(dtype).eps * squares.max(initial=0)
        basis = basis @ (directions[:, kept] / np.sqrt(squares[kept])).astype(dtype)
    values, directions = np.linalg.eigh(basis.T @ multiply(basis))
    order = np.argsort(-np.abs(values), kind="stable")
    # The solver's signs are arbitrary, and would make near-equal matrices look unrelated.
    signs = np.where(
        random.standard_normal(len(basis)).astype(dtype) @ basis @ directions < 0, -1, 1
    )
    return values[order], basis @ (directions * signs.astype(dtype))[:, order]
