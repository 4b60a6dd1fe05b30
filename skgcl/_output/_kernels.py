"""Similarities of whole graphs, as columns that a linear model can use.

Each block keeps some training graphs as landmarks, and projects a graph's similarities to them on
their principal components. That is Nystroem's method. scikit-learn's class for it gives a column
for each landmark, and takes a full decomposition to do so.
"""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Self

import numpy as np
import pandas as pd
import scipy.sparse as sp

from skgcl._columns import host_ranges, product
from skgcl._features import Palette, colors, learn_palettes, widened
from skgcl._output._blocks import Block, Source
from skgcl._output._joining import some_of
from skgcl._output._scaling import LENGTHS, LinearScaler, Scaler
from skgcl._storage import record
from skgcl._utils.hashing import mix
from skgcl._utils.subspace import leading_eigenvectors
from skgcl.preprocessing._internal import descriptor_names, descriptors

_ROWS_AT_ONCE, _SPARE_VECTORS = 2**10, 64
_LEAST_EIGENVALUE = 1e-3  # A graph's similarity to itself is 1.
_DEPTH, _FINE_DEPTH = 4, 2
_FEWEST_LANDMARKS, _MOST_LANDMARKS, _MAX_ENTRIES = 2**8, 2**12, 2**21
_COMMON = 32  # The subtrees of one landmark in so many are multiplied as a dense matrix.
_MOLECULES_AS_LANDMARKS, _MAX_DEVIATIONS = 2**10, 4


@dataclass(eq=False, kw_only=True)
class KernelBlock(Block):
    """Rows whose products are about the samples' centred similarities."""

    components: np.ndarray = field(default_factory=partial(np.zeros, (0, 0), np.float16))

    def fit(self, source: Source) -> Self:
        chosen = some_of(len(source.samples), self._n_landmarks(source))
        landmarks = source._replace(samples=source.samples.take(chosen))
        self._keep(landmarks)
        self.components = _components(np.vstack([*self.similarities(landmarks)]), source.width)
        return self

    def rows(self, source: Source) -> np.ndarray:
        components = widened(self.components)
        return np.vstack([product(each, components) for each in self.similarities(source)])

    def learn_scaler(self, rows: np.ndarray, kind: str, is_joined: bool) -> Scaler:
        return LinearScaler.learn(rows, np.zeros(rows.shape[1], int), LENGTHS[kind])

    @abstractmethod
    def similarities(self, source: Source) -> Iterator[np.ndarray]:
        """Yield those of some samples at a time to all landmarks."""

    @abstractmethod
    def _n_landmarks(self, source: Source) -> int: ...

    @abstractmethod
    def _keep(self, landmarks: Source) -> None: ...


@record
@dataclass(eq=False, kw_only=True)
class MinMaxBlock(KernelBlock):
    """The sum of the minima of two graphs' subtree counts, over the sum of the maxima.

    A subtree's first, second and further occurrences are items of their own, which makes that the
    Jaccard index of two sets.
    """

    palettes: tuple[Palette | None, Palette | None] = (None, None)
    vocabulary: np.ndarray = field(default_factory=partial(np.zeros, 0, np.int64))
    """The landmarks' items, sorted."""
    owners: np.ndarray = field(default_factory=partial(np.zeros, 0, np.int16))
    """For each item in turn, the landmarks that have it."""
    n_owners: np.ndarray = field(default_factory=partial(np.zeros, 0, np.int16))
    sizes: np.ndarray = field(default_factory=partial(np.zeros, 0, np.float32))
    """Each landmark's number of items."""

    def fit(self, source: Source) -> Self:
        self.palettes = learn_palettes(source.encoding, source.samples.graph)
        return super().fit(source)

    def similarities(self, source: Source) -> Iterator[np.ndarray]:
        rows, items, sizes = self._items(source)
        places = np.searchsorted(self.vocabulary, items).clip(max=len(self.vocabulary) - 1)
        is_known = self.vocabulary[places] == items
        used, places = np.unique(places[is_known], return_inverse=True)
        own = sp.csr_array(
            (np.ones(len(places), "f"), (rows[is_known], places)), (len(sizes), len(used))
        )
        stops = self.n_owners.cumsum()[used]
        counts = self.n_owners[used]
        owners = self.owners[host_ranges(stops - counts, stops)].astype(np.int32)
        arrays = np.ones(len(owners), "f"), owners, np.append(0, counts.cumsum())
        theirs = sp.csr_array(arrays, (len(used), len(self.sizes)))
        is_common = counts > len(self.sizes) // _COMMON
        common, rare = theirs[is_common].toarray(), theirs[~is_common]
        for start in range(0, len(sizes), _ROWS_AT_ONCE):
            some = own[piece := slice(start, start + _ROWS_AT_ONCE)]
            shared = product(some[:, is_common].toarray(), common)
            shared += (some[:, ~is_common] @ rare).toarray()
            yield shared / (sizes[piece, None] + self.sizes - shared)

    def _n_landmarks(self, source: Source) -> int:
        n_items = (_DEPTH + _FINE_DEPTH + 2) * source.samples.graph.n_nodes / len(source.samples)
        return int(np.clip(_MAX_ENTRIES / n_items, _FEWEST_LANDMARKS, _MOST_LANDMARKS))

    def _keep(self, landmarks: Source) -> None:
        rows, items, self.sizes = self._items(landmarks)
        found, places, counts = np.unique(items, return_inverse=True, return_counts=True)
        # Of very large graphs, the rarest items count only towards their sizes.
        order = np.argsort(-counts, kind="stable")
        is_kept = np.zeros(len(found), bool)
        is_kept[order[counts[order].cumsum() <= _MAX_ENTRIES]] = True
        entries = np.argsort(places, kind="stable")
        self.owners = rows[entries[is_kept[places[entries]]]].astype(np.int16)
        self.vocabulary, self.n_owners = found[is_kept], counts[is_kept].astype(np.int16)

    def _items(self, source: Source) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the sample and the hash of each item, and each sample's number of them."""
        graph = source.samples.graph
        levels = colors(source.encoding, graph, self.palettes, _DEPTH, _FINE_DEPTH)
        by_node = np.stack([*levels], axis=1)
        places, found = pd.factorize(by_node.ravel())
        pointers = np.arange(0, by_node.size + 1, by_node.shape[1])
        owned = sp.csr_array((np.ones(by_node.size, np.float32), places, pointers))
        cells = sp.coo_array(source.samples.members() @ owned)
        counts = cells.data.astype(np.int64)
        occurrences = host_ranges(np.zeros_like(counts), counts).astype(np.uint64)
        items = mix(mix(found)[cells.col].repeat(counts) + occurrences).view(np.int64)
        return cells.row.repeat(counts), items, cells.sum(axis=1)


