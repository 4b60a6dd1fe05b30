"""Paths through a graph, as a product of matrices."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from skgcl._columns import Matrix, to_dense
from skgcl._tensors import SparseMatrix
from skgcl._utils.sparse import entries, pieces, row_products

_ENTRIES_AT_ONCE = 2**22
# A matrix with fewer entries than one cell in so many is multiplied as it is.
_VERY_SPARSE = 256

# From the links of sources that are not in the graph, a row each, to their rows of a first step.
VisitorRows = Callable[[sp.csr_array], Matrix]


@dataclass(eq=False)
class Walk:
    """A product of matrices, of which only some entries are ever computed."""

    steps: list[Matrix]
    last: Matrix | None = None
    """A further factor, transposed, for which the product so far is made dense."""
    visitor_rows: VisitorRows | None = None
    """None if a visitor's links say nothing about the first step."""

    def __post_init__(self) -> None:
        for each in (*self.steps, self.last):
            if isinstance(each, sp.csr_array):
                each.sort_indices()  # Now, or scipy would between two answers, and change rounding.

    def between(self, sources: np.ndarray, targets: np.ndarray | None) -> Tensor:
        """Return a row for each target, by default for all, and a column for each source."""
        return self._from(self.steps[0][sources], targets)

    def of_visitors(self, links: sp.csr_array, targets: np.ndarray | None) -> Tensor:
        """Return those columns for sources that have these links, and are not in the graph."""
        nothing = sp.csr_array((links.shape[0], self.steps[0].shape[1]), dtype=np.float32)
        return self._from(
            nothing if self.visitor_rows is None else self.visitor_rows(links), targets
        )

    def of_pairs(self, sources: np.ndarray, targets: np.ndarray) -> Tensor:
        """Return an entry for each pair. A source's paths are followed once for all its pairs."""
        distinct, places = np.unique(sources, return_inverse=True)
        order, sums = np.argsort(places), np.empty(len(sources), np.float32)
        bounds = np.searchsorted(places[order], np.arange(len(distinct) + 1))
        for piece in pieces(self._costs[distinct], _ENTRIES_AT_ONCE):
            pairs = order[bounds[piece[0]] : bounds[piece[-1] + 1]]
            reached, rows = self._reached(self.steps[0][distinct[piece]]), places[pairs] - piece[0]
            if self.last is None:
                sums[pairs] = entries(reached, rows, targets[pairs])
            else:
                sums[pairs] = _row_products(reached, self.last, rows, targets[pairs])
        return torch.from_numpy(sums)

    def turned(self, visitor_rows: VisitorRows | None = None) -> "Walk":
        """Return the walk from the targets to the sources."""
        middle = [_transposed(each) for each in self.steps[:0:-1]]
        if self.last is None:
            return Walk([*middle, _transposed(self.steps[0])], None, visitor_rows)
        return Walk([self.last, *middle], self.steps[0], visitor_rows)

    def _from(self, first: Matrix, targets: np.ndarray | None) -> Tensor:
        reached = self._reached(first)
        if self.last is None:
            return _columns(reached if targets is None else reached[:, targets])
        last = self.last if targets is None else self.last[targets]
        if isinstance(last, np.ndarray):
            return torch.from_numpy(last) @ _columns(reached)
        if isinstance(reached, sp.sparray) and _VERY_SPARSE * reached.nnz < np.prod(reached.shape):
            return torch.from_numpy((last @ reached.T).toarray())
        return (self._last if targets is None else on_cpu(last)) @ _columns(reached)

    @cached_property
    def _last(self) -> SparseMatrix:
        return on_cpu(self.last)

    @cached_property
    def _costs(self) -> np.ndarray:
        """For each source, at most how many nodes its steps reach."""
        counts, widest = np.ones(self.steps[-1].shape[1]), max(s.shape[1] for s in self.steps)
        if not all(map(sp.issparse, self.steps)):
            return np.full(self.steps[0].shape[0], widest)
        for step in reversed(self.steps):
            counts = step.astype(bool) @ np.maximum(counts, 1)
        return np.minimum(counts, widest).astype(np.int64)

    def _reached(self, first: Matrix) -> Matrix:
        return functools.reduce(_product, self.steps[1:], first)


def _product(left: Matrix, right: Matrix) -> Matrix:
    if sp.issparse(left) or sp.issparse(right):
        return left @ right
    # With numpy's threads at work between torch's, each pool would wait for the other.
    return (torch.from_numpy(left) @ torch.from_numpy(right)).numpy()


def _transposed(matrix: Matrix) -> Matrix:
    return matrix.T.copy() if isinstance(matrix, np.ndarray) else matrix.T.tocsr()


def _columns(rows: Matrix) -> Tensor:
    return torch.from_numpy(rows.T.copy() if isinstance(rows, np.ndarray) else rows.T.toarray("C"))


def _row_products(
    left: Matrix, right: Matrix, of_left: np.ndarray, of_right: np.ndarray
) -> np.ndarray:
    if sp.issparse(left) and sp.issparse(right):
        return row_products(left, right, of_left, of_right)[:, 0]
    sums = [
        (to_dense(left[of_left[piece]]) * to_dense(right[of_right[piece]])).sum(axis=1)
        for piece in pieces(np.full(len(of_left), max(left.shape[1], 1)), _ENTRIES_AT_ONCE)
    ]
    return np.concatenate(sums)


def normalized(links: sp.csr_array, floor: float) -> sp.csr_array:
    """Divide by the roots of both ends' degrees, which count as at least `floor`."""
    left, right = (sp.diags_array(np.maximum(links.sum(axis=a), floor) ** -0.5) for a in (1, 0))
    return sp.csr_array(left @ links @ right, dtype=np.float32)


def normalizing(links: sp.csr_array) -> VisitorRows:
    """Return what gives visitors' rows of :func:`normalized`, had each joined these links."""
    degrees = links.sum(axis=0)

    def enter(own: sp.csr_array) -> sp.csr_array:
        counts = np.diff(own.indptr)
        weights = ((degrees[own.indices] + 1) * counts.repeat(counts)) ** -0.5
        return sp.csr_array((weights, own.indices, own.indptr), own.shape, np.float32)

    return enter


def on_cpu(matrix: sp.csr_array) -> SparseMatrix:
    """Return a matrix whose products torch computes."""
    return SparseMatrix.from_scipy(matrix, torch.device("cpu"), torch.float32)
