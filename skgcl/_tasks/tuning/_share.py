"""How far to trust the network, by validation labels that have also chosen its weights."""

import numpy as np

SHARES = np.linspace(0, 1, 11)
_LEAST_TO_VALIDATE, _N_FOLDS = 10, 5
# The final probe has the validation labels too, and the network never. So where the labels leave
# the share in doubt, a small one is the more likely.
_DOUBT = 4.0


class CrossFitted:
    """Each validation fold's outputs, from the check that was best on the other folds.

    The best of many checks looks better than it is on the labels that have picked it.
    """

    def __init__(self, groups: np.ndarray, n_outputs: int) -> None:
        self._folds = np.unique(groups, return_inverse=True)[1] % _N_FOLDS
        self._lowest, self.outputs = np.full(_N_FOLDS, np.inf), np.zeros((len(groups), n_outputs))

    def add(self, outputs: np.ndarray, losses: np.ndarray) -> None:
        """Take a check into account."""
        others = losses.sum() - np.bincount(self._folds, losses, _N_FOLDS)
        is_better = others < self._lowest
        self._lowest[is_better] = others[is_better]
        self.outputs[is_better[self._folds]] = outputs[is_better[self._folds]]


def trusted_share(losses: np.ndarray, is_wary: bool = False) -> float:
    """Average the shares by how plausibly each is the best, unless the network may add nothing."""
    excess = losses - losses[losses.mean(axis=1).argmin()]
    n_valid = losses.shape[1]
    z_scores = excess.mean(axis=1) * n_valid**0.5 / np.maximum(excess.std(axis=1), 1e-12)
    if n_valid < _LEAST_TO_VALIDATE or not z_scores[0] > 1:
        return 0.0
    weights = np.exp(-(z_scores**2) / 2 - is_wary * _DOUBT * SHARES)
    return round(float(np.average(SHARES, weights=weights)), 2)
