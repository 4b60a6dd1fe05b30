"""The samples in the files that the flags name and describe."""

from argparse import Namespace
from typing import Any, NamedTuple

import pandas as pd

from skgcl._cli._messages import given, refuse, tell
from skgcl._encoding import TableEncoding
from skgcl._estimators import GraphTransformer
from skgcl._messages import abridged, warn
from skgcl._reading import (
    TABLES,
    Ids,
    Roles,
    Sheet,
    TextSheet,
    categorical_columns,
    edge_columns,
    is_auto,
    is_id_name,
    join_tables,
    listed,
    plain,
    read_ids,
    read_labels,
    read_tables,
    require_use,
)
from skgcl.data import Graph
from skgcl.preprocessing import SmilesToGraph

_FILE_FLAGS = ("sep", "decimal", "encoding", "header")
_GRAPH_FLAGS = (
    *("nodes", "sparse_features", "source", "target", "weight", "edge_attr", "features"),
    *("directed", "duplicates", "no_self_loops"),
)
INPUT_FLAGS = (
    *_GRAPH_FLAGS,
    *_FILE_FLAGS,
    "node_id",
    "label",
    "categorical",
    "smiles",
    "on_invalid",
)


class Input(NamedTuple):
    """What an estimator takes, with an id and any labels for each sample."""

    X: Any
    ids: pd.Index
    labels: pd.DataFrame | None


def input_paths(arguments: Namespace) -> dict[str, str]:
    """Return the file of each table that is given."""
    return given(arguments, TABLES)


def read_input(arguments: Namespace, model: GraphTransformer | None = None) -> Input:
    """Read a graph or molecules; for a fitted `model`, with the columns that it knows."""
    if arguments.smiles is not None:
        refuse(arguments, _GRAPH_FLAGS, "with --smiles")
        return _read_molecules(arguments)
    refuse(arguments, ["on_invalid"], "without --smiles")
    roles = Roles(
        arguments.source,
        arguments.target,
        {None: "auto", "none": None}.get(arguments.weight, arguments.weight),
        _auto_or_none(arguments.edge_attr),
        arguments.node_id,
        _auto_or_none(arguments.features),
        arguments.label,
        arguments.categorical,
    )
    sheets = _read_sheets(arguments, roles.names_by_table())
    if model is not None:
        roles = _as_in_fit(roles, sheets, model)
    options = bool(arguments.directed), arguments.duplicates or "sum", not arguments.no_self_loops
    graph = Graph(**join_tables(sheets, roles, *options))
    source, target, weight = edge_columns(sheets["edges"], roles)
    tell(
        f"{graph.n_nodes:,} nodes, and {len(sheets['edges'].frame):,} rows of "
        f"{'directed ' if arguments.directed else ''}edges from column {source!r} to {target!r}"
        + (f", weighted by {weight!r}" if weight else "")
    )
    _tell_columns(graph)
    if model is not None:
        used: dict[str, list[Any]] = {
            "edges": [source, target, weight],
            "nodes": [graph.node_ids.name],
        }
        used["nodes"] += graph.feature_names or []
        used["edges"] += [] if graph._edge_values is None else list(graph.edge_attr)
        for table, names in roles.names_by_table().items():
            _warn_of_unused(sheets.get(table), [*used[table], *names])
    return Input(graph.nodes, graph.node_ids, graph.labels)


def _read_sheets(arguments: Namespace, expected: dict[str, list[str]]) -> dict[str, Sheet]:
    paths, options = input_paths(arguments), {}
    for name, values in given(arguments, _FILE_FLAGS).items():
        by_table = dict(values)
        options[name] = dict.fromkeys(paths, by_table.pop(None, "auto")) | by_table
    return read_tables(paths, options, expected)


def _as_in_fit(roles: Roles, sheets: dict[str, Sheet], model: GraphTransformer) -> Roles:
    """Ask for the model's columns, since other rows may lead "auto" to another choice."""
    encoding, categorical = model._fitted.encoding, listed(roles.categorical)
    chosen: dict[str, Any] = {}
    for option, table, learnt in [
        ("features", "nodes", encoding.nodes if encoding.has_features else None),
        ("edge_attr", "edges", encoding.edges),
    ]:
        if table not in sheets or not is_auto(getattr(roles, option)):
            continue
        if learnt is None:
            chosen[option] = []
        elif isinstance(learnt, TableEncoding):
            chosen[option] = [name for name in learnt.names if sheets[table].has(name)]
            categorical += [name for name in chosen[option] if name in learnt.categories]
    return roles._replace(**chosen, categorical=categorical)


def _warn_of_unused(sheet: Sheet | None, used: list[Any]) -> None:
    spellings = {plain(name) for name in used if name}
    if sheet and (unused := [n for n in sheet.columns if plain(n) not in spellings]):
        warn(f"The model does not use the columns {abridged(unused)} of {sheet.title}.")


def _tell_columns(graph: Graph) -> None:
    if (table := graph._table) is None:
        tell("features: none, so they are made from the graph's structure")
    else:
        names = [f"{n} (categories)" if n in table.categories else n for n in table.names]
        sparse = [f"{len(table.sparse_names):,} sparse"] if table.sparse_names else []
        more = [f"{len(names) - 50:,} more"] if len(names) > 50 else []
        tell(f"features: {', '.join(names[:50] + more + sparse)}")
    if graph._edge_values is not None:
        tell(f"edge attributes: {', '.join(graph.edge_attr.columns)}")


def _read_molecules(arguments: Namespace) -> Input:
    wanted = [arguments.smiles, *listed(arguments.node_id), *listed(arguments.label)]
    sheet = _read_sheets(arguments, {"edges": wanted})["edges"]
    column = sheet.find(arguments.smiles, "smiles")
    if arguments.node_id is None:
        id_column = next((name for name in sheet.columns if _holds_ids(sheet, name)), column)
    else:
        id_column = sheet.find(arguments.node_id, "node_id")
    ids = pd.Index(sheet.frame[column])
    if id_column != column:
        codes, distinct = read_ids(sheet, id_column)
        ids = distinct[codes]
    categorical = categorical_columns(arguments.categorical, [sheet])
    labels = read_labels(sheet, arguments.label, categorical)
    require_use(categorical, list(labels))
    tell(f"{len(ids):,} molecules from column {column!r}, with ids from {id_column!r}")
    smiles = sheet.frame[column].reset_index(drop=True)
    if isinstance(sheet, TextSheet):  # So that a message about a row gives its line.
        smiles.index = "line " + sheet.frame.index.astype(str)
    graphs = SmilesToGraph(on_invalid=arguments.on_invalid or "raise").transform(smiles)
    return Input(graphs, ids, labels if labels.shape[1] else None)


def _holds_ids(sheet: Sheet, column: str) -> bool:
    if not is_id_name(column):
        return False
    return len(Ids.of(sheet, sheet.frame[column]).distinct) == len(sheet.frame)


def _auto_or_none(names: list[str] | None) -> Any:
    return "auto" if names in (None, ["auto"]) else None if names == ["none"] else names
