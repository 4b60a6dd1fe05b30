"""Joining tables of edges, nodes and long-form features into the makings of a Graph."""

import itertools
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from skgcl._columns import LINK, NODE, ByType, Clock, EdgeType, Events, Table, Types, typed_ids
from skgcl._io._edge_table import EdgeTable
from skgcl._io._headers import Header, Headers, dates_among
from skgcl._io._node_table import NodeTable
from skgcl._io._owners import keys_by_type, type_of
from skgcl._io._roles import Attributes, Preferred, Roles, Undecided, listed, require_use
from skgcl._utils.part import check_choice


class Joined(NamedTuple):
    """What tables say about a graph."""

    ids: pd.Index
    features: Any
    labels: Any
    types: Types
    events: Events
    place: Callable[[int], str]
    """Says where an event is listed."""
    reading: dict[str, Any]
    """The options that read another day's tables in the same way."""
    clock: Clock = Clock(are_dates=False)
    headers: Headers | None = None


def join_tables(edges: Any, nodes: Any, sparse: Any, roles: Roles) -> Joined:
    """Join sheets. Each argument is one of them or a dict by type, and `nodes` may be a list."""
    check_choice("duplicates=", roles.duplicates, ["sum", "first", "error"])
    for option in ("directed", "self_loops", "bipartite"):
        if not isinstance(value := getattr(roles, option), Preferred | Undecided):
            check_choice(f"{option}=", value, [True, False])
    edge_sheets = edges if isinstance(edges, Mapping) else {LINK: edges}
    node_sheets = nodes if isinstance(nodes, Mapping) else {NODE: nodes} if nodes else {}
    if isinstance(nodes, list):
        node_sheets = dict(enumerate(nodes))
    own = roles.by_table(edge_sheets, node_sheets)
    tables = [
        EdgeTable.read(sheet, own[key], key if edges is edge_sheets else None)
        for key, sheet in edge_sheets.items()
    ]
    linked = [end for table in tables for end in table.edge_type[::2]]
    if nodes and nodes is not node_sheets:
        owners = keys_by_type(node_sheets, tables).items()
        node_sheets = {name: node_sheets[key] for name, key in owners}
        own |= {name: own[key] for name, key in owners}
    if not isinstance(sparse, Mapping):
        sparse = {} if sparse is None else {type_of(sparse, "sparse_features", tables): sparse}
    for option, keys in [("nodes", node_sheets), ("sparse_features", sparse)]:
        for key in keys:
            check_choice(f"A type in {option}=", key, dict.fromkeys(linked))

    kinds = {}
    for name in dict.fromkeys(linked):
        ends = [t.ends[side] for t in tables for side in (0, 1) if t.edge_type[2 * side] == name]
        kinds[name] = NodeTable.read(
            node_sheets.get(name), sparse.get(name), ends, own.get(name, Roles())
        )
        if name != NODE and kinds[name].ids.empty:
            raise ValueError(
                f"The type {name!r} has no nodes. Give it an edge or a row in nodes=, or leave its "
                "tables out."
            )
    events, edge_types, place, attributes, clock = _events(tables, kinds, roles)
    headers = Headers(
        {t.edge_type: t.header(a) for t, a in zip(tables, attributes, strict=True)}, {}
    )
    features, labels, used = {}, {}, [name for each in attributes for name in each.frame]
    for name, kind in kinds.items():
        features[name], labels[name], frame = kind.columns(own.get(name, Roles()), name)
        used += [*frame, *labels[name]]
        if kind.sheet is not None:
            settled = {"node_id": kind.id_column, "label": [*labels[name]], "features": [*frame]}
            headers.nodes[name] = Header.of(kind.sheet, settled, dates_among(frame))
    for option in ("categorical", "text"):
        if not isinstance(value := getattr(roles, option), Preferred):
            require_use(option, list(map(str, listed(value))), used)

    ids, codes = _all_ids({name: kind.ids for name, kind in kinds.items()})
    types = Types(tuple(kinds), tuple(edge_types), codes)
    values = next(iter(features.values())) if codes is None else ByType.of(features, codes)
    is_one_label = not any(is_list_like(each.label) for each in own.values())
    reading = _reading(tables, roles, is_single=edges is not edge_sheets)
    return Joined(
        ids,
        values,
        _labels(labels, kinds, ids, is_one_label),
        types,
        events,
        place,
        reading,
        clock,
        headers,
    )


