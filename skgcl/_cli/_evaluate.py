"""``skgcl evaluate``."""

from argparse import Namespace
from typing import Any

import numpy as np
import pandas as pd

from skgcl._cli import _dated, _input, _labels, _method, _recommend, _splits
from skgcl._cli._messages import as_score, given, refuse, tell
from skgcl.datasets import load_dataset
from skgcl.evaluation import Splits, linear_evaluation, random_split
from skgcl.evaluation._internal import (
    are_valid,
    as_metrics,
    as_probe,
    is_regression,
    labelled_samples,
)
from skgcl.preprocessing._internal import find_copies

_MAX_CLASSES_OF_NUMBERS = 100


def run(arguments: Namespace) -> None:
    """Print each metric's mean and standard deviation over the splits."""
    if arguments.task == "links":
        refuse(arguments, _splits.FLAGS, "with --task links, which has --by")
        return _recommend.evaluate(arguments)
    of_links = ["held_out", "by", "k", "relation", "repeats", "horizon", "no_filters"]
    refuse(arguments, of_links, "without --task links")
    estimator = _method.make_estimator(arguments)
    metrics = arguments.metric
    splits: Any = None
    as_metrics(metrics, is_regression=False)
    as_probe(arguments.probe, None, is_regression=False)
    if arguments.dataset is None:
        refuse(arguments, ["data_home"], "without --dataset")
        X, y, keys = _read_labelled(arguments)
        if arguments.samples is not None:
            return _back_test(estimator, X, y, arguments)
    else:
        refuse(arguments, [*_input.INPUT_FLAGS, "by_group", "by_time"], "with --dataset")
        dataset = load_dataset(arguments.dataset, arguments.data_home)
        X, y, splits, metrics = dataset.X, dataset.y, dataset.splits, metrics or dataset.metric
        keys = _splits.Keys(_splits.of_molecules(X), False) if arguments.by_scaffold else None
    sizes = given(arguments, ["n_splits", "train_size", "test_size"])
    kind = "random" if sizes or splits is None or keys else "official"
    if keys is not None and keys.are_times and not sizes:  # A model learns from all of the past.
        sizes["train_size"] = 0.7
    sizes.setdefault("test_size", round(0.9 - sizes.get("train_size", 0.1), 9))
    if keys is not None and keys.are_times:
        refuse(arguments, ["n_splits"], "with --by-time, which makes one split")
        train, valid, _ = map(len, random_split(len(X), 1, **sizes)[0])
        kind, splits = "forward", Splits([keys.by_time(np.arange(len(X)), train, valid)], len(X))
    elif keys is not None:
        splits = random_split(X, **sizes, random_state=estimator.random_state, groups=keys.values)
    elif kind == "random":
        splits = random_split(X, **sizes, random_state=estimator.random_state)
        if (copies := find_copies(X)) is not None:
            n_copies = len(copies) - copies.max() - 1
            tell(f"{n_copies:,} samples are copies of others, and stay in the same part as those")
    train, valid, test = map(len, splits[0])
    tell(
        f"{len(splits)} {kind} split{'s' * (len(splits) > 1)}: {train:,} samples to train the "
        f"probe, {valid:,} to tune it and {test:,} to test it"
    )
    scores = linear_evaluation(
        estimator, X, y, splits=splits, probe=arguments.probe, metrics=metrics
    )
    print(_as_text(scores, with_spread=len(splits) > 1))
    return None


def _back_test(estimator: Any, X: Any, y: Any, arguments: Namespace) -> None:
    refuse(arguments, ["train_size", "test_size"], "with --samples, whose dates make the splits")
    if (splits := _dated.back_test(X, arguments)) is None:
        raise ValueError("A back-test takes labels of two dates. Add earlier ones to --samples.")
    metrics = arguments.metric
    if metrics is None and pd.DataFrame(y).nunique().max() == 2:  # Such events are often rare.
        metrics = ["roc_auc", "accuracy"]
    scores = linear_evaluation(
        estimator, X, y, splits=splits, probe=arguments.probe, metrics=metrics
    )
    print(_as_text(scores, with_spread=splits.n_splits > 1))


def _read_labelled(arguments: Namespace) -> tuple[Any, Any, _splits.Keys | None]:
    """Return the samples that have a label; nodes bring the rest of their graph along."""
    if arguments.label is None and arguments.samples is None:
        raise ValueError("Scores need labels. Name their column with --label.")
    with _splits.reading_the_column(arguments):
        read = _input.read_input(arguments)
    (samples, _, labels, _), keys = _splits.separate(read, is_valid := are_valid(read.X), arguments)
    labels = pd.DataFrame(labels)
    keys = keys and keys.take(labels.notna().any(axis=1).to_numpy() & is_valid)
    if n_invalid := (~is_valid).sum():
        tell(f"{n_invalid:,} invalid molecules are left out of the scores")
    if n_blank := (labels.isna().all(axis=1).to_numpy() & is_valid).sum():
        tell(f"{n_blank:,} samples have no label, and are left out of the scores")
    _labels.refuse_bounds(labels[is_valid], arguments.categorical)
    if arguments.metric is None:
        flags = "--metric mae", "--metric accuracy"
        _labels.are_amounts(labels[is_valid], _MAX_CLASSES_OF_NUMBERS, *flags)
    X, y = labelled_samples(samples, labels)
    if is_regression(y, arguments.probe, arguments.metric):
        _labels.require_numbers(labels, "Choose another --metric")
        return X, y, keys
    return X, _labels.listed_classes(pd.DataFrame(y, columns=labels.columns)), keys


def _as_text(scores: pd.DataFrame, with_spread: bool) -> str:
    table = {}
    for metric in [name.removesuffix("_mean") for name in scores.columns[::2]]:
        pairs = zip(scores[f"{metric}_mean"], scores[f"{metric}_std"], strict=True)
        table[metric] = [
            as_score(mean) + f" +- {as_score(std, mean)}" * with_spread for mean, std in pairs
        ]
    return pd.DataFrame(table, scores.index).to_string()
