"""Columns that a new fit passes over, but that a fitted model may still ask for."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from skgcl._utils.typing import Rows


@dataclass(frozen=True, eq=False)
class WithFallback:
    """A graph's columns in two forms, with the same rows.

    For a table, `whole` also has the columns that say nothing today, such as a constant one, since
    they may have on the day of the fit. For a matrix, it has the codes that skgcl 0.1 gave.
    """

    shown: Any
    whole: Any

    @property
    def shape(self) -> tuple[int, int]:
        """That of the columns which are shown."""
        return self.shown.shape

    def __getitem__(self, rows: Rows) -> WithFallback:
        return WithFallback(self.shown[rows], self.whole[rows])


def split_fallback(values: object) -> tuple[Any, Any]:
    """Return the columns to show, and the whole ones if those are others."""
    return (values.shown, values.whole) if isinstance(values, WithFallback) else (values, None)


def with_fallback(shown: Any, whole: Any) -> Any:
    """Undo :func:`split_fallback`."""
    return shown if whole is None or shown is None else WithFallback(shown, whole)
