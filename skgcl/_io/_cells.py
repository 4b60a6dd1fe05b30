"""How a column of text becomes numbers, booleans, dates or categories."""

import re
from collections.abc import Callable
from typing import Literal

import numpy as np
import pandas as pd

from skgcl._columns import DATE, parse_dates

TEXT = pd.StringDtype("pyarrow")
MISSING = ["", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "-", "?"]
_BOOLEANS = ["true", "false"]
_MINUS = "\u2212"
_GAPS = " '\u2019\u00a0\u202f"  # These only ever separate thousands.


def _number(decimal: str, thousands: str) -> str:
    whole = rf"[0-9]+|[1-9][0-9]{{0,2}}(?:[{thousands}{_GAPS}][0-9]{{3}})+"
    digits = rf"(?:{whole})(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+"
    return f"(?:[-+{_MINUS}]?(?:{digits})(?:[eE][-+]?[0-9]+)?)"


INTEGER = "0|-?[1-9][0-9]{0,17}"  # Spelled the same when it is written back.
_PLAIN = r"-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?"
_GROUPED = r"-?(?:[1-9]\d{0,2}\.\d{3}|\d+(?:[eE].*)?)"  # Would also do with a decimal comma.
NUMBER = {".": _number(".", ","), ",": _number(",", ".")}
ANY_NUMBER = f"(?:{NUMBER['.']}|{NUMBER[',']})"
_AMOUNT = rf"(?:[-($€£¥]* ?{ANY_NUMBER}[{_GAPS}]?[-)%$€£¥]?|[-+]?(?i:inf|infinity))"


class CellError(ValueError):
    """A cell that cannot be read. The message goes on from its place and its text."""

    def __init__(self, row: int, fault: str) -> None:
        super().__init__(fault)
        self.row = row


def matches(cells: pd.Series | pd.Index, pattern: str) -> np.ndarray:
    """Return a mask of the cells that match a pattern in full."""
    return np.asarray(cells.str.fullmatch(f"(?:{pattern})"), dtype=bool)


def decimal_marks(cells: pd.Series) -> set[str]:
    """Return the decimal marks that some cell can only be read with."""
    point, comma = matches(cells, NUMBER["."]), matches(cells, NUMBER[","])
    return {mark for mark, only in [(".", point & ~comma), (",", comma & ~point)] if only.any()}


def kind_of(cells: pd.Series) -> Literal["numbers", "dates", "text"]:
    """Tell what at least half of the cells spell."""
    if matches(cells, _PLAIN).all():
        return "numbers"
    present = _present(cells)
    if present.empty or matches(present, "0[0-9]+").any():  # Postcodes and the like.
        return "text"
    if matches(present, _AMOUNT).mean() >= 0.5:
        return "numbers"
    return "dates" if matches(present, DATE).mean() >= 0.5 else "text"


def stray_leading_zero(cells: pd.Series) -> int | None:
    """Return a row whose zero makes text of numbers, unless they look like codes."""
    is_number, has_zero = matches(cells, ANY_NUMBER), matches(cells, "0[0-9]+")
    is_stray = 0 < 10 * has_zero.sum() < is_number.sum() and is_number.mean() >= 0.5
    return int(has_zero.argmax()) if is_stray and cells[is_number].str.len().nunique() > 1 else None


def _present(cells: pd.Series) -> pd.Series:
    return cells[~cells.str.lower().isin(MISSING)]


def parse_categories(cells: pd.Series) -> pd.Series:
    """Keep each cell as typed. Only a blank one is missing, since NA is also Namibia."""
    return cells.mask(cells == "").astype("category")


def parse_cells(
    cells: pd.Series, decimal: str | None, usual_decimal: Callable[[str], str | None]
) -> pd.Series:
    """Return a column as the kind of value that its cells spell.

    Without `decimal`, the column's own numbers tell the mark. If they all read both ways,
    `usual_decimal` is asked about one of them.
    """
    cells = cells.reset_index(drop=True)
    # What programs write comes first, since it is the quickest to tell.
    if matches(cells, INTEGER).all():
        return cells.astype("int64[pyarrow]").astype(np.int64)
    if decimal != "," and matches(cells, _PLAIN).all() and not matches(cells, _GROUPED).all():
        return cells.astype("float64[pyarrow]").astype(np.float64)
    present = _present(cells)
    if present.empty:
        return pd.Series(np.nan, cells.index)
    if (kind := kind_of(cells)) == "numbers":
        return _numbers(present, decimal, usual_decimal).reindex(cells.index)
    if kind == "dates":
        return _dates(present).reindex(cells.index)
    if (words := present.str.lower()).isin(_BOOLEANS).all():
        flags = (words == "true").astype(bool if len(present) == len(cells) else "boolean")
        return flags.reindex(cells.index)
    return parse_categories(cells)


def _numbers(
    cells: pd.Series, decimal: str | None, usual_decimal: Callable[[str], str | None]
) -> pd.Series:
    if matches(cells, INTEGER).all():
        return cells.astype("int64[pyarrow]").astype(np.int64)
    fits = {mark: matches(cells, NUMBER[mark]) for mark in decimal or NUMBER}
    mark = max(fits, key=lambda mark: fits[mark].sum())
    _require(
        cells,
        fits[mark],
        f"is not a plain number with the decimal mark {mark!r}, in a column of numbers. Correct "
        "or empty the cell",
    )
    if len(fits) > 1 and all(fit.all() for fit in fits.values()):
        marked = cells[matches(cells, ".*[.,].*")]
        if len(marked) and not (mark := usual_decimal(marked.iloc[0]) or ""):
            raise CellError(
                marked.index[0],
                "has either a decimal mark or a thousands mark. Pass decimal='.' or decimal=','",
            )
    thousands = "," if mark == "." else "."
    bare = cells.str.replace(f"[{thousands}{_GAPS}+]", "", regex=True)
    bare = bare.str.replace(",", ".").str.replace(_MINUS, "-")
    return bare.astype("float64[pyarrow]").astype(np.float64)


def _dates(cells: pd.Series) -> pd.Series:
    dates = parse_dates(cells)
    _require(
        cells,
        dates.notna().to_numpy(),
        "is no date with only one reading, in a column of dates. Write it as 2024-01-31",
    )
    return dates


def _require(cells: pd.Series, is_valid: np.ndarray, fault: str) -> None:
    if not is_valid.all():
        raise CellError(cells.index[is_valid.argmin()], fault)


def shape_of(cell: str) -> str | None:
    """Return what a cell shares with others of its kind, or None if it is only a word."""
    if re.fullmatch(_AMOUNT, cell):
        return "0"
    if cell.lower() in _BOOLEANS:
        return "true"
    return re.sub(r"\d+", "0", cell) if re.search(r"\d", cell) else None
