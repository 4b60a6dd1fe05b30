"""``skgcl predict``."""

from argparse import Namespace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from skgcl._cli import _dated, _labels, _output, _reasons, _splits
from skgcl._cli._input import Input
from skgcl._cli._messages import given, refuse, tell
from skgcl._cli._model import keep, prepare
from skgcl._cli._predict_scores import print_back_test, print_scores
from skgcl._cli._predictions import by_task, output_columns
from skgcl._estimators import embedder_of, our_steps
from skgcl._graph import features_of_graphs, graphs_of, pack, record_of, times_of, with_times
from skgcl._io import listed
from skgcl._output import FittedModel
from skgcl._tasks import FineTunedClassifier, FineTunedRegressor, has_intervals
from skgcl._utils.messages import each_once
from skgcl._utils.part import check_range
from skgcl.data import Nodes
from skgcl.evaluation._internal import are_valid

_MOST_CLASSES_OF_NUMBERS = 20
_COVERAGE = 0.9


@each_once()
def run(arguments: Namespace) -> None:
    """Score on held-out labels, then learn from all, and write predictions for the other rows."""
    if not given(arguments, ["model", "label", "samples"]):
        raise ValueError("There is nothing to predict. Name the column of labels with --label.")
    if arguments.coverage is not None:
        check_range("--coverage", arguments.coverage, 0, 1, ends="()")
    with _splits.reading_the_column(arguments):
        model, samples = prepare(arguments, "predict", ["task", "gap", *_splits.FLAGS])
    if arguments.samples is not None:
        samples = _with_present(samples, arguments)
    X, is_valid, types = samples.X, are_valid(samples.X), _node_types(samples.X)
    if arguments.model is None:
        samples, keys = _splits.separate(samples, is_valid, arguments)
        labels = pd.DataFrame(samples.labels)
        applies = _applies(types, _labelled_types(types, labels), len(X))
        rows = np.flatnonzero((labels.isna().to_numpy() & applies).any(axis=1))
        if not len(rows) and arguments.save_model is None:
            raise ValueError(
                f"Every sample has its {list(labels)}, so none is left to predict. Leave some "
                "blank, or keep the model for later files with --save-model."
            )
        _reasons.wanted(arguments, samples.ids[rows])
        keep(model := _trained(model, X, labels, is_valid, keys, arguments), arguments)
    else:
        learnt = getattr(model, "labelled_types_", None)
        applies = _applies(types, learnt, len(X))
        if not len(rows := np.flatnonzero(applies.any(axis=1))):
            raise ValueError(
                f"{arguments.model} has learnt labels of {learnt}, and no such node is among the "
                "samples. Name one of those types with --node-type."
            )
    if n_others := (~applies.any(axis=1)).sum():
        others = np.unique(np.asarray(types)[~applies.any(axis=1)]).tolist()
        tell(f"{n_others:,} nodes of {others} get no prediction, since no label was on such a node")
    if n_invalid := (~is_valid[rows]).sum():
        tell(f"{n_invalid:,} invalid molecules get no prediction")
    if getattr(X, "dates", None) is not None and (period := _fitted(model).period) is not None:
        _dated.warn_if_learnt(X[rows], period[1])
    is_due = (applies & is_valid[:, None])[rows]
    columns = _predictions(model, X, rows, is_due, _coverage(model, arguments))
    columns |= _reasons_for(model, samples, rows, is_due, [*columns], arguments)
    table = pa.table(_output.key_columns(samples.ids[rows], X[rows]) | columns)
    _output.write_table(arguments.output, table, arguments.raw_ids)
    tell(f"wrote predictions for {len(rows) - n_invalid:,} samples to {arguments.output}")


def _with_present(samples: Input, arguments: Namespace) -> Input:
    """Add all nodes of the samples' type at one date, unless the table says what to predict."""
    X, labels = samples.X, samples.labels
    if arguments.model is not None or labels is None or labels.isna().any(axis=None):
        refuse(arguments, ["as_of"], "where --samples lists the rows to predict")
        if arguments.model is None:
            tell(f"only the rows of {arguments.samples} whose label is blank are predicted")
        return samples
    graph = record_of(X.graph)
    nodes = X.graph.nodes.of_type(graph.node_types[graph.type_codes[X.positions[0]]])
    now = _dated.at_one_date(nodes, arguments.as_of)
    earlier, present = (np.asarray(times_of(each)) for each in (X, now))
    both = Nodes(X.graph, np.append(X.positions, now.positions), ids=X.ids.append(now.ids))
    both = with_times(both, np.append(earlier, present))
    whole = labels.select_dtypes([bool, "integer"])  # Blanks would make floats of these.
    labels = labels.astype(whole.convert_dtypes().dtypes)
    return Input(both, both.ids, labels.reindex(range(len(both))))


