"""A user's labels as a column for each task, with every value as it was given."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from skgcl._columns import as_frame, from_tensor
from skgcl._io import doubt_about
from skgcl._utils.imports import is_a
from skgcl._utils.messages import warn

_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty")


def as_labels(y: Any) -> np.ndarray:
    """Return an array, of objects wherever one dtype for all would change a label.

    numpy makes floats of integers beside a gap, and text of numbers beside text.
    """
    y = from_tensor(y)
    if is_a(y, "polars.Series", "pyarrow.Array", "pyarrow.ChunkedArray"):
        y = y.to_list() if hasattr(y, "to_list") else y.to_pylist()
    elif is_a(y, "polars.DataFrame", "pyarrow.Table"):
        table = y.to_arrow() if hasattr(y, "to_arrow") else y
        y = table.to_pandas(integer_object_nulls=True)
    if isinstance(y, np.ma.MaskedArray):
        y = y.tolist()  # With None for what is masked.
    if isinstance(y, pd.DataFrame) and y.shape[1]:
        return side_by_side([as_labels(column) for _, column in y.items()])
    if isinstance(getattr(y, "dtype", None), pd.api.extensions.ExtensionDtype):
        y = list(y)
    if not isinstance(y, list | tuple):
        return np.asarray(y)
    cells = np.asarray([from_tensor(each) for each in y], object)
    is_missing = pd.isna(cells)
    if is_missing.any():
        return np.where(is_missing, np.nan, cells)
    is_uniform = cells.ndim != 2 or len({infer_dtype(column) for column in cells.T}) == 1
    return narrowed(cells.ravel()).reshape(cells.shape) if is_uniform else cells


def side_by_side(columns: list[np.ndarray]) -> np.ndarray:
    """Stack the tasks' labels, as objects if they are of different kinds."""
    if len({column.dtype.kind for column in columns}) > 1:
        columns = [column.astype(object) for column in columns]
    return np.column_stack(columns)


def narrowed(labels: np.ndarray) -> np.ndarray:
    """Return objects that are not missing in the plain dtype that holds them all, if one does."""
    if labels.dtype != object:
        return labels
    kind = infer_dtype(labels)
    if kind in ("mixed", "mixed-integer") and any(isinstance(each, str) for each in labels):
        return labels
    plain = np.array(labels.tolist())
    if kind == "integer" and plain.dtype != np.int64:  # Beyond it, numpy may round them.
        return labels
    return plain


def known(column: np.ndarray) -> np.ndarray:
    """Return a task's labels without the missing ones."""
    return narrowed(column[~pd.isna(column)])


def holds_numbers(column: np.ndarray) -> bool:
    """Tell whether a task's labels are all numbers or booleans."""
    return infer_dtype(known(column)) in _NUMBERS


def has_fractions(column: np.ndarray) -> bool:
    """Tell amounts from what may be classes."""
    labels = known(column)
    if infer_dtype(labels) not in ("floating", "decimal"):
        return False
    return bool((labels.astype(float) != labels.astype(float).round()).any())


def first_text(column: np.ndarray) -> str | None:
    """Return a label that is text and spells no number."""
    if column.dtype.kind not in "OUT":
        return None
    texts = pd.Series([each for each in pd.unique(column).tolist() if isinstance(each, str)])
    return next(iter(texts[pd.to_numeric(texts, errors="coerce").isna()]), None)


def as_numbers(labels: np.ndarray) -> np.ndarray:
    """Return floats, with NaN for a missing label."""
    return np.where(pd.isna(labels), np.nan, labels).astype(np.float64)


def as_codes(column: np.ndarray) -> np.ndarray:
    """Return each label's place among its task's sorted classes, or NaN."""
    codes = pd.factorize(column, sort=True)[0]
    return np.where(codes < 0, np.nan, codes)


def task_titles(y: Any, n_tasks: int) -> list[str]:
    """Return what messages call each task."""
    names = task_names(y) or range(n_tasks)
    return ["y"] if n_tasks == 1 else [f"y's column {name!r}" for name in names]


def warn_of_doubtful_classes(y: Any, columns: np.ndarray) -> None:
    """Mention classes such as NA and >10, unless y says by its dtype that they are classes."""
    dtypes = (
        y.dtypes if isinstance(y, pd.DataFrame) else [getattr(y, "dtype", None)] * len(columns.T)
    )
    for title, dtype, column in zip(task_titles(y, len(columns.T)), dtypes, columns.T, strict=True):
        is_declared = isinstance(dtype, pd.CategoricalDtype)
        if not is_declared and (doubt := doubt_about(pd.unique(known(column)))):
            warn(
                f"In {title}, {doubt}. Correct such labels or make them None, or confirm the "
                "classes with the dtype 'category'."
            )


def task_names(y: Any) -> list[str] | None:
    """Return the names of the label columns, if they have any."""
    names = [y.name] if isinstance(y, pd.Series) else [*getattr(as_frame(y), "columns", [None])]
    return names if all(isinstance(name, str) for name in names) else None
