"""The scores that ``skgcl predict`` prints."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier
from sklearn.metrics import (
    accuracy_score,
    f1_score,
    mean_absolute_error,
    roc_auc_score,
    root_mean_squared_error,
)
from sklearn.model_selection import train_test_split
from sklearn.utils import check_random_state

from skgcl._cli._messages import as_score, tell
from skgcl._cli._predictions import by_task
from skgcl._cli._splits import Keys
from skgcl.evaluation import ForwardSplit, Split, linear_evaluation
from skgcl.evaluation._internal import as_splits
from skgcl.preprocessing._internal import as_codes, as_labels, as_numbers, find_copies

_HELD_OUT = 0.2
_LEAST_TO_SCORE = 20
_MOST_DRAWS = 50
_METRICS = {
    "accuracy": accuracy_score,
    "macro_f1": partial(f1_score, average="macro"),
    "roc_auc": roc_auc_score,
    "rmse": root_mean_squared_error,
    "mae": mean_absolute_error,
}


def print_scores(
    model: Any, X: Any, labels: pd.DataFrame, keys: Keys | None, coverage: float | None
) -> None:
    """Score the model and the baselines' probes on the same labels, or say why not."""
    y, copies = _encoded(model, labels), find_copies(X)
    groups = np.arange(len(y)) if copies is None else copies
    labelled = np.flatnonzero(~np.isnan(y).all(axis=1))
    n_distinct = len(np.unique(groups[labelled]))
    if n_distinct < len(labelled) and keys is None:
        tell(
            f"the {len(labelled):,} labelled rows hold {n_distinct:,} different molecules, whose "
            "copies stay on one side of every split"
        )
    if n_distinct < _LEAST_TO_SCORE:
        tell(f"{n_distinct} labels are too few to hold any out, so there is no score")
        return
    if keys is not None and keys.are_times:
        n_seen = (1 - _HELD_OUT) * len(labelled)
        n_valid = model.validation_fraction * n_seen
        split = keys.by_time(labelled, n_seen - n_valid, n_valid)
    else:
        split = _split(y, labelled, groups if keys is None else keys.values, model)
    if not (is_scored := _can_be_scored(y, split)).all():
        tell(
            f"{labels.columns[~is_scored].tolist()} gets no score: too few samples differ from the "
            "rest to have some both to learn from and to hold out"
        )
    if is_scored.any():
        y = y[:, is_scored]
        split = Split(*(part[~np.isnan(y[part]).all(axis=1)] for part in split))
        tell(f"scores on {len(split.test):,} of the {len(labelled):,} labelled samples, held out:")
        _print([_scores(clone(model), X, y, split, coverage)], coverage)


def print_back_test(
    model: Any, X: Any, labels: pd.DataFrame, splitter: ForwardSplit, coverage: float | None
) -> None:
    """Print the means of the same scores over those later periods that can be scored."""
    y = _encoded(model, labels)
    splits = [split for split in as_splits(splitter, X) if _can_be_scored(y, split).all()]
    if len(splits) < splitter.n_splits:
        tell(
            f"{splitter.n_splits - len(splits)} of {splitter.n_splits} periods get no score: their "
            "labels, or those before them, are too few or all alike"
        )
    tables = []
    for split in splits:
        own, parts = np.concatenate(split), np.cumsum([len(part) for part in split[:2]])
        renumbered = Split(*np.split(np.arange(len(own)), parts))
        tables.append(_scores(clone(model), X[own], y[own], renumbered, coverage))
    if tables:
        _print(tables, coverage, {"fine-tuned": "the predictions"})


def _print(
    results: list[tuple[pd.DataFrame, float]], coverage: float | None, names: Any = None
) -> None:
    tables, shares = zip(*results, strict=True)
    table = pd.concat(tables).groupby(level=0, sort=False).mean()
    print(table.rename(names or {}).to_string(float_format=as_score))
    if coverage is not None:
        tell(f"the {100 * coverage:g}% intervals held {np.mean(shares):.0%} of the held-out labels")


def _encoded(model: Any, labels: pd.DataFrame) -> np.ndarray:
    encode = as_codes if is_classifier(model) else as_numbers
    return np.column_stack([encode(as_labels(column)) for _, column in labels.items()])


def _split(y: np.ndarray, labelled: np.ndarray, groups: np.ndarray, model: Any) -> Split:
    """Hold whole groups out, and draw again while a rare class leaves a task without a score."""

    def draw(seed: Any) -> Split:
        distinct = pd.unique(groups[labelled])
        seen, test = train_test_split(distinct, test_size=_HELD_OUT, random_state=seed)
        parts = train_test_split(seen, test_size=model.validation_fraction, random_state=seed)
        members = pd.Series(labelled, groups[labelled])
        return Split(*(members.loc[part].to_numpy() for part in (*parts, test)))

    best, random = draw(model.random_state), check_random_state(model.random_state)
    for _ in range(_MOST_DRAWS):
        if _can_be_scored(y, best).all():
            break
        best = max(best, draw(random), key=lambda split: _can_be_scored(y, split).sum())
    return best


def _can_be_scored(y: np.ndarray, split: Split) -> np.ndarray:
    """Return a mask of the tasks whose labels vary in training and in the test, and can tune."""
    train, valid, test = (pd.DataFrame(y[part]).nunique().to_numpy() for part in split)
    return (train > 1) & (valid > 0) & (test > 1)


def _scores(
    model: Any, X: Any, y: np.ndarray, split: Split, coverage: float | None
) -> tuple[pd.DataFrame, float]:
    """Return a row for each contender with its means over the tasks, and the intervals' hits."""
    metrics = ["rmse", "mae"]
    if is_classifier(model):
        metrics = ["accuracy", "roc_auc" if np.nanmax(y) == 1 else "macro_f1"]
    is_dated = getattr(X, "dates", None) is not None
    # Accuracy cannot choose a penalty for a rare event.
    metrics = sorted(metrics, key=lambda name: not (is_dated and name == "roc_auc"))
    # Samples without labels are in no part, and only join the pre-training.
    filled = np.where(np.isnan(y).all(axis=1, keepdims=True), 0, y)
    # Any shift will do that keeps two complementary tasks from looking one-hot.
    filled += is_classifier(model)
    table = linear_evaluation(model.estimator, X, filled, splits=split, metrics=metrics)
    table = table.iloc[:, ::2].set_axis(metrics, axis=1)
    seen = y.copy()
    seen[split.test] = np.nan
    # The tested samples join the pre-training, unless that would show it their dates' events.
    past = np.append(split.train, split.valid)
    model = model.fit(X[past], seen[past]) if is_dated else model.fit(X, seen)
    outputs, scores = by_task(model, X[split.test], coverage), []
    hits = [np.nan] * (coverage is None)
    for true, (guesses, _, chances, ends) in zip(y[split.test].T, outputs, strict=True):
        is_known, ranking = ~np.isnan(true), guesses if chances is None else chances[:, -1]
        if ends is not None:
            hits += [*((ends[:, 0] <= true) & (true <= ends[:, 1]))[is_known]]
        scores.append(
            [
                _METRICS[name](
                    true[is_known], (ranking if name == "roc_auc" else guesses)[is_known]
                )
                for name in metrics
            ]
        )
    table.loc["fine-tuned"] = np.mean(scores, axis=0)
    return table, float(np.mean(hits))
