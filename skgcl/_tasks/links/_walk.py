"""Paths through a graph, as a product of sparse matrices."""

import functools
import operator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from skgcl._tensors import SparseMatrix
from skgcl._utils.sparse import entries, pieces, row_products

_ENTRIES_AT_ONCE = 2**22


@dataclass(eq=False)
class Walk:
    """A product of sparse matrices, of which only some entries are ever computed."""

    steps: list[sp.csr_array]
    last: sp.csr_array | None = None
    """A further factor, transposed, for which the product so far is made dense."""

    def between(self, sources: np.ndarray, targets: np.ndarray | None) -> Tensor:
        """Return a row for each target, by default for all, and a column for each source."""
        reached = self._reached(sources)
        if self.last is None:
            reached = reached if targets is None else reached[:, targets]
            return torch.from_numpy(reached.T.toarray(order="C"))
        last = self._last if targets is None else on_cpu(self.last[targets])
        return last @ torch.from_numpy(reached.T.toarray(order="C"))

    def of_pairs(self, sources: np.ndarray, targets: np.ndarray) -> Tensor:
        """Return an entry for each pair. A source's paths are followed once for all its pairs."""
        distinct, places = np.unique(sources, return_inverse=True)
        order, sums = np.argsort(places), np.empty(len(sources), np.float32)
        bounds = np.searchsorted(places[order], np.arange(len(distinct) + 1))
        for piece in pieces(self._costs[distinct], _ENTRIES_AT_ONCE):
            pairs = order[bounds[piece[0]] : bounds[piece[-1] + 1]]
            reached, rows = self._reached(distinct[piece]), places[pairs] - piece[0]
            if self.last is None:
                sums[pairs] = entries(reached, rows, targets[pairs])
            else:
                sums[pairs] = row_products(reached, self.last, rows, targets[pairs])[:, 0]
        return torch.from_numpy(sums)

    def turned(self) -> "Walk":
        """Return the walk from the targets to the sources."""
        first = [] if self.last is None else [self.last]
        return Walk([*first, *(each.T.tocsr() for each in reversed(self.steps))])

    @cached_property
    def _last(self) -> SparseMatrix:
        return on_cpu(self.last)

    @cached_property
    def _costs(self) -> np.ndarray:
        """For each source, at most how many nodes its steps reach."""
        counts, widest = np.ones(self.steps[-1].shape[1]), max(s.shape[1] for s in self.steps)
        for step in reversed(self.steps):
            counts = step.astype(bool) @ np.maximum(counts, 1)
        return np.minimum(counts, widest).astype(np.int64)

    def _reached(self, sources: np.ndarray) -> sp.csr_array:
        return functools.reduce(operator.matmul, self.steps[1:], self.steps[0][sources])


def on_cpu(matrix: sp.csr_array) -> SparseMatrix:
    """Return a matrix whose products torch computes."""
    return SparseMatrix.from_scipy(matrix, torch.device("cpu"), torch.float32)
