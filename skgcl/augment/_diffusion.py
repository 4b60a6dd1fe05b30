"""Diffusion, kept sparse from start to finish."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from itertools import islice

import numpy as np
import scipy.sparse as sp

from skgcl._tensors import with_derived_edges
from skgcl._utils.part import check_count
from skgcl._utils.sparse import entries
from skgcl.augment._base import Augmentor
from skgcl.data import GraphBatch

# Rows diffused at once, which bounds memory.
_BLOCK_ROWS = 2048


class Diffusion(Augmentor):
    """Replaces the edges by a weighted sum of powers of the normalised adjacency matrix."""

    n_neighbors: int | None
    tol: float
    _shares_ties = False

    @abstractmethod
    def _sum_series(self, starts: sp.csr_array, transition: sp.csr_array) -> sp.csr_array:
        """Return some rows of the series in the random walk's matrix."""

    def _check_params(self) -> None:
        self._check_range("tol", 0, 1, ends="()")
        if self.n_neighbors is not None:
            check_count(f"{type(self).__name__}'s n_neighbors", self.n_neighbors)

    def augment(self, graph: GraphBatch) -> GraphBatch:
        """Return a view with the diffused edges."""
        return with_derived_edges(graph, self._key, self._diffuse)

    def _follow_edge_attr(self, are_there: bool) -> bool:
        return False

    @property
    def _key(self) -> tuple[object, ...]:
        return (type(self), *self.get_params().values())

    def _diffuse(self, incoming: sp.csr_array) -> sp.csr_array:
        loops = sp.diags_array((incoming.diagonal() == 0).astype(np.float64))
        looped = sp.csr_array(incoming.astype(np.float64) + loops)
        degrees = looped.sum(axis=1)
        transition = sp.csr_array(sp.diags_array(1 / degrees) @ looped)
        identity = sp.eye_array(len(degrees), format="csr")
        roots = np.sqrt(degrees)
        blocks = []
        for start in range(0, len(degrees), _BLOCK_ROWS):
            visits = self._sum_series(identity[start : start + _BLOCK_ROWS], transition).tocoo()
            is_loop = visits.row + start == visits.col
            kept, shares = self._strongest(visits, is_loop, looped[start : start + _BLOCK_ROWS])
            rows, columns = visits.row[kept], visits.col[kept]
            # D^1/2 P D^-1/2 turns the random walk's matrix P into the symmetric one.
            weights = shares * visits.data[kept] * roots[rows + start] / roots[columns]
            blocks.append(sp.csr_array((weights, (rows, columns)), visits.shape, np.float32))
        return sp.csr_array(sp.vstack(blocks, format="csr"))

    def _spread(self, starts: sp.csr_array, step: sp.csr_array) -> Iterator[sp.csr_array]:
        """Yield the mass after each step, abandoning what has spread too thin."""
        thresholds = self.tol * np.diff(step.indptr)
        # The first step is always taken, or a hub would have no neighbours.
        mass = starts @ step
        while mass.nnz:
            yield mass
            mass.data[mass.data < thresholds[mass.indices]] = 0
            mass.eliminate_zeros()
            mass = mass @ step

    def _strongest(
        self, visits: sp.coo_array, is_loop: np.ndarray, edges: sp.csr_array
    ) -> tuple[np.ndarray, np.ndarray | int]:
        """Return the places of the entries to keep, and the share of each that is kept."""
        strength = np.where(is_loop, np.inf, visits.data)
        candidates = np.flatnonzero(strength >= self.tol)
        if self.n_neighbors is None:
            return candidates, 1
        keys = (visits.col[candidates], -strength[candidates], visits.row[candidates])
        ranked = candidates[np.lexsort(keys)]
        rows = visits.row[ranked]
        is_early = np.arange(len(rows)) - np.searchsorted(rows, rows) < self.n_neighbors
        if not self._shares_ties:
            return ranked[is_early], 1
        # Sums in another order differ in their last digits.
        sizes = strength[ranked]
        ties = np.append(0, (sizes[1:] < sizes[:-1] * (1 - 1e-9)) | (np.diff(rows) > 0)).cumsum()
        n_places = np.bincount(ties, is_early)[ties]
        is_edge = entries(edges, rows, visits.col[ranked]) > 0
        is_whole = n_places == np.bincount(ties)[ties]
        is_kept = is_whole | (is_edge & (n_places > 0))
        shares = n_places[is_kept] / np.bincount(ties, is_kept)[ties[is_kept]]
        return ranked[is_kept], np.minimum(shares, 1)


