"""The min-max kernel on graphs' subtree counts."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from skgcl._columns import host_ranges, product
from skgcl._features import Palette, learn_palettes
from skgcl._output._blocks import Source
from skgcl._output._joining import some_of
from skgcl._output._nystroem import ROWS_AT_ONCE, KernelBlock, Quantized
from skgcl._output._substructures import subtree_counts
from skgcl._storage import record
from skgcl._utils.hashing import mix

_DEPTH, _FINE_DEPTH = 4, 2
_FEWEST_LANDMARKS, _MOST_LANDMARKS, _MAX_ENTRIES = 2**8, 2**12, 2**21
_COMMON = 32  # The subtrees of one landmark in so many are multiplied as a dense matrix.


class Items(NamedTuple):
    """Some graphs' subtrees. A first, second and further occurrence are items of their own."""

    graphs: np.ndarray
    hashes: np.ndarray
    n_graphs: int


@record
@dataclass(eq=False, kw_only=True)
class MinMaxBlock(KernelBlock):
    """The sum of the minima of two graphs' subtree counts, over the sum of the maxima.

    That is the Jaccard index of their items. Here all weigh the same.
    """

    palettes: tuple[Palette | None, Palette | None] = (None, None)
    vocabulary: np.ndarray = field(default_factory=partial(np.zeros, 0, np.int64))
    """The landmarks' items, sorted."""
    owners: np.ndarray = field(default_factory=partial(np.zeros, 0, np.int16))
    """For each item in turn, the landmarks that have it."""
    n_owners: np.ndarray = field(default_factory=partial(np.zeros, 0, np.int16))
    sizes: np.ndarray = field(default_factory=partial(np.zeros, 0, np.float32))
    """The weight of each landmark's items."""

    def similarities(self, source: Source) -> Iterator[np.ndarray]:
        return self._compared(self._items(source))

    def _weights(self, n_owners: np.ndarray, n_landmarks: int) -> np.ndarray:
        """Return those of items that so many landmarks have."""
        return np.ones(len(n_owners), np.float32)

    def _n_landmarks(self, source: Source) -> int:
        n_items = (_DEPTH + _FINE_DEPTH + 2) * source.samples.graph.n_nodes / len(source.samples)
        return int(np.clip(_MAX_ENTRIES / n_items, _FEWEST_LANDMARKS, _MOST_LANDMARKS))

    def _learn(self, source: Source) -> tuple[np.ndarray, Iterator[np.ndarray]]:
        chosen = some_of(len(source.samples), self._n_landmarks(source))
        self.palettes = learn_palettes(source.encoding, source.samples.graph)
        items = self._items(source)
        is_chosen = np.isin(items.graphs, chosen)
        owners = np.searchsorted(chosen, items.graphs[is_chosen])
        hashes = items.hashes[is_chosen]
        found, places, counts = np.unique(hashes, return_inverse=True, return_counts=True)
        # Of very large graphs, the rarest items are left out.
        order = np.argsort(-counts, kind="stable")
        is_kept = self._weights(counts, len(chosen)) > 0
        is_kept[order[counts[order].cumsum() > _MAX_ENTRIES]] = False
        entries = np.argsort(places, kind="stable")
        self.owners = owners[entries[is_kept[places[entries]]]].astype(np.int16)
        self.vocabulary, self.n_owners = found[is_kept], counts[is_kept].astype(np.int16)
        weights = self._weights(counts * is_kept, len(chosen))
        self.sizes = np.bincount(owners, weights[places], len(chosen)).astype(np.float32)
        return chosen, self._compared(items)

    def _items(self, source: Source) -> Items:
        found, counted = subtree_counts(source, self.palettes, _DEPTH, _FINE_DEPTH)
        counts = (cells := sp.coo_array(counted)).data.astype(np.int64)
        occurrences = host_ranges(np.zeros_like(counts), counts).astype(np.uint64)
        hashes = mix(mix(found.view(np.uint64))[cells.col].repeat(counts) + occurrences)
        return Items(cells.row.repeat(counts), hashes.view(np.int64), cells.shape[0])

    def _compared(self, items: Items) -> Iterator[np.ndarray]:
        places = np.searchsorted(self.vocabulary, items.hashes)
        is_known = np.append(self.vocabulary, 0)[places] == items.hashes
        used, places = np.unique(places[is_known], return_inverse=True)
        counts, n_owners = self.n_owners[used], np.zeros(len(is_known), np.int16)
        n_owners[is_known] = counts[places]
        weights = self._weights(n_owners, len(self.sizes))
        sizes = np.bincount(items.graphs, weights, items.n_graphs).astype(np.float32)
        own = sp.csr_array(
            (weights[is_known], (items.graphs[is_known], places)), (len(sizes), len(used))
        )
        stops = self.n_owners.cumsum()[used]
        owners = self.owners[host_ranges(stops - counts, stops)].astype(np.int32)
        arrays = np.ones(len(owners), "f"), owners, np.append(0, counts.cumsum())
        theirs = sp.csr_array(arrays, (len(used), len(self.sizes)))
        is_common = counts > len(self.sizes) // _COMMON
        common, rare = theirs[is_common].toarray(), theirs[~is_common]
        for start in range(0, len(sizes), ROWS_AT_ONCE):
            some = own[piece := slice(start, start + ROWS_AT_ONCE)]
            shared = product(some[:, is_common].toarray(), common)
            shared += (some[:, ~is_common] @ rare).toarray()
            yield shared / (sizes[piece, None] + self.sizes - shared).clip(min=1e-6)


@record
class WeightedMinMaxBlock(MinMaxBlock):
    """Rare items weigh more, as rare words do in a text, until they are too rare to be shared.

    An item of one graph alone is like no other, and would only make that graph's row short.
    """

    def _weights(self, n_owners: np.ndarray, n_landmarks: int) -> np.ndarray:
        counts = n_owners.clip(min=1).astype(np.float32)
        return np.log1p(n_landmarks / counts) * (counts - 1) / (counts + 1)

    def _stored(self, components: np.ndarray) -> Quantized:
        # With thousands of landmarks, they are the largest part of a model.
        return Quantized.of(components)
