"""From a list of edges to the CSR arrays that a Graph holds, in linear time."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from skgcl._columns import Table, pair_keys, split_fallback
from skgcl._graph._checks import advice_on_ids
from skgcl.exceptions import OutOfMemoryError


def compress_edges(
    edges: np.ndarray,
    weights: np.ndarray,
    attributes: Any,
    n_nodes: int,
    directed: bool,
) -> tuple[sp.csr_array, Any]:
    """Sort edges by target, merge repeats, and add reverse edges unless `directed`."""
    index_type = np.int32 if max(n_nodes, 2 * edges.shape[1] + 1) < 2**31 else np.int64
    sources, targets = edges.astype(index_type, copy=False)
    try:
        incoming = sp.csr_array((weights, (targets, sources)), shape=(n_nodes, n_nodes))
    except (MemoryError, ValueError) as error:  # Beyond 2**60, numpy does not even try.
        if n_nodes <= edges.size:
            raise
        raise OutOfMemoryError(f"Out of memory. {advice_on_ids(n_nodes, len(weights))}") from error
    if attributes is not None:
        attributes = attributes[_first_listings(edges, split_fallback(attributes)[0], n_nodes)]
    if directed or not incoming.nnz:
        return incoming, attributes
    numbers = np.arange(1, incoming.nnz + 1, dtype=index_type)
    listed = sp.csr_array((numbers, incoming.indices, incoming.indptr), shape=incoming.shape)
    reverse = listed.T.tocsr()
    # The higher number wins, so a direction that was listed keeps its own weight.
    listed.data += incoming.nnz
    both = listed.maximum(reverse)
    del listed, reverse, numbers
    origin = both.data
    origin -= 1
    np.subtract(origin, incoming.nnz, out=origin, where=origin >= incoming.nnz)
    symmetric = sp.csr_array((incoming.data[origin], both.indices, both.indptr), shape=both.shape)
    return symmetric, None if attributes is None else attributes[origin]


def _first_listings(edges: np.ndarray, attributes: np.ndarray | Table, n_nodes: int) -> np.ndarray:
    """Return where each distinct edge is first listed, and refuse repeats that disagree."""
    keys, first, group = np.unique(
        pair_keys(edges[::-1], n_nodes, ordered=True), return_index=True, return_inverse=True
    )
    if len(keys) < len(group):
        cells = attributes.cells if isinstance(attributes, Table) else attributes
        agree = np.isclose(cells, cells[first[group]], rtol=0, atol=0, equal_nan=True).all(axis=1)
        if not agree.all():
            source, target = edges[:, agree.argmin()]
            raise ValueError(
                f"The edge {source} -> {target} is listed twice with different edge_attr. Merge "
                "parallel edges first, or give them to Graph.from_pandas, as events."
            )
    return first
