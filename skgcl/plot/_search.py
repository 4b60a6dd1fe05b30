"""A search's scores as curves or a heatmap."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from skgcl._utils.part import check_choice
from skgcl.plot._cells import are_numbers, cells_of_search, cells_of_trials
from skgcl.plot._drawing import axes, entry, legend, number_format, open_frame, plain

Kind = Literal["auto", "curve", "heatmap"]

_MAX_TICKS = 12
_MAX_ANNOTATED = 20


@dataclass(kw_only=True, eq=False, repr=False)
class SearchDisplay:
    """Scores against one or two settings: sensitivity curves with error bars, or a heatmap.

    Make one with :meth:`from_search` or :meth:`from_trials`.

    Parameters
    ----------
    mean : DataFrame
        A column for each value of the first setting, and a row for each of the second. The axes'
        names are the settings'. With one setting, there is one row and the index has no name.
    std : DataFrame, optional
        The standard deviations, in the same shape.
    score_name : str, default="score"
        What was measured.
    greater_is_better : bool, default=True
        Which end of the scale a heatmap shows as the best.

    Attributes
    ----------
    ax_, figure_ : matplotlib Axes and Figure
        Where it was last drawn.
    errorbars_ : list of matplotlib ErrorbarContainer
        The curves; empty for a heatmap.
    image_ : matplotlib AxesImage or None
        The heatmap.

    Examples
    --------
    >>> import pandas as pd
    >>> from skgcl.plot import SearchDisplay
    >>> trials = pd.DataFrame({"tau": [0.2, 0.2, 0.5, 0.5], "score": [80, 82, 83, 85]})
    >>> SearchDisplay.from_trials(trials, "tau").mean.to_numpy()
    array([[81., 84.]])
    """

    mean: pd.DataFrame
    std: pd.DataFrame | None = None
    score_name: str = "score"
    greater_is_better: bool = True

    @classmethod
    def from_search(
        cls,
        search: Any,
        x: str | None = None,
        by: str | None = None,
        *,
        score: str | None = None,
        kind: Kind = "auto",
        ax: Axes | None = None,
        **style: Any,
    ) -> Self:
        """Draw cross-validated scores, with their standard deviation over the folds.

        Where other parameters vary too, each point is the best candidate that has its values. Of
        successive halving, the first round is drawn, unless `x` or `by` is its resource.

        Parameters
        ----------
        search : fitted search, or its ``cv_results_`` as a dict or DataFrame
            Such as a ``GridSearchCV``.
        x : str, optional
            The parameter along the x axis, in full or by its end: ``"C"`` for
            ``"logisticregression__C"``. It may be left out if at most two vary.
        by : str, optional
            A second parameter, with a curve or a row for each value.
        score : str, optional
            Which of several scorers to draw, by default the one that `search` refits by.
        kind, ax, **style
            As for :meth:`plot`.
        """
        results = getattr(search, "cv_results_", search)
        if not isinstance(results, Mapping | pd.DataFrame) or "params" not in results:
            raise ValueError(
                f"This {type(search).__name__} holds no results of a search. Pass a fitted search "
                "or its cv_results_, or draw a table of trials with from_trials."
            )
        prefix = "mean_test_"
        scores = [key.removeprefix(prefix) for key in results if str(key).startswith(prefix)]
        scoring = getattr(search, "scoring", None)
        name = scoring if isinstance(scoring, str) else None
        if score is None or score == name:
            score = scores[0] if len(scores) == 1 else getattr(search, "refit", None)
        if score not in scores:
            raise ValueError(f"Say which score to draw: pass one of {scores} as score.")
        mean, std = cells_of_search(results, x, by, str(score))
        return cls(mean=mean, std=std, score_name=name or str(score)).plot(ax, kind=kind, **style)

    @classmethod
    def from_trials(
        cls,
        trials: pd.DataFrame,
        x: Hashable,
        by: Hashable | None = None,
        *,
        score: Hashable = "score",
        best_of: str | Sequence[Hashable] = (),
        greater_is_better: bool = True,
        kind: Kind = "auto",
        ax: Axes | None = None,
        **style: Any,
    ) -> Self:
        """Draw a table with a row for each trial.

        Rows that agree in `x`, `by` and `best_of` are repeats, such as seeds or splits, and give a
        mean and a standard deviation. Rows without a finite score are left out.

        Parameters
        ----------
        trials : DataFrame
            Columns of settings, and one of scores.
        x : str
            The column along the x axis.
        by : str, optional
            A second column, with a curve or a row for each value.
        score : str, default="score"
            The column of scores.
        best_of : str or list of str, default=()
            Further columns of settings, of which each point shows the best and not the average.
        greater_is_better : bool, default=True
            False for an error or a loss.
        kind, ax, **style
            As for :meth:`plot`.
        """
        if not isinstance(trials, pd.DataFrame):
            raise TypeError(
                f"trials must be a pandas DataFrame, got {type(trials).__name__}. Convert it, or "
                "draw a scikit-learn search with from_search."
            )
        best_of = [best_of] if isinstance(best_of, str) else best_of
        mean, std = cells_of_trials(trials, x, by, score, best_of, greater_is_better)
        display = cls(
            mean=mean, std=std, score_name=str(score), greater_is_better=greater_is_better
        )
        return display.plot(ax, kind=kind, **style)

    def plot(self, ax: Axes | None = None, *, kind: Kind = "auto", **style: Any) -> Self:
        """Draw the scores.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            Where to draw, by default in a new figure.
        kind : {"auto", "curve", "heatmap"}, default="auto"
            ``"auto"`` is a heatmap for two settings, unless the first is a number and the second
            has at most 5 values. A curve's axis is logarithmic if that spaces its points better.
            A heatmap's best cell is framed, and one without a score is hatched.
        **style : dict
            For matplotlib's ``errorbar`` or ``imshow``.
        """
        check_choice("kind", kind, ("auto", "curve", "heatmap"))
        n_rows, n_columns = self.mean.shape
        if kind == "auto":
            suits_curves = n_rows <= (5 if are_numbers(self.mean.columns) else 1)
            kind = "curve" if suits_curves else "heatmap"
        size = (min(3.6 + 0.7 * n_columns, 16), np.clip(1.6 + 0.5 * n_rows, 3, 12))
        self.ax_ = ax = axes(ax, size) if kind == "heatmap" else axes(ax)
        self.figure_ = ax.figure
        self.errorbars_ = self._draw_curves(ax, style) if kind == "curve" else []
        self.image_ = self._draw_heatmap(ax, style) if kind == "heatmap" else None
        ax.set_xlabel(_name_of(self.mean.columns))
        return self

    def _draw_curves(self, ax: Axes, style: dict[str, Any]) -> list[Any]:
        values, n_curves = self.mean.columns, len(self.mean)
        is_numeric = are_numbers(values)
        places = values.to_numpy(float) if is_numeric else np.arange(len(values), dtype=float)
        if is_numeric and _suits_log_scale(places):
            ax.set_xscale("log")
        curves = []
        for row, (name, means) in enumerate(self.mean.iterrows()):
            # Names have no order for a line to follow, so their points stand side by side.
            shift = 0 if is_numeric else 0.5 * (row - (n_curves - 1) / 2) / n_curves
            known = means.notna().to_numpy()
            errors = None if self.std is None else self.std.iloc[row].to_numpy()[known]
            own: dict[str, Any] = {
                "fmt": "o-" if is_numeric else "o",
                "capsize": 3,
                "elinewidth": 1,
            }
            if self.mean.index.name is not None:
                own["label"] = entry(_spell(name))
            curves.append(
                ax.errorbar(places[known] + shift, means.to_numpy()[known], errors, **own | style)
            )
        if not is_numeric:
            ax.set_xlim(-0.5, len(values) - 0.5)
        if not is_numeric or _has_room_for_ticks(places, ax.get_xscale()):
            _label_columns(ax, places, values)
        ax.set_ylabel(plain(self.score_name))
        ax.grid(axis="y", color="0.92")
        open_frame(ax)
        if ax.get_legend_handles_labels()[0]:
            legend(ax, self.mean.index.name, beside=True)
        return curves

    def _draw_heatmap(self, ax: Axes, style: dict[str, Any]) -> Any:
        means = self.mean.to_numpy(float)
        cmap = "Blues" if self.greater_is_better else "Blues_r"
        own: dict[str, Any] = {"cmap": cmap, "aspect": "auto"}
        image = ax.imshow(means, **own | style)
        ax.patch.set(hatch="///", edgecolor="0.8")  # Shows through where there is no score.
        ax.figure.colorbar(image, ax=ax, label=plain(self.score_name))
        spec = number_format(means[np.isfinite(means)])
        stds = np.zeros_like(means) if self.std is None else self.std.to_numpy(float)
        for (row, column), mean in np.ndenumerate(means):
            if np.isfinite(mean) and max(means.shape) <= _MAX_ANNOTATED:
                spread = f"\n±{stds[row, column]:{spec}}" if stds[row, column] > 0 else ""
                is_dark = np.dot(image.cmap(image.norm(mean))[:3], (0.3, 0.59, 0.11)) < 0.5
                color = "white" if is_dark else "black"
                text = f"{mean:{spec}}{spread}"
                ax.text(column, row, text, ha="center", va="center", color=color, size="small")
        best = np.nanargmax(means if self.greater_is_better else -means)
        row, column = divmod(int(best), means.shape[1])
        frame = Rectangle((column - 0.5, row - 0.5), 1, 1, fill=False, color="C1", linewidth=2.5)
        ax.add_patch(frame).set(clip_on=False, zorder=3)
        _label_columns(ax, np.arange(means.shape[1]), self.mean.columns)
        ax.set_yticks(range(len(means)), [plain(_spell(value)) for value in self.mean.index])
        ax.set_ylabel(_name_of(self.mean.index))
        return image


def _spell(value: object) -> str:
    if isinstance(value, float | np.floating):
        return f"{value:.0f}" if value.is_integer() and -1e6 < value < 1e6 else f"{value:.4g}"
    return str(int(value) if isinstance(value, Integral) else value)


def _name_of(values: pd.Index) -> str:
    return "" if values.name is None else plain(values.name)


def _label_columns(ax: Axes, places: np.ndarray, values: pd.Index) -> None:
    labels = [plain(_spell(value)) for value in values]
    is_crowded = len(labels) * max(map(len, labels)) > 48
    slant: dict[str, Any] = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"}
    ax.set_xticks(places, labels, **slant if is_crowded else {})
    ax.set_xticks([], minor=True)


def _suits_log_scale(places: np.ndarray) -> bool:
    if len(places) < 3 or places.min() <= 0 or places.max() < 8 * places.min():
        return False
    return bool(_gaps(np.log(places)).std() < _gaps(places).std())


def _has_room_for_ticks(places: np.ndarray, scale: str) -> bool:
    gaps = _gaps(np.log(places) if scale == "log" else places)
    return len(places) <= _MAX_TICKS and bool((gaps > 0.05).all())


def _gaps(places: np.ndarray) -> np.ndarray:
    return np.diff(np.sort(places)) / (np.ptp(places) or 1)
