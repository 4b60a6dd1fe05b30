"""The strongest directions of a matrix that is known only by its products."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from skgcl._utils.buffers import empty
from skgcl._utils.dense import matmul

_ROWS_AT_ONCE = 2**12


def leading_eigenvectors(
    multiply: Callable[[Tensor], Tensor],
    shape: tuple[int, int],
    *,
    n_rounds: int,
    n_products: int,
    like: Tensor,
) -> tuple[np.ndarray, Tensor]:
    """Return about the largest eigenvalues of a symmetric matrix by magnitude, and their vectors.

    `shape` is that of the vectors, of which there are fewer where the rank is lower, or where the
    products of one round take a direction below the rounding of the strongest. They have the type
    and the device of `like`. For hundreds of vectors, this subspace iteration is several times
    faster than ARPACK.
    """
    random = np.random.RandomState(0)  # Stored models rely on this start.
    basis = empty((shape[0], min(shape)), like)
    for rows in basis.split(_ROWS_AT_ONCE):
        rows.copy_(torch.from_numpy(random.standard_normal(rows.shape)))
    for _ in range(n_rounds):
        for _ in range(n_products):
            basis = multiply(basis)
        squares, directions = _decomposed(matmul(basis.T, basis))
        kept = squares > 10 * torch.finfo(like.dtype).eps * squares.max(initial=0)
        if not kept.any():
            return np.zeros(0), basis[:, :0]
        basis = _turned(basis, directions[:, kept] / np.sqrt(squares[kept]))
    values, directions = _decomposed(matmul(basis.T, multiply(basis)))
    order = np.argsort(-np.abs(values), kind="stable")
    # The solver's signs are arbitrary, and would make near-equal matrices look unrelated.
    probe = torch.from_numpy(random.standard_normal((1, len(basis)))).to(basis)
    signs = np.where(matmul(probe, basis).cpu().numpy() @ directions < 0, -1, 1)
    return values[order], _turned(basis, (directions * signs)[:, order])


def _decomposed(small: Tensor) -> tuple[np.ndarray, np.ndarray]:
    return np.linalg.eigh(small.cpu().double().numpy())


def _turned(basis: Tensor, matrix: np.ndarray) -> Tensor:
    return matmul(basis, torch.from_numpy(matrix).to(basis))
