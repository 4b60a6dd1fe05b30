"""Readers for other libraries' graphs. Each returns the arguments of a Graph, unchecked."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from skgcl._arrays import from_tensor
from skgcl._graphs._checks import check_edge_index
from skgcl._imports import is_a
from skgcl._messages import warn

NETWORKX = "networkx.Graph"
PYG_DATA, PYG_HETERO, PYG_BATCH = (
    f"torch_geometric.data.{name}" for name in ("Data", "HeteroData", "Batch")
)
_MAX_CODE_COLUMNS = 32


class GraphArrays(NamedTuple):
    """The arguments of :class:`Graph`, with every edge running from source to target."""

    edge_index: np.ndarray
    n_nodes: int
    features: Any = None
    edge_weight: Any = None
    edge_attr: Any = None
    node_ids: Any = None
    categorical_features: bool = False
    categorical_edge_attr: bool = False


def read_pyg(data: Any) -> GraphArrays:
    """Read a PyG graph, leaving its labels and masks behind."""
    if is_a(data, PYG_HETERO):
        raise ValueError(
            "HeteroData is not supported, since an encoder takes one type of node and edge. "
            "Convert it with data.to_homogeneous()."
        )
    if not is_a(data, PYG_DATA):
        raise TypeError(
            f"Expected a PyG Data object, got {type(data).__name__}. For the one graph of a "
            "dataset, pass dataset[0]."
        )
    fields = data.to_dict()
    features = from_tensor(fields.get("x"))
    # PyG's own from_networkx stores weights under networkx's name for them.
    weights = fields.get("edge_weight", fields.get("weight"))
    if features is None and "pos" in fields:
        fields.setdefault("num_nodes", len(fields["pos"]))
        warn(
            "The graph has positions but no x, and pos is not read. To use them as features, set "
            "data.x = data.pos."
        )
    if "edge_index" not in fields and fields.keys() & {"adj", "adj_t"}:
        matrix = from_tensor(fields["adj_t"]).T if "adj_t" in fields else from_tensor(fields["adj"])
        edges, size, _, weights, *_ = read_scipy(matrix)
        fields.setdefault("num_nodes", size)
    else:
        edges = check_edge_index(fields.get("edge_index", []))
    n_nodes = fields.get("num_nodes")
    if n_nodes is None:
        n_nodes = edges.max(initial=-1) + 1 if features is None else np.shape(features)[0]
    attributes = from_tensor(fields.get("edge_attr"))
    return GraphArrays(
        edges,
        int(n_nodes),
        features,
        from_tensor(weights),
        attributes,
        categorical_features=_holds_codes(features),
        categorical_edge_attr=_holds_codes(attributes),
    )


def _holds_codes(values: Any) -> bool:
    """Apply PyG's convention that integers are categories, unless they are as wide as counts."""
    if not isinstance(values, np.ndarray) or values.dtype.kind not in "iu":
        return False
    return values.ndim == 1 or values.shape[-1] <= _MAX_CODE_COLUMNS


def read_scipy(adjacency: Any) -> GraphArrays:
    """Read a square matrix whose entry (i, j) weighs the edge from i to j."""
    shape = np.shape(adjacency)
    if len(shape) != 2 or shape[0] != shape[1]:
        raise ValueError(
            f"The adjacency matrix has shape {shape}, but must be square, with a row and a "
            "column per node. To link the rows of a table, use KNNGraph."
        )
    entries = sp.coo_array(adjacency)
    present = entries.data != 0
    edges = np.stack([entries.row, entries.col]).astype(np.int64)
    return GraphArrays(edges[:, present], shape[0], edge_weight=entries.data[present])


def read_networkx(
    graph: Any, features: str | Sequence[str] | None = "auto", weight: str | None = "weight"
) -> GraphArrays:
    """Read a networkx graph, in its own node order."""
    if not is_a(graph, NETWORKX):
        raise TypeError(f"Expected a networkx graph, got {type(graph).__name__}.")
    if weight not in (None, "weight") and all(weight not in e[2] for e in graph.edges.data()):
        raise ValueError(
            f"No edge has the attribute {weight!r}. Name the attribute that holds the weights, "
            "or pass weight=None."
        )
    position = {node: number for number, node in enumerate(graph)}
    entries = [
        (position[source], position[target], attributes.get(weight, 1.0))
        for source, target, attributes in graph.edges(data=True)
    ]
    if not graph.is_directed():
        entries += [(end, start, value) for start, end, value in entries if start != end]
    sources, targets, weights = zip(*entries, strict=True) if entries else ((), (), ())
    return GraphArrays(
        check_edge_index([sources, targets]),
        len(graph),
        _node_attributes(graph, features),
        edge_weight=weights,
        node_ids=list(graph),
    )


def _node_attributes(graph: Any, names: str | Sequence[str] | None) -> np.ndarray | None:
    if isinstance(names, str):
        names = _guess_feature_names(graph) if names == "auto" else [names]
    if names is None or len(names) == 0 or len(graph) == 0:
        return None
    rows: list[np.ndarray] = []
    for node, attributes in graph.nodes(data=True):
        if absent := [name for name in names if name not in attributes]:
            raise ValueError(
                f"Node {node!r} has no attribute {absent[0]!r}, only {list(attributes)}. Set it "
                "on every node, or leave it out of features."
            )
        rows.append(np.concatenate([np.ravel(from_tensor(attributes[name])) for name in names]))
        if len(rows[-1]) != len(rows[0]):
            raise ValueError(
                f"Node {node!r} has {len(rows[-1])} feature values, but the first node has "
                f"{len(rows[0])}. Give every node equally many."
            )
    return np.stack(rows)


def _guess_feature_names(graph: Any) -> list[str]:
    names = {name for _, attributes in graph.nodes(data=True) for name in attributes}
    for conventional in ("x", "features"):
        if conventional in names:
            return [conventional]
    if names:
        warn(
            f"The node attributes {sorted(map(str, names))} are not used as features, since they "
            "may be labels. Choose with Graph.from_networkx(graph, features=[...]), or pass "
            "features=None to use none."
        )
    return []
