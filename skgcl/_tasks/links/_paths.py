"""What a graph's edges say about the pairs between two types of node."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Self, cast

import numpy as np
import pandas as pd
import scipy.sparse as sp
from torch.nn import functional as F

from skgcl._features import WeightScaling
from skgcl._graph import GraphRecord, hashed_ids, linked_by_id, neighbors_of
from skgcl._tasks.links._link_types import LinkType, links_only
from skgcl._tasks.links._walk import VisitorRows, Walk, normalized, normalizing
from skgcl._tensors import for_products
from skgcl._utils.cache import size_in_bytes
from skgcl._utils.subspace import leading_eigenvectors

BANDS = (8, 16, 32, 64, 128, 256)
_MAX_PEERS = 1024


@dataclass(eq=False)
class Paths:
    """Sources and targets are numbered within their types."""

    sources: np.ndarray
    """Their positions in the graph."""
    targets: np.ndarray
    links: sp.csr_array
    """The positive weights from sources to targets, compressed as an encoder gets them."""
    neighbors: sp.csr_array
    """By the links' relation, if they have one, and else by any edge."""
    n_neighbors: np.ndarray
    """Each node's, by any edge."""
    hashes: np.ndarray | None = None
    """Those of all ids, with which nothing depends on the nodes' order."""

    @classmethod
    def of(cls, graph: GraphRecord, link: LinkType, by_id: bool = False) -> Self:
        """Gather the links of a type."""
        (sources, targets), positive = link.nodes(graph), links_only(graph, link.edge_types)
        weights = WeightScaling.learn(positive).transform(positive).adjacency
        weights = weights - sp.diags_array(weights.diagonal(), dtype=np.float32)
        neighbors = neighbors_of(positive if link.edge_types else graph)
        others = np.diff(neighbors_of(graph).indptr), hashed_ids(graph) if by_id else None
        return cls(sources, targets, weights[sources][:, targets], neighbors, *others)

    @property
    def nbytes(self) -> int:
        """About the size of the links, with all that will be computed from them."""
        return 6 * size_in_bytes(self.links) + 4 * BANDS[-1] * sum(self.links.shape)

    @cached_property
    def turned(self) -> Self:
        """The paths from the targets to the sources."""
        return replace(self, sources=self.targets, targets=self.sources, links=self.links.T.tocsr())

    @cached_property
    def normalized(self) -> sp.csr_array:
        """The links, divided by the roots of both ends' degrees."""
        return normalized(self.links, 1e-6)

    @cached_property
    def transposed(self) -> sp.csr_array:
        """The transpose of :attr:`normalized`."""
        return self.normalized.T.tocsr()

    @cached_property
    def degrees(self) -> tuple[np.ndarray, np.ndarray]:
        """For the sources and the targets: the numbers of such links, and of neighbours."""
        everyone, counts = self.n_neighbors, (self.links != 0).astype(np.float32)
        return (
            np.column_stack([counts.sum(axis=1), everyone[self.sources]]).astype(np.float32),
            np.column_stack([counts.sum(axis=0), everyone[self.targets]]).astype(np.float32),
        )

    def spectrum(self, side: int, nodes: np.ndarray | slice) -> np.ndarray:
        """Return rows of a factor of the links' strongest directions, which reach beyond 3 hops."""
        factor, places = self._factors[side]
        return factor[nodes if places is None else places[nodes]]

    def spectrum_of_visitor(self, side: int, own: sp.csr_array) -> np.ndarray:
        """Return that row for a further node with these links, by least squares."""
        degrees, squares = self._across[1 - side]
        weights = ((degrees[own.indices] + 1) * (own.nnz + 1)) ** -0.5
        return (weights @ self.spectrum(1 - side, own.indices) / squares).astype(np.float32)[None]

    @cached_property
    def _across(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each side, its nodes' degrees and the squared lengths of its factor's columns."""
        return [
            (self.links.sum(axis=1 - side), np.einsum("ij,ij->j", factor, factor).clip(min=1e-6))
            for side, (factor, _) in enumerate(self._factors)
        ]

    @cached_property
    def _factors(self) -> list[tuple[np.ndarray, np.ndarray | None]]:
        # Adding to the degrees keeps small components from taking the vectors.
        left, right = (sp.diags_array((self.links.sum(axis=axis) + 1) ** -0.5) for axis in (1, 0))
        matrix = sp.csr_array(left @ self.links @ right, dtype=np.float32)
        if self.hashes is None:
            return [(each, None) for each in singular_factors(matrix, BANDS[-1])]
        rows = linked_by_id(self.hashes[self.sources], matrix)
        columns = linked_by_id(self.hashes[self.targets], matrix.T)
        factors = singular_factors(matrix[rows][:, columns].sorted_indices(), BANDS[-1])
        return [  # An unlinked node has the place -1, and there a row of zeros.
            (np.pad(factor, [(0, 1), (0, 0)]), pd.Index(linked).get_indexer(np.arange(size)))
            for factor, linked, size in zip(factors, (rows, columns), matrix.shape, strict=True)
        ]

    def rows_of_visitors(self, own: sp.csr_array, rows: np.ndarray) -> np.ndarray:
        """Add up the embeddings of the sources that share the most with each further source."""
        shares, sums = cast(VisitorRows, self.three_hops.visitor_rows)(own) @ self.transposed, []
        for start, stop in pairwise(shares.indptr):
            peers, weights = shares.indices[start:stop], shares.data[start:stop]
            nearest = np.lexsort([self.keys[peers], -weights.round(6)])[:_MAX_PEERS]
            found = rows[self.sources[peers[nearest]]]
            lengths = np.sqrt(np.einsum("ij,ij->i", found, found)).clip(min=1e-12)
            sums.append(np.einsum("i,ij->j", weights[nearest] / lengths, found))
        return np.stack(sums)

    def in_one_order(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Turn some pairs of one type, so that rounding cannot tell a pair from its reverse."""
        is_turned = self.keys[sources] > self.keys[targets]
        return np.where(is_turned, [targets, sources], [sources, targets])

    @cached_property
    def keys(self) -> np.ndarray:
        """What orders the sources where nothing else does."""
        return self.sources if self.hashes is None else self.hashes[self.sources]

    def two_hops(self, weights: np.ndarray) -> Walk:
        """Add up a weight for each common neighbour."""
        last = self.neighbors[self.targets] @ sp.diags_array(weights.astype(np.float32))
        targets, size = self.targets, len(self.n_neighbors)

        def enter(own: sp.csr_array) -> sp.csr_array:
            return sp.csr_array((own.data, targets[own.indices], own.indptr), (own.shape[0], size))

        return Walk([self.neighbors[self.sources]], sp.csr_array(last), enter)

    @cached_property
    def common_neighbors(self) -> Walk:
        """Each counts by the inverse root of its degree."""
        return self.two_hops(np.maximum(np.diff(self.neighbors.indptr), 1) ** -0.5)

    @cached_property
    def three_hops(self) -> Walk:
        """From a source to its targets, to their other sources, and to the targets of those."""
        return Walk([self.normalized, self.transposed], self.transposed, normalizing(self.links))

    @cached_property
    def share_neighbors(self) -> bool:
        """Whether any node is a neighbour of both a source and a target."""
        return bool(
            np.intersect1d(
                *(self.neighbors[each].indices for each in (self.sources, self.targets))
            ).size
        )


def singular_factors(matrix: sp.csr_array, rank: int) -> tuple[np.ndarray, np.ndarray]:
    """Return two matrices of `rank` columns whose product is about the nearest of that rank."""
    if matrix.shape[0] > matrix.shape[1]:
        return singular_factors(matrix.T.tocsr(), rank)[::-1]
    forth, back = (for_products(each, 2 * rank) for each in (matrix, matrix.T.tocsr()))
    left = forth.values.new_zeros(matrix.shape[0], 0)
    if matrix.nnz:
        shape = matrix.shape[0], rank + rank // 8
        _, left = leading_eigenvectors(
            lambda basis: forth @ (back @ basis), shape, n_rounds=6, n_products=1, like=left
        )
    left = F.pad(left[:, :rank], (0, max(rank - left.shape[1], 0))).contiguous()
    return left.cpu().numpy(), (back @ left).cpu().numpy()
