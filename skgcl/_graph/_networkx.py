"""Reading networkx's graphs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from skgcl._columns import LINK, Types, as_table, from_tensor
from skgcl._graph._checks import check_edge_index
from skgcl._graph._convert import NETWORKX, GraphArrays, named_columns
from skgcl._io import is_auto, listed
from skgcl._utils.imports import is_a
from skgcl._utils.messages import warn


def read_networkx(
    graph: Any,
    features: str | Sequence[str] | None = "auto",
    weight: str | None = "weight",
    edge_attr: str | Sequence[str] | None = "auto",
    has_types: bool = False,
) -> GraphArrays:
    """Read a networkx graph, in its own node order."""
    position = {node: number for number, node in enumerate(graph)}
    entries = [
        (position[one], position[other], rest) for one, other, rest in graph.edges(data=True)
    ]
    of_edges = {name for *_, attributes in entries for name in attributes}
    names, unused = (
        _guess_features(graph, has_types) if is_auto(features) else (listed(features), ())
    )
    for name in [*listed(edge_attr), *{weight} - {None, "weight"}]:
        if name not in of_edges:
            raise ValueError(
                f"No edge has the attribute {name!r}. Choose from {sorted(map(str, of_edges))}, or "
                "pass None."
            )
    if not graph.is_directed():
        entries += [(end, start, rest) for start, end, rest in entries if start != end]
    sources, targets, attributes = zip(*entries, strict=True) if entries else ((), (), ())
    for node, own in graph.nodes(data=True) if names else ():
        if absent := [name for name in names if name not in own]:
            raise ValueError(
                f"Node {node!r} has no attribute {absent[0]!r}, only {list(own)}. Set it on every "
                "node, or leave it out of features."
            )
    _warn_of_unused(unused, of_edges - {weight, "weight"} if is_auto(edge_attr) else ())
    columns = {name: [value for _, value in graph.nodes(data=name)] for name in names}
    edge_columns = {
        str(name): [each.get(name) for each in attributes] for name in listed(edge_attr)
    }
    return GraphArrays(
        check_edge_index([sources, targets]),
        len(graph),
        named_columns(columns, "node") if len(graph) else None,
        [each.get(weight, 1.0) for each in attributes],
        as_table(pd.DataFrame(edge_columns), False) if edge_columns else None,
        node_ids=list(graph),
    )


def networkx_types(graph: Any) -> Types | None:
    """Return the two sides, if the nodes name them as networkx's bipartite graphs do."""
    if not is_a(graph, NETWORKX):
        raise TypeError(f"Expected a networkx graph, got {type(graph).__name__}.")
    sides = [side for _, side in graph.nodes(data="bipartite")]
    if None in sides or len(names := sorted({*map(str, sides)})) != 2:
        return None
    codes = np.array([names.index(str(side)) for side in sides], np.int32)
    return Types(tuple(names), ((names[0], LINK[1], names[1]),), codes)


def _guess_features(graph: Any, has_types: bool) -> tuple[list[str], Any]:
    """Return the attribute of the features, and the others."""
    first: Any = next(iter(graph.nodes.values()), {})
    names = {name for _, attributes in graph.nodes(data=True) for name in attributes}
    chosen = [name for name in ("x", "features") if name in names][:1]
    # Beside a vector x, y is the label, as in PyG. Beside a single number it is a coordinate.
    is_label = np.size(from_tensor(first.get("x", 0))) > 1
    return chosen, names - {*chosen, *["bipartite"] * has_types, *["y"] * is_label}


def _warn_of_unused(of_nodes: Any, of_edges: Any) -> None:
    messages = [
        f"The {noun} attributes {sorted(map(str, names))} are not used, since they may be labels. "
        f"Choose with Graph.from_networkx(graph, {option}=[...]), or pass {option}=None."
        for noun, names, option in [("node", of_nodes, "features"), ("edge", of_edges, "edge_attr")]
        if names
    ]
    if messages:
        warn(" ".join(messages))