@record
@dataclass(eq=False, kw_only=True)
class DescriptorBlock(KernelBlock):
    """A Gaussian kernel on RDKit's descriptors, as wide as their median squared distance."""

    names: tuple[str, ...] = ()
    mean: np.ndarray = field(default_factory=partial(np.zeros, 0))
    scale: np.ndarray = field(default_factory=partial(np.zeros, 0))
    landmarks: np.ndarray = field(default_factory=partial(np.zeros, (0, 0), np.float32))
    gamma: float = 1.0

    def similarities(self, source: Source) -> Iterator[np.ndarray]:
        points = np.zeros((len(source.samples), len(self.names)))  # An atom is an average molecule.
        if source.samples.kind == "graphs":
            points = self._standardised(descriptors(source.samples.packed, self.names))
        for start in range(0, len(points), _ROWS_AT_ONCE):
            yield np.exp(
                -self.gamma * self._distances(points[start : start + _ROWS_AT_ONCE]), dtype="f"
            )

    def _n_landmarks(self, source: Source) -> int:
        return _MOLECULES_AS_LANDMARKS

    def _keep(self, landmarks: Source) -> None:
        self.names = descriptor_names()
        values = descriptors(landmarks.samples.packed, self.names)
        compressed = np.ma.masked_invalid(np.arcsinh(values, dtype=np.float64))
        self.mean, spread = compressed.mean(axis=0).filled(0), compressed.std(axis=0).filled(0)
        self.scale = (spread > 1e-5) / spread.clip(min=1e-5)
        self.landmarks = (points := self._standardised(values)).astype(np.float32)
        distances = self._distances(points)
        self.gamma = 1 / float(np.median(np.append(distances[distances > 1e-6], 1)))

    def _standardised(self, values: np.ndarray) -> np.ndarray:
        deviations = (np.arcsinh(values, dtype=np.float64) - self.mean) * self.scale
        return np.nan_to_num(deviations).clip(-_MAX_DEVIATIONS, _MAX_DEVIATIONS)

    def _distances(self, points: np.ndarray) -> np.ndarray:
        others = self.landmarks.astype(np.float64)
        squares = np.square(points).sum(axis=1)[:, None] + np.square(others).sum(axis=1)
        return squares - 2 * product(points, others.T)


def _components(similarities: np.ndarray, width: int) -> np.ndarray:
    """Return the map from similarities to at most `width` principal components."""
    means = similarities.mean(axis=0, dtype=np.float64).astype(np.float32)
    similarities -= means
    similarities -= (means - means.mean())[:, None]
    shape = len(similarities), width + _SPARE_VECTORS

    def multiply(basis: np.ndarray) -> np.ndarray:
        return product(similarities, basis.astype(np.float32)).astype(np.float64)

    values, vectors = leading_eigenvectors(multiply, shape, n_rounds=3, n_products=1, dtype=float)
    kept = np.flatnonzero(values > _LEAST_EIGENVALUE)[:width]
    components = vectors[:, kept] / np.sqrt(values[kept])
    return np.pad(components, [(0, 0), (0, int(not len(kept)))]).astype(np.float16)
