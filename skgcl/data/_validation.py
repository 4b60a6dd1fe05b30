"""Checks that turn a user's arrays into the canonical ones that a Graph holds."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import scipy.sparse as sp
import torch

Matrix: TypeAlias = np.ndarray | sp.csr_array

# Beyond these limits a dense product with the first weight matrix is the faster one.
_SPARSE_MAX_DENSITY = 0.15
_SPARSE_MIN_WIDTH = 64
_CELLS_PER_PIECE = 2**24


def from_tensor(values: Any) -> Any:
    """Return a tensor as a numpy or scipy array, and anything else unchanged."""
    if not isinstance(values, torch.Tensor):
        return values
    values = values.detach().cpu()
    if values.dtype == torch.bfloat16:
        values = values.float()
    if values.layout == torch.strided:
        return values.numpy()
    entries = values.to_sparse_coo().coalesce()
    coordinates = tuple(entries.indices().numpy())
    return sp.csr_array((entries.values().numpy(), coordinates), shape=tuple(values.shape))


def to_dense(matrix: Matrix) -> np.ndarray:
    """Return a matrix as an array, expanding a sparse one."""
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def row_pieces(matrix: Matrix) -> Iterator[Matrix]:
    """Yield a sparse matrix whole, and a dense one, which may be memory-mapped, in pieces."""
    if sp.issparse(matrix):
        yield matrix
        return
    n_rows = max(_CELLS_PER_PIECE // matrix.shape[1], 1)
    for start in range(0, len(matrix), n_rows):
        yield matrix[start : start + n_rows]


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
    return edges.astype(np.int64, copy=False)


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


def check_features(features: Any) -> Matrix | None:
    """Return a finite float32 copy of the features, sparse if given so or if mostly zero."""
    if features is None:
        return None
    if _is_mapped(features) and all(np.isfinite(piece).all() for piece in row_pieces(features)):
        return features
    matrix = _as_finite_matrix(features, "The node features", "node")
    if matrix.shape[1] == 0:
        return None
    is_wide_and_dense = isinstance(matrix, np.ndarray) and matrix.shape[1] >= _SPARSE_MIN_WIDTH
    if is_wide_and_dense and np.count_nonzero(matrix) <= _SPARSE_MAX_DENSITY * matrix.size:
        return sp.csr_array(matrix)
    return matrix


def _is_mapped(features: Any) -> bool:
    """Tell whether features are a file that can be used where it lies, with no copy."""
    is_read_only = isinstance(features, np.memmap) and features.mode == "r"
    return (
        is_read_only and features.dtype == np.float32 and features.ndim == 2 and features.size > 0
    )


def check_edge_values(values: Any, name: str, n_edges: int) -> np.ndarray:
    """Return a finite float32 matrix with a row for each edge."""
    matrix = _as_finite_matrix(values, f"The values of {name}", "edge")
    check_edge_count(matrix.shape[0], name, n_edges)
    return to_dense(matrix)


def check_edge_count(n_rows: int, name: str, n_edges: int) -> None:
    """Require a row for each edge."""
    if n_rows != n_edges:
        raise ValueError(f"{name} has {n_rows} rows for {n_edges} edges. Give one row per edge.")


def check_edge_weight(edge_weight: Any, n_edges: int) -> np.ndarray:
    """Return one non-negative weight per edge."""
    if edge_weight is None:
        return np.ones(n_edges, dtype=np.float32)
    weights = check_edge_values(edge_weight, "edge_weight", n_edges)
    if weights.shape[1] != 1:
        raise ValueError(
            f"edge_weight has {weights.shape[1]} columns, but an edge has one weight. Give "
            "several values per edge as edge_attr."
        )
    if (weights < 0).any():
        edge = weights.argmin()
        raise ValueError(
            f"Edge {edge} has the negative weight {weights[edge, 0]:g}, and degree normalisation "
            "needs weights of 0 or more. Shift the weights or take their absolute values."
        )
    return weights[:, 0]


def as_index(ids: Any) -> pd.Index:
    """Return ids as a flat index that keeps each one's type."""
    if isinstance(ids, pd.Index):
        return ids
    return pd.Index(from_tensor(ids), tupleize_cols=False, copy=True)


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


def check_row_order(rows: Any, ids: pd.Index, name: str = "features") -> None:
    """Refuse a frame that is labelled by the node ids, but in another order."""
    index = rows.index if isinstance(rows, pd.DataFrame | pd.Series) else None
    if index is None or isinstance(index, pd.RangeIndex) or index.equals(ids):
        return
    if index.isin(ids).all():
        raise ValueError(
            f"The {name} are indexed by the node ids in another order, and rows are matched to "
            f"nodes by position. Pass {name}.loc[node_ids], or {name}.to_numpy()."
        )


def _as_finite_matrix(values: Any, subject: str, row_name: str) -> Matrix:
    values = from_tensor(values)
    if np.iscomplexobj(values):
        raise ValueError(f"{subject} are complex. Split them into real and imaginary columns.")
    matrix: Matrix
    with np.errstate(over="ignore"):  # An overflow is reported below, with its position.
        if sp.issparse(values):
            matrix = sp.csr_array(values, dtype=np.float32, copy=True)
            matrix.sum_duplicates()
            matrix.eliminate_zeros()
        else:
            matrix = _as_dense_matrix(values, subject, row_name)
    if not np.isfinite(matrix if isinstance(matrix, np.ndarray) else matrix.data).all():
        cells = sp.coo_array(matrix)
        cell = np.isfinite(cells.data).argmin()
        fault = "NaN" if np.isnan(cells.data[cell]) else "infinity (or a value beyond float32)"
        raise ValueError(
            f"{subject} contain {fault} at {row_name} {cells.row[cell]}, column "
            f"{cells.col[cell]}. Impute or remove such values first."
        )
    return matrix


def _as_dense_matrix(values: Any, subject: str, row_name: str) -> np.ndarray:
    try:
        matrix = np.array(values, dtype=np.float32, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"{subject} are not a table of numbers ({error}). Encode text and missing values "
            f"first, and give every {row_name} equally many values."
        ) from error
    if matrix.ndim not in (1, 2):
        raise ValueError(f"{subject} have shape {matrix.shape}. Give one row per {row_name}.")
    return matrix[:, None] if matrix.ndim == 1 else matrix
