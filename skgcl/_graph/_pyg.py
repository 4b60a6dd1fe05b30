"""Reading PyG's graphs."""

import re
from collections.abc import Mapping, Sequence, Sized
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
import torch

from skgcl._columns import (
    ByType,
    EdgeType,
    Events,
    Table,
    Types,
    as_table,
    check_features,
    from_tensor,
    typed_ids,
)
from skgcl._graph._checks import check_edge_index, check_edge_weight, check_node_ids
from skgcl._graph._convert import PYG_DATA, GraphArrays, named_columns
from skgcl._io import Joined, is_auto, listed
from skgcl._utils.imports import is_a
from skgcl._utils.messages import warn
from skgcl._utils.part import check_choice, check_keys

_MAX_CODE_COLUMNS = 32
# What is read, or is there for supervised training and for PyG's own loaders.
_KNOWN = r"x|y|.*mask|.*label.*|.*_idx?|batch|ptr|edge_(index|weight|attr)|weight|adj(_t)?"
# What PyG counts the nodes by, and the masks.
_BY_NODE = r"(train|val|test)_mask|n_id|feat|pos|batch|(?!.*index).*node.*"


def read_pyg(data: Any, features: str | Sequence[str] | None = "auto") -> GraphArrays:
    """Read a PyG graph, leaving its labels and masks behind."""
    if not is_a(data, PYG_DATA):
        raise TypeError(
            f"Expected a PyG Data object, got {type(data).__name__}. For the one graph of a "
            "dataset, pass dataset[0]."
        )
    fields = data.to_dict()
    edges, size, weights, attributes = _read_edges(fields)
    values = _read_features(fields, features)
    rows = [each for each in (values, fields.get("x"), fields.get("pos")) if each is not None]
    n_nodes = fields.get("num_nodes") or (np.shape(rows[0])[0] if rows else size)
    if n_nodes is None:
        n_nodes = _count_nodes(fields, int(edges.max(initial=-1)) + 1)
    _warn_of_unused(fields, features, n_nodes, edges.shape[1])
    if "adj" in fields and "mask" in fields:  # ToDense pads a graph with nodes at its end.
        n_nodes = int(fields["mask"].sum())
        values = None if values is None else values[:n_nodes]
    codes = _holds_codes(values), _holds_codes(attributes)
    return GraphArrays(edges, int(n_nodes), values, weights, attributes, None, *codes)


def read_hetero(data: Any, node_ids: Any, directed: bool, features: Any) -> Joined:
    """Read a graph of several types."""
    if node_ids is not None and not isinstance(node_ids, Mapping):
        raise ValueError(
            "Each type of HeteroData has its own ids. Pass node_ids as a dict by type."
        )
    links = {key: _read_edges(data[key].to_dict()) for key in data.edge_types}
    names = [*dict.fromkeys([*data.node_types, *(end for key in links for end in key[::2])])]
    if not names:
        raise ValueError("The HeteroData is empty: it has 0 nodes. Give it at least one.")
    check_keys(node_ids or {}, names, "node_ids")
    stores: dict[str, Any] = {
        name: data[name].to_dict() if name in data.node_types else {} for name in names
    }
    for name in listed(features):
        check_choice("features=", name, {key for store in stores.values() for key in store})
    ids, parts = {}, {}
    for name, fields in stores.items():
        own = features if is_auto(features) else [n for n in listed(features) if n in fields]
        values = _read_features(fields, own)
        ends = [links[key][0][side] for key in links for side in (0, 1) if key[2 * side] == name]
        highest = max((int(each.max(initial=-1)) for each in ends), default=-1)
        count = fields.get("num_nodes", None if values is None else values.shape[0])
        count = _count_nodes(fields, highest + 1) if count is None else int(count)
        if count <= max(highest, 0) or any(each.min(initial=0) < 0 for each in ends):
            raise ValueError(
                f"The type {name!r} has {count} nodes, and its edges need {max(highest + 1, 1)}. "
                f"Set data[{name!r}].num_nodes, or remove the type."
            )
        _warn_of_unused(fields, own, count, -1)
        ids[name] = check_node_ids((node_ids or {}).get(name), count)
        parts[name] = (
            _as_named(values)
            if _holds_codes(values)
            else as_table(values, False) or check_features(values)
        )
    starts = dict(zip(ids, np.cumsum([0, *map(len, ids.values())]), strict=False))
    all_ids, codes = typed_ids(ids)
    types = Types(tuple(ids), tuple(links), codes if len(ids) > 1 else None)
    events = _events(data, links, starts, directed)
    reading = {"directed": directed, "weight": True}
    return Joined(all_ids, ByType.of(parts, codes), None, types, events, "edge {}".format, reading)


