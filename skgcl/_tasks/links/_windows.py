"""The latest stretches of a graph's history, whose links are to be foreseen."""

from typing import Any, Literal, NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from skgcl._columns import DAY
from skgcl._features import period_of
from skgcl._graph import GraphRecord, memoized
from skgcl._tasks.links._activity import LinkEvents
from skgcl._tasks.links._link_types import LinkType
from skgcl._tasks.links._paths import Paths
from skgcl._tasks.links._roles import marks

# The windows hold this share of the events, the latest: older habits teach less.
_SHARE, _MAX_WINDOWS, _MAX_EARLIER = 0.2, 6, 3
# With fewer links, or fewer nodes that have any, folds of the whole history teach more.
LEAST_LINKS, LEAST_NODES, _ENOUGH_NODES = 200, 100, 1000


class Window(NamedTuple):
    """The links after a moment. Sources and targets are numbered within their types."""

    link: LinkType
    start: float
    later: sp.csr_array
    is_present: tuple[np.ndarray, np.ndarray]
    """For each side, the nodes that can have a link in it."""
    n_launched: tuple[int, int]
    """For each side, how many of those had no event before."""


class Schedule(NamedTuple):
    """How a type of link is learnt from its own past."""

    horizon: float
    half_lives: tuple[float, ...]
    windows: list[Window]
    earlier: list[Window]
    """Older windows, which teach only about newcomers: those come in a few families at a time."""

    @property
    def n_nodes(self) -> int:
        """How many times a node of the scarcer side has links in a window."""
        return _n_nodes(self.windows)

    def shares_on_offer(self, graph: GraphRecord) -> tuple[float, float]:
        """Of each side's nodes without any event, expect as many to begin as did in a window.

        A catalogue may list what is not on sale yet, or never was.
        """
        launched = np.mean([each.n_launched for each in self.windows], axis=0)
        waiting = [np.sum(~each) for each in _have_begun(graph, self.windows[0].link, np.inf)]
        one, other = np.where(launched > 0, launched / np.maximum(waiting, launched + 1e-9), 1)
        return one, other

    @classmethod
    def of(cls, graph: GraphRecord, links: list[LinkType], horizon: float | None) -> Self | None:
        """Cut off the latest windows, unless too few of their links join nodes with a past.

        The first type of link sets the pace for all.
        """
        times = _events(graph, links[0])[1].times
        times = np.sort(times[~np.isnan(times)])
        if not times.size or not (earlier := times[times < times[int(-_SHARE * len(times))]]).size:
            return None
        usual = float(times[-1] - earlier[-1]) / 2
        horizon = usual if horizon is None else horizon
        stops = times[-1] - horizon * np.arange(_MAX_WINDOWS)
        windows, n_links = [], 0
        for stop in stops:
            for link in links:
                window, count = _window(graph, link, stop - horizon, stop)
                windows += [window] * (count > 0)
                n_links += count
            if _n_nodes(windows) >= _ENOUGH_NODES and stop - earlier[-1] < 1.5 * horizon:
                break
        half_lives = np.geomspace(min(horizon, usual) / 8, 2 * max(horizon, usual), 3)
        if n_links < LEAST_LINKS or _n_nodes(windows) < LEAST_NODES:
            return None
        older = (_window(graph, links[0], each - horizon, each) for each in stops[stops < stop])
        launches = [window for window, count in older if count and any(window.n_launched)]
        return cls(horizon, (*half_lives.tolist(),), windows, launches[:_MAX_EARLIER])


def resolve_horizon(graph: GraphRecord, horizon: Any) -> float | Literal["auto"] | None:
    """Check the parameter, and return it in the unit of the graph's times."""
    if horizon is None:
        return None
    if isinstance(horizon, str) and horizon == "auto":
        # The edges that a random split holds out are missing ones, and not the next.
        return "auto" if graph.has_times and graph.provenance.split_by != "random" else None
    if isinstance(horizon, str) and not any(map(str.isdigit, horizon)):
        raise ValueError(f"horizon={horizon!r} is no length of time such as '28D', 'auto' or None.")
    if not graph.has_times:
        raise ValueError(
            f"horizon={horizon!r} looks ahead in time, but the graph's edges have no times. Name "
            "their column with time= when you read it."
        )
    if not (length := graph.provenance.clock.duration("horizon", horizon)):
        raise ValueError(f"horizon={horizon!r} looks no way ahead. Give a length above 0.")
    return length


def describe_horizon(graph: GraphRecord, given: Any, length: float | None) -> str | float | None:
    """Spell the length that a fit has used. One that the user gave must have been used."""
    if length is not None:
        return f"{length / DAY:.6g}D" if graph.provenance.clock.are_dates else length
    if given not in (None, "auto"):
        raise ValueError(
            f"With horizon={given!r}, the latest {_MAX_WINDOWS} windows have too little to learn "
            f"from: it takes {LEAST_LINKS} links between nodes with a past, and {LEAST_NODES} "
            "active nodes on each side. Leave horizon at 'auto', or try a tenth of the history."
        )
    return None


@memoized()
def _events(graph: GraphRecord, link: LinkType) -> tuple[tuple[int, int], LinkEvents]:
    events = LinkEvents.of_links(graph, link, paths := Paths.of(graph, link))
    return paths.links.shape, events._replace(times=np.clip(events.times, *period_of(graph)))


def _window(graph: GraphRecord, link: LinkType, start: float, stop: float) -> tuple[Window, int]:
    """Also count its links whose ends have both had one before."""
    shape, (ends, times) = _events(graph, link)
    before, after = (_have_begun(graph, link, time) for time in (start, stop))
    # Nothing shows that a node was on offer before its first window. Without columns it is left
    # out of that one too, where only the very links that are to be foreseen would tell of it.
    first, second = (
        (after if graph.node_columns.describes(name) else before)[side]
        for side, name in enumerate(link.sides)
    )
    is_later = (times > start) & (times <= stop) & first[ends[0]] & second[ends[1]]
    n_launched = int((first & ~before[0]).sum()), int((second & ~before[1]).sum())
    later = marks(ends[0, is_later], ends[1, is_later], shape)
    one, other = (np.bincount(ends[s, ~(times > start)], minlength=shape[s]) > 0 for s in (0, 1))
    return Window(link, start, later, (first, second), n_launched), int(one @ later @ other)


def _have_begun(graph: GraphRecord, link: LinkType, time: float) -> list[np.ndarray]:
    """For each side, mark the nodes that have had an event of any kind by some time."""
    is_later = np.clip(graph.event_times, *period_of(graph)) > time
    counts = np.bincount(graph.edge_rows.ends[:, ~is_later].ravel(), minlength=graph.n_nodes)
    return [counts[nodes] > 0 for nodes in link.nodes(graph)]


def _n_nodes(windows: list[Window]) -> int:
    return min(sum(len(np.unique(w.later.nonzero()[side])) for w in windows) for side in (0, 1))
