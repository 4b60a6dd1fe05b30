"""The samples in the files that the flags name and describe."""

from argparse import Namespace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skgcl._cli import _dated
from skgcl._cli._actions import by_key
from skgcl._cli._messages import flag, given, refuse, tell
from skgcl._cli._molecules import holds_molecules, read_molecules
from skgcl._columns import Table
from skgcl._estimators import GraphTransformer, embedder_of
from skgcl._features import FeatureInput, TableEncoding
from skgcl._graph import GraphRecord, graph_of, record_of, times_of, with_provenance, with_times
from skgcl._io import LAYOUT, TABLES, Preferred, Undecided, listed, listed_files, plain, read_tables
from skgcl.data import Graph, Nodes

_GRAPH_FLAGS = (
    *("nodes", "sparse_features", "format", "source", "target", "weight", "edge_attr", "features"),
    *("text", "time", "edge_type", "bipartite", "directed", "duplicates", "no_self_loops"),
    "node_type",
)
_DATE_FLAGS = ("samples", "date", "gap", "as_of")
_MOLECULE_FLAGS = ("smiles", "on_invalid", "strip_salts")
_READ_FLAGS = (*_GRAPH_FLAGS, *_MOLECULE_FLAGS, *LAYOUT, "node_id", "label", "categorical")
INPUT_FLAGS = (*_READ_FLAGS, *_DATE_FLAGS)


class Input(NamedTuple):
    """What an estimator takes, with an id and any labels for each sample."""

    X: Any
    ids: pd.Index
    labels: pd.DataFrame | None
    molecules: np.ndarray | None = None
    """The SMILES strings or RDKit's molecules that X was read from."""


def input_files(arguments: Namespace) -> list[str | Path]:
    """Return every file that the input is read from."""
    nodes = [path for _, path in map(_typed_path, arguments.nodes or ())]
    others = given(arguments, ["edges", "sparse_features", "samples"]).values()
    return [*others, *nodes, *listed_files(arguments.edges, arguments.format or "auto")]


def read_input(arguments: Namespace, model: GraphTransformer | None = None) -> Input:
    """Read a graph or molecules; for a fitted `model`, as its own were read."""
    options = _options(arguments)
    if model is not None:
        options = _as_in_fit(model, arguments) | options
    if _are_molecules(arguments, options):
        of_graphs = [name for name in _GRAPH_FLAGS if name not in ("features", "text")]
        refuse(arguments, [*of_graphs, *_DATE_FLAGS], "on molecules")
        return Input(*read_molecules(arguments.edges, options))
    refuse(arguments, ["on_invalid", "strip_salts"], "without --smiles")
    if model is None and (
        arguments.command == "recommend" or vars(arguments).get("task") == "links"
    ):  # A wrong guess about the ends would be the very thing that is predicted.
        options = dict.fromkeys(["source", "target", "bipartite"], Undecided()) | options
    node_type = options.pop("node_type", None)
    if arguments.samples is not None:
        return _read_with_samples(arguments, options, node_type)
    refuse(arguments, ["date", "gap"], "without --samples")
    graph = _read_graph(arguments, options)
    graph = graph if node_type is None else _remembering(graph, node_type=node_type)
    nodes = graph.nodes if node_type is None else graph.nodes.of_type(node_type)
    if arguments.as_of is not None or (model is not None and embedder_of(model).model.is_dated):
        nodes = _dated.at_one_date(nodes, arguments.as_of)
    labels = graph.labels
    return Input(nodes, nodes.ids, None if labels is None else labels.iloc[nodes.positions])


def _read_graph(arguments: Namespace, options: dict[str, Any]) -> Graph:
    graph = Graph.read(arguments.edges, **options)
    _describe(record_of(graph))
    return graph


def _remembering(graph: Graph, **options: Any) -> Graph:
    """Return the graph with further options, for a stored model to read others with."""
    record = record_of(graph)
    return graph_of(with_provenance(record, reading={**record.provenance.reading, **options}))


def _read_with_samples(arguments: Namespace, options: dict[str, Any], node_type: Any) -> Input:
    layout = {name: options[name] for name in options.keys() & LAYOUT}
    own = {
        name: each.pop("samples", "auto") for name, each in layout.items() if isinstance(each, dict)
    }
    expected = [*listed(arguments.label), *listed(arguments.date)]
    sheet = read_tables({"edges": arguments.samples}, own, {"edges": expected})["edges"]
    if arguments.nodes is None:
        options.pop("node_id", None)
    if arguments.categorical is not None:
        taken = {*map(plain, sheet.columns)}
        options["categorical"] = [n for n in arguments.categorical if plain(n) not in taken]
    if arguments.label is not None:  # Under such a name, a table of nodes would hold the answer.
        options["label"] = Preferred(arguments.label)
    graph = _read_graph(arguments, options)
    X, labels = _dated.read_samples(sheet, graph, node_type, arguments)
    remembered: dict[str, Any] = {} if labels is None else {"label": list(labels)}
    if len(X.graph.node_types) > 1:
        remembered["node_type"] = X.graph.node_types[record_of(X.graph).type_codes[X.positions[0]]]
    nodes = Nodes(_remembering(X.graph, **remembered), X.positions, ids=X.ids)
    return Input(with_times(nodes, times_of(X)), X.ids, labels)


