"""What a graph remembers of its tables, to read further rows in the same way."""

import re
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import pandas as pd
from pandas.api.types import infer_dtype

from skgcl._columns import EdgeType, as_dates
from skgcl._io._sheet import Sheet, TextSheet

_YEAR_LAST = r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4})"


@dataclass(frozen=True)
class Header:
    """One table's columns, and all that was settled about them. A day's rows may not show it."""

    columns: tuple[str, ...]
    roles: dict[str, Any]
    layout: dict[str, Any]
    day_first: dict[str, bool]
    """For each column of dates that end in their year."""

    @classmethod
    def of(cls, sheet: Sheet, roles: dict[str, Any], dates: list[str]) -> Self:
        """Describe a table that has been read with these options, and has these dates."""
        layout: dict[str, Any] = {"header": sheet.has_header}
        if isinstance(sheet, TextSheet) and (decimal := sheet.decimal_mark):
            layout["decimal"] = decimal
        day_first = {}
        for name in dates:
            cells = sheet.frame[sheet.find(name, "")].dropna()
            if any(re.match(_YEAR_LAST, str(each)) for each in cells.head(20)):
                parts = pd.Series(cells.unique()).astype(str).str.extract(_YEAR_LAST).astype(float)
                if (is_day := parts.max()[:2] > 12).sum() == 1:
                    day_first[name] = bool(is_day[0])
        return cls(tuple(sheet.columns), roles, layout, day_first)

    def with_plain_dates(self, sheet: Sheet) -> Sheet:
        """Respell dates such as 01/02/2024 in the order that the earlier rows have shown."""
        frame = sheet.frame.copy(deep=False)
        for name, is_day_first in self.day_first.items():
            if sheet.has(name) and (cells := frame[sheet.find(name, "")]).dtype.kind == "O":
                respelled = cells.map(partial(_year_first, is_day_first))
                frame[cells.name] = respelled.astype(
                    cells.dtype if cells.dtype != "category" else object
                )
        return replace(sheet, frame=frame)


def _year_first(is_day_first: bool, cell: object) -> object:
    if not isinstance(cell, str) or not (match := re.match(_YEAR_LAST, cell)):
        return cell
    day, month = (match[1], match[2]) if is_day_first else (match[2], match[1])
    return f"{match[3]}-{month:0>2}-{day:0>2}{cell[match.end() :]}"


@dataclass(frozen=True)
class Headers:
    """Those of all tables."""

    edges: dict[EdgeType, Header]
    nodes: dict[Hashable, Header]
    """For the types that had a table."""


def dates_among(frame: pd.DataFrame) -> list[str]:
    """Return the columns of a table's attributes that may have been spelled as dates."""
    is_text = frame.dtypes.map(lambda kind: kind.kind == "O" and kind != "category")
    texts = [n for n in frame.columns[is_text.to_numpy(bool)] if infer_dtype(frame[n]) == "string"]
    return [*frame.select_dtypes("datetime"), *(n for n in texts if as_dates(frame[n]) is not None)]
