"""What many distinct dates cost."""

from typing import TypeVar

import numpy as np

from skgcl._samples._kinds import Samples
from skgcl._utils.messages import warn

S = TypeVar("S", bound=Samples)

# For each date, as GCL() takes on two cores.
_SECONDS, _SECONDS_PER_EVENT, _SECONDS_PER_NODE = 0.025, 3e-6, 1e-5
_PATIENCE = 60
_FEW_DATES = 50  # Rounding fewer would not help.


def warn_if_slow(samples: S) -> S:
    """Say before any work if the samples' dates are too many, and return the samples."""
    if samples.times is None or len(dates := np.unique(samples.times)) <= _FEW_DATES:
        return samples
    graph = samples.graph
    n_events = np.searchsorted(np.sort(graph.event_times), dates).sum()
    seconds = len(dates) * (_SECONDS + _SECONDS_PER_NODE * graph.n_nodes)
    if (seconds := seconds + _SECONDS_PER_EVENT * n_events) > _PATIENCE:
        rounded = "X.dates.floor('7D')" if graph.provenance.clock.are_dates else "X.dates // 7 * 7"
        warn(
            f"The samples have {len(dates):,} distinct dates, and the graph is summarised anew for "
            f"each, which takes about {seconds / 60:,.0f} min for every transform. Round the "
            f"dates down, which lets nothing later in, as in X.as_of({rounded})."
        )
    return samples