def _node_types(X: object) -> np.ndarray | None:
    if not isinstance(X, Nodes):
        return None
    graph = record_of(X.graph)
    return np.array(graph.node_types)[graph.type_codes[X.positions]]


def _labelled_types(types: np.ndarray | None, labels: pd.DataFrame) -> list[Any] | None:
    for name in labels.columns[labels.isna().all()]:
        raise ValueError(f"--label {name!r} is blank for every sample. Fill some labels in.")
    return None if types is None else [types[own] for own in labels.notna().to_numpy().T]


def _applies(types: np.ndarray | None, labelled: list[Any] | None, n_samples: int) -> np.ndarray:
    """Return whether each sample is of a type that has labels, in each task or in all."""
    if types is None or labelled is None:
        return np.ones((n_samples, 1), bool)
    return np.column_stack([np.isin(types, np.unique(own)) for own in labelled])


def _trained(
    embedder: Any,
    X: Any,
    labels: pd.DataFrame,
    is_valid: np.ndarray,
    keys: _splits.Keys | None,
    arguments: Namespace,
) -> Any:
    if not is_valid.all():
        if n_lost := labels[~is_valid].notna().any(axis=1).sum():
            tell(f"the labels of {n_lost:,} invalid molecules are left out")
        # A collection of their own, since pre-training takes in all that X is a selection of.
        X, labels, keys = X[is_valid], labels[is_valid], keys and keys.take(is_valid)
        X = graphs_of(pack(X), features=features_of_graphs(X))
    if for_numbers := _holds_amounts(labels, arguments):
        tell(f"{list(labels)} taken as numbers; --task changes that")
    else:
        labels = _labels.as_classes(labels)
        tell(f"{list(labels)} taken as classes; --task changes that")
        labels = _labels.listed_classes(labels)
    cls = FineTunedRegressor if for_numbers else FineTunedClassifier
    model = cls(embedder, random_state=embedder.random_state)
    coverage = _coverage(model, arguments)
    if arguments.samples is None:
        print_scores(model, X, labels, keys, coverage)
    else:
        is_labelled = labels.notna().any(axis=1).to_numpy()
        # On dated samples, a network adds nothing to the linear model and takes far longer.
        model.set_params(max_epochs="auto" if arguments.max_epochs else 0)
        X, labels = X[is_labelled], labels[is_labelled]
        if (splits := _dated.back_test(X, arguments)) is not None:
            print_back_test(model, X, labels, splits, coverage)
    labels = labels.reset_index(drop=True)
    return model.fit(X, labels.iloc[:, 0] if labels.shape[1] == 1 else labels)


def _coverage(model: Any, arguments: Namespace) -> float | None:
    """Return that of the intervals, if the model gives any."""
    if isinstance(model, FineTunedRegressor) and has_intervals(model):
        return arguments.coverage or _COVERAGE
    refuse(arguments, ["coverage"], "for classes, or with a model that has no intervals")
    return None


def _holds_amounts(labels: pd.DataFrame, arguments: Namespace) -> bool:
    if arguments.task != "classes":
        _labels.refuse_bounds(labels, arguments.categorical)
    if arguments.task == "numbers":
        _labels.require_numbers(labels, "Use --task classes")
    if arguments.task is not None:
        return arguments.task == "numbers"
    flags = "--task numbers", "--task classes"
    return _labels.are_amounts(labels, _MOST_CLASSES_OF_NUMBERS, *flags)


def _predictions(
    model: Any, X: Any, rows: np.ndarray, is_due: np.ndarray, coverage: float | None
) -> dict[str, pa.Array]:
    if not len(rows):
        return {}
    if (names := getattr(model, "target_names_", None)) is None:
        names = listed(_fitted(model).reading.get("label"))
    places = np.where(is_due, np.arange(len(rows))[:, None], -1)
    return output_columns(by_task(model, X[rows], coverage), names, places)


def _reasons_for(
    model: Any,
    samples: Input,
    rows: np.ndarray,
    is_due: np.ndarray,
    names: list[str],
    arguments: Namespace,
) -> dict[str, pa.Array]:
    is_wanted = _reasons.wanted(arguments, samples.ids[rows])
    columns: dict[str, pa.Array] = {}
    suffixes = [name.removeprefix("prediction") for name in names if name.startswith("prediction")]
    molecules = None if samples.molecules is None else samples.molecules[rows]
    for task, suffix in enumerate(suffixes if arguments.reasons else ()):
        own = is_wanted & is_due[:, min(task, is_due.shape[1] - 1)]
        options = arguments.reasons, task, suffix, molecules
        columns |= _reasons.reason_columns(model, samples.X[rows], own, *options)
    return columns


def _fitted(model: Any) -> FittedModel:
    embedders = our_steps(getattr(model, "estimator_", model)).values()
    return embedder_of(next(iter(embedders))).model
