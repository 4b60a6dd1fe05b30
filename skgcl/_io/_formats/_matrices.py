"""Graphs that are saved as arrays, as a table of edges and a table of nodes."""

import io
import re
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from skgcl._io import _layout
from skgcl._io._cells import ANY_NUMBER, INTEGER, matches
from skgcl._io._formats._tables import Tables
from skgcl._utils.messages import warn


def aligned(frame: pd.DataFrame) -> pd.DataFrame | None:
    """Order a matrix's columns as its rows, or return None if their labels name other things."""
    rows, columns = (each.astype(str) for each in frame.axes)
    if len(rows) != len(columns):
        return None
    if rows.is_unique and columns.is_unique and rows.isin(columns).all():
        return frame.iloc[:, columns.get_indexer(rows)]
    if isinstance(frame.columns, pd.RangeIndex) or rows.equals(columns):
        return frame
    return frame.set_axis(frame.columns) if isinstance(frame.index, pd.RangeIndex) else None


def _of_matrix(matrix: Any, bipartite: bool, first_id: int = 0, ids: Any = None) -> Tables:
    """Entry (i, j) weighs the edge from i to j. Rows and columns that differ are two types."""
    entries = sp.coo_array(matrix)
    entries.sum_duplicates()
    entries.eliminate_zeros()
    rows, columns = ids or (pd.RangeIndex(first_id, first_id + size) for size in entries.shape)
    edges = pd.DataFrame(
        {"source": rows[entries.row], "target": columns[entries.col], "weight": entries.data}
    )
    is_symmetric = rows.equals(columns) and not (entries != entries.T).nnz
    if rows.equals(columns) and not bipartite:
        return Tables(edges, rows.to_frame(False, "node_id"), not is_symmetric)
    if is_symmetric and entries.nnz and not entries.diagonal().any():
        warn(
            "With bipartite=True, a matrix's rows are one type and its columns another. This one "
            "is symmetric: if its rows and columns are the same nodes, leave the option out."
        )
    nodes = {"row": rows.to_frame(False, "id"), "column": columns.to_frame(False, "id")}
    return Tables(edges, nodes, False)


def _of_edge_index(ends: np.ndarray, bipartite: bool, n_nodes: int | None = None) -> Tables:
    """Take the ends as positions, so that a node between them is there though it has no edge."""
    ends = ends if len(ends) == 2 else ends.T
    if len(ends) != 2 or (ends % 1).any() or ends.min(initial=0) < 0:
        raise ValueError("an edge_index is two rows of node positions")
    edges = pd.DataFrame(ends.T.astype(np.int64), columns=["source", "target"])
    n_nodes = n_nodes or int(ends.max()) + 1
    if n_nodes >= 100 * ends.size:
        return Tables(edges, None, False)
    if bipartite:
        nodes = {side: pd.DataFrame({"id": range(edges[side].max() + 1)}) for side in edges}
        return Tables(edges, nodes, False)
    return Tables(edges, pd.DataFrame({"node_id": range(n_nodes)}), False)


def read_matrix_market(content: bytes, bipartite: bool) -> Tables:
    """Read a matrix whose nodes are numbered from 1, as in the file."""
    from scipy.io import mmread

    return _of_matrix(mmread(io.BytesIO(b"%%" + content.lstrip(b"%"))), bipartite, first_id=1)


def read_npy(content: bytes, bipartite: bool) -> Tables:
    """Read an adjacency matrix or an edge_index."""
    array = np.load(io.BytesIO(content), allow_pickle=False)
    if array.ndim != 2 or array.shape == (2, 2):
        raise ValueError(
            f"an array of shape {array.shape} is neither a clear matrix nor edge_index"
        )
    return (_of_edge_index if 2 in array.shape else _of_matrix)(array, bipartite)


