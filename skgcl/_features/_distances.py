"""How many nodes of each two kinds lie at each distance, in each graph of a collection."""

import itertools

import numpy as np
import scipy.sparse as sp

from skgcl._graph import PackedGraphs
from skgcl._utils.hashing import mix

_MAX_DISTANCE = 8
_N_BUCKETS = 256
_N_SOURCES = 64  # One for each bit of a word.
_NODES_AT_ONCE = 2**16


def distance_counts(packed: PackedGraphs, kinds: np.ndarray) -> np.ndarray:
    """Return hashed, logarithmic counts: a row for each graph, centred, of mean variance 1."""
    links, boundaries = sp.csr_array(packed.graph.incoming > 0), packed.boundaries
    firsts = np.flatnonzero(np.diff(boundaries[:-1] // _NODES_AT_ONCE, prepend=-1))
    counts = np.empty((packed.n_graphs, _N_BUCKETS), np.float32)
    for first, last in itertools.pairwise([*firsts, packed.n_graphs]):
        nodes, sizes = slice(*boundaries[[first, last]]), np.diff(boundaries[first : last + 1])
        counts[first:last] = np.log1p(_count(links[nodes, nodes], kinds[nodes], sizes))
    counts -= counts.mean(axis=0)
    counts /= counts.std() or 1
    return counts


def _count(links: sp.csr_array, kinds: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Search from up to 64 evenly spaced nodes of every graph at once, with a bit for each."""
    owners, n_sources = np.repeat(np.arange(len(sizes)), sizes), np.minimum(sizes, _N_SOURCES)
    graphs, bits = np.nonzero(np.arange(_N_SOURCES) < n_sources[:, None])
    sources = np.zeros((len(sizes), _N_SOURCES), np.int64)
    sources[graphs, bits] = (sizes.cumsum() - sizes)[graphs] + bits * sizes[graphs] // n_sources[
        graphs
    ]
    seen = np.zeros(len(owners), "<u8")
    seen[sources[graphs, bits]] = np.uint64(1) << bits.astype(np.uint64)
    receivers = np.flatnonzero(np.diff(links.indptr))
    counts = np.zeros(len(sizes) * _N_BUCKETS)
    for distance in range(1, _MAX_DISTANCE + 1):
        new = np.zeros_like(seen)
        new[receivers] = np.bitwise_or.reduceat(seen[links.indices], links.indptr[receivers])
        new &= ~seen
        seen |= new
        set_bits = np.flatnonzero(np.unpackbits(new.view(np.uint8), bitorder="little"))
        nodes, bits = np.divmod(set_bits, _N_SOURCES)
        pairs = mix(kinds[nodes] + kinds[sources[owners[nodes], bits]] + np.uint64(distance))
        slots = owners[nodes] * _N_BUCKETS + (pairs % _N_BUCKETS).astype(np.int64)
        counts += np.bincount(slots, minlength=len(counts))
    # A pair is met from both ends.
    return counts.reshape(-1, _N_BUCKETS) * (sizes / n_sources / 2)[:, None]
