"""A user's table, from a frame or a file, that can say where each of its cells is."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from skgcl._columns import as_frame
from skgcl._io._cells import (
    CellError,
    decimal_marks,
    parse_categories,
    parse_cells,
    stray_leading_zero,
)
from skgcl._io._names import plain
from skgcl._utils.messages import abridged, warn

_ROWS_FOR_DECIMAL_MARK = 1000


class Aside(NamedTuple):
    """Why a column is no feature or edge attribute, unless it is asked for."""

    reason: str
    """Empty where leaving the column out needs no warning."""
    is_kept: bool
    """Whether a model that was fitted on the column still finds it."""


@dataclass
class Sheet:
    """A frame with distinct string column names, and what messages call it."""

    title: str
    frame: pd.DataFrame
    has_header: bool = True
    sides: tuple[str, str] | None = None
    """The types of an edge's two ends, if the file says that they differ."""
    aside: Mapping[str, Aside] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if (repeated := self.frame.columns[self.frame.columns.duplicated()]).size:
            raise ValueError(
                f"Two columns of {self.title} are named {repeated[0]!r}. Rename or remove one."
            )

    @classmethod
    def of_frame(cls, frame: Any, title: str) -> Self:
        """Wrap a frame. The named levels of its index become columns."""
        if not isinstance(frame := as_frame(frame), pd.DataFrame):
            raise ValueError(
                f"Got a {type(frame).__name__} as {title}. Pass a pandas or polars DataFrame, or "
                "give a file's path to Graph.from_csv."
            )
        levels = [name for name in frame.index.names if name is not None and name not in frame]
        frame = frame.reset_index(levels) if levels else frame
        has_header = not frame.columns.equals(pd.RangeIndex(frame.shape[1]))
        return cls(title, frame.set_axis([str(name) for name in frame], axis=1), has_header)

    @property
    def columns(self) -> list[str]:
        """The column names."""
        return self.frame.columns.tolist()

    def has(self, name: Hashable) -> bool:
        """Tell whether a column has this name, in whatever letter case."""
        return plain(str(name)) in map(plain, self.columns)

    def find(self, name: Hashable, option: str) -> str:
        """Return the column that an option names, in whatever letter case."""
        if str(name) in self.frame:
            return str(name)
        alike = [column for column in self.columns if plain(column) == plain(str(name))]
        if len(alike) != 1:
            raise ValueError(
                f"{option}={name!r} is not a column of {self.title}. Choose from "
                f"{abridged(self.columns)}."
            )
        return alike[0]

    def without(self, *columns: Any) -> Self:
        """Return the sheet without these columns."""
        return replace(self, frame=self.frame.drop(columns=list(columns)))

    def excerpt(self) -> str:
        """Show the first rows as they were understood."""
        rows = self.frame.iloc[:2, :6].to_numpy(object).tolist()
        return f"the columns {abridged(self.columns, 6)} begin {' and '.join(map(str, rows))}"

    def place(self, row: int) -> str:
        """Say where a row is."""
        return f"row {row} of {self.title}"

    def cell(self, row: int, column: str) -> str:
        """Say what a cell holds and where it is."""
        value = self.frame[column].iloc[row : row + 1].tolist()[0]
        return f"{value!r} in column {column!r}, {self.place(row)},"

    def values(self, column: str, advice: str = "") -> pd.Series:
        """Return a column's values; `advice` offers one more way out of a faulty cell."""
        return self.frame[column].reset_index(drop=True)

    def categories(self, column: str) -> pd.Series:
        """Return a column's values as categories."""
        return self.values(column).astype("category")

    def numbers(self, column: str, advice: str = "") -> np.ndarray:
        """Return a column that must hold a finite number in every row."""
        values = self.values(column, advice)
        numbers = np.full(len(values), np.nan)
        if values.dtype.kind not in "mMc":
            numbers = pd.to_numeric(values, errors="coerce").to_numpy(float, na_value=np.nan)
        if not (is_finite := np.abs(numbers) <= np.finfo(np.float32).max).all():
            raise ValueError(
                f"{self.cell(int(is_finite.argmin()), column)} is not a finite number. Correct "
                f"the cell{advice}."
            )
        return numbers


@dataclass
class TextSheet(Sheet):
    """A text file's cells, indexed by record number and parsed only when they are used."""

    sep: str = ","
    decimal: str | None = None

    @cached_property
    def texts(self) -> pd.DataFrame:
        """The columns that are still text. Those of a wide table's numbers are not."""
        return self.frame.select_dtypes(exclude=float)

    def place(self, row: int) -> str:
        """Say on which line a row starts."""
        breaks = sum(cells.iloc[:row].str.count("\n").sum() for _, cells in self.texts.items())
        return f"line {self.frame.index[row] + breaks} of {self.title}"

    def values(self, column: str, advice: str = "") -> pd.Series:
        """Return a column as numbers, booleans, dates or categories."""
        if column not in self.texts:
            return super().values(column)
        try:
            values = parse_cells(self.frame[column], self.decimal, self._usual_decimal)
        except CellError as error:
            raise ValueError(f"{self.cell(error.row, column)} {error}{advice}.") from None
        if (
            values.dtype == "category"
            and (row := stray_leading_zero(self.frame[column])) is not None
        ):
            warn(
                f"{self.cell(row, column)} begins with a zero, so the column holds categories. If "
                f"it holds amounts, remove the zero{advice}."
            )
        return values

    def categories(self, column: str) -> pd.Series:
        """Return a column's cells as categories."""
        return parse_categories(super().values(column))

    @property
    def decimal_mark(self) -> str | None:
        """The one that was given, or that the first rows leave no doubt about."""
        marks = {self.decimal} if self.decimal else self._decimal_marks if self.texts.size else ()
        return min(marks) if len(marks) == 1 else None

    def _usual_decimal(self, number: str) -> str | None:
        """Return the mark with which to read 1.234 or 1,234, if the rest of the file tells."""
        if len(self._decimal_marks) == 1:
            return min(self._decimal_marks)
        # Semicolons are what spreadsheets write where the comma is the decimal mark.
        return "." if "." in number and self.sep != ";" else None

    @cached_property
    def _decimal_marks(self) -> set[str]:
        head = self.texts.head(_ROWS_FOR_DECIMAL_MARK)
        return decimal_marks(pd.concat([cells for _, cells in head.items()]))
