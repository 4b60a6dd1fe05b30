"""``skgcl predict``."""

from argparse import Namespace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from sklearn.base import is_classifier
from sklearn.metrics import (
    accuracy_score,
    f1_score,
    mean_absolute_error,
    roc_auc_score,
    root_mean_squared_error,
)
from sklearn.model_selection import train_test_split

from skgcl._cli import _output
from skgcl._cli._input import Input
from skgcl._cli._messages import refuse, tell
from skgcl._cli._model import keep, prepare
from skgcl._estimators import embedder_of, our_steps
from skgcl._io import listed
from skgcl._tasks import FineTunedClassifier, FineTunedRegressor
from skgcl._utils.messages import each_once
from skgcl.evaluation import linear_evaluation
from skgcl.evaluation._internal import is_regression

_HELD_OUT = 0.2
_LEAST_TO_SCORE = 20
_MOST_CLASSES_OF_NUMBERS = 20
_METRICS = {
    "accuracy": accuracy_score,
    "macro_f1": partial(f1_score, average="macro"),
    "roc_auc": roc_auc_score,
    "rmse": root_mean_squared_error,
    "mae": mean_absolute_error,
}


@each_once()
def run(arguments: Namespace) -> None:
    """Score on held-out labels, then learn from all, and write predictions for the other rows."""
    if arguments.model is None and arguments.label is None:
        raise ValueError("There is nothing to predict. Name the column of labels with --label.")
    model, samples = prepare(arguments, "predict")
    rows = np.arange(len(samples.ids))
    if arguments.model is None:
        labels = pd.DataFrame(samples.labels)
        names, rows = list(labels), rows[labels.isna().any(axis=1)]
        if not len(rows) and arguments.save_model is None:
            raise ValueError(
                f"Every sample has its {names}, so none is left to predict. Leave some blank, or "
                "keep the model for later files with --save-model."
            )
        keep(model := _trained(model, samples, arguments.task), arguments)
    else:
        refuse(arguments, ["task"], "with --model, which is trained")
        embedders = our_steps(getattr(model, "estimator_", model)).values()
        names = listed(embedder_of(next(iter(embedders))).model.reading.get("label"))
    predictions = _predictions(model, samples.X[rows], names) if len(rows) else {}
    table = pa.table(_output.id_columns(samples.ids[rows], "id") | predictions)
    _output.write_table(arguments.output, table, arguments.raw_ids)
    tell(f"wrote predictions for {len(rows):,} samples to {arguments.output}")


def _trained(embedder: Any, samples: Input, task: str | None) -> Any:
    labels = pd.DataFrame(samples.labels)
    for_numbers = _holds_numbers(labels, task)
    tell(f"{list(labels)} taken as {'numbers' if for_numbers else 'classes'}; --task changes that")
    y = labels.to_numpy(float, na_value=np.nan) if for_numbers else labels.to_numpy(object)
    y = y[:, 0] if y.shape[1] == 1 else y
    cls = FineTunedRegressor if for_numbers else FineTunedClassifier
    model = cls(embedder, random_state=embedder.random_state)
    known = np.flatnonzero(labels.notna().any(axis=1))
    if len(known) < _LEAST_TO_SCORE:
        tell(f"{len(known)} labels are too few to hold any out, so there is no score")
    else:
        print(_held_out_scores(model, samples.X, y, known).round(4).to_string())
    return model.fit(samples.X, y)


def _holds_numbers(labels: pd.DataFrame, task: str | None) -> bool:
    if not all(kind.kind in "iuf" for kind in labels.dtypes):
        if task == "numbers":
            raise ValueError(f"--label {list(labels)} holds more than numbers. Use --task classes.")
        return False
    has_fractions = is_regression(labels.to_numpy(float, na_value=np.nan), None, None)
    is_varied = labels.nunique().max() > _MOST_CLASSES_OF_NUMBERS
    if task is None and is_varied and not has_fractions:
        raise ValueError(
            f"--label {list(labels)} has {labels.nunique().max()} different whole numbers. Pass "
            "--task numbers if they are amounts, or --task classes."
        )
    return has_fractions if task is None else task == "numbers"


def _held_out_scores(model: Any, X: Any, y: np.ndarray, known: np.ndarray) -> pd.DataFrame:
    """Score the model and the baselines' probes on the same labels, as means over the tasks."""
    codes, metrics = y.reshape(len(y), -1), ["rmse", "mae"]
    if is_classifier(model):
        codes = np.column_stack([pd.factorize(column)[0] for column in codes.T])
        codes = np.where(codes < 0, np.nan, codes)
        metrics = ["accuracy", "roc_auc" if np.nanmax(codes) == 1 else "macro_f1"]
    seed = model.random_state
    seen, test = train_test_split(known, test_size=_HELD_OUT, random_state=seed)
    train, valid = train_test_split(seen, test_size=model.validation_fraction, random_state=seed)
    tell(f"scores on {len(test):,} of the {len(known):,} labelled samples, held out:")
    # Samples without labels are in no split, and only join the pre-training.
    filled = np.where(np.isnan(codes).all(axis=1, keepdims=True), 0, codes)
    splits = [(train, valid, test)]
    table = linear_evaluation(model.estimator, X, filled, splits=splits, metrics=metrics)
    table = table.iloc[:, ::2].set_axis(metrics, axis=1)
    model.fit(X, np.where(np.isin(np.arange(len(y)), seen)[:, None], codes, np.nan))
    outputs, scores = _by_task(model, X[test]), []
    for true, (guesses, chances) in zip(codes[test].T, outputs, strict=True):
        if len(np.unique(true[is_known := ~np.isnan(true)])) > 1:
            ranking = guesses if chances is None else chances[:, -1]
            scores.append(
                [
                    _METRICS[name](
                        true[is_known], (ranking if name == "roc_auc" else guesses)[is_known]
                    )
                    for name in metrics
                ]
            )
    table.loc["fine-tuned"] = np.mean(scores, axis=0)
    return table


def _by_task(model: Any, X: Any) -> list[tuple[np.ndarray, np.ndarray | None]]:
    """Return each task's predictions, with the probabilities of any classes."""
    if not hasattr(model, "predict_proba"):
        return [(column, None) for column in model.predict(X).reshape(len(X), -1).T]
    chances, classes = model.predict_proba(X), model.classes_
    tasks = (
        zip(classes, chances, strict=True) if isinstance(chances, list) else [(classes, chances)]
    )
    return [(known[each.argmax(axis=1)], each) for known, each in tasks]


def _predictions(model: object, X: object, names: list[str]) -> dict[str, Any]:
    tasks, columns = _by_task(model, X), {}
    for number, (guesses, chances) in enumerate(tasks):
        name = names[number] if len(names) == len(tasks) else number
        suffix = f"_{name}" * (len(tasks) > 1)
        columns[f"prediction{suffix}"] = pa.array(guesses.tolist())
        if chances is not None:
            columns[f"probability{suffix}"] = chances.max(axis=1)
    return columns
