"""Samples with cut-off dates: a table of ids, dates and labels, or all nodes at one date."""

from argparse import Namespace
from typing import Any

import numpy as np
import pandas as pd

from skgcl._cli._messages import tell
from skgcl._columns import DAY
from skgcl._features import period_of
from skgcl._graph import GraphRecord, record_of, times_of, with_times
from skgcl._io import (
    SAVED_INDEX,
    Ids,
    Sheet,
    is_id_name,
    is_named,
    listed,
    locate,
    plain,
    read_ids,
    read_labels,
)
from skgcl._utils.messages import abridged, warn
from skgcl.data import Graph, Nodes
from skgcl.evaluation import ForwardSplit
from skgcl.evaluation._internal import count_testable

_DATE_NAME = "(date|cutoff|asof|snapshot).*|.*date|time|timestamp|day|week|month|period"
_N_SPLITS = 3


def read_samples(
    sheet: Sheet, graph: Graph, node_type: str | None, arguments: Namespace
) -> tuple[Nodes, pd.DataFrame | None]:
    """Return a table's rows as dated nodes, and any labels."""
    _require_times(record := record_of(graph), "--samples")
    if sheet.frame.empty:
        raise ValueError(f"{sheet.title} has no rows. List an id and a date for each sample.")
    named = [sheet.find(name, "label") for name in listed(arguments.label)]
    date = _date_column(sheet, [name for name in sheet.columns if name not in named], arguments)
    free = [n for n in sheet.columns if n not in (date, *named) and not is_named(n, SAVED_INDEX)]
    id_column = _id_column(sheet, free, graph, arguments)
    others = [name for name in free if name != id_column]
    if not named and vars(arguments).get("model") is None and arguments.command != "embed":
        named, others = _only_label(sheet, others, record), []
    if others:
        warn(f"Left out of {sheet.title}: {abridged(others)}. Only ids, dates and labels are read.")
    nodes = _nodes(sheet, id_column, graph, node_type)
    if (is_blank := sheet.values(date).isna().to_numpy()).any():
        raise ValueError(
            f"The date in column {date!r} is blank on {sheet.place(int(is_blank.argmax()))}. Fill "
            "it in or remove the row."
        )
    # Dates are taken as they are spelled, since parsing a cell drops its time zone.
    are_numbers = sheet.values(date).dtype.kind in "iuf"
    X = nodes.as_of(sheet.values(date) if are_numbers else sheet.frame[date])
    tell(
        f"{len(X):,} samples at {pd.Index(X.dates).nunique():,} dates, from the columns "
        f"{id_column!r} and {date!r} of {sheet.title}"
    )
    categorical = [name for name in named if plain(name) in map(plain, arguments.categorical or ())]
    if not named:
        return X, None
    labels = read_labels(sheet, named, categorical)
    if (is_split := labels.groupby([X.positions, X.dates]).transform("nunique").gt(1)).any(
        axis=None
    ):
        warn(
            f"The id and date on {sheet.place(int(is_split.any(axis=1).argmax()))} have another "
            "label on another row, and both are learnt from. Remove one if it is a slip."
        )
    return X, labels


def _require_times(graph: GraphRecord, flag: str) -> None:
    if not graph.has_times:
        raise ValueError(f"{flag} takes the edges' dates. Name their column with --time.")


def _date_column(sheet: Sheet, free: list[str], arguments: Namespace) -> str:
    if arguments.date is not None:
        return sheet.find(arguments.date, "date")
    found = [n for n in free if is_named(n, _DATE_NAME) or sheet.values(n).dtype.kind == "M"]
    if len(found) != 1:
        raise ValueError(
            f"The cut-off dates of {sheet.title} may be in any of {abridged(found or free)}. Name "
            "their column with --date."
        )
    return found[0]


def _id_column(sheet: Sheet, free: list[str], graph: Graph, arguments: Namespace) -> str:
    """Take the column that is named like the nodes or like ids, or else names the most nodes."""
    if arguments.node_id is not None and (arguments.nodes is None or sheet.has(arguments.node_id)):
        return sheet.find(arguments.node_id, "node_id")
    if not free:
        raise ValueError(f"{sheet.title} has no column of ids: {sheet.excerpt()}. Add one.")
    ends = (record_of(graph).provenance.reading.get(end) for end in ("source", "target"))
    names = {plain(name) for name in (*graph.node_types, *ends) if isinstance(name, str)}
    by_name = [name for name in free if {plain(name), plain(name).removesuffix("id")} & names]
    if len(by_name) > 1:
        raise ValueError(
            f"{sheet.title} has the columns {by_name}, but --samples takes nodes and not pairs. "
            "Name one with --node-id, or predict for pairs in Python."
        )

    def n_nodes(column: str) -> int:
        ids = Ids.of(sheet, sheet.frame[column])
        return max(len({*_found(ids, graph, name)[1]} - {-1}) for name in graph.node_types)

    return max(by_name or [*filter(is_id_name, free)] or free, key=n_nodes)


