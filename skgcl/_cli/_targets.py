"""The targets that ``skgcl recommend`` may offer, and the columns that it shows of them."""

from argparse import Namespace

import numpy as np
import pandas as pd
import pyarrow as pa

from skgcl._cli._messages import tell
from skgcl._cli._output import date_column
from skgcl._columns import Table, split_fallback
from skgcl._graph import record_of
from skgcl._io import Ids, Sheet, is_id_name, locate, plain, read_ids, read_tables
from skgcl._utils.messages import abridged, warn
from skgcl._utils.spreadsheet import escaped
from skgcl.data import Nodes


def read_candidates(arguments: Namespace, targets: Nodes) -> Nodes:
    """Return the nodes that a file lists, with a header or without."""
    name, path = _type_of(targets), arguments.candidates
    sheet: Sheet = read_tables({"edges": path}, {"header": False}, {})["edges"]
    if (_places(sheet, sheet.columns, targets)[0] < 0).all():  # No cell of the first row is an id.
        sheet = read_tables({"edges": path}, {"header": True}, {})["edges"]
    named = [n for n in sheet.columns if plain(n).removesuffix("id") == plain(name)]
    columns = named or [*filter(is_id_name, sheet.columns)] or sheet.columns
    column = columns[(_places(sheet, columns, targets) >= 0).sum(axis=0).argmax()]
    places = locate(read_ids(sheet, column), targets.ids)
    if (is_unknown := places < 0).any():
        fault = f"The id {sheet.cell(int(is_unknown.argmax()), column)} is no {name!r} of the graph"
        if is_unknown.all():
            raise ValueError(f"{fault}, nor is any other. Those begin {targets.ids[:3].tolist()}.")
        warn(f"{fault} ({is_unknown.sum():,} in all), and is not offered. List it with --nodes.")
    if others := [each for each in sheet.columns if each != column]:
        warn(f"Left out of {path}: {abridged(others)}. Every row's id counts as a candidate.")
    tell(f"{len(chosen := np.unique(places[~is_unknown])):,} candidates from {path}")
    return targets[chosen]


def _places(sheet: Sheet, columns: list[str], targets: Nodes) -> np.ndarray:
    """Return each cell's position among the targets, or -1."""
    found = [Ids.of(sheet, sheet.frame[column]) for column in columns]
    return np.column_stack([_located(ids, targets) for ids in found])


def _located(ids: Ids, targets: Nodes) -> np.ndarray:
    every = ids._replace(codes=np.arange(len(ids.distinct)))
    return np.append(locate(every, targets.ids), -1)[ids.codes]


def _type_of(targets: Nodes) -> str:
    graph = record_of(targets.graph)
    return graph.node_types[graph.type_codes[targets.positions[0]]]


def columns_to_show(names: list[str], targets: Nodes) -> dict[str, pa.Array]:
    """Return some columns of all targets, whether or not they are features."""
    own, name = record_of(targets.graph).node_columns, _type_of(targets)
    parts = (
        {n: part for n, _, part in own.by_type.each()} if own.by_type else {name: own.with_fallback}
    )
    shown, whole = split_fallback(parts.get(name))
    table = shown if whole is None else whole
    known = {plain(each): each for each in table.names} if isinstance(table, Table) else {}
    columns = {}
    for wanted in names:
        if (column := known.get(plain(wanted))) is None:
            raise ValueError(
                f"--show {wanted!r} is none of the columns that were read for {name!r}: "
                f"{abridged(list(known.values()))}. Give its table with --nodes, and if you pass "
                "--features, list it there."
            )
        header = ";".join(map(escaped, f"target_{column}".split(";")))
        columns[header] = _as_arrow(table, column)
    return columns


def _as_arrow(table: Table, name: str) -> pa.Array:
    cells = table.frame[name]
    if name in table.categories:
        return pa.array(cells.astype(object), pa.string(), from_pandas=True)
    if name in table.dates:
        return date_column(pd.DatetimeIndex(pd.to_datetime(cells, unit="s")))
    return pa.array(cells, from_pandas=True)