@dataclass(eq=False, repr=False)
class PPRDiffusion(Diffusion, abbreviation="PPR"):
    r"""Replace the edges by personalised PageRank weights (``"PPR"``).

    .. math:: S = \sum_{k \ge 0} \alpha (1 - \alpha)^k \, (D^{-1/2} A D^{-1/2})^k

    Each node without a loop first gets one of weight 1, so an isolated node keeps itself. The
    result is computed on the host, once for a graph or a whole collection, and then kept. After a
    random augmentor it has to be computed at every step, so put it first: ``"PPR+ER"``. The new
    edges have no attributes.

    Parameters
    ----------
    alpha : float, default=0.2
        The probability of returning to the start; lower values reach further.
    n_neighbors : int or None, default=32
        How many of its strongest edges each node keeps, its loop included. Among equal ones, the
        earlier nodes are kept. None keeps all.
    tol : float, default=1e-4
        A walk ends where it would send less than this along the average edge, and less than this
        in all makes no edge. The work per node is at most about ``1 / (alpha * tol)``. Where
        degrees reach ``tol ** -0.5``, walks end after one hop, so lower it for dense graphs.
    """

    alpha: float = 0.2
    _: KW_ONLY
    n_neighbors: int | None = 32
    tol: float = 1e-4

    def _check_params(self) -> None:
        super()._check_params()
        self._check_range("alpha", 0, 1, ends="(]")

    def _sum_series(self, starts: sp.csr_array, transition: sp.csr_array) -> sp.csr_array:
        return self.alpha * sum(self._spread(starts, (1 - self.alpha) * transition), starts)


class PPRDiffusionOrderless(PPRDiffusion):
    """For a fitted model, whose rows must not depend on the nodes' order.

    Where equal entries compete for the last places, the node's own neighbours among them share
    those places' weight. The others are dropped, or a hub's leaves would each keep all the rest.
    """

    _shares_ties = True


@dataclass(eq=False, repr=False)
class MarkovDiffusion(Diffusion, abbreviation="MDK"):
    r"""Replace the edges by the Markov diffusion kernel (``"MDK"``).

    .. math:: S = \alpha I + \frac{1 - \alpha}{K} \sum_{k=1}^{K} (D^{-1/2} A D^{-1/2})^k

    Loops, attributes and cost are as for :class:`PPRDiffusion`.

    Parameters
    ----------
    alpha : float, default=0.05
        The weight that a node keeps for itself.
    n_steps : int, default=8
        :math:`K`, the longest walk.
    n_neighbors : int or None, default=32
        How many of its strongest edges each node keeps, its loop included. None keeps all.
    tol : float, default=1e-4
        As for :class:`PPRDiffusion`.
    """

    alpha: float = 0.05
    _: KW_ONLY
    n_steps: int = 8
    n_neighbors: int | None = 32
    tol: float = 1e-4

    def _check_params(self) -> None:
        super()._check_params()
        self._check_range("alpha", 0, 1)
        check_count("MarkovDiffusion's n_steps", self.n_steps)

    def _sum_series(self, starts: sp.csr_array, transition: sp.csr_array) -> sp.csr_array:
        share = (1 - self.alpha) / self.n_steps
        masses = islice(self._spread(starts, transition), self.n_steps)
        return sum((share * mass for mass in masses), self.alpha * starts)
