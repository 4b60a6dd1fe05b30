"""A graph as it stood at an earlier moment."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from skgcl._columns import Events, Table, split_fallback
from skgcl._graph._build import summed_up
from skgcl._graph._record import GraphRecord, derive, memoized, with_provenance
from skgcl._graph._subsets import subgraph
from skgcl._utils.cache import BoundedCache
from skgcl._utils.messages import silenced, warn

# With all that gets computed from them.
_BYTES_PER_EVENT, _BYTES_PER_NODE = 150, 1500


def before(graph: GraphRecord, time: float) -> GraphRecord:
    """Drop the events from a time on. One without a time has always been there."""
    if (events := graph.events) is None or events.times is None:
        return graph
    return with_events(graph, events.take(~(events.times >= time)))


def with_events(graph: GraphRecord, events: Events) -> GraphRecord:
    """Return the graph whose edges sum up other events."""
    with silenced():  # Reading the whole graph has said it.
        return derive(graph, **summed_up(events, graph.n_nodes))


def as_of(graph: GraphRecord, time: float) -> GraphRecord:
    """Return the graph of the events before a moment, whose ages count back from it."""
    # A cache of their own, or a hundred dates would push the fits out of the graph's.
    pasts = graph.cache.get("pasts", BoundedCache, lambda cache: 0)
    return pasts.get(time, lambda: with_provenance(before(graph, time), as_of=time), _size)


def _size(graph: GraphRecord) -> int:
    return _BYTES_PER_EVENT * len(graph.edge_rows) + _BYTES_PER_NODE * graph.n_nodes


@memoized(size_of=lambda past: _size(past) // 4)
def for_dated_fit(graph: GraphRecord, time: float) -> GraphRecord:
    """Return all that a fit on samples up to a moment may see.

    A node without columns is left out until its first event, or their number would tell of later
    events.
    """
    past = as_of(graph, time)
    if not (past.event_times < time).any():
        first = np.fmin.reduce(graph.event_times, initial=np.inf)
        spell = graph.provenance.clock.spell
        start = f"its first is at {spell(first)}" if first < np.inf else "it has none"
        raise ValueError(
            f"The graph has no event before the samples' latest date, {spell(time)}, so there is "
            f"nothing to learn from: {start}. Give some samples a later date."
        )
    past = without_later_nodes(past)[0]
    provenance = replace(past.provenance, stands_for_dates=True)
    return derive(past, provenance=provenance, cache=graph.cache.section(("dated fit", time)))


def without_later_nodes(past: GraphRecord, kept: Any = ()) -> tuple[GraphRecord, np.ndarray]:
    """Drop the nodes that only later events name. Also return the positions of those left."""
    is_kept = np.array([*map(past.node_columns.describes, past.node_types)])[past.type_codes]
    is_kept[past.edge_rows.ends] = is_kept[np.asarray(kept, int)] = True
    left = np.flatnonzero(is_kept)
    return past if is_kept.all() else subgraph(past, left), left


def cut_offs(graph: GraphRecord, dates: Any, n_samples: int | None = None) -> np.ndarray:
    """Check a user's date, or a date for each sample, and return those as the graph's times."""
    _check_times(graph)
    is_one = not pd.api.types.is_list_like(dates) or getattr(dates, "ndim", 1) == 0
    if is_one:
        dates = [dates[()] if isinstance(dates, np.ndarray) else dates]
    elif n_samples is None:
        raise ValueError("A graph stands at one date. For several, use graph.nodes.as_of(dates).")
    elif (shape := getattr(dates, "shape", None) or (len(dates := list(dates)),)) != (n_samples,):
        raise ValueError(
            f"Got dates of shape {shape} for {n_samples} samples. Give one date, or one for each "
            "sample. To take a node at several dates, repeat its id: nodes.loc[ids].as_of(dates)."
        )
    times, provenance = graph.provenance.clock.read(dates), graph.provenance
    if provenance.as_of is not None and (times > provenance.as_of).any():
        spell = provenance.clock.spell
        warn(
            f"This graph was cut at {spell(provenance.as_of)}, and lacks the events from then "
            f"until {spell(times.max())}. Call as_of on the whole graph."
        )
    return np.repeat(times, n_samples or 0) if is_one and n_samples is not None else times


def _check_times(graph: GraphRecord) -> None:
    """Name what would let later events into a past."""
    if not graph.has_times:
        raise ValueError(
            "The graph's edges have no times, so it has no past to look back on. Name their column "
            "with time= when you read it."
        )
    if graph.provenance.clock.is_mixed:
        raise ValueError(
            "Some of the graph's tables have dates as their times, and others plain numbers, so no "
            "cut-off fits all. Convert the numbers with pd.to_datetime."
        )
    if graph.provenance.reading.get("duplicates") == "first":
        warn(
            "The graph was read with duplicates='first', which keeps a pair's first row in the "
            "table. Unless that is sorted by time, later events hide earlier ones, and its past is "
            "wrong. Read it with duplicates='sum'."
        )
    if unused := _dates_of_untimed(graph):
        warn(
            f"The edges with the dates {unused} have no time, so every sample sees all of them, "
            "even the later ones. Name each table's column, as in time=['bought', 'refunded']."
        )


@memoized()
def _dates_of_untimed(graph: GraphRecord) -> list[str]:
    shown, whole = split_fallback(graph.edge_rows.attributes)
    if not isinstance(table := shown if whole is None else whole, Table):
        return []
    is_untimed = np.isnan(graph.event_times)
    columns = ((name, table.cells[is_untimed, table.names.index(name)]) for name in table.dates)
    return [name for name, cells in columns if not np.isnan(cells).all()]