def _events(
    data: Any, links: dict[EdgeType, Any], starts: dict[str, int], directed: bool
) -> Events:
    ends, weights, frames, times = [np.empty((2, 0), np.int64)], [np.empty(0)], [], []
    for key, (edges, _, own_weights, attributes) in links.items():
        fields, count = data[key].to_dict(), edges.shape[1]
        ends.append(edges + np.array([[starts[key[0]]], [starts[key[2]]]]))
        weights.append(check_edge_weight(own_weights, count))
        frame = (
            pd.DataFrame(index=range(count)) if attributes is None else _as_named(attributes).frame
        )
        frames.append(frame.add_prefix(f"{' '.join(key)}: "))
        time = from_tensor(fields.pop("time", fields.pop("edge_time", None)))
        times.append(np.full(count, np.nan) if time is None else time.astype(float))
        _warn_of_unused(fields, "auto", -1, count)
    frame = pd.concat([pd.DataFrame(), *frames], ignore_index=True)
    all_times = np.concatenate([np.empty(0), *times])
    return Events(
        np.hstack(ends),
        np.concatenate(weights),
        directed,
        Table.from_frame(frame) if frame.shape[1] else None,
        None if np.isnan(all_times).all() else all_times,
        np.repeat(np.arange(len(links), dtype=np.int32), list(map(len, weights[1:])))
        if len(links) > 1
        else None,
    )


def _as_named(values: np.ndarray) -> Table:
    frame = pd.DataFrame(values.reshape(len(values), -1) if len(values) else None).add_prefix("x")
    return Table.from_frame(frame, all_categorical=_holds_codes(values))


def _read_edges(fields: dict[str, Any]) -> tuple[np.ndarray, int | None, Any, Any]:
    """Return the edges, any matrix's size, the weights and the attributes."""
    # PyG's own from_networkx stores weights under networkx's name for them.
    weights = from_tensor(fields.get("edge_weight", fields.get("weight")))
    attributes = from_tensor(fields.get("edge_attr"))
    if "edge_index" in fields or (matrix := fields.get("adj_t", fields.get("adj"))) is None:
        return check_edge_index(fields.get("edge_index", [])), None, weights, attributes
    if hasattr(matrix, "to_torch_sparse_coo_tensor"):
        matrix = matrix.to_torch_sparse_coo_tensor()
    matrix = torch.as_tensor(matrix.toarray() if sp.issparse(matrix) else matrix).detach().cpu()
    entries = (
        matrix.to_sparse(2) if matrix.layout == torch.strided else matrix.to_sparse_coo()
    ).coalesce()
    edges, values = entries.indices().numpy(), from_tensor(entries.values())
    edges = edges[::-1] if "adj_t" in fields else edges
    if values.ndim > 1:  # Each entry is its edge's attributes.
        return edges, matrix.shape[0], weights, values
    return edges, matrix.shape[0], values, attributes


def _read_features(fields: dict[str, Any], features: Any) -> Any:
    if is_auto(features):
        return from_tensor(fields.get("x"))
    for name in (names := listed(features)):
        check_choice("features=", name, fields)
    if len(names) == 1 and isinstance(fields[names[0]], torch.Tensor):
        return from_tensor(fields[names[0]])
    return named_columns({name: list(from_tensor(fields[name])) for name in names}, "node")


def _count_nodes(fields: dict[str, Any], least: int) -> int:
    """Count the nodes of a graph without features. Those at its end may have no edge."""
    lengths = {name: len(each) for name, each in fields.items() if getattr(each, "ndim", 0)}
    counts = [n for name, n in lengths.items() if re.fullmatch(_BY_NODE, name)]
    if size := getattr(fields.get("edge_index"), "num_rows", None):  # An EdgeIndex may know it.
        counts.append(size)
    if not counts and lengths.get("y", 0) > max(least, 1):
        warn(
            f"y has {lengths['y']} rows, but the edges reach only {least} nodes, and no others are "
            "taken. If more are isolated, set num_nodes."
        )
    return max([least, *counts])


def _warn_of_unused(fields: dict[str, Any], features: Any, n_nodes: int, n_edges: int) -> None:
    others = {n: each for n, each in fields.items() if not re.fullmatch(_KNOWN, n)}
    lengths = {
        n: len(each)
        for n, each in others.items()
        if isinstance(each, Sized)
        and getattr(each, "shape", None) != ()
        and not isinstance(each, str)
    }
    if (
        n_edges == 0
        and "edge_index" not in fields
        and (pairs := [n for n in lengths if lengths[n] == 2])
    ):
        warn(
            f"The graph has no edge_index, and so no edges. If {pairs[0]!r} holds them, rename it."
        )
    if is_auto(features) and (unused := [n for n in lengths if lengths[n] == n_nodes > 1]):
        warn(
            f"The node attributes {unused} are not read. To use them, pass Graph.from_pyg(data, "
            f"features=[...]), or set data.x = data.{unused[0]}."
        )
    elif unused := [name for name in lengths if n_nodes != lengths[name] == n_edges > 1]:
        warn(f"The edge attributes {unused} are not read. To use them, add them to edge_attr.")


def _holds_codes(values: object) -> bool:
    """Apply PyG's convention that integers are categories, unless they are as wide as counts."""
    if not isinstance(values, np.ndarray) or values.dtype.kind not in "iu":
        return False
    return values.ndim == 1 or values.shape[-1] <= _MAX_CODE_COLUMNS
