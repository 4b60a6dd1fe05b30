"""The node-link JSON of networkx and D3, and Cytoscape's elements."""

import json
from typing import Any

import pandas as pd

from skgcl._io._formats._aside import OWN, OWN_KEPT, set_aside
from skgcl._io._formats._tables import Notes, Tables, as_frame, copies_of, weighted
from skgcl._io._sheet import Aside
from skgcl._utils.messages import abridged

_ENDS = ("source", "target")


def read_json(text: str) -> Tables:
    """Read lists of nodes and edges. What the edges refer to is left open, since it varies."""
    document = json.loads(text)
    document = document if isinstance(document, dict) else {"elements": document}
    parts = document.get("elements", document)
    parts = _sorted_out(parts) if isinstance(parts, list) else parts
    links = parts.get("edges", parts.get("links")) if isinstance(parts, dict) else None
    if not isinstance(links, list) or not links:
        raise ValueError(
            f"it has the keys {abridged(list(document))}, but node-link JSON lists 'nodes', and "
            "'edges' or 'links'"
        )
    members = parts.get("nodes") or []
    if isinstance(members, dict):
        members = [{"id": node} | own for node, own in members.items()]
    is_wrapped = all(_is_wrapped(each) for each in links)
    edges, nested_of_edges = _frame([*map(_with_plain_ends, _bare(links, is_wrapped))], _ENDS)
    edges = weighted(edges.drop(columns="key", errors="ignore"))
    nodes, nested = _frame(_bare(members, is_wrapped), ("id",))
    # networkx writes only the author's attributes. To D3, vis.js and sigma, x is a place.
    of_nodes, of_edges = set_aside(
        nodes, edges, is_drawn="multigraph" not in document or is_wrapped
    )
    if "id" in nodes:
        of_nodes |= dict.fromkeys(copies_of(nodes["id"], nodes), OWN_KEPT)
    if is_wrapped:
        of_nodes, of_edges = of_nodes | {"parent": OWN_KEPT}, of_edges | {"id": OWN}
    return Tables(
        edges,
        nodes if members else None,
        bool(document.get("directed")),
        id_column=None,
        of_nodes=Notes(of_nodes | nested),
        of_edges=Notes(of_edges | nested_of_edges),
    )


def _is_wrapped(row: Any) -> bool:
    return isinstance(row, dict) and isinstance(row.get("data"), dict) and "source" not in row


def _sorted_out(elements: list[Any]) -> dict[str, list[Any]]:
    """Split Cytoscape's one list of nodes and edges. Any other list is of edges."""
    parts: dict[str, list[Any]] = {"nodes": [], "edges": []}
    for each in elements:
        is_node = _is_wrapped(each) and "source" not in each["data"]
        parts["nodes" if is_node else "edges"].append(each)
    return parts


def _bare(rows: list[Any], is_wrapped: bool) -> list[Any]:
    """Take Cytoscape's data out of its elements. All else there is about the drawing."""
    if not is_wrapped:
        return rows
    return [row.get("data", row) | {"position": row.get("position") or {}} for row in rows]


def _with_plain_ends(link: Any) -> Any:
    """Undo a simulation of D3's, which replaces each end by the node itself."""
    if not isinstance(link, dict):
        return link
    ends = {end: node for end in _ENDS if isinstance(node := link.get(end), dict)}
    return link | {
        end: next((node[key] for key in ("id", "index", "name") if key in node), None)
        for end, node in ends.items()
    }


def _frame(rows: list[Any], ids: tuple[str, ...]) -> tuple[pd.DataFrame, dict[str, Aside]]:
    if rows and not isinstance(rows[0], dict):
        return pd.DataFrame(rows), {}
    frame, nested = as_frame(rows)
    for name in frame.columns.intersection(ids):  # JSON has no tuples.
        frame[name] = frame[name].map(lambda cell: tuple(cell) if type(cell) is list else cell)
    return frame, nested
