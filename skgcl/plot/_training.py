"""A fit's history as a curve."""

from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from skgcl._utils.part import check_choice
from skgcl.plot._drawing import axes, entry, legend, open_frame, plain
from skgcl.plot._input import trained_model


@dataclass(kw_only=True, eq=False, repr=False)
class TrainingCurveDisplay:
    """The loss, or whatever else a callback recorded, in the course of training.

    Make one with :meth:`from_estimator`. Curves on the same axes share a legend.

    Parameters
    ----------
    times : ndarray of shape (n_points,)
        The epochs or steps, counted from 1.
    values : ndarray of shape (n_points,)
        What was recorded at each.
    key : str, default="train_loss"
        Its name in the history.
    per : {"epoch", "step"}, default="epoch"
        What `times` counts.
    name : str, optional
        The curve's entry in the legend.

    Attributes
    ----------
    ax_, figure_ : matplotlib Axes and Figure
        Where it was last drawn.
    line_ : matplotlib Line2D
        The curve.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgcl import GRACE
    >>> from skgcl.plot import TrainingCurveDisplay
    >>> model = GRACE(n_components=8, max_epochs=3, random_state=0).fit(nx.wheel_graph(9))
    >>> TrainingCurveDisplay.from_estimator(model).times
    array([1, 2, 3])
    """

    times: np.ndarray
    values: np.ndarray
    key: str = "train_loss"
    per: Literal["epoch", "step"] = "epoch"
    name: str | None = None

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        *,
        key: str = "train_loss",
        per: Literal["epoch", "step"] = "epoch",
        name: str | None = None,
        ax: Axes | None = None,
        **style: Any,
    ) -> Self:
        """Draw a fitted estimator's ``history_``.

        Parameters
        ----------
        estimator : fitted estimator
            A contrastive estimator, or a pipeline or search that holds one.
        key : str, default="train_loss"
            Which record to draw. Epochs that lack it are skipped.
        per : {"epoch", "step"}, default="epoch"
            Whether to draw the epochs' records or the steps'.
        name : str, optional
            The curve's entry in the legend, by default the estimator's class.
        ax, **style
            As for :meth:`plot`.
        """
        check_choice("per", per, ("epoch", "step"))
        model = trained_model(estimator)
        records = list(model.history_)
        if not records:
            raise ValueError(
                f"This {type(model).__name__} ran 0 epochs, so it has no curve. Raise max_epochs."
            )
        if per == "step":
            records = [step for epoch in records for step in epoch["batches"]]
        numbers = [
            {each: value for each, value in record.items() if isinstance(value, Real)}
            for record in records
        ]
        points = {time: record[key] for time, record in enumerate(numbers, 1) if key in record}
        if not points:
            raise ValueError(
                f"No {per} recorded a number as {key!r}. Choose key among "
                f"{sorted(set().union(*numbers))}."
            )
        name = type(model).__name__ if name is None else name
        times, values = np.array(list(points)), np.array(list(points.values()), dtype=float)
        return cls(times=times, values=values, key=key, per=per, name=name).plot(ax, **style)

    def plot(self, ax: Axes | None = None, **style: Any) -> Self:
        """Draw the curve.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            Where to draw, by default in a new figure.
        **style : dict
            For matplotlib's ``plot``, as in ``color="black"``.
        """
        self.ax_ = ax = axes(ax)
        self.figure_ = ax.figure
        own: dict[str, Any] = {"marker": "o" if len(self.times) <= 20 else None}
        if (name := style.pop("label", self.name)) is not None:
            own["label"] = entry(name)
        (self.line_,) = ax.plot(self.times, self.values, **own | style)
        ax.set(xlabel=self.per, ylabel="loss" if self.key == "train_loss" else plain(self.key))
        ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
        open_frame(ax)
        if name is not None:
            legend(ax)
        return self
