"""Scores beside those that need no training."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from skgcl.plot._drawing import GREY, axes, number_format, open_frame, plain


@dataclass(kw_only=True, eq=False, repr=False)
class BaselinesDisplay:
    """A model's score beside its baselines', as dots with error bars.

    Make one with :meth:`from_table`.

    Parameters
    ----------
    mean : Series
        The scores, indexed by what was scored and named by the metric.
    is_baseline : array-like of bool
        Which of them are drawn in grey.
    std : Series, optional
        Their standard deviations.

    Attributes
    ----------
    ax_, figure_ : matplotlib Axes and Figure
        Where it was last drawn.
    errorbars_ : list of matplotlib ErrorbarContainer
        One for each row.

    Examples
    --------
    >>> import pandas as pd
    >>> from skgcl.plot import BaselinesDisplay
    >>> scores = {"accuracy_mean": [0.64, 0.83], "accuracy_std": [0.02, 0.01]}
    >>> table = pd.DataFrame(scores, index=["raw features", "GRACE"])
    >>> BaselinesDisplay.from_table(table).is_baseline
    array([ True, False])
    """

    mean: pd.Series
    is_baseline: np.ndarray
    std: pd.Series | None = None

    @classmethod
    def from_table(
        cls,
        table: pd.DataFrame,
        metric: str | None = None,
        *,
        baselines: str | Sequence[Hashable] | None = None,
        ax: Axes | None = None,
    ) -> Self:
        """Draw the result of :func:`~skgcl.evaluation.linear_evaluation`.

        Parameters
        ----------
        table : DataFrame
            A row for each embedding. A metric has a ``_mean`` column, and may have a ``_std``.
        metric : str, optional
            Which one to draw, by default the first.
        baselines : str or list of str, optional
            The rows that are baselines, by default all but the last.
        ax : matplotlib Axes, optional
            Where to draw, by default in a new figure.
        """
        columns = map(str, table.columns) if isinstance(table, pd.DataFrame) else ()
        metrics = [name.removesuffix("_mean") for name in columns if name.endswith("_mean")]
        if not metrics:
            raise ValueError(
                f"This {type(table).__name__} has no column such as 'accuracy_mean'. Pass the "
                "DataFrame that linear_evaluation returns."
            )
        metric = metrics[0] if metric is None else metric
        if metric not in metrics:
            raise ValueError(f"The table has no metric {metric!r}. Choose among {metrics}.")
        mean = table[f"{metric}_mean"].astype(float).rename(metric)
        if not np.isfinite(mean).any():
            raise ValueError(f"The table has no finite {metric} to draw. Choose another metric.")
        is_baseline = np.arange(len(table)) < len(table) - 1
        if baselines is not None:
            baselines = [baselines] if isinstance(baselines, str) else baselines
            if absent := [name for name in baselines if name not in table.index]:
                raise ValueError(
                    f"The table has no row {absent[0]!r}. Choose baselines among "
                    f"{table.index.tolist()}."
                )
            is_baseline = table.index.isin(baselines)
        return cls(mean=mean, is_baseline=is_baseline, std=table.get(f"{metric}_std")).plot(ax)

    def plot(self, ax: Axes | None = None) -> Self:
        """Draw a row for each score, on `ax` or in a new figure."""
        means = self.mean.to_numpy(float)
        stds = np.full(len(means), np.nan) if self.std is None else self.std.to_numpy(float)
        self.ax_ = ax = axes(ax, (6.4, 1.0 + 0.5 * len(means)))
        self.figure_ = ax.figure
        spec = number_format(means[np.isfinite(means)])
        self.errorbars_ = []
        for row, (mean, std, is_baseline) in enumerate(
            zip(means, stds, self.is_baseline, strict=True)
        ):
            color, error = GREY if is_baseline else "C0", std if std > 0 else None
            self.errorbars_.append(
                ax.errorbar(mean, row, xerr=error, fmt="o", color=color, capsize=3, markersize=7)
            )
            # In a column of their own, where no bar can run through them.
            text = f"{mean:{spec}}" + ("" if error is None else f" ± {error:{spec}}")
            weight = "normal" if is_baseline else "bold"
            ax.text(1.02, row, text, transform=ax.get_yaxis_transform(), va="center", weight=weight)
        ax.set_yticks(range(len(means)), map(plain, self.mean.index))
        ax.set_ylim(len(means) - 0.5, -0.5)
        ax.set_xlabel("" if self.mean.name is None else plain(self.mean.name))
        ax.margins(x=0.08)
        ax.grid(color="0.92")
        open_frame(ax)
        return self
