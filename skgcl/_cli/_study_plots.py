"""The pictures of ``skgcl study --plots``."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from skgcl._cli._output import write_figure
from skgcl._study import is_trained, merits, summarize, varying_params
from skgcl.plot import BaselinesDisplay, SearchDisplay


def write_plots(trials: pd.DataFrame, folder: Path) -> list[str]:
    """Draw each data set's trials, and return the files' names."""
    names = []
    for dataset, rows in trials.groupby("dataset", sort=False):
        for kind, figure in _figures(rows):
            figure.suptitle(str(dataset), parse_math=False)
            names.append(re.sub(r"[^\w.-]+", "-", f"{dataset}-{kind}.png"))
            write_figure(figure, folder / names[-1])
    return names


def _figures(trials: pd.DataFrame) -> Iterator[tuple[str, Figure]]:
    summary, metric = summarize(trials), trials["metric"].iloc[0]
    # Each estimator's cell is chosen by its validation score.
    chosen = summary.loc[merits(summary).groupby(summary["name"], sort=False).idxmax()]
    table = chosen.set_index("name")[["test", "test_std"]]
    figure = Figure((6.4, 1.4 + 0.35 * len(table)), layout="constrained")
    BaselinesDisplay.from_table(
        table.set_axis([f"{metric}_mean", f"{metric}_std"], axis=1),
        baselines=list(chosen["name"][~is_trained(chosen)]),
        ax=figure.subplots(),
    )
    yield "baselines", figure

    cells = trials[is_trained(trials)]
    settings = varying_params(cells).apply(_as_numbers)
    if cells["name"].nunique() > 1:
        settings["estimator"] = cells["name"]
    if not settings.columns.size:
        return
    # A number goes along the x axis, and settings beyond the first two share a label.
    x, *others = sorted(settings, key=lambda name: settings[name].dtype.kind not in "if")
    by = ", ".join(others) or None
    if len(others) > 1:
        settings[by] = settings[others].astype(str).agg(", ".join, axis=1)
    figure, score = Figure((8, 4.8), layout="constrained"), f"test {metric}"
    SearchDisplay.from_trials(
        settings.assign(**{score: cells["test"]}),
        x,
        by,
        score=score,
        greater_is_better=merits(cells).equals(cells["valid"]),
        ax=figure.subplots(),
    )
    yield "grid", figure


def _as_numbers(column: pd.Series) -> pd.Series:
    with suppress(ValueError):
        if (numbers := pd.to_numeric(column)).notna().all():
            return numbers
    return column
