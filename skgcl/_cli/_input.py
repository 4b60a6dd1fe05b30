"""The flags that name and describe the input files, and the samples that they hold."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from typing import Any, NamedTuple

import pandas as pd

from skgcl._cli._messages import given, refuse, tell
from skgcl._encoding._table import TableEncoding
from skgcl._estimators._transformer import GraphTransformer
from skgcl._messages import abridged, warn
from skgcl.data import Graph
from skgcl.data._reading import _ids, _names, _roles
from skgcl.data._reading._files import TABLES, read_tables
from skgcl.data._reading._join import join_tables
from skgcl.data._reading._roles import Roles
from skgcl.data._reading._sheet import Sheet, TextSheet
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


def add_arguments(parser: ArgumentParser) -> None:
    """Add the flags of the reader."""
    add = parser.add_argument_group("input", "COLUMNS are separated by commas.").add_argument
    columns: dict[str, Any] = {"action": "extend", "type": _split, "metavar": "COLUMNS"}
    add("--nodes", metavar="FILE", help="a table with a row for each node")
    add("--sparse-features", metavar="FILE", help="rows of node id, feature id and maybe value")
    add("--source", metavar="COLUMN", help="by default source, src, from, or the first column")
    add("--target", metavar="COLUMN", help="by default target, dst, to, or the second column")
    add("--weight", metavar="COLUMN", help="or none; by default a column named weight")
    add("--edge-attr", **columns, help="or none; by default the edges' other columns")
    add("--node-id", "--id", metavar="COLUMN", help="the ids of the nodes or molecules")
    add("--features", **columns, help="or none; by default all but ids, labels and free text")
    add("--label", **columns, help="what you predict, which is kept out of the features")
    add("--categorical", **columns, help="categories that look like numbers or ids")
    add("--directed", action="store_true", default=None, help="a target hears from its source")
    add("--duplicates", choices=["sum", "first", "error"], help="repeated edges; by default sum")
    add("--no-self-loops", action="store_true", default=None, help="drop edges like a,a")
    add("--smiles", metavar="COLUMN", help="read the file as molecules, one in each row")
    add("--on-invalid", choices=["raise", "placeholder"], help="what an invalid SMILES gives")

    add = parser.add_argument_group(
        "file layout",
        "Detected unless given. A value is for every file or, after edges=, nodes= or\n"
        "sparse-features=, for that one: --header edges=no --header nodes=yes.",
    ).add_argument
    add("--sep", action="append", type=_for_table(str), help="a character, tab or whitespace")
    add("--decimal", action="append", type=_for_table(str), metavar="MARK", help="'.' or ','")
    add("--encoding", action="append", type=_for_table(str), metavar="NAME", help="as in cp1251")
    add("--header", action="append", type=_for_table(_yes_or_no), metavar="{yes,no}")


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
    source, target, weight = _roles.edge_columns(sheets["edges"], roles)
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
    encoding, categorical = model._fitted.encoding, _roles.listed(roles.categorical)
    chosen: dict[str, Any] = {}
    for option, table, learnt in [
        ("features", "nodes", None if encoding.structure else encoding.nodes),
        ("edge_attr", "edges", encoding.edges),
    ]:
        if table not in sheets or not _roles.is_auto(getattr(roles, option)):
            continue
        if learnt is None:
            chosen[option] = []
        elif isinstance(learnt, TableEncoding):
            chosen[option] = [name for name in learnt.names if sheets[table].has(name)]
            categorical += [name for name in chosen[option] if name in learnt.categories]
    return roles._replace(**chosen, categorical=categorical)


def _warn_of_unused(sheet: Sheet | None, used: list[Any]) -> None:
    spellings = {_names.plain(name) for name in used if name}
    if sheet and (unused := [n for n in sheet.columns if _names.plain(n) not in spellings]):
        warn(f"The model does not use the columns {abridged(unused)} of {sheet.title}.")


def _tell_columns(graph: Graph) -> None:
    if (table := graph._table) is None:
        tell("features: none, so they are made from the nodes' degrees")
    else:
        names = [f"{n} (categories)" if n in table.categories else n for n in table.names]
        sparse = [f"{len(table.sparse_names):,} sparse"] if table.sparse_names else []
        more = [f"{len(names) - 50:,} more"] if len(names) > 50 else []
        tell(f"features: {', '.join(names[:50] + more + sparse)}")
    if graph._edge_values is not None:
        tell(f"edge attributes: {', '.join(graph.edge_attr.columns)}")


def _read_molecules(arguments: Namespace) -> Input:
    named = [arguments.smiles, *_roles.listed(arguments.node_id), *_roles.listed(arguments.label)]
    sheet = _read_sheets(arguments, {"edges": named})["edges"]
    column = sheet.find(arguments.smiles, "smiles")
    if arguments.node_id is None:
        id_column = next((name for name in sheet.columns if _holds_ids(sheet, name)), column)
    else:
        id_column = sheet.find(arguments.node_id, "node_id")
    ids = pd.Index(sheet.frame[column])
    if id_column != column:
        codes, distinct = _ids.read_ids(sheet, id_column)
        ids = distinct[codes]
    categorical = _roles.categorical_columns(arguments.categorical, [sheet])
    labels = _roles.read_labels(sheet, arguments.label, categorical)
    _roles.require_use(categorical, list(labels))
    tell(f"{len(ids):,} molecules from column {column!r}, with ids from {id_column!r}")
    smiles = sheet.frame[column].reset_index(drop=True)
    if isinstance(sheet, TextSheet):  # So that a message about a row gives its line.
        smiles.index = "line " + sheet.frame.index.astype(str)
    graphs = SmilesToGraph(on_invalid=arguments.on_invalid or "raise").transform(smiles)
    return Input(graphs, ids, labels if labels.shape[1] else None)


def _holds_ids(sheet: Sheet, column: str) -> bool:
    if not _names.is_id_name(column):
        return False
    return len(_ids.Ids.of(sheet, sheet.frame[column]).distinct) == len(sheet.frame)


def _split(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def _auto_or_none(names: list[str] | None) -> Any:
    return "auto" if names in (None, ["auto"]) else None if names == ["none"] else names


def _yes_or_no(text: str) -> bool:
    if text.lower() not in ("yes", "no"):
        raise ArgumentTypeError(f"{text!r} is neither yes nor no")
    return text.lower() == "yes"


def _for_table(convert: Callable[[str], Any]) -> Callable[[str], tuple[str | None, Any]]:
    def parse(text: str) -> tuple[str | None, Any]:
        table, _, value = text.partition("=")
        return (table.replace("-", "_"), convert(value)) if value else (None, convert(text))

    return parse
