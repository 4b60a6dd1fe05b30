"""A model's outputs as the columns of a table."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from skgcl._utils.spreadsheet import escaped_header


class Outputs(NamedTuple):
    """One task's predictions, with any classes and their probabilities, or any intervals."""

    guesses: np.ndarray
    classes: np.ndarray | None = None
    chances: np.ndarray | None = None
    intervals: np.ndarray | None = None


def by_task(model: Any, X: Any, coverage: float | None = None) -> list[Outputs]:
    """Return each task's outputs."""
    if coverage is not None:
        ends = model.predict_interval(X, coverage).reshape(len(X), -1, 2).swapaxes(0, 1)
        tasks = zip(by_task(model, X), ends, strict=True)
        return [each._replace(intervals=own) for each, own in tasks]
    if not hasattr(model, "predict_proba"):
        return [Outputs(column) for column in model.predict(X).reshape(len(X), -1).T]
    chances, classes = model.predict_proba(X), model.classes_
    by_class = (
        zip(classes, chances, strict=True) if isinstance(chances, list) else [(classes, chances)]
    )
    return [Outputs(names[each.argmax(axis=1)], names, each) for names, each in by_class]


def output_columns(
    tasks: list[Outputs], names: list[str], places: np.ndarray
) -> dict[str, pa.Array]:
    """Lay the outputs out. `places` has each row's output in each task, or -1 for an empty cell."""
    columns, further = {}, []
    for number, (guesses, classes, chances, intervals) in enumerate(tasks):
        own = places[:, min(number, places.shape[1] - 1)]
        rows = pa.array(own, mask=own < 0)
        suffix = f"_{names[number] if len(names) == len(tasks) else number}" * (len(tasks) > 1)
        columns[f"prediction{suffix}"] = _as_arrow(guesses).take(rows)
        if intervals is not None:  # After all predictions, which thus keep their places.
            ends = zip(("lower", "upper"), intervals.T, strict=True)
            further += [(f"{name}{suffix}", pa.array(end).take(rows)) for name, end in ends]
        if classes is not None and chances is not None:
            columns[f"probability{suffix}"] = pa.array(chances.max(axis=1)).take(rows)
            further += [
                (f"probability{suffix}_{_spelled(name)}", pa.array(column).take(rows))
                for name, column in zip(classes.tolist(), chances.T, strict=True)
            ]
    for name, column in further:
        header = escaped_header(name)
        while header in columns:  # The task "a" may have a class "b" beside a task "a_b".
            header += "_"
        columns[header] = column
    return columns


def _spelled(name: object) -> str:
    return str(name).lower() if isinstance(name, bool) else str(name)  # As in the file's cells.


def _as_arrow(guesses: np.ndarray) -> pa.Array:
    # Integers beyond 64 bits are objects, and only text holds them.
    return pa.array(guesses.astype(str) if guesses.dtype == object else guesses)
