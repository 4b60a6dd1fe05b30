"""A study's results: a CSV file that grows by a line with each trial.

The columns are a stored format. They are found by name, so a file may have others, in any order.
"""

import csv
import io
import os
import platform
import re
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from skgcl._utils.atomic import naming
from skgcl._utils.spreadsheet import escaped, unescaped
from skgcl._version import __version__

_TEXT = ["trial", "dataset", "name", "estimator", "params", "protocol", "metric"]
_NUMBERS = ["seed", "valid", "test", "test_std", "n_splits", "epochs", "seconds", "threads"]
_COLUMNS = [*_TEXT, *_NUMBERS, "device", "error", "warnings", "versions"]
_HEADER = (",".join(_COLUMNS) + "\n").encode()


class ResultTable:
    """Opens a table, or starts it, and drops the half line that a kill may have left."""

    def __init__(self, path: Path) -> None:
        self.path = path
        path.parent.mkdir(parents=True, exist_ok=True)
        with naming(path), path.open("a+b") as file:
            file.seek(0)
            content = file.read()
            if _HEADER.startswith(content):
                file.write(_HEADER[len(content) :])
                content = _HEADER
            first, *others = content.splitlines(keepends=True)
            self.columns = _cells(first)
            if missing := [name for name in _COLUMNS if name not in self.columns]:
                raise ValueError(
                    f"{path} is not a study's table: it has no column {missing[0]!r}. If it was "
                    "one, save it again as UTF-8 with commas. Otherwise name another --output."
                )
            if others and self._is_cut(others[-1]):
                file.truncate(len(content) - len(others[-1]))
            elif not content.endswith((b"\n", b"\r")):  # An editor has dropped the line break.
                file.write(b"\n")

    def append(self, row: dict[str, Any]) -> None:
        """Add a trial, which has reached the disk on return."""
        line = io.StringIO()
        row = row | {"versions": library_versions()}
        csv.writer(line, lineterminator="\n").writerow(_cell(row.get(n)) for n in self.columns)
        with naming(self.path), self.path.open("ab") as file:
            file.write(line.getvalue().encode(errors="backslashreplace"))
            file.flush()  # Unlike a bare write, this fails if only a part fits.
            os.fsync(file.fileno())

    def read(self) -> pd.DataFrame:
        """Return the latest row of each trial."""
        try:
            rows = pd.read_csv(
                self.path, dtype=str, keep_default_na=False, usecols=_COLUMNS, index_col=False
            )
            rows = rows.fillna("").map(unescaped)
            rows[_NUMBERS] = rows[_NUMBERS].replace("", "nan").astype(float)
        except ValueError as error:
            raise ValueError(
                f"{self.path} is damaged: {error}. Mend that line, or name another file with "
                "--output."
            ) from None
        return rows.drop_duplicates("trial", keep="last").set_index("trial")

    def _is_cut(self, line: bytes) -> bool:
        """Tell the start of a trial's row from a whole one, and from a note that was typed."""
        row = dict(zip(self.columns, _cells(line), strict=False))
        is_whole = line.endswith((b"\n", b"\r")) or "scipy=" in row.get("versions", "")
        return not is_whole and re.fullmatch("[0-9a-f]{12}", row.get("trial", "")) is not None


@cache
def library_versions() -> str:
    """Name what a result was computed with."""
    names = ["torch", "torch-geometric", "scikit-learn", "skorch", "numpy", "scipy"]
    versions = {"skgcl": __version__, "python": platform.python_version()}
    versions |= {name: version(name) for name in names}
    return " ".join(f"{name}={number}" for name, number in versions.items())


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.6g}"
    return "" if value is None else escaped(" ".join(str(value).split()))


def _cells(line: bytes) -> list[str]:
    try:
        return next(csv.reader([line.decode("utf-8-sig", "replace")]), [])
    except csv.Error:
        return []
