"""Paths through a graph, as a product of matrices."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, cast

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from skgcl._columns import Matrix, product, to_dense
from skgcl._tensors import SparseMatrix, sent, times, to_device
from skgcl._utils.buffers import empty
from skgcl._utils.sparse import entries, pieces, row_products

_ENTRIES_AT_ONCE = 2**22
# A matrix with fewer entries than one cell in so many is multiplied as it is, unless going
# through the other factor's entries takes as long as filling its cells.
_VERY_SPARSE, _CELLS_PER_ENTRY = 256, 32
# The times of a path in scipy and of a cell of a dense result, in multiply-adds of whole columns.
_PATH_COST, _CELL_COST = 400, 8
_CPU = torch.device("cpu")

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
    _factors: dict[tuple[int, torch.device], Tensor | SparseMatrix] = field(
        default_factory=dict, init=False
    )

    def __post_init__(self) -> None:
        for each in (*self.steps, self.last):
            if isinstance(each, sp.csr_array):
                each.sort_indices()  # Now, or scipy would between two answers, and change rounding.

    def between(
        self, sources: np.ndarray, targets: np.ndarray | None, device: torch.device = _CPU
    ) -> Tensor:
        """Return a row for each target, by default for all, and a column for each source."""
        return self._from(self.steps[0][sources], targets, device)

    def of_visitors(
        self, links: sp.csr_array, targets: np.ndarray | None, device: torch.device = _CPU
    ) -> Tensor:
        """Return those columns for sources that have these links, and are not in the graph."""
        nothing = sp.csr_array((links.shape[0], self.steps[0].shape[1]), dtype=np.float32)
        first = nothing if self.visitor_rows is None else self.visitor_rows(links)
        return self._from(first, targets, device)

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

    def _from(self, reached: Any, targets: np.ndarray | None, device: torch.device) -> Tensor:
        """Follow the paths one by one while they are few, and then carry whole columns."""
        done = 1
        while done < len(self.steps) and _are_few(reached, self.steps[done]):
            reached, done = reached @ self.steps[done], done + 1
        if done == len(self.steps) and self.last is None:
            return _columns(reached if targets is None else reached[:, targets], device)
        is_sparse = done == len(self.steps) and sp.issparse(reached) and sp.issparse(self.last)
        if is_sparse and _VERY_SPARSE * reached.nnz < np.prod(reached.shape):
            last = cast(sp.csr_array, self.last)
            last = last if targets is None else last[targets]
            if _CELLS_PER_ENTRY * last.nnz < np.prod(reached.shape):
                return _columns((last @ reached.T).T, device)
        columns = _columns(reached, device)
        for number in range(done, len(self.steps)):
            columns = times(self._factor(number, device), columns)
        if self.last is None:
            return columns if targets is None else _some_rows(columns, targets)
        last = self._factor(len(self.steps), device)
        return times(last if targets is None else _some_rows(last, targets), columns)

    def _factor(self, number: int, device: torch.device) -> Tensor | SparseMatrix:
        """Return a step, or after those `last`, as what columns are multiplied by."""
        if (number, device) not in self._factors:
            own = self.last if number == len(self.steps) else _transposed(self.steps[number])
            self._factors[number, device] = (
                sent(own, device)
                if isinstance(own, np.ndarray)
                else SparseMatrix.from_scipy(own, device, torch.float32)
            )
        return self._factors[number, device]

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


def _are_few(reached: Any, step: Any) -> bool:
    if not (sp.issparse(reached) and sp.issparse(step)):
        return False
    n_paths = np.diff(step.indptr)[reached.indices].sum()
    return _PATH_COST * n_paths < reached.shape[0] * (step.nnz + _CELL_COST * sum(step.shape))


def _some_rows(factor: Tensor | SparseMatrix, rows: np.ndarray) -> Any:
    if isinstance(factor, Tensor):
        return factor[to_device(rows.copy(), factor.device, torch.int64)]
    return SparseMatrix.from_scipy(factor.host[rows], factor.values.device, torch.float32)


def _product(left: Matrix, right: Matrix) -> Matrix:
    if sp.issparse(left) or sp.issparse(right):
        return left @ right
    return product(left, right)


def _transposed(matrix: Matrix) -> Matrix:
    return matrix.T.copy() if isinstance(matrix, np.ndarray) else matrix.T.tocsr()


def _columns(rows: Matrix, device: torch.device) -> Tensor:
    """Return the transpose as a dense tensor. Only a sparse matrix's entries are sent."""
    if isinstance(rows, np.ndarray):
        return sent(rows.T.copy(), device)
    cells = rows.tocoo()
    values = sent(cells.data.astype(np.float32), device)
    places = sent(cells.col.astype(np.int64) * rows.shape[0] + cells.row, device)
    columns = empty(rows.shape[::-1], values).zero_()
    columns.view(-1).index_add_(0, places, values)
    return columns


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
