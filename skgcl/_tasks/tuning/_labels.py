"""Labelled samples, and which of them are held out."""

from typing import NamedTuple

import numpy as np

from skgcl._samples import Samples
from skgcl._tasks.tuning._probe import fit_probe
from skgcl._tasks.tuning._targets import Targets

_N_FOLDS = 10


class Labels(NamedTuple):
    """Samples with their labels as numbers, and each label's weight: 0 if it is missing."""

    samples: Samples
    rows: np.ndarray
    """The frozen embedding."""
    codes: np.ndarray
    weights: np.ndarray
    groups: np.ndarray
    """Copies of a sample, and its dates, share a number, and none may validate another."""

    def take(self, which: np.ndarray) -> "Labels":
        """Return some of them, by position."""
        return Labels(self.samples.take(which), *(each[which] for each in self[1:]))

    def probe(self, targets: Targets, calibrate: bool) -> tuple[np.ndarray, np.ndarray]:
        """Fit a linear model to the frozen rows. Return it, and each task's penalty."""
        are_copies = self.samples.times is None and self.samples.features is None
        return fit_probe(*self[1:], targets, are_copies, calibrate)


def folds_of(labels: Labels, is_valid: np.ndarray) -> np.ndarray:
    """Return folds that keep copies together. Of several dates, only the latest are one."""
    if (times := labels.samples.times) is not None and np.ptp(times):
        return is_valid - 1
    groups = np.unique(labels.groups, return_inverse=True)[1]
    return np.random.RandomState(0).permutation(groups.max() + 1)[groups] % _N_FOLDS


def to_validate(labels: Labels, share: float, seed: int) -> np.ndarray:
    """Mark the latest dates, if there are several, and else groups of all kinds of label."""
    if (times := labels.samples.times) is not None and np.ptp(times):
        start = np.quantile(times, 1 - share, method="higher")
        return times >= max(start, np.unique(times)[1])
    firsts, groups = np.unique(labels.groups, return_index=True, return_inverse=True)[1:]
    n_valid = round(share * len(firsts))
    if min(n_valid, len(firsts) - n_valid) < 2:
        return np.zeros(len(groups), bool)
    order = _spread_out(labels.codes[firsts], n_valid, np.random.RandomState(seed))
    return np.isin(groups, order[:n_valid])


def _spread_out(codes: np.ndarray, n_first: int, random: np.random.RandomState) -> np.ndarray:
    """Return an order whose first samples cover the range of the first task's labels evenly."""
    ranked = np.lexsort([random.permutation(len(codes)), codes[:, 0]])
    chosen = ((np.arange(n_first) + random.random_sample(n_first)) * len(codes) / n_first).astype(
        int
    )
    chosen = np.unique(chosen)
    return np.append(ranked[chosen], random.permutation(np.delete(ranked, chosen)))
