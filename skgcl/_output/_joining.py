"""Several blocks as one embedding: the principal components of all side by side."""

import numpy as np
import scipy.linalg
import torch

from skgcl._utils.dense import matmul
from skgcl._utils.workplace import device_for

ROWS_TO_LEARN_FROM = 2**13
# Directions with less than this share of the largest variance are rounding.
_NOISE = 1e-7


def some_of(n_samples: int, count: int = ROWS_TO_LEARN_FROM) -> np.ndarray:
    """Return the sorted positions of at most so many samples, always the same."""
    return np.sort(np.random.RandomState(0).choice(n_samples, min(count, n_samples), False))


def joining_axes(
    blocks: list[np.ndarray], weights: np.ndarray, width: int, length: float = 1
) -> list[np.ndarray]:
    """Return the map from each block's scaled rows to its share of the embedding."""
    shares = weights / np.linalg.norm(weights) * length
    rows = np.hstack([share * own for share, own in zip(shares, blocks, strict=True)], dtype="f")
    pieces = np.split(_principal_axes(rows, width), np.cumsum([b.shape[1] for b in blocks])[:-1])
    return [(share * piece).astype(np.float32) for share, piece in zip(shares, pieces, strict=True)]


def _principal_axes(rows: np.ndarray, width: int) -> np.ndarray:
    """Span the rows' `width` strongest directions, in columns of about equal variance."""
    is_wide = len(rows) < rows.shape[1]
    matrix = torch.from_numpy(rows).to(device_for(4 * rows.nbytes))
    gram = matmul(matrix, matrix.T) if is_wide else matmul(matrix.T, matrix)
    # torch's solver can return NaN on the CPU where many columns are 0.
    variances, directions = scipy.linalg.eigh(gram.cpu().numpy(), driver="evd")
    kept = np.flatnonzero(variances > _NOISE * variances[-1])[::-1][:width]
    axes = directions[:, kept]
    if is_wide:
        axes = rows.T @ axes / np.sqrt(variances[kept])
    # A solver's signs are arbitrary, and would make near-equal fits look unrelated.
    axes *= np.sign(np.random.RandomState(0).standard_normal(len(axes)) @ axes)
    # Unrotated, a StandardScaler after this would raise the weakest directions to the strongest.
    rotation, _ = np.linalg.qr(np.random.RandomState(0).standard_normal((width, len(kept))))
    return axes @ rotation.T
