"""What a graph's edges say about the pairs between two types of node."""

import functools
import operator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from skgcl._features import WeightScaling
from skgcl._graph import GraphRecord, memoized, neighbors_of, reweighted
from skgcl._tensors import SparseMatrix
from skgcl._utils.cache import size_in_bytes
from skgcl._utils.subspace import leading_eigenvectors

Sides = tuple[str, str]  # The types of the sources and of the targets.

BANDS = (8, 16, 32, 64, 128, 256)
_PAIRS_AT_ONCE = 2**10
_CPU = torch.device("cpu")


@dataclass(eq=False)
class Paths:
    """Sources and targets are numbered within their types."""

    sources: np.ndarray
    """Their positions in the graph."""
    targets: np.ndarray
    links: sp.csr_array
    """The positive weights from sources to targets, compressed as an encoder gets them."""
    neighbors: sp.csr_array
    """The whole graph's."""

    @classmethod
    @memoized(size_of=lambda paths: paths.size_once_used)
    def of(cls, graph: GraphRecord, sides: Sides) -> Self:
        """Gather the edges between two types."""
        sources, targets = (
            np.flatnonzero(graph.type_codes == graph.types.place(each)) for each in sides
        )
        positive = reweighted(graph, np.maximum(graph.edge_weight, 0), "positive")
        weights = WeightScaling.learn(positive).transform(positive).adjacency
        weights = weights - sp.diags_array(weights.diagonal(), dtype=np.float32)
        return cls(sources, targets, weights[sources][:, targets], neighbors_of(graph))

    @property
    def size_once_used(self) -> int:
        """About the bytes of the links, with all that is computed from them."""
        return 6 * size_in_bytes(self.links) + 4 * BANDS[-1] * sum(self.links.shape)

    def turned(self) -> "Paths":
        """Return the paths from the targets to the sources."""
        return Paths(self.targets, self.sources, self.links.T.tocsr(), self.neighbors)

    @cached_property
    def normalized(self) -> sp.csr_array:
        """The links, divided by the roots of both ends' degrees."""
        left, right = (
            sp.diags_array(np.maximum(self.links.sum(axis=axis), 1e-6) ** -0.5) for axis in (1, 0)
        )
        return sp.csr_array(left @ self.links @ right, dtype=np.float32)

    @cached_property
    def transposed(self) -> sp.csr_array:
        """The transpose of :attr:`normalized`."""
        return self.normalized.T.tocsr()

    @cached_property
    def degrees(self) -> tuple[np.ndarray, np.ndarray]:
        """For the sources and the targets: the numbers of such links, and of neighbours."""
        everyone, counts = np.diff(self.neighbors.indptr), (self.links != 0).astype(np.float32)
        return (
            np.column_stack([counts.sum(axis=1), everyone[self.sources]]).astype(np.float32),
            np.column_stack([counts.sum(axis=0), everyone[self.targets]]).astype(np.float32),
        )

    @cached_property
    def spectrum(self) -> tuple[np.ndarray, np.ndarray]:
        """Two factors of the links' strongest directions, which reach beyond three hops."""
        # Adding to the degrees keeps small components from taking the vectors.
        left, right = (sp.diags_array((self.links.sum(axis=axis) + 1) ** -0.5) for axis in (1, 0))
        return singular_factors(
            sp.csr_array(left @ self.links @ right, dtype=np.float32), BANDS[-1]
        )

    def two_hops(self, weights: np.ndarray) -> "Walk":
        """Add up a weight for each common neighbour."""
        last = self.neighbors[self.targets] @ sp.diags_array(weights.astype(np.float32))
        return Walk([self.neighbors[self.sources]], sp.csr_array(last))

    @cached_property
    def common_neighbors(self) -> "Walk":
        """Each counts by the inverse root of its degree."""
        return self.two_hops(np.maximum(np.diff(self.neighbors.indptr), 1) ** -0.5)

    @cached_property
    def three_hops(self) -> "Walk":
        """From a source to its targets, to their other sources, and to the targets of those."""
        return Walk([self.normalized, self.transposed], self.transposed)

    @cached_property
    def share_neighbors(self) -> bool:
        """Whether any node is a neighbour of both a source and a target."""
        return bool(
            np.intersect1d(
                *(self.neighbors[each].indices for each in (self.sources, self.targets))
            ).size
        )


@dataclass(eq=False)
class Walk:
    """A product of sparse matrices, of which only some entries are ever computed."""

    steps: list[sp.csr_array]
    last: sp.csr_array
    """The last factor, transposed."""

    def between(self, sources: np.ndarray, targets: np.ndarray | None) -> Tensor:
        """Return a row for each target, by default for all, and a column for each source."""
        last = self._last if targets is None else _on_cpu(self.last[targets])
        return last @ torch.from_numpy(self._reached(sources).T.toarray(order="C"))

    def of_pairs(self, sources: np.ndarray, targets: np.ndarray) -> Tensor:
        """Return an entry for each pair."""
        pieces = np.array_split(np.arange(len(sources)), len(sources) // _PAIRS_AT_ONCE + 1)
        sums = [
            self._reached(sources[p]).multiply(self.last[targets[p]]).sum(axis=1) for p in pieces
        ]
        return torch.from_numpy(np.concatenate(sums, dtype=np.float32))

    @cached_property
    def _last(self) -> SparseMatrix:
        return _on_cpu(self.last)

    def _reached(self, sources: np.ndarray) -> sp.csr_array:
        return functools.reduce(operator.matmul, self.steps[1:], self.steps[0][sources])


def singular_factors(matrix: sp.csr_array, rank: int) -> tuple[np.ndarray, np.ndarray]:
    """Return two matrices of `rank` columns whose product is about the nearest of that rank."""
    if matrix.shape[0] > matrix.shape[1]:
        return singular_factors(matrix.T.tocsr(), rank)[::-1]
    forth, back = _on_cpu(matrix), _on_cpu(matrix.T.tocsr())

    def gram(basis: np.ndarray) -> np.ndarray:
        return (forth @ (back @ torch.from_numpy(basis))).numpy()

    left = np.zeros((matrix.shape[0], 0), np.float32)
    if matrix.nnz:
        shape = matrix.shape[0], rank + rank // 8
        left = leading_eigenvectors(gram, shape, n_rounds=6, n_products=1, dtype=np.float32)[1][
            :, :rank
        ]
    left = np.pad(left, [(0, 0), (0, rank - left.shape[1])])
    return left, matrix.T @ left


def _on_cpu(matrix: sp.csr_array) -> SparseMatrix:
    return SparseMatrix.from_scipy(matrix, _CPU, torch.float32)
