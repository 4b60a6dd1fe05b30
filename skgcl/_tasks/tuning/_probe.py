"""The linear model on the frozen embedding, which fine-tuning has to beat."""

import numpy as np
from scipy.special import log_softmax
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.model_selection import GroupKFold, KFold
from threadpoolctl import threadpool_limits

from skgcl._tasks.tuning._targets import Targets

_PENALTIES = (0.1, 1, 10, 100)
_ROWS_TO_CHOOSE_BY = 2000
_UNSEEN_LOGIT = -20.0


def fit_probe(
    rows: np.ndarray,
    codes: np.ndarray,
    weights: np.ndarray,
    groups: np.ndarray,
    targets: Targets,
    are_copies: bool = True,
) -> np.ndarray:
    """Return a matrix from rows, with a 1 after each, to a network's outputs.

    The penalty is chosen on held-out groups, since a copy would reward memorising its twin.
    Unless they `are_copies`, a group's rows differ, as those of a node at several dates do.
    """
    columns = []
    # A probe's products are small, and BLAS threads only slow them down.
    with threadpool_limits(1, "blas"):
        for own, weight, size in zip(codes.T, weights.T, targets.sizes, strict=True):
            kept = weight > 0
            task = rows[kept].astype(np.float64), own[kept], weight[kept], groups[kept]
            columns.append(_ridge(*task, are_copies) if size == 1 else _logistic(*task, size))
    return np.hstack(columns)


def apply_probe(probe: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return the outputs for some rows."""
    return rows @ probe[:-1] + probe[-1]


def _ridge(
    rows: np.ndarray, y: np.ndarray, weights: np.ndarray, groups: np.ndarray, are_copies: bool
) -> np.ndarray:
    _, firsts, groups = np.unique(groups, return_index=True, return_inverse=True)
    folds = None
    if len(firsts) < len(y) and are_copies:  # For squared errors, their mean stands for all.
        totals = np.bincount(groups, weights)
        rows, y, weights = rows[firsts], np.bincount(groups, weights * y) / totals, totals
    elif 6 <= len(firsts) < len(y):
        folds = list(GroupKFold(3).split(rows, y, groups))
    if len(y) < 3:
        return np.append(np.zeros(rows.shape[1]), y.sum() / max(len(y), 1))[:, None]
    model = RidgeCV(np.logspace(-2, 3, 11), cv=folds).fit(rows, y, weights)
    return np.append(model.coef_, model.intercept_)[:, None]


def _logistic(
    rows: np.ndarray, y: np.ndarray, weights: np.ndarray, groups: np.ndarray, size: int
) -> np.ndarray:
    def solve(part: np.ndarray, C: float) -> np.ndarray:
        matrix, seen = np.zeros((rows.shape[1] + 1, size)), np.unique(y[part]).astype(int)
        matrix[-1, np.setdiff1d(range(size), seen)] = _UNSEEN_LOGIT
        if len(seen) > 1:
            model = LogisticRegression(C=C, max_iter=1000).fit(rows[part], y[part], weights[part])
            matrix[:, seen[-len(model.coef_) :]] = np.column_stack(
                [model.coef_, model.intercept_]
            ).T
        return matrix

    order = np.random.RandomState(0).permutation(len(y))
    some, losses = order[:_ROWS_TO_CHOOSE_BY], np.zeros(len(_PENALTIES))
    n_groups = len(np.unique(groups[some]))
    folds = (
        KFold(3).split(some)
        if n_groups == len(some)
        else GroupKFold(3).split(some, None, groups[some])
    )
    for train, test in folds if n_groups >= 6 else ():
        for place, C in enumerate(_PENALTIES):
            logits = log_softmax(apply_probe(solve(some[train], C), rows[some[test]]), axis=1)
            losses[place] -= (
                logits[range(len(test)), y[some[test]].astype(int)] @ weights[some[test]]
            )
    return solve(order, _PENALTIES[int(losses.argmin())] if losses.any() else 1)