def _only_label(sheet: Sheet, others: list[str], graph: GraphRecord) -> list[str]:
    if len(others) != 1:
        raise ValueError(
            f"Beside its ids and dates, {sheet.title} has the columns {abridged(others)}. Name "
            "that of the labels with --label."
            if others
            else f"{sheet.title} has only ids and dates. Add a column of labels."
        )
    features = (name for table in graph.node_columns.tables.values() for name in table.names)
    if plain(others[0]) in map(plain, features):
        raise ValueError(
            f"The nodes have a column {others[0]!r} too, which would give the answer away. Set it "
            f"aside with --label {others[0]!r}."
        )
    return others


def _nodes(sheet: Sheet, column: str, graph: Graph, node_type: str | None) -> Nodes:
    ids, types = read_ids(sheet, column), graph.node_types
    by_name = [name for name in types if plain(column) in (plain(name), plain(name) + "id")]
    found = {name: _found(ids, graph, name) for name in listed(node_type) or by_name or types}
    fitting = [name for name, (_, places) in found.items() if places.min(initial=0) >= 0]
    if len(fitting) > 1:
        raise ValueError(
            f"The ids in column {column!r} of {sheet.title} fit the types {fitting} alike. Say "
            "which they are with --node-type."
        )
    nodes, places = max(found.values(), key=lambda each: (each[1] >= 0).sum())
    if not fitting:
        raise ValueError(
            f"The id {sheet.cell(int(places.argmin()), column)} is no node's: those begin "
            f"{nodes.ids[:3].tolist()} ({(places < 0).sum():,} such rows in all). Remove the rows, "
            "list all nodes with --nodes, or name another column with --node-id."
        )
    return nodes[places]


def _found(ids: Ids, graph: Graph, node_type: str) -> tuple[Nodes, np.ndarray]:
    nodes = graph.nodes.of_type(node_type)
    return nodes, locate(ids, nodes.ids)


def at_one_date(nodes: Nodes, date: str | None) -> Nodes:
    """Return those that have had an event, as of a flag's date or just after the last event."""
    graph = record_of(nodes.graph)
    _require_times(graph, "--as-of" if date is not None else "A model of dated samples")
    if date is None:
        time = _present(graph)
    else:
        time = np.asarray(times_of(nodes[:1].as_of(as_value(date, graph))))[0]
    has_events = np.isin(nodes.positions, graph.edge_rows.ends[:, graph.event_times < time])
    spelled = graph.provenance.clock.spell(time)
    if not has_events.any():
        raise ValueError(f"No such node has an event before {spelled}. Choose a later --as-of.")
    tell(f"as of {spelled}, {has_events.sum():,} of the {len(nodes):,} nodes have had an event")
    return with_times(nodes[has_events], np.full(has_events.sum(), time))


def _present(graph: GraphRecord) -> float:
    """Return the end of the last event's day, or second, or unit: whichever the times are in."""
    times, clock = graph.event_times, graph.provenance.clock
    last = period_of(graph).end
    local = clock.on_the_wall(np.unique(times[times <= last]))
    if clock.are_dates:
        return last + (1 if (local % DAY).any() else DAY)
    return float(np.nextafter(last, np.inf)) if (local % 1).any() else last + 1


def as_value(text: str, graph: GraphRecord) -> Any:
    number = pd.to_numeric(text, errors="coerce")
    return text if graph.provenance.clock.are_dates or np.isnan(number) else number


def gap_of(X: Nodes, arguments: Namespace) -> Any:
    """Check --gap against labelled samples, and return it as a parameter."""
    graph = record_of(X.graph)
    if arguments.gap is None:
        warn(
            "Without --gap, each label counts as known by the next date. If it takes longer, such "
            "as 60 days without an order, the scores flatter: pass --gap 60D."
        )
        return 0
    gap = 0 if arguments.gap == "0" else as_value(arguments.gap, graph)
    clock, times = graph.provenance.clock, np.asarray(times_of(X))
    slack = DAY if clock.are_dates else 0  # The last day need have no late event.
    if (is_open := times + clock.duration("--gap", gap) > _present(graph) + slack).any():
        warn(
            f"The events end before --gap has passed for {is_open.sum():,} labels, from "
            f"{clock.spell(times[is_open].min())} on. If they were made from these events, they "
            "are unfinished: leave them blank."
        )
    return gap


def back_test(X: Nodes, arguments: Namespace) -> ForwardSplit | None:
    """Return the splits of labelled samples and describe them, or say why there are none."""
    gap = gap_of(X, arguments)
    n_splits = vars(arguments).get("n_splits") or min(_N_SPLITS, count_testable(X, gap))
    if not n_splits:
        tell("no labelled date lies --gap or more after another, so there is no back-test")
        return None
    splitter, spell = ForwardSplit(n_splits, gap), record_of(X.graph).provenance.clock.spell
    for train, test in splitter.split(X):
        seen, tested = (np.asarray(times_of(X[part])) for part in (train, test))
        period = " to ".join(map(spell, np.unique([tested.min(), tested.max()])))
        tell(
            f"back-test: {len(train):,} labels up to {spell(seen.max())} predict {len(test):,} of "
            f"{period}"
        )
    return splitter


def warn_if_learnt(X: Nodes, latest: float) -> None:
    """Mention predictions for a date before that of the latest labels."""
    if (first := np.asarray(times_of(X)).min(initial=np.inf)) < latest:
        spell = record_of(X.graph).provenance.clock.spell
        warn(
            f"The model has learnt from labels up to {spell(latest)}, so its predictions for "
            f"{spell(first)} know the future. Do not score them: use the back-test."
        )
