"""What to say of some samples' dates before any work."""

from typing import TypeVar

import numpy as np

from skgcl._features import period_of
from skgcl._graph import GraphRecord
from skgcl._samples._kinds import Samples
from skgcl._utils.messages import warn

S = TypeVar("S", bound=Samples)

# For each date, as GCL() takes on two cores.
_SECONDS, _SECONDS_PER_EVENT, _SECONDS_PER_NODE = 0.025, 3e-6, 1e-5
_PATIENCE = 60
_FAR = 2  # In lengths of the history.
_FEW_DATES = 50  # Rounding fewer would not help.


def warn_of_dates(samples: S) -> S:
    """Say if any dates lie far beyond the events, or are too many, and return the samples."""
    if samples.times is not None:
        _warn_if_late(samples.graph, samples.times.max())
        _warn_if_slow(samples.graph, np.unique(samples.times))
    return samples


def _warn_if_late(graph: GraphRecord, time: float) -> None:
    (start, end), spell = period_of(graph), graph.provenance.clock.spell
    if time - end > _FAR * (end - start) > 0:
        warn(
            f"The cut-off {spell(time)} lies far beyond all events, which run from {spell(start)} "
            f"to {spell(end)}. Such a sample sees every event, as long past. Check its year, and "
            "that it is in the unit of the graph's times."
        )


def _warn_if_slow(graph: GraphRecord, dates: np.ndarray) -> None:
    if len(dates) <= _FEW_DATES:
        return
    n_events = np.searchsorted(np.sort(graph.event_times), dates).sum()
    seconds = len(dates) * (_SECONDS + _SECONDS_PER_NODE * graph.n_nodes)
    if (seconds := seconds + _SECONDS_PER_EVENT * n_events) > _PATIENCE:
        rounded = "X.dates.floor('7D')" if graph.provenance.clock.are_dates else "X.dates // 7 * 7"
        warn(
            f"The samples have {len(dates):,} distinct dates, and the graph is summarised anew for "
            f"each, which takes about {seconds / 60:,.0f} min for every transform. Round the "
            f"dates down, as in X.as_of({rounded}), and add that step to a back-test's gap."
        )
