"""Further rows of a graph's tables, joined to what the earlier ones said."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from skgcl._columns import ByType, Clock, EdgeType, Events, Table, Types, typed_ids
from skgcl._io import _ids, _names
from skgcl._io._edge_table import EdgeTable
from skgcl._io._files import read_tables
from skgcl._io._graph_file import LAYOUT
from skgcl._io._headers import Header, Headers
from skgcl._io._join import Joined
from skgcl._io._more_columns import read_more, stacked, whole_of
from skgcl._io._more_nodes import all_labels, by_type, with_listed, with_mentioned
from skgcl._io._roles import Roles
from skgcl._io._sheet import Sheet
from skgcl._utils.messages import abridged


def with_more_rows(earlier: Joined, headers: Headers, edges: Any, nodes: Any) -> Joined:
    """Read frames or files as a graph's own were read, and return what all rows say."""
    edge_sheets = _sheets(edges, headers.edges, "edges", earlier.reading)
    node_sheets = _sheets(nodes, headers.nodes, "nodes", earlier.reading)
    tables = [_edge_table(sheet, key, headers.edges[key]) for key, sheet in edge_sheets.items()]
    before, kinds = by_type(earlier), {}
    for name, kind in before.items():
        ends = [
            (table, side)
            for table in tables
            for side in (0, 1)
            if table.edge_type[2 * side] == name
        ]
        if name in node_sheets:
            kind = with_listed(kind, node_sheets[name], headers.nodes[name])
        kinds[name] = with_mentioned(kind, ends, name, has_table=name in headers.nodes)
    starts = dict(
        zip(kinds, np.cumsum([0, *(len(each.ids) for each in kinds.values())]), strict=False)
    )

    def positions(cells: _ids.Ids, name: str) -> np.ndarray:
        return starts[name] + _ids.locate(cells, kinds[name].ids)

    moved = np.empty(len(earlier.ids), np.int64)
    for code, (name, kind) in enumerate(before.items()):
        own = _ids.Ids(np.arange(len(kind.ids)), kind.ids)
        moved[earlier.types.of_nodes(len(moved)) == code] = positions(own, name)
    ids, codes = next(iter(kinds.values())).ids, None
    features = next(iter(kinds.values())).features
    if len(kinds) > 1:
        ids, codes = typed_ids({name: kind.ids for name, kind in kinds.items()})
        features = ByType.of({name: kind.features for name, kind in kinds.items()}, codes)
    events, edge_types, clock, place = _events(earlier, moved, tables, headers, positions)
    types, labels = Types(tuple(kinds), edge_types, codes), all_labels(earlier, kinds, ids)
    return Joined(ids, features, labels, types, events, place, earlier.reading, clock, headers)


def _sheets(
    given: Any, headers: Mapping[Any, Header], noun: str, reading: Mapping[str, Any]
) -> dict[Any, Sheet]:
    """Read the tables of edges or of nodes, and check that they have their earlier columns."""
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        if len(headers) != 1:
            raise ValueError(
                f"The graph has {len(headers)} tables of {noun}: {abridged(list(headers))}. Pass a "
                "dict that says which the new rows belong to."
                if headers
                else "The graph was read without a table of nodes, so its new nodes come from the "
                "new edges. Leave nodes= out, or read all rows anew."
            )
        given = dict.fromkeys(headers, given)
    layout = {name: reading[name] for name in LAYOUT if name in reading}
    layout = {n: v.get(noun, "auto") if isinstance(v, Mapping) else v for n, v in layout.items()}
    layout = {name: value for name, value in layout.items() if value != "auto"}
    sheets: dict[Any, Sheet] = {}
    for name, source in given.items():
        keys = [key for key in headers if name == key or (noun == "edges" and name == key[1])]
        if len(keys) != 1 or keys[0] in sheets:
            raise ValueError(
                f"{name!r} does not name one of the graph's tables of {noun}, or names it again. "
                f"Choose from {abridged(list(headers))}."
            )
        header = headers[keys[0]]
        if not isinstance(source, pd.DataFrame) or len(source.columns):
            own = {"edges": source} if noun == "edges" else {"edges": pd.DataFrame(), noun: source}
            sheet = read_tables(own, header.layout | layout, {noun: list(header.columns)})[noun]
            _check_columns(sheet, header)
            sheets |= {keys[0]: header.with_plain_dates(sheet)} if len(sheet.frame) else {}
    return sheets


