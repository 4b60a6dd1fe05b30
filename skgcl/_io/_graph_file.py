"""From whatever a caller names, tables or a graph's file, to what it says about a graph."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa

from skgcl._columns import EdgeType
from skgcl._io._files import TABLES, Opened, decode, read_tables
from skgcl._io._formats import as_arguments, find_format, format_by_suffix, read_format
from skgcl._io._join import Joined, join_tables
from skgcl._io._roles import OPTIONS_BY_TABLE, Roles, listed
from skgcl._io._sheet import Sheet
from skgcl._utils.messages import warn
from skgcl._utils.part import check_keys

LAYOUT = ("sep", "decimal", "encoding", "header")


def read_sources(arguments: Mapping[str, Any]) -> Joined:
    """Read and join the tables among a constructor's arguments, by the options among them."""
    roles, sheets = Roles.among(arguments), _sheets(arguments)
    joined = join_tables(sheets["edges"], sheets.get("nodes"), sheets.get("sparse_features"), roles)
    del sheets
    pa.default_memory_pool().release_unused()  # The graph is built by numpy, which cannot use it.
    joined.reading.update(_layout(arguments))
    return joined


def _layout(arguments: Mapping[str, Any]) -> dict[str, Any]:
    return {name: arguments[name] for name in LAYOUT if arguments.get(name, "auto") != "auto"}


def _sheets(arguments: Mapping[str, Any]) -> dict[str, Any]:
    sources = {name: arguments.get(name) for name in TABLES}
    return read_tables(sources, _layout(arguments), Roles.among(arguments).names_by_table())


def read_file(path: Any, format: str, options: dict[str, Any]) -> Joined:
    """Read a file of any format, with the options of the tables' readers."""
    check_keys(options, [*Roles._fields, *LAYOUT, *TABLES[1:]], "the options of Graph.read")
    if not isinstance(path, str | os.PathLike):
        raise ValueError(
            f"Got a {type(path).__name__} as the path. Give a frame to Graph.from_pandas."
        )
    file = Opened(path)
    options = {n: each for n, each in options.items() if each is not None or n not in TABLES}
    has_ends = any(listed(options.get(end)) for end in ("source", "target"))
    given, format = format, find_format(file, format, has_ends)
    if format == "table":
        joined = read_sources(options | {"edges": file})
    elif format == "toml":
        joined = read_sources(_with_listed_tables(file, options))
    else:
        joined = _read_graph(file, format, options)
        joined.reading.update({"format": format} if given != "auto" else {})
    _check_sides(joined, options.get("bipartite"), file.title)
    return joined


def _read_graph(file: Opened, format: str, options: dict[str, Any]) -> Joined:
    if not options.keys() & TABLES[1:]:
        for name in ("sep", "decimal", "header"):
            if options.get(name, "auto") != "auto":
                raise ValueError(f"{name}= has no effect on the format {format!r}. Leave it out.")
    encoding = options.get("encoding", "auto")
    encoding = encoding.get("edges", "auto") if isinstance(encoding, Mapping) else encoding
    tables = read_format(file, format, encoding, bool(options.get("bipartite")))
    if "nodes" in options:  # The file's own nodes are matched with these before the join.
        sheets = _sheets(options | {"edges": Sheet.of_frame(tables.edges, file.title)})
        options = options | {name: sheets[name] for name in sheets.keys() - {"edges"}}
    arguments = as_arguments(tables, file.title, options)
    joined = read_sources(arguments)
    if isinstance(arguments["edges"], Mapping):  # Edges run both ways between two types.
        joined.reading.update(bipartite=True, node_id=listed(arguments.get("node_id")))
    return joined


def _check_sides(joined: Joined, bipartite: object, title: str) -> None:
    """Say so if the file's own types have overruled the option."""
    within = [each for each in joined.types.edges if each[0] == each[2]]
    if bipartite and within:
        raise ValueError(
            f"bipartite=True does not fit {title}, whose edges {within[0]} lie within one type. "
            "Leave it out."
        )
    if bipartite is False and len(joined.types.nodes) > 1:
        warn(
            f"bipartite=False has no effect on {title}, whose types {list(joined.types.nodes)} "
            "each have their own ids. Leave it out."
        )


def _with_listed_tables(file: Opened, options: dict[str, Any]) -> dict[str, Any]:
    tables = _listed_tables(file)
    for name in TABLES[1:]:
        if name in tables and name in options:
            warn(
                f"The {name} that {file.title} lists are not read, since {name}= takes their place."
            )
    return tables | options


def listed_files(path: str, format: str) -> list[Path]:
    """Return the tables that a TOML file lists. No other format refers to files."""
    is_toml = (format_by_suffix(path) if format == "auto" else format) == "toml"
    if not is_toml or not Path(path).expanduser().is_file():  # A pipe can be read only once.
        return []
    tables = _listed_tables(Opened(path))
    return [each for name in TABLES for each in tables.get(name, {}).values()]


def typed_edges(edges: Any) -> dict[EdgeType, Any]:
    """Check the keys of a dict of edge tables."""
    if not isinstance(edges, Mapping) or not edges:
        raise ValueError(
            "edges must be a dict with a table for each (source type, relation, target type). For "
            "a single table, use Graph.from_pandas."
        )
    for key in edges:
        if not isinstance(key, tuple) or [*map(type, key)] != [str] * 3:
            raise ValueError(
                f"The key {key!r} of edges is no edge type. Give three strings, as in ('paper', "
                "'by', 'author')."
            )
    return dict(edges)


def _listed_tables(file: Opened) -> dict[str, Any]:
    """Turn a TOML file into the arguments of Graph.from_tables. Its paths start from its folder."""
    title, content = file.take()
    try:
        document = tomllib.loads(decode(content, "utf-8", title))
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"{title} is no valid TOML: {error}. Correct it.") from None
    edges, nodes = document.pop("edges", None), document.pop("nodes", {})
    if not isinstance(edges, list) or not isinstance(nodes, dict):
        raise ValueError(f"{title} must list its tables as [[edges]] and as [nodes.TYPE].")
    check_keys(document, ["directed", "duplicates", "self_loops", *LAYOUT], title)
    entries = [("edges", tuple(each.pop("type", ())), each) for each in edges]
    for kind, key, entry in [*entries, *(("nodes", *each) for each in nodes.items())]:
        known = ["file", *OPTIONS_BY_TABLE[kind], *["sparse_features"] * (kind == "nodes")]
        check_keys(entry, known, f"the {kind} {key!r} of {title}")
        if kind == "edges" and ("file" not in entry or key in document.get("edges", ())):
            raise ValueError(f"Give the edges {key!r} in {title} one entry, with a file.")
        for option, value in entry.items():
            is_path = option in ("file", "sparse_features")
            value = Path(title).parent / value if is_path else None if value is False else value
            document.setdefault(kind if option == "file" else option, {})[key] = value
    return document | {"edges": typed_edges(document.get("edges"))}
