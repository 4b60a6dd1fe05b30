"""Letting the labels say how much each block of the embedding counts."""

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from skgcl._estimators import Embedder
from skgcl._output import joining_axes, some_of
from skgcl._runtime import without_autocast
from skgcl._samples import Samples
from skgcl._tasks.tuning._targets import Targets

_FEWEST_LABELS, _MOST_LABELS = 30, 2**10
_N_ROUNDS = 12
_PRIOR = 4.0  # The recipe's weight counts like so many well-determined coefficients.
_LEAST_NOISE = 1e-3


def weighed_axes(
    samples: Samples,
    codes: np.ndarray,
    weights: np.ndarray,
    keys: np.ndarray,
    targets: Targets,
    embedder: Embedder,
) -> list[np.ndarray] | None:
    """Return the axes that join the blocks by their use for the labels, if there is a choice.

    Samples with equal `keys` are replicates. They count as their mean, or their agreement would
    pass for a perfect fit.
    """
    model = embedder.model
    _, firsts, owners = np.unique(keys, True, True, axis=0)
    is_plain = samples.kind == model.kind and samples.times is None and not model.is_dated
    if not is_plain or len(model.blocks) < 2 or len(firsts) < _FEWEST_LABELS:
        return None
    y, own = pd.DataFrame(targets.as_numbers(codes)), weights.max(axis=1)
    sums, totals = (each.mul(own, axis=0).groupby(owners.ravel()).sum() for each in (y, y.notna()))
    chosen = some_of(len(firsts))
    blocks = model.scaled_blocks(samples.take(firsts[chosen]).embeddable(), embedder.placement)
    some = some_of(len(chosen), _MOST_LABELS)
    found = most_likely_weights(
        [each[some] for each in blocks],
        (sums / totals).to_numpy(float)[chosen[some]],
        np.bincount(owners.ravel(), own)[chosen[some]],
        np.array([each.weight for each in model.blocks]),
    )
    return joining_axes(blocks, found, model.width)


def most_likely_weights(
    blocks: list[np.ndarray], y: np.ndarray, weights: np.ndarray, prior: np.ndarray
) -> np.ndarray:
    """Maximise the evidence of a ridge regression with a penalty for each block (MacKay, 1992).

    A block's weight is the standard deviation of its coefficients. NaN in y counts as the mean.
    """

    def centred(rows: np.ndarray) -> Tensor:
        mean = np.ma.filled(np.ma.average(np.ma.masked_invalid(rows), 0, weights), 0)
        rows = np.nan_to_num(rows - mean) * np.sqrt(weights / weights.mean())[:, None]
        return torch.from_numpy(rows)

    if not (spread := (targets := centred(y)).std()):
        return prior
    targets, n_outputs = targets / spread, y.shape[1]
    with without_autocast(targets.device):
        kernels = torch.stack([each @ each.T for each in map(centred, blocks)]).flatten(1)
        shares = torch.from_numpy(prior**2 / np.sum(prior**2))
        variances, noise = shares / 4, 0.5
        for _ in range(_N_ROUNDS):
            covariance = (variances @ kernels).view(len(y), -1)
            covariance.diagonal().add_(noise)
            inverse = torch.cholesky_inverse(torch.linalg.cholesky(covariance)).contiguous()
            duals = inverse @ targets
            # For each block, its coefficients' sum of squares, and how many the labels determine.
            squares = variances**2 * (kernels @ (duals @ duals.T).flatten())
            counts = variances * (kernels @ inverse.flatten()) * n_outputs
            if not squares.sum() > 0:
                return prior
            usual = shares * variances.sum()
            variances = (squares + _PRIOR * usual) / (counts + _PRIOR)
            noise *= float(duals.square().sum() / (inverse.trace() * n_outputs))
            noise = max(noise, _LEAST_NOISE)
    return variances.sqrt().numpy()
