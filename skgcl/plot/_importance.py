"""The importance of columns and types of edge, as bars."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from skgcl._utils.part import check_count
from skgcl.inspection import column_importance
from skgcl.plot._drawing import axes, open_frame, plain


@dataclass(kw_only=True, eq=False, repr=False)
class ImportanceDisplay:
    """How far the score falls without each column or type of edge, as bars.

    Make one with :meth:`from_estimator` or :meth:`from_table`.

    Parameters
    ----------
    table : DataFrame
        The result of :func:`~skgcl.inspection.column_importance`.
    max_bars : int, default=20
        How many of the most important are drawn.

    Attributes
    ----------
    ax_, figure_ : matplotlib Axes and Figure
        Where it was last drawn.
    bars_ : matplotlib BarContainer
        The bars, from the top down.

    Examples
    --------
    >>> import pandas as pd
    >>> from skgcl.plot import ImportanceDisplay
    >>> table = pd.DataFrame({"importance": [0.2, 0.01], "std": [0.02, 0.01]}, ["age", "town"])
    >>> len(ImportanceDisplay.from_table(table).bars_)
    2
    """

    table: pd.DataFrame
    max_bars: int = 20

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        y: Any,
        *,
        max_bars: int = 20,
        ax: Axes | None = None,
        **options: Any,
    ) -> Self:
        """Measure the importance and draw it.

        Parameters
        ----------
        estimator, X, y
            As for :func:`~skgcl.inspection.column_importance`.
        max_bars, ax
            As for :meth:`from_table`.
        **options : dict
            That function's further parameters, such as ``scoring``.
        """
        check_count("max_bars", max_bars)
        table = column_importance(estimator, X, y, **options)
        return cls.from_table(table, max_bars=max_bars, ax=ax)

    @classmethod
    def from_table(cls, table: pd.DataFrame, *, max_bars: int = 20, ax: Axes | None = None) -> Self:
        """Draw what has been measured.

        Parameters
        ----------
        table : DataFrame
            The result of :func:`~skgcl.inspection.column_importance`.
        max_bars : int, default=20
            How many of the most important are drawn.
        ax : matplotlib Axes, optional
            Where to draw, by default in a new figure.
        """
        if not isinstance(table, pd.DataFrame) or "importance" not in table or table.empty:
            raise ValueError(
                f"This {type(table).__name__} has no rows with a column 'importance'. Pass the "
                "DataFrame that column_importance returns."
            )
        return cls(table=table, max_bars=max_bars).plot(ax)

    def plot(self, ax: Axes | None = None) -> Self:
        """Draw the bars, on `ax` or in a new figure."""
        check_count("max_bars", self.max_bars)
        shown = self.table.sort_values("importance", ascending=False, kind="stable")
        shown = shown.head(self.max_bars)
        self.ax_ = ax = axes(ax, (6.4, 1.2 + 0.3 * len(shown)))
        self.figure_, rows = ax.figure, np.arange(len(shown))
        self.bars_ = ax.barh(rows, shown["importance"], 0.7, xerr=shown.get("std"), ecolor="0.2")
        ax.set_yticks(rows, map(plain, shown.index))
        ax.set_ylim(len(shown) - 0.5, -0.5)
        ax.axvline(0, color="0.2", linewidth=0.8)
        more = f" (the top {len(shown)} of {len(self.table)})" * (len(shown) < len(self.table))
        ax.set_xlabel(f"fall of the score when shuffled or removed{more}")
        ax.set_axisbelow(True)
        ax.grid(axis="x", color="0.92")
        open_frame(ax)
        return self
