"""Axes, text and legends, alike for every display."""

import textwrap
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes

GREY = "0.55"
_LINE_WIDTH = 36
_LEGEND_ROWS = 21


def axes(ax: Axes | None, size: tuple[float, float] = (6.4, 4.2)) -> Axes:
    """Return the given axes, or those of a new figure of this size in inches."""
    if ax is None:
        # Only now, so that a program that brings its own Figure never starts a GUI backend.
        from matplotlib import pyplot

        return pyplot.subplots(figsize=size, layout="constrained")[1]
    if not isinstance(ax, Axes):
        raise TypeError(
            f"ax must be one matplotlib Axes, got {type(ax).__name__}. Take it from "
            "figure, ax = plt.subplots(), or pass None for a new figure."
        )
    return ax


def plain(value: object) -> str:
    """Spell a value so that matplotlib draws it as it is, on several lines if it is long."""
    text = str(value)
    if len(text) > _LINE_WIDTH:
        text = textwrap.fill(text, _LINE_WIDTH)
    return text.replace("$", r"\$") if mpl.rcParams["text.parse_math"] else text


def entry(value: object) -> str:
    """Spell an artist's label. A legend would skip one that is empty or begins with "_"."""
    text = plain(value)
    return f" {text}" if text[:1] in ("", "_") else text


def legend(ax: Axes, title: Any = None, *, beside: bool = False) -> None:
    """List the labelled artists, inside the axes or to their right."""
    n_entries = len(ax.get_legend_handles_labels()[1])
    place: dict[str, Any] = {"loc": "center left", "bbox_to_anchor": (1, 0.5)} if beside else {}
    made = ax.legend(
        title=None if title is None else plain(title),
        frameon=False,
        ncols=1 + (n_entries - 1) // _LEGEND_ROWS,
        fontsize="x-small" if n_entries > 12 else None,
        **place,
    )
    for text in made.get_texts():
        if text.get_text().startswith(" _"):
            text.set_text(text.get_text()[1:])


def open_frame(ax: Axes) -> None:
    """Remove the top and right of the frame."""
    ax.spines[["top", "right"]].set_visible(False)


def number_format(values: Any) -> str:
    """Return one format for finite scores, with three digits of the largest."""
    largest = max(map(abs, values))
    if largest < 0.01 or largest >= 1e5:
        return ".3g"
    return f".{3 - sum(largest >= limit for limit in (2, 10, 1000))}f"
