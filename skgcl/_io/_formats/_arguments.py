"""From the tables in a graph's file, and the caller's options, to arguments for the join."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pandas as pd

from skgcl._io import _names
from skgcl._io._cells import TEXT, CellError, parse_cells
from skgcl._io._formats._listed_nodes import ListedNodes
from skgcl._io._formats._tables import Notes, Tables
from skgcl._io._roles import listed
from skgcl._io._sheet import Sheet
from skgcl._utils.messages import warn


def as_arguments(tables: Tables, title: str, options: dict[str, Any]) -> dict[str, Any]:
    """Return the file's own tables and roles, under the `options`, whose tables are sheets."""
    edges = _sheet(tables.edges, f"the edges of {title}", tables.of_edges, options)
    own: dict[str, Any] = {
        "edges": edges,
        "nodes": tables.nodes,
        "sparse_features": tables.sparse_features,
        "directed": tables.directed,
        "edge_type": tables.relation,
    }
    if isinstance(tables.nodes, dict):
        source_type, target_type = tables.nodes
        edges.sides = source_type, target_type
    if not isinstance(tables.nodes, pd.DataFrame):
        return own | options

    nodes = _sheet(tables.nodes, f"the nodes of {title}", tables.of_nodes, options)
    attributes = [n for n in nodes.columns if n not in nodes.aside or nodes.aside[n].reason]
    if "nodes" not in options:
        taken = _named(options, "node_id", "features", "text")
        labels = [name for name in _names.named(attributes, "label") if "label" not in taken]
        own["label"] = next(iter(labels), None)
    elif len(attributes) > 1:
        warn(f"The nodes' attributes in {title} are not read, since nodes= takes their place.")
    return ListedNodes(tables, nodes, edges, title, own | options).arguments(options.get("nodes"))


def _named(options: Mapping[str, Any], *roles: str) -> set[str]:
    return {_names.plain(str(name)) for role in roles for name in listed(options.get(role))}


def _sheet(frame: pd.DataFrame, title: str, notes: Notes, options: Mapping[str, Any]) -> Sheet:
    """Wrap a frame, and read any text without a type as what it spells."""
    sheet = replace(Sheet.of_frame(frame, title), aside=notes.aside)
    verbatim = _named(options, "categorical", "text", "node_id")
    wanted = _named(options, "features", "edge_attr", "label", "weight", "time")
    for name in sheet.frame.columns.intersection(list(notes.untyped)):
        is_used = name not in sheet.aside or _names.plain(name) in wanted
        cells = sheet.frame[name]
        if is_used and _names.plain(name) not in verbatim and cells.dtype.kind == "O":
            with suppress(CellError):  # Numbers among words draw a warning as they are encoded.
                values = parse_cells(cells.astype(TEXT).fillna("").str.strip(), ".", lambda _: ".")
                sheet.frame[name] = cells if values.dtype == "category" else values
    return sheet
