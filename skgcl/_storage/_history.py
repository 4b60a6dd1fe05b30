"""A training history in a form that is compact to store."""

from typing import Any, TypeAlias

import numpy as np

from skgcl._utils.imports import import_pyg

# skorch's History, which is slow to import: a dict for each epoch.
History: TypeAlias = list[dict[str, Any]]

_STEP_KEYS = ("train_loss", "train_batch_size")


class StoredHistory(list[dict[str, Any]]):
    """The same records without skorch, so that a stored model opens without importing it."""


def as_stored(history: History | None) -> History | None:
    """Return a history as it is pickled."""
    return None if history is None else StoredHistory(history)


def as_skorch(history: History) -> History:
    """Return a history as users get it."""
    if not isinstance(history, StoredHistory):
        return history
    import_pyg()  # Before skorch does.
    import skorch.history

    return skorch.history.History(history)


def pack_history(history: History) -> dict[str, Any]:
    """Return the arguments of :func:`unpack_history`. Of a step, only our own records are kept."""
    steps = [step for epoch in history for step in epoch["batches"]]
    epochs = [
        {key: _plain(value) for key, value in (epoch | {"batches": len(epoch["batches"])}).items()}
        for epoch in history
    ]
    return {
        "epochs": epochs,
        "steps": {key: np.array([step[key] for step in steps]) for key in _STEP_KEYS},
    }


def unpack_history(epochs: list[dict[str, Any]], steps: dict[str, np.ndarray]) -> History:
    """Rebuild a history."""
    columns = (column.tolist() for column in steps.values())
    records = [dict(zip(steps, row, strict=True)) for row in zip(*columns, strict=True)]
    history, start = StoredHistory(), 0
    for epoch in epochs:
        history.append(epoch | {"batches": records[start : (start := start + epoch["batches"])]})
    return history


def _plain(value: object) -> Any:
    """Reduce whatever a callback recorded to numbers or text."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return value if value is None or isinstance(value, int | float | str) else repr(value)
