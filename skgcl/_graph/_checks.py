"""Checks of a graph's edges, ids and labels."""

from typing import Any

import numpy as np
import pandas as pd

from skgcl._columns import (
    Values,
    WithFallback,
    as_finite_matrix,
    as_index,
    as_table,
    from_tensor,
    to_dense,
)
from skgcl._utils.part import check_count


def check_edge_index(edge_index: Any) -> np.ndarray:
    """Return edges as a (2, n_edges) integer array."""
    edges = np.asarray(from_tensor(edge_index))
    if edges.size == 0:
        return np.empty((2, 0), dtype=np.int64)
    if edges.ndim != 2 or len(edges) != 2:
        raise ValueError(
            f"edge_index has shape {edges.shape}, but must have shape (2, n_edges): a row of "
            "sources and a row of targets. Transpose a list of pairs."
        )
    if edges.dtype.kind not in "iu":
        raise ValueError(
            f"edge_index holds {edges.dtype} values, but must hold integer node positions. Cast "
            "it to integers, and give other ids as node_ids."
        )
    return edges if edges.dtype == np.int32 else edges.astype(np.int64, copy=False)


def check_edge_ends(edges: np.ndarray, n_nodes: int) -> None:
    """Require both ends of every edge to exist."""
    if edges.size and (edges.min() < 0 or edges.max() >= n_nodes):
        missing = (edges < 0) | (edges >= n_nodes)
        edge = missing.any(axis=0).argmax()
        raise ValueError(
            f"Edge {edge} ({edges[0, edge]} -> {edges[1, edge]}) points to node "
            f"{edges[missing[:, edge], edge][0]}, which is missing: the graph has {n_nodes} "
            f"nodes, numbered 0 to {n_nodes - 1}. Remove the edge or add the node."
        )


def check_edge_values(values: object, name: str, n_edges: int) -> np.ndarray:
    """Return a finite float32 matrix with a row for each edge."""
    matrix = as_finite_matrix(values, f"The values of {name}", "edge")
    check_edge_count(matrix.shape[0], name, n_edges)
    return to_dense(matrix)


def check_edge_count(n_rows: int, name: str, n_edges: int) -> None:
    """Require a row for each edge."""
    if n_rows != n_edges:
        raise ValueError(f"{name} has {n_rows} rows for {n_edges} edges. Give one row per edge.")


def check_edge_weight(edge_weight: Any, n_edges: int) -> np.ndarray:
    """Return one weight per edge."""
    if edge_weight is None:
        return np.ones(n_edges, dtype=np.float32)
    weights = check_edge_values(edge_weight, "edge_weight", n_edges)
    if weights.shape[1] != 1:
        raise ValueError(
            f"edge_weight has {weights.shape[1]} columns, but an edge has one weight. Give "
            "several values per edge as edge_attr."
        )
    return weights[:, 0]


def check_node_ids(node_ids: Any, n_nodes: int) -> pd.Index:
    """Return one distinct id per node."""
    ids = pd.RangeIndex(n_nodes) if node_ids is None else as_index(node_ids)
    if len(ids) != n_nodes:
        raise ValueError(f"node_ids has {len(ids)} ids for {n_nodes} nodes. Give one per node.")
    # Asked of a copy, since pandas caches the answer and its lookup table on the index.
    if not ids.copy().is_unique:
        repeated = ids[ids.duplicated()].tolist()[0]
        raise ValueError(f"The node id {repeated!r} occurs twice. Give each node its own id.")
    return ids


def check_labels(labels: Any, ids: pd.Index) -> pd.Series | pd.DataFrame:
    """Return a copy of the labels, indexed by node id."""
    labels = from_tensor(labels)
    if len(labels) != len(ids):
        raise ValueError(f"labels has {len(labels)} rows for {len(ids)} nodes. Give one per node.")
    check_row_order(labels, ids, "labels")
    return (pd.Series if np.ndim(labels) == 1 else pd.DataFrame)(labels).copy().set_axis(ids.copy())


def check_row_order(rows: object, ids: pd.Index, name: str = "features") -> None:
    """Refuse a frame that is labelled by the node ids, but in another order."""
    index = rows.index if isinstance(rows, pd.DataFrame | pd.Series) else None
    if index is None or isinstance(index, pd.RangeIndex) or index.equals(ids):
        return
    if index.isin(ids).all():
        raise ValueError(
            f"The {name} are indexed by the node ids in another order, and rows are matched to "
            f"nodes by position. Pass {name}.loc[node_ids], or {name}.to_numpy()."
        )


def check_edge_attr(values: object, categorical: bool, n_edges: int) -> Any:
    """Return a matrix or a table with a row for each edge."""
    if values is None or isinstance(values, WithFallback):
        return values
    if (table := as_table(values, categorical)) is None:
        return check_edge_values(values, "edge_attr", n_edges)
    check_edge_count(len(table), "edge_attr", n_edges)
    return table


def count_nodes(
    n_nodes: int | None, features: Values | None, node_ids: Any, edges: np.ndarray
) -> int:
    """Return the number of nodes that is given or implied."""
    if n_nodes is None and features is not None:
        n_nodes = features.shape[0]
    if n_nodes is None:
        n_nodes = int(edges.max(initial=-1)) + 1 if node_ids is None else len(node_ids)
    if n_nodes == 0:
        raise ValueError("The graph is empty: it has 0 nodes. Give it at least one.")
    check_count("n_nodes", n_nodes)
    if features is not None and features.shape[0] != n_nodes:
        raise ValueError(
            f"The features have {features.shape[0]} rows for {n_nodes} nodes. Give one row per "
            "node, in the nodes' order."
        )
    return int(n_nodes)


def advice_on_ids(n_nodes: int, n_edges: int) -> str:
    """Explain a number of nodes that comes from taking one large id for a position."""
    return (
        f"The graph has {n_nodes:,} nodes but only {n_edges:,} edges, since every position up to "
        f"{n_nodes - 1} is a node. If the edges hold ids, read them with Graph.from_pandas."
    )
