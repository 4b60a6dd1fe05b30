"""The columns of labels, and the cells among classes that may be none."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from skgcl._io._cells import ANY_NUMBER, MISSING, TEXT, matches
from skgcl._io._roles import ColumnNames, found, read_column
from skgcl._io._sheet import Sheet, TextSheet
from skgcl._utils.messages import abridged, warn

_WHOLE = "0|-?[1-9][0-9]*"
EXACT_AS_FLOAT = 2**53
_ALSO_CLASSES = ("none", "-")  # As in none, mild and severe, or + and -.
_BOUND = "(?:[<>~\u2264\u2265\u2248]{1,2}=?|ca\\.?) ?"
_UNIT = " ?[^0-9<>+-]{0,8}"


def read_labels(nodes: Sheet, option: ColumnNames, categorical: list[str]) -> pd.DataFrame:
    """Return the label columns, under the table's own names."""
    columns = found(nodes, "label", option)
    return pd.DataFrame({name: _read(nodes, name, categorical) for name in columns})


def first_bound(classes: Collection[object]) -> str | None:
    """Return a value such as >10 that stands among numbers, unlike the classes <=5 and >5."""
    texts = _texts(classes)
    is_bound = matches(texts, _BOUND + ANY_NUMBER + _UNIT)
    is_number = matches(texts, ANY_NUMBER + _UNIT)
    has_numbers = is_number.any() or any(not isinstance(each, str) for each in classes)
    return texts[is_bound].iloc[0] if is_bound.any() and has_numbers else None


def doubt_about(classes: Collection[object]) -> str | None:
    """Say which of these classes may be a missing label or a measurement."""
    if (bound := first_bound(classes)) is not None:
        return f"{bound!r} is a bound among numbers, which makes each value a class"
    texts = _texts(classes)
    if len(gaps := texts[texts.str.lower().isin(MISSING)]) and "+" not in {*texts}:
        return f"{gaps.iloc[0]!r} is taken as a class, and not as a missing label"
    if len(bounds := texts[matches(texts, _BOUND + ANY_NUMBER)]):
        return f"{bounds.iloc[0]!r} is taken as a class, and not as a bound on an amount"
    words = texts[~matches(texts, ANY_NUMBER)]
    if len(words) and matches(texts, r"-?\d*[.,]\d+").sum() > max(len(words), 2):
        return f"{words.iloc[0]!r} stands among numbers, which makes each value a class"
    return None


def _texts(classes: Collection[object]) -> pd.Series:
    texts = dict.fromkeys(each for each in classes if isinstance(each, str))
    return pd.Series([each.strip() for each in texts], dtype=TEXT)


def _read(sheet: Sheet, name: str, categorical: list[str]) -> pd.Series:
    is_text = isinstance(sheet, TextSheet) and name in sheet.texts
    if name in categorical:
        return sheet.categories(name)
    if is_text and (integers := _long_integers(sheet.frame[name])) is not None:
        return integers
    labels = read_column(sheet, name, categorical, "")
    if labels.dtype.kind in "iu" and (labels.astype(float).abs() >= EXACT_AS_FLOAT).any():
        return labels.convert_dtypes()  # Or the gaps of other node types would round them.
    if is_text and labels.dtype.kind in "bf" and not (labels.dropna().astype(float) % 1).any():
        cells = sheet.frame[name].to_numpy(object)[labels.isna().to_numpy()]
        _warn_of_gaps(cells[cells != ""], f"Column {name!r} of {sheet.title}", name)
    if labels.dtype.kind != "O" or sheet.frame[name].dtype == "category":
        return labels
    if is_text:
        labels = _without_gaps(labels, f"Column {name!r} of {sheet.title}", name)
    if doubt := doubt_about(labels.dropna()):
        warn(
            f"In column {name!r} of {sheet.title}, {doubt}. Correct or empty such cells, or "
            f"confirm the classes with categorical={name!r}."
        )
    return labels


def _long_integers(cells: pd.Series) -> pd.Series | None:
    """Return whole numbers of which a float would round some."""
    cells = cells.reset_index(drop=True)
    present = cells[~cells.str.lower().isin(MISSING)].str.removesuffix(".0")
    if (
        not (present.str.len() >= len(str(EXACT_AS_FLOAT))).any()
        or not matches(present, _WHOLE).all()
    ):
        return None
    numbers = pd.Series([int(cell) for cell in present], present.index)
    return (numbers if numbers.dtype == object else numbers.convert_dtypes()).reindex(cells.index)


def _without_gaps(classes: pd.Series, place: str, name: str) -> pd.Series:
    """Take NA and its like for missing, except among codes of two letters, as for Namibia."""
    names = classes.cat.categories
    is_gap = names.str.lower().isin(np.setdiff1d(MISSING, _ALSO_CLASSES))
    if matches(names[~is_gap], "[A-Z]{2}").all():
        is_gap &= names.str.len() != 2
    _warn_of_gaps(classes[classes.isin(names[is_gap])].to_numpy(object), place, name)
    return classes.cat.remove_categories(names[is_gap])


def _warn_of_gaps(cells: np.ndarray, place: str, name: str) -> None:
    if cells.size:
        warn(
            f"{place} has {len(cells):,} cells of {abridged(sorted({*cells}))}, which are taken as "
            f"missing labels. If they are a class, pass categorical={name!r}."
        )