def _events(
    tables: list[EdgeTable], kinds: dict[str, NodeTable], roles: Roles
) -> tuple[Events, list[EdgeType], Callable[[int], str], list[Attributes], Clock]:
    sizes = [len(kind.ids) for kind in kinds.values()]
    starts = dict(zip(kinds, np.cumsum([0, *sizes]), strict=False))
    bounds = np.cumsum([0, *(len(table.sheet.frame) for table in tables)])
    ends = np.empty((2, bounds[-1]), np.int32 if sum(sizes) < 2**31 else np.int64)
    relations, edge_types = [], list[EdgeType]()
    for table, (start, stop) in zip(tables, itertools.pairwise(bounds), strict=True):
        for side, column in enumerate([table.roles.source, table.roles.target]):
            name = table.edge_type[2 * side]
            places = kinds[name].positions(table.sheet, column, table.ends[side], name)
            ends[side, start:stop] = places + int(starts[name])
        codes, names = table.relations()
        relations.append(codes + len(edge_types) if edge_types else codes)
        edge_types += names
    attributes = [table.attributes() for table in tables]
    timed = [table.times() for table in tables] if any(t.roles.time for t in tables) else []
    events = Events(
        ends,
        np.concatenate([table.weights() for table in tables]),
        bool(roles.directed),
        _stacked(attributes, tables).to_values(),
        np.concatenate([times for times, _ in timed]) if timed else None,
        np.concatenate(relations) if len(edge_types) > 1 else None,
    )
    rows: Any = range(len(events))
    if not roles.self_loops:
        events = events.take(rows := np.flatnonzero(ends[0] != ends[1]))
    # Rows can be placed without their ends, whose text would take more memory than the graph.
    sheets = [table.sheet.without(table.roles.source, table.roles.target) for table in tables]

    def place(event: int) -> str:
        number = np.searchsorted(bounds, rows[event], side="right") - 1
        return sheets[number].place(int(rows[event] - bounds[number]))

    return (
        events,
        edge_types,
        place,
        attributes,
        Clock.common([clock for _, clock in timed if clock]),
    )


def _stacked(attributes: list[Attributes], tables: list[EdgeTable]) -> Attributes:
    """Give each table's attributes columns of their own, which are missing in the others' rows."""
    if len(attributes) == 1:
        return attributes[0]
    frames, texts, uninformative, dates = [], [], [], []
    for own, table in zip(attributes, tables, strict=True):
        prefix = f"{' '.join(table.edge_type)}: "
        columns = Table.from_frame(own.frame, texts=())
        frames.append(columns.frame.add_prefix(prefix))
        dates += [prefix + name for name in columns.dates]
        texts += [prefix + name for name in own.texts]
        uninformative += [prefix + name for name in own.uninformative]
    return Attributes(pd.concat(frames, ignore_index=True), texts, uninformative, tuple(dates))


def _all_ids(by_type: dict[str, pd.Index]) -> tuple[pd.Index, np.ndarray | None]:
    """Return the ids, paired with their types if there are several, and each node's type."""
    if len(by_type) == 1:
        return next(iter(by_type.values())), None
    return typed_ids(by_type)


def _labels(
    by_type: dict[str, pd.DataFrame], kinds: dict[str, NodeTable], ids: pd.Index, is_one: bool
) -> Any:
    if not any(labels.shape[1] for labels in by_type.values()):
        return None
    parts = [labels.reindex(range(len(kinds[name].ids))) for name, labels in by_type.items()]
    labels = pd.concat(parts).set_axis(ids)
    return labels.iloc[:, 0] if is_one and labels.shape[1] == 1 else labels


def _reading(tables: list[EdgeTable], roles: Roles, is_single: bool) -> dict[str, Any]:
    reading = {name: getattr(roles, name) for name in ("duplicates", "self_loops")}
    reading["directed"] = bool(roles.directed)
    for role in ("source", "target", "weight", "time", "edge_type"):
        columns = {table.edge_type: getattr(table.roles, role) for table in tables}
        reading[role] = next(iter(columns.values())) if is_single else columns
    if is_single:
        reading["bipartite"] = tables[0].edge_type[0] != tables[0].edge_type[2]
        for role in ("node_id", "label"):
            if not isinstance(names := getattr(roles, role), Mapping):
                reading[role] = list(map(str, listed(names)))
    return reading
