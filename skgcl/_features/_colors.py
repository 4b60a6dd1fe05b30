"""Weisfeiler-Lehman colours: a hash of the tree that unfolds from each node."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.sparse as sp

from skgcl._columns import Matrix, to_dense
from skgcl._features._blocks import ProfileInput
from skgcl._features._encoding import InputEncoding
from skgcl._graph import GraphRecord
from skgcl._storage import record
from skgcl._utils.hashing import mix, sum_by_row

# A column with more values than this holds measurements, which no two nodes would share.
_MAX_VALUES = 64
_MIN_ROWS_PER_VALUE = 3
_ROWS_TO_LEARN_FROM = 2**16


@record
@dataclass(eq=False)
class Palette:
    """Gives a row a colour from those of its columns that take few values."""

    columns: np.ndarray
    lows: np.ndarray
    """The value that stands for "not set" in each."""
    has_several: bool
    """Whether a row can have several of them set."""

    @classmethod
    def learn(cls, matrix: Matrix) -> Self:
        """Learn from the training rows, as an encoder gets them."""
        some = sp.coo_array(matrix[:: matrix.shape[0] // _ROWS_TO_LEARN_FROM + 1])
        cells = np.unique(some.col.astype(np.int64) << 24 | _bits(some.data))
        counts = np.bincount(cells >> 24, minlength=matrix.shape[1])
        limit = np.clip(some.shape[0] // _MIN_ROWS_PER_VALUE, 2, _MAX_VALUES)
        columns = np.flatnonzero(counts <= limit)
        lows = np.zeros(len(columns), np.float32)
        if not sp.issparse(matrix):  # Standardising may have moved the zeros.
            lows = matrix[:, columns].min(axis=0)
        n_set = np.diff(cls(columns, lows, False)._entries(matrix)[1])
        return cls(columns, lows, bool(n_set.max() > 1))

    def first(self, matrix: Matrix) -> np.ndarray:
        """Colour each row by its first column that is set, such as an atom's element."""
        hashes, pointers = self._entries(matrix)
        return np.where(np.diff(pointers) > 0, np.append(hashes, np.uint64(0))[pointers[:-1]], 0)

    def whole(self, matrix: Matrix) -> np.ndarray:
        """Colour each row by all its columns."""
        return sum_by_row(*self._entries(matrix))

    def _entries(self, matrix: Matrix) -> tuple[np.ndarray, np.ndarray]:
        chosen = matrix[:, self.columns]
        if self.lows.any():
            chosen = np.where(
                _bits(chosen := to_dense(chosen)) == _bits(self.lows), 0, chosen - self.lows
            )
        entries = sp.csr_array(chosen).sorted_indices()
        entries.eliminate_zeros()
        high, low = np.divmod(_bits(entries.data), 256)
        return mix(entries.indices.astype(np.int64) << 16 | high) + low, entries.indptr


def learn_palettes(
    encoding: InputEncoding, graph: GraphRecord
) -> tuple[Palette | None, Palette | None]:
    """Return the palettes of the nodes and of the edges, where they have columns."""
    nodes, edges = _matrices(encoding, graph)
    return (
        None if nodes is None else Palette.learn(nodes),
        None if edges is None else Palette.learn(edges),
    )


def kinds_of_nodes(encoding: InputEncoding, graph: GraphRecord) -> np.ndarray:
    """Return each node's coarsest colour."""
    if (nodes := _matrices(encoding, graph)[0]) is None:
        return np.zeros(graph.n_nodes, np.uint64)
    return Palette.learn(nodes).first(nodes)


def colors(
    encoding: InputEncoding,
    graph: GraphRecord,
    palettes: Sequence[Palette | None],
    depth: int,
    fine_depth: int,
) -> Iterator[np.ndarray]:
    """Yield each node's colours: to `depth` from its first column, and less far from all."""
    (of_nodes, of_edges), (nodes, edges) = palettes, _matrices(encoding, graph)
    incoming = encoding.weighted(graph).incoming
    is_present = incoming.data > 0
    # Weights count by their nearest power of two.
    links = mix(np.log2(np.where(is_present, incoming.data, 1)).round().astype(np.int64))
    if (scales := encoding.weighting.edge_scales(graph)) is not None:
        links += mix(
            mix(_bits(scales[0])) @ np.arange(1, 2 * scales[0].shape[1], 2, dtype=np.uint64)
        )[scales[1]]
    if of_edges is not None and edges is not None:
        links += of_edges.whole(edges)
    chains = [(np.zeros(graph.n_nodes, np.uint64), depth)]
    if of_nodes is not None and nodes is not None:
        chains = [(of_nodes.first(nodes), depth)]
        if of_nodes.has_several:
            chains.append((mix(of_nodes.whole(nodes)), min(depth, fine_depth)))
    for color, n_steps in chains:
        yield color
        for _ in range(n_steps):
            messages = sum_by_row(
                mix(color[incoming.indices] + links) * is_present, incoming.indptr
            )
            color = mix(mix(~color) + messages)
            yield color


def _matrices(encoding: InputEncoding, graph: GraphRecord) -> tuple[Matrix | None, Matrix | None]:
    nodes = (
        encoding.plain().node_columns(graph).matrix
        if encoding.has_features or encoding.find(ProfileInput)
        else None
    )
    edges = encoding.edge_columns(graph)
    return nodes, None if edges is None else edges.matrix


def _bits(values: np.ndarray) -> np.ndarray:
    """Return the leading 24 bits of each number, which a later version's rounding leaves alone."""
    return np.asarray(values, np.float32).view(np.uint32) + 0x80 >> 8
