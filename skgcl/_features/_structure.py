"""Features for a graph that has none, from each node's degree and its neighbours'."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.sparse as sp

from skgcl._graph import GraphRecord, memoized
from skgcl._storage import record

_MAX_DEGREE_BINS = 32


@record
@dataclass(eq=False)
class Structure:
    """A one-hot degree bin, log degree, log strength, and two neighbour statistics."""

    degree_bins: np.ndarray
    """Each bin's lowest degree."""

    @classmethod
    def learn(cls, statistics: np.ndarray) -> Self:
        """Take a bin per degree if few occur, and else quantiles."""
        degrees = statistics[:, 0]
        if len(distinct := np.unique(degrees)) <= _MAX_DEGREE_BINS:
            return cls(distinct)
        shares = np.linspace(0, 1, _MAX_DEGREE_BINS, endpoint=False)
        return cls(np.unique(np.quantile(degrees, shares, method="lower")))

    def features(self, statistics: np.ndarray) -> np.ndarray:
        """Return the features for some rows of :func:`measure`."""
        bins = np.maximum(np.searchsorted(self.degree_bins, statistics[:, 0], side="right") - 1, 0)
        return np.hstack([np.eye(len(self.degree_bins), dtype=np.float32)[bins], statistics[:, 1:]])


@memoized()
def measure(graph: GraphRecord) -> np.ndarray:
    """Return each node's degree, and then its features other than the bin.

    Only incoming edges count, so that new nodes change no old features.
    """
    incoming = graph.incoming
    is_present = (incoming.data > 0).astype(np.float64)
    links = sp.csr_array((is_present, incoming.indices, incoming.indptr), incoming.shape)
    degrees = links.sum(axis=1)
    log_degree = np.log1p(degrees)
    log_strength = np.log1p(incoming.sum(axis=1, dtype=np.float64))
    mean, mean_square = (links @ log_degree**power / np.maximum(degrees, 1) for power in (1, 2))
    spread = np.sqrt(np.maximum(mean_square - mean**2, 0).round(10))
    return np.column_stack([degrees, log_degree, log_strength, mean, spread]).astype(np.float32)
