"""Classic recommenders as walks, none of which holds a number for every two targets.

A filter is the walk from the sources to the targets, and the same walk backwards.
"""

from collections.abc import Callable, Sequence

import numpy as np
import scipy.sparse as sp
import torch
from sklearn.preprocessing import normalize

from skgcl._columns import Matrix, host_ranges
from skgcl._graph import GraphRecord, hashed_ids
from skgcl._tasks.links._paths import Paths
from skgcl._tasks.links._walk import Walk, normalized, normalizing

_MAX_PREDICTORS, _MAX_ENTRIES = 1024, 2**25
_PENALTY = 4  # Times the predictors' mean sum of squares.
_MAX_WORDS, _WORDS_IN_PAIRS = 32, 6
SIDES = ("sources", "targets")
KINDS = ("ridge", "recent ridge", "columns", "column pairs")
FILTERS = frozenset(f"{kind} of {side}" for kind in KINDS for side in SIDES)

# Gives some nodes' encoded columns, if they have any.
ColumnsOf = Callable[[GraphRecord, np.ndarray], Matrix | None]


def filters_of(
    graph: GraphRecord, paths: Paths, columns_of: ColumnsOf, recent: sp.csr_array | None = None
) -> dict[str, tuple[Walk, Walk]]:
    """Return the ridge and content filters of both sides, by name. `recent` has decayed links."""
    found, plain = {}, (paths.links != 0).astype(np.float32)
    for side, nodes in enumerate((paths.sources, paths.targets)):
        links, decayed = (e if side or e is None else e.T.tocsr() for e in (plain, recent))
        own = {"ridge": ridge_filter(links, hashes := hashed_ids(graph)[nodes])}
        if decayed is not None:
            own["recent ridge"] = ridge_filter(decayed, hashes)
            links = decayed.sqrt()  # A taste fades more slowly.
        if (columns := columns_of(graph, nodes)) is not None:
            own["columns"] = content_filter(links, columns := unit_columns(columns))
            own["column pairs"] = content_filter(links, column_pairs(columns))
        for name, (forth, back) in own.items():
            found[f"{name} of {SIDES[side]}"] = (forth, back) if side else (back, forth)
    return found


def chosen_filters(
    found: dict[str, tuple[Walk, Walk]], names: Sequence[str], shape: tuple[int, int]
) -> dict[str, tuple[Walk, Walk]]:
    """Return these in order. One whose columns are all empty on this graph gives zeros."""

    def zeros() -> tuple[Walk, Walk]:
        forth = Walk([sp.csr_array(shape, dtype=np.float32)])
        return forth, forth.turned()

    return {name: found.get(name) or zeros() for name in names}


def item_filter(links: sp.csr_array) -> tuple[Walk, Walk]:
    """Go to a source's targets, to their other sources, and to the targets of those."""
    forth = normalized(links, 1)
    back = forth.T.tocsr()
    return (
        Walk([forth, back], back, normalizing(links)),
        Walk([back, forth], forth, normalizing(links.T)),
    )


def ridge_filter(links: sp.csr_array, hashes: np.ndarray) -> tuple[Walk, Walk]:
    """Predict each target by a ridge regression on the busiest others.

    With few targets, that is EASE (Steck, WWW 2019). `hashes` order targets that are equally busy.
    """
    squares = links.astype(np.float64).power(2).sum(axis=0)
    busiest = np.lexsort([hashes, -squares.astype(np.float32)])
    busiest = busiest[: np.clip(np.count_nonzero(squares), 1, _MAX_PREDICTORS)]
    marks = links.astype(bool)
    sizes = np.minimum((marks.T @ marks.sum(axis=1))[busiest], links.shape[1])
    busiest = busiest[: max(np.searchsorted(sizes.cumsum(), _MAX_ENTRIES), 1)]
    predictors = links[:, busiest]
    products = sp.csr_array(links.T @ predictors)
    gram = torch.from_numpy(products[busiest].toarray()).double()
    gram.diagonal().add_(penalty := _PENALTY * squares[busiest].mean() + 1e-6)
    inverse = torch.cholesky_inverse(torch.linalg.cholesky(gram)).float().contiguous().numpy()
    # For a source that lacks a predictor, this gives that one's regression on the others alone.
    scales = np.ones(links.shape[1], np.float32)
    scales[busiest] = 1 / (penalty * inverse.diagonal())
    last = _compact(sp.csr_array(sp.diags_array(scales) @ products))

    def queries(own: sp.csr_array) -> sp.csr_array:
        return normalize(own)[:, busiest]

    forth = Walk([queries(links), inverse], last, queries)
    return forth, forth.turned(lambda own: own @ predictors)


def content_filter(links: sp.csr_array, columns: Matrix) -> tuple[Walk, Walk]:
    """Add up the products of each target's columns with those of a source's targets."""
    forth = Walk([links @ columns], columns, lambda own: own @ columns)
    return forth, forth.turned()


def unit_columns(columns: Matrix) -> Matrix:
    """Return some nodes' encoded columns at length 1. Of a long text, its weightiest words."""
    return normalize(_heaviest(columns, _MAX_WORDS) if sp.issparse(columns) else columns)


def column_pairs(columns: Matrix) -> sp.csr_array:
    """Return the products of each two of a row's largest entries.

    Two shared words, or a shared brand and colour, tell of a far closer likeness than twice one.
    """
    largest = _heaviest(sp.csr_array(columns), _WORDS_IN_PAIRS)
    rows = np.arange(largest.shape[0]).repeat(np.diff(largest.indptr))
    starts, stops = np.arange(largest.nnz) + 1, largest.indptr[rows + 1]
    first, second = np.arange(largest.nnz).repeat(stops - starts), host_ranges(starts, stops)
    keys = largest.indices[first] * np.int64(largest.shape[1]) + largest.indices[second]
    _, places, counts = np.unique(keys, return_inverse=True, return_counts=True)
    cells = largest.data[first] * largest.data[second], (rows[first], places)
    pairs = normalize(sp.csr_array(cells, (largest.shape[0], len(counts) + 1)))
    return pairs[:, np.append(counts > 1, True)]  # The last is empty, but there is one.


def _heaviest(matrix: sp.csr_array, count: int) -> sp.csr_array:
    rows = np.arange(matrix.shape[0]).repeat(np.diff(matrix.indptr))
    order = np.lexsort([matrix.indices, -np.abs(matrix.data), rows])
    kept = order[np.arange(matrix.nnz) - matrix.indptr[rows] < count]
    return sp.csr_array((matrix.data[kept], (rows[kept], matrix.indices[kept])), matrix.shape)


def _compact(matrix: sp.csr_array) -> Matrix:
    return matrix.toarray() if 4 * matrix.nnz > np.prod(matrix.shape) else matrix