def _are_molecules(arguments: Namespace, options: dict[str, Any]) -> bool:
    are_links = bool(given(arguments, ["format", "source", "target"]))
    return "smiles" in options or (holds_molecules(arguments.edges) and not are_links)


def _options(arguments: Namespace) -> dict[str, Any]:
    """Turn the flags into the options of Graph.read."""
    options = given(arguments, _READ_FLAGS)
    if options.pop("no_self_loops", None):
        options["self_loops"] = False
    for name in ("weight", "time", "edge_type", "edge_attr", "features"):
        if options.get(name) in ("none", ["none"], ["auto"]):
            options[name] = "auto" if options[name] == ["auto"] else None
    for name in options.keys() & LAYOUT:
        by_table, tables = by_key(options[name], flag(name)), given(arguments, [*TABLES, "samples"])
        options[name] = dict.fromkeys(tables, by_table.pop(None, "auto")) | by_table
    if "nodes" in options:
        options["nodes"] = _node_tables(options["nodes"])
    return options


def _node_tables(values: list[str]) -> str | list[str] | dict[str, str]:
    pairs = list(map(_typed_path, dict.fromkeys(values)))
    if not any(node_type for node_type, _ in pairs):
        return values[0] if len(pairs) == 1 else [path for _, path in pairs]
    if not all(node_type for node_type, _ in pairs):
        raise ValueError("Only some --nodes have a type. Give all as TYPE=FILE, or none.")
    return by_key(pairs, "--nodes")


def _typed_path(text: str) -> tuple[str | None, str]:
    """Split TYPE=FILE, unless the equals sign is part of a path."""
    node_type, _, path = text.partition("=")
    is_typed = path and not {*node_type} & {*"/\\"} and not Path(text).exists()
    return (node_type, path) if is_typed else (None, text)


def _as_in_fit(model: GraphTransformer, arguments: Namespace) -> dict[str, Any]:
    """Return the options that the model's graph was read with, as far as these files take them."""
    fitted, tables = embedder_of(model).model, given(arguments, TABLES)
    reading, encoding = fitted.reading, fitted.encoding
    options: dict[str, Any] = {"directed": True} if reading.get("directed") else {}
    if "smiles" in reading or isinstance(reading.get("source"), str):
        options = {
            name: value
            for name, value in reading.items()
            if value or name in ("weight", "self_loops", "edge_type", "bipartite", "directed")
        }
        if reading.get("bipartite"):  # The types are named after the columns, in their spelling.
            options["bipartite"] = Preferred([reading["source"], reading["target"]])
    else:
        options |= {n: reading[n] for n in ("node_type", "bipartite", "node_id") if n in reading}
    for name in options.keys() & LAYOUT:
        if isinstance(options[name], dict):
            options[name] = {key: value for key, value in options[name].items() if key in tables}
    for name in ("source", "target", "node_id", "label"):  # Another file may call them otherwise.
        options |= {name: Preferred(listed(options[name]))} if name in options else {}
    if arguments.smiles is not None or _are_molecules(arguments, options):
        if options.get("features"):
            refuse(arguments, ["features"], f"with a model that reads {options['features']}")
            tell(f"the model needs the columns {options['features']}")
        return options
    # Other rows may lead "auto" to other columns, or make numbers of categories.
    categorical, features = Preferred(), encoding.find(FeatureInput)
    for option, learnt in [
        ("features", features and features.columns),
        ("edge_attr", encoding.edges),
    ]:
        if isinstance(learnt, TableEncoding):
            categorical += learnt.categories
            if not encoding.weighting.relations or option == "features":
                options[option] = Preferred(learnt.names)
        elif learnt is None and (option == "features" or not encoding.weighting.relations):
            options[option] = Preferred()
    if "features" in options:  # No label can then slip in among them.
        options.pop("label", None)
    return options | {"categorical": categorical}


def _describe(graph: GraphRecord) -> None:
    reading, n_rows = graph.provenance.reading, len(graph.edge_rows)
    edges = f"{n_rows:,} {'directed ' * reading['directed']}edges"
    if isinstance(reading["source"], str):
        edges += f" from column {reading['source']!r} to {reading['target']!r}"
        edges += f", weighted by {reading['weight']!r}" if reading["weight"] else ""
    tell(f"{graph.n_nodes:,} nodes, and {edges}")
    if len(graph.node_types) + len(graph.edge_types) > 2:
        tell(
            f"types of node: {', '.join(graph.node_types)}; types of edge: {len(graph.edge_types)}"
        )
    if graph.has_times and (is_untimed := np.isnan(graph.event_times)).any():
        tell(f"{is_untimed.sum():,} edges have no time, and count as always there")
    if not graph.n_features:
        tell("features: none, so they are made from the graph's structure")
    for owner, table in graph.node_columns.parts.items():
        if isinstance(table, Table):
            tell(f"features{f' of {owner}' * bool(owner)}: {_columns(table)}")
    if names := graph.edge_columns.names:
        tell(f"edge attributes: {', '.join(names)}")


def _columns(table: Table) -> str:
    notes = {"category": " (categories)", "text": " (text)", "date": " (dates)"}
    names = [name + notes.get(kind, "") for name, kind in table.kinds.items()]
    sparse = [f"{len(table.sparse_names):,} sparse"] if table.sparse_names else []
    more = [f"{len(names) - 50:,} more"] if len(names) > 50 else []
    return ", ".join(names[:50] + more + sparse)
