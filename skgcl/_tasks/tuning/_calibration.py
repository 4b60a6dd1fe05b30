"""Making a classifier as sure as it is right, by temperature scaling."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

_WIDEST = np.log(20)
_PRIOR = 0.5  # Times the squared logarithm of the factor, in units of one label's loss.


def sharpness(
    logits: np.ndarray, y: np.ndarray, weights: np.ndarray, base: np.ndarray | float = 0
) -> tuple[float, float]:
    """Return the best factor for held-out logits' distances from `base`, and its mean loss."""
    weights, size = weights / weights.mean(), logits.shape[1]
    # As in Platt's method, n labels without an error promise n + 1 in n + 2, and not certainty.
    true = (len(y) * np.eye(size)[y.astype(int)] + 2 / size) / (len(y) + 2)

    def loss(log_factor: float) -> float:
        scaled = log_softmax(base + np.exp(log_factor) * (logits - base), axis=1)
        return (_PRIOR * log_factor**2 - (true * scaled).sum(axis=1) @ weights) / len(y)

    best = minimize_scalar(loss, bounds=(-_WIDEST, _WIDEST), method="bounded")
    return float(np.exp(best.x)), float(best.fun)
