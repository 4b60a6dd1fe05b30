"""A label-free measure of an embedding."""

import numpy as np

# Singular values this small, relative to the embedding's size, are float32 rounding.
_NOISE = 1e-6
# A rank near 1 is collapse only if there were rows and columns for many more directions.
_COLLAPSED_RANK = 1.5
_MIN_ROOM = 16
_MAX_CHECKED_ROWS = 10_000


def effective_rank(embedding: np.ndarray) -> float:
    """Return the exponential of the entropy of the centred rows' normalised singular values."""
    rows = embedding.astype(np.float64)
    noise = _NOISE * np.linalg.norm(rows)
    rows -= rows.mean(axis=0)
    gram = rows.T @ rows if rows.shape[1] <= len(rows) else rows @ rows.T
    values = np.sqrt(np.linalg.eigvalsh(gram).clip(min=0))
    values = values[values > noise]
    if values.size == 0:
        return 0.0
    shares = values / values.sum()
    return float(np.exp(-(shares * np.log(shares)).sum()))


def describe_collapse(embedding: np.ndarray) -> str | None:
    """Say how an embedding has collapsed, if it has."""
    rank = effective_rank(embedding[:: len(embedding) // _MAX_CHECKED_ROWS + 1])
    if rank == 0:
        return "every sample has the same vector"
    if rank < _COLLAPSED_RANK and min(embedding.shape) >= _MIN_ROOM:
        return f"its {embedding.shape[1]} columns have an effective rank of {rank:.2f}"
    return None