def _check_columns(sheet: Sheet, header: Header) -> None:
    roles = {role: each for role, each in header.roles.items() if each and role != "label"}
    needed = [
        name for each in roles.values() for name in ([each] if isinstance(each, str) else each)
    ]
    known = {*map(_names.plain, header.columns)}
    lacking = [name for name in needed if not sheet.has(name)]
    others = [name for name in sheet.columns if _names.plain(name) not in known]
    if (
        others := [name for name in others if not _names.is_named(name, _names.SAVED_INDEX)]
        or lacking
    ):
        fault = f"lacks {abridged(lacking)}" if lacking else f"also has {abridged(others)}"
        raise ValueError(
            f"The new rows have other columns than the earlier ones: {sheet.title} {fault}, and "
            f"{sheet.excerpt()}. Give it the columns {abridged(list(header.columns))} in the same "
            "layout, or read all rows anew."
        )


def _edge_table(sheet: Sheet, edge_type: EdgeType, header: Header) -> EdgeTable:
    return EdgeTable.read(sheet, Roles(**header.roles), edge_type)


def _events(
    earlier: Joined,
    moved: np.ndarray,
    tables: list[EdgeTable],
    headers: Headers,
    positions: Callable[[_ids.Ids, str], np.ndarray],
) -> tuple[Events, tuple[EdgeType, ...], Clock, Callable[[int], str]]:
    old, whole = earlier.events, whole_of(earlier.events.attributes)
    codes = np.zeros(len(old), np.int32) if old.relations is None else old.relations
    relations = [(codes, list(earlier.types.edges)), *(table.relations() for table in tables)]
    edge_types = _in_order([each for _, names in relations for each in names], headers)
    places = {each: place for place, each in enumerate(edge_types)}
    numbered = [np.array([places[n] for n in names], np.int32)[own] for own, names in relations]
    ends = [[positions(t.ends[side], t.edge_type[2 * side]) for side in (0, 1)] for t in tables]
    columns: list[Table] = []
    for table in tables:
        prefix = f"{' '.join(table.edge_type)}: " * (len(headers.edges) > 1)
        columns.append(read_more(table.sheet, table.roles.edge_attr, whole, prefix))
    timed = [table.times() for table in tables]
    for table, (_, own) in zip(tables, timed, strict=True):
        if own is not None:
            _check_clock(own, earlier.clock, table.sheet.title)
    events = Events(
        np.hstack([moved[old.ends], *ends]).astype(old.ends.dtype),
        np.concatenate([old.weights, *(table.weights() for table in tables)]),
        old.directed,
        stacked(old.attributes, columns),
        None if old.times is None else np.concatenate([old.times, *(each for each, _ in timed)]),
        np.concatenate(numbered) if len(edge_types) > 1 else None,
    )
    rows = np.arange(len(events))
    if not earlier.reading.get("self_loops", True):
        events = events.take(rows := np.flatnonzero(events.ends[0] != events.ends[1]))
    bounds = np.cumsum([len(old), *(len(table.sheet.frame) for table in tables)])

    def place(event: int) -> str:
        if (number := np.searchsorted(bounds, rows[event], side="right") - 1) < 0:
            return "an earlier row"
        return tables[number].sheet.place(int(rows[event] - bounds[number]))

    return events, edge_types, Clock.common([earlier.clock, *(c for _, c in timed if c)]), place


def _check_clock(own: Clock, earlier: Clock, title: str) -> None:
    fault = None
    if earlier.are_dates not in (None, own.are_dates):
        fault = "are dates" if own.are_dates else "are numbers"
    elif own.zones and earlier.zones and any(own.zones) != any(earlier.zones):
        fault = "have a time zone" if any(own.zones) else "have no time zone"
    if fault:
        raise ValueError(f"The times of {title} {fault}, unlike the earlier ones. Give them alike.")


def _in_order(edge_types: list[EdgeType], headers: Headers) -> tuple[EdgeType, ...]:
    """Go by the tables, and within one that has a column of relations by their names."""

    def table_of(edge_type: EdgeType) -> int:
        return next(
            place
            for place, (key, header) in enumerate(headers.edges.items())
            if key == edge_type or (header.roles["edge_type"] and key[::2] == edge_type[::2])
        )

    return tuple(sorted({*edge_types}, key=lambda each: (table_of(each), each)))
