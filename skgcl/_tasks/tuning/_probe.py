"""The linear model on the frozen embedding, which fine-tuning has to beat."""

import numpy as np
from scipy.special import log_softmax
from sklearn.linear_model import LogisticRegression, Ridge, RidgeCV
from sklearn.model_selection import GroupKFold, KFold
from threadpoolctl import threadpool_limits

from skgcl._tasks.tuning._calibration import sharpness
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
    calibrate: bool = False,
) -> tuple[np.ndarray, np.ndarray]:
    """Return a matrix from rows, with a 1 after each, to a network's outputs, and the penalties.

    The penalty is chosen on held-out groups, since a copy would reward memorising its twin.
    Unless they `are_copies`, a group's rows differ, as those of a node at several dates do.
    """
    columns = []
    # A probe's products are small, and BLAS threads only slow them down.
    with threadpool_limits(1, "blas"):
        for own, weight, size in zip(codes.T, weights.T, targets.sizes, strict=True):
            kept = weight > 0
            task = rows[kept].astype(np.float64), own[kept], weight[kept], groups[kept]
            columns.append(
                _ridge(*task, are_copies) if size == 1 else _logistic(*task, size, calibrate)
            )
    matrices, penalties = zip(*columns, strict=True)
    return np.hstack(matrices), np.array(penalties)


def apply_probe(probe: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return the outputs for some rows."""
    return rows @ probe[:-1] + probe[-1]


def held_out_numbers(
    rows: np.ndarray,
    codes: np.ndarray,
    weights: np.ndarray,
    folds: np.ndarray,
    penalties: np.ndarray,
) -> np.ndarray:
    """Predict each fold's labels from the others, until there are enough. The rest is NaN.

    The fold -1 is never held out.
    """
    guesses = np.full(codes.shape, np.nan)
    with threadpool_limits(1, "blas"):
        for own, y, weight, penalty in zip(guesses.T, codes.T, weights.T, penalties, strict=True):
            for fold in range(folds.max() + 1):
                test, train = ((weight > 0) & each for each in (folds == fold, folds != fold))
                if test.any() and train.any() and np.isfinite(own).sum() < _ROWS_TO_CHOOSE_BY:
                    model = Ridge(penalty).fit(
                        rows[train].astype(np.float64), y[train], weight[train]
                    )
                    own[test] = model.predict(rows[test])
    return guesses


def _ridge(
    rows: np.ndarray, y: np.ndarray, weights: np.ndarray, groups: np.ndarray, are_copies: bool
) -> tuple[np.ndarray, float]:
    _, firsts, groups = np.unique(groups, return_index=True, return_inverse=True)
    folds = None
    if len(firsts) < len(y) and are_copies:  # For squared errors, their mean stands for all.
        totals = np.bincount(groups, weights)
        rows, y, weights = rows[firsts], np.bincount(groups, weights * y) / totals, totals
    elif 6 <= len(firsts) < len(y):
        folds = list(GroupKFold(3).split(rows, y, groups))
    if len(y) < 3:
        return np.append(np.zeros(rows.shape[1]), y.sum() / max(len(y), 1))[:, None], 1.0
    model = RidgeCV(np.logspace(-2, 3, 11), cv=folds).fit(rows, y, weights)
    return np.append(model.coef_, model.intercept_)[:, None], model.alpha_


def _logistic(
    rows: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    groups: np.ndarray,
    size: int,
    calibrate: bool,
) -> tuple[np.ndarray, float]:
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
    some = order[:_ROWS_TO_CHOOSE_BY]
    if (n_groups := len(np.unique(groups[some]))) < 6:
        return solve(order, 1), 1
    n_folds = 5 if calibrate else 3  # A model of fewer labels is less often right than the final.
    folds = (
        KFold(n_folds).split(some)
        if n_groups == len(some)
        else GroupKFold(n_folds).split(some, None, groups[some])
    )
    logits, true = np.empty((len(_PENALTIES), len(some), size)), y[some].astype(int)
    for train, test in folds:
        for own, C in zip(logits, _PENALTIES, strict=True):
            own[test] = apply_probe(solve(some[train], C), rows[some[test]])
    # A class that a fold lacks has made-up logits there, which would decide the temperature.
    is_fair = (logits[0] != _UNSEEN_LOGIT)[range(len(some)), true]
    if not calibrate or not is_fair.any():
        losses = -log_softmax(logits, axis=2)[:, range(len(some)), true] @ weights[some]
        return solve(order, C := _PENALTIES[int(losses.argmin())]), 1 / C
    base = np.log(np.bincount(y.astype(int), weights, size) / weights.sum() + np.exp(_UNSEEN_LOGIT))
    held = np.where(logits == _UNSEEN_LOGIT, base, logits)[:, is_fair]
    trials = [sharpness(each, true[is_fair], weights[some[is_fair]], base) for each in held]
    best = int(np.argmin([loss for _, loss in trials]))
    factor, C = trials[best][0], _PENALTIES[best]
    matrix = factor * solve(order, C)
    matrix[-1] += (1 - factor) * base
    return matrix, 1 / C
