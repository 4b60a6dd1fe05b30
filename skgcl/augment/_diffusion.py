"""Diffusion, kept sparse from start to finish."""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from skgcl._part import check_count
from skgcl.augment._base import Augmentor
from skgcl.data import GraphBatch

# Rows diffused at once, which bounds memory.
_BLOCK_ROWS = 2048


class PPRDiffusion(Augmentor, abbreviation="PPR"):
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
        How many of its strongest edges each node keeps, its loop included. None keeps all.
    tol : float, default=1e-4
        A walk ends where it would send less than this along the average edge, and less than this
        in all makes no edge. The work per node is at most about ``1 / (alpha * tol)``.
    """

    def __init__(self, alpha: float = 0.2, n_neighbors: int | None = 32, tol: float = 1e-4) -> None:
        self.alpha = alpha
        self.n_neighbors = n_neighbors
        self.tol = tol

    def _check_params(self) -> None:
        self._check_range("alpha", 0, 1, ends="(]")
        self._check_range("tol", 0, 1, ends="()")
        if self.n_neighbors is not None:
            check_count("PPRDiffusion's n_neighbors", self.n_neighbors)

    def augment(self, graph: GraphBatch) -> GraphBatch:
        """Return a view with the diffused edges."""
        key = (type(self), *self.get_params().values())
        return replace(graph, _edges=graph._edges.derive(key, self._diffuse))

    def _diffuse(self, incoming: sp.csr_array) -> sp.csr_array:
        loops = sp.diags_array((incoming.diagonal() == 0).astype(np.float64))
        looped = sp.csr_array(incoming.astype(np.float64) + loops)
        degrees = looped.sum(axis=1)
        transition = sp.csr_array(sp.diags_array(1 / degrees) @ looped)
        identity = sp.eye_array(len(degrees), format="csr")
        roots = np.sqrt(degrees)
        blocks = []
        for start in range(0, len(degrees), _BLOCK_ROWS):
            visits = self._walk(identity[start : start + _BLOCK_ROWS], transition).tocoo()
            is_loop = visits.row + start == visits.col
            kept = self._strongest(visits, is_loop)
            rows, columns = visits.row[kept], visits.col[kept]
            # D^1/2 P D^-1/2 turns the random walk's matrix P into the symmetric one.
            weights = visits.data[kept] * roots[rows + start] / roots[columns]
            blocks.append(sp.csr_array((weights, (rows, columns)), visits.shape, np.float32))
        return sp.csr_array(sp.vstack(blocks, format="csr"))

    def _walk(self, starts: sp.csr_array, transition: sp.csr_array) -> sp.csr_array:
        """Sum the series for some start nodes, abandoning mass that has spread too thin."""
        thresholds = self.tol * np.diff(transition.indptr)
        step = (1 - self.alpha) * transition
        # The first step is always taken, or a hub would have no neighbours.
        visits, mass = starts, starts @ step
        while mass.nnz:
            visits = visits + mass
            mass.data[mass.data < thresholds[mass.indices]] = 0
            mass.eliminate_zeros()
            mass = mass @ step
        return self.alpha * visits

    def _strongest(self, visits: sp.coo_array, is_loop: np.ndarray) -> np.ndarray:
        """Return the places of the entries to keep."""
        strength = np.where(is_loop, np.inf, visits.data)
        candidates = np.flatnonzero(strength >= self.tol)
        if self.n_neighbors is None:
            return candidates
        keys = (visits.col[candidates], -strength[candidates], visits.row[candidates])
        ranked = candidates[np.lexsort(keys)]
        rows = visits.row[ranked]
        rank_in_row = np.arange(len(rows)) - np.searchsorted(rows, rows)
        return ranked[rank_in_row < self.n_neighbors]