def read_npz(content: bytes, bipartite: bool) -> Tables:
    """Read scipy's sparse matrix, or named arrays of edges and of what each node has."""
    with np.load(io.BytesIO(content), allow_pickle=False) as file:
        if "format" in file:
            return _of_matrix(sp.load_npz(io.BytesIO(content)), bipartite)
        arrays, unread = {}, []
        for name in file:
            try:
                arrays[name] = file[name]
            except ValueError:  # A pickle.
                unread.append(name)
    for name in [name.removesuffix("_indptr") for name in arrays if name.endswith("_indptr")]:
        *parts, shape = (arrays.pop(f"{name}_{p}") for p in ("data", "indices", "indptr", "shape"))
        arrays[name] = sp.csr_array(tuple(parts), tuple(shape))
    key = next(
        (n for n in arrays if re.fullmatch("adj(acency|_matrix)?|edges|edge_index", n)), None
    )
    if key is None:
        raise ValueError(f"it has the arrays {list(arrays)}, and none is adj, edges or edge_index")
    named = {role: [n for n in arrays if re.fullmatch(names, n)] for role, names in _ARRAYS.items()}
    features = arrays.pop(named["features"][0]) if named["features"] else None
    n_nodes = None if features is None else features.shape[0]
    links = arrays.pop(key)
    # A row of features or a label for each node shows that both types are numbered together.
    bipartite &= features is None and not named["labels"]
    tables = (
        _of_matrix(links, bipartite)
        if key.startswith("adj")
        else _of_edge_index(links, bipartite, n_nodes)
    )
    for name in named["weights"][: not key.startswith("adj")]:
        tables.edges["weight"] = arrays.pop(name)
    for name in named["labels"][: isinstance(tables.nodes, pd.DataFrame)]:
        tables.nodes["label"] = arrays.pop(name).squeeze()
    if unread := [*unread, *(name for name in arrays if "mask" not in name)]:
        warn(f"The arrays {unread} are not read. To use them, load them and build a Graph.")
    if features is None or sp.issparse(features) or np.mean(features != 0) < 0.15:
        return tables._replace(sparse_features=None if features is None else sp.csr_array(features))
    return tables._replace(nodes=tables.nodes.join(pd.DataFrame(features).add_prefix("x")))


_ARRAYS = {
    "features": "x|attr(_matrix)?|(node_)?feat(ures)?",
    "weights": "(edge_)?weights?",
    "labels": "y|(node_)?labels?",
}


def read_text_matrix(text: str, bipartite: bool) -> Tables:
    """Read an adjacency matrix, with or without labels above and beside it."""
    rows = _cells(text)
    width = len(rows[-1])
    has_corner = len(rows[0]) == width and not _is_number(rows[0][0], blank=False)
    has_index = not all(_is_number(row[0]) for row in rows[1:]) or len(rows[0]) < width
    has_index |= has_corner and rows[0][1:2] == rows[1][:1]
    has_header = not all(map(_is_number, rows[0][1:])) or has_corner * has_index * (
        len(rows) == width
    )
    has_header |= len(rows) == width - has_index + 1
    if has_corner and not rows[0][0] and (has_index or not all(map(_is_number, rows[0]))):
        has_index = has_header = True  # Text along one side shows that the blank is a corner.
    frame = pd.DataFrame([row[has_index:] for row in rows[has_header:]])
    frame.index = _ids([row[0] for row in rows[has_header:]]) if has_index else frame.index
    frame.columns = _ids(rows[0][-frame.shape[1] :]) if has_header else frame.columns
    if list(frame) == [f"V{number + 1}" for number in range(len(frame))]:  # R's names for none.
        frame.columns = frame.index
    if frame.isna().any(axis=None):
        raise ValueError("its rows are not equally long")
    frame = frame.replace("", "0").replace(",", ".", regex=True).astype(float)
    if not bipartite and (square := aligned(frame)) is not None:
        return _of_matrix(square.to_numpy(), False, ids=(square.index, square.index))
    return _of_matrix(frame.to_numpy(), bipartite, ids=frame.axes)


def read_text_edge_index(text: str, bipartite: bool) -> Tables:
    """Read two rows of positions, below any header that pandas wrote."""
    *above, sources, targets = _cells(text)
    if len(above) > 1:
        raise ValueError(f"it has {len(above) + 2} rows, and an edge_index has 2")
    start = 1 if above and not above[0][0] else 0
    return _of_edge_index(np.array([sources[start:], targets[start:]], float), bipartite)


def _cells(text: str) -> list[list[str]]:
    lines = [line for line in text.split("\n") if not re.match(_layout.COMMENT, line)]
    return [
        row.cells for row in _layout.split_rows(lines, _layout.find_separator(lines[:20], "it"))
    ]


def _is_number(cell: str, blank: bool = True) -> bool:
    return bool(re.fullmatch(ANY_NUMBER, cell)) if cell else blank


def _ids(cells: list[str]) -> pd.Index:
    ids = pd.Index(cells)
    return ids.astype(np.int64) if matches(ids, INTEGER).all() else ids
