"""What must hold of a stored graph, since compiled kernels follow any index that they are given."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from skgcl._columns import CSR, ByType, Table, WithFallback
from skgcl._graph import GraphRecord


def checked_matrix(data: Any, indices: Any, indptr: Any, shape: tuple[int, int]) -> sp.csr_array:
    """Return a sparse matrix whose indices lie within its shape."""
    matrix = sp.csr_array((data, indices, indptr), shape)
    matrix.check_format(full_check=True)
    return matrix


def check_graph(graph: GraphRecord) -> GraphRecord:
    """Return a graph whose parts fit each other."""
    size, types = graph.n_nodes, graph.types
    _require(isinstance(graph.edges, CSR) and graph.edges.shape == (size, size), "edges")
    _check_places(types.codes, (size,), len(types.nodes), "types")
    for columns, n_rows in [(graph.node_columns, size), (graph.edge_columns, graph.n_edges)]:
        _check_rows(columns.held, n_rows)
        _check_rows(columns.fallback, n_rows)
    if (events := graph.events) is not None:
        count = len(events)
        _check_places(events.ends, (2, count), size, "events")
        _check_places(events.relations, (count,), len(types.edges), "relations")
        _require(events.times is None or events.times.shape == (count,), "times")
        _check_rows(events.attributes, count)
    return graph


def _check_rows(values: Any, n_rows: int) -> None:
    if values is None:
        return
    _require(values.shape[0] == n_rows, "columns")
    if isinstance(values, WithFallback):
        _check_rows(values.shown, n_rows)
        _check_rows(values.whole, n_rows)
    elif isinstance(values, ByType):
        _check_places(values.codes, (n_rows,), len(values.parts), "types")
        for code, part in enumerate(values.parts):
            if part is not None:
                rows = values.rows[values.codes == code]
                _check_places(rows, rows.shape, part.shape[0], "columns")
                _check_rows(part, part.shape[0])
    elif isinstance(values, Table):
        _require(values.cells.shape[1:] == (len(values.names),), "columns")
        values.sparse.check_format(full_check=True)
        for name, categories in values.categories.items():
            codes = values.cells[:, values.names.index(name)]
            _require(not ((codes < 0) | (codes >= len(categories))).any(), "categories")


def _check_places(places: np.ndarray | None, shape: tuple[int, ...], size: int, noun: str) -> None:
    if places is not None:
        _require(places.shape == shape and places.dtype.kind in "iu", noun)
        _require(not places.size or 0 <= places.min() <= places.max() < size, noun)


def _require(holds: bool, noun: str) -> None:
    if not holds:
        raise ValueError(f"its {noun} do not fit the rest")
