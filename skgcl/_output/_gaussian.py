"""Gaussian kernels on a few numbers for each sample."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import torch

from skgcl._columns import product
from skgcl._output._blocks import Source, narrowing
from skgcl._output._nystroem import ROWS_AT_ONCE, KernelBlock
from skgcl._output._scaling import LinearScaler
from skgcl._output._smoothing import Hops
from skgcl._storage import record
from skgcl.preprocessing._internal import descriptor_names, descriptors

WIDEST_TABLE = 128
_N_LANDMARKS, _MAX_DEVIATIONS = 2**10, 4
_DECAY = 0.7  # What a hop counts, beside the one before.


@dataclass(eq=False, kw_only=True)
class GaussianBlock(KernelBlock):
    """A kernel as wide as the landmarks' median squared distance."""

    mean: np.ndarray = field(default_factory=partial(np.zeros, 0))
    scale: np.ndarray = field(default_factory=partial(np.zeros, 0))
    landmarks: np.ndarray = field(default_factory=partial(np.zeros, (0, 0), np.float32))
    gamma: float = 1.0

    def similarities(self, source: Source) -> Iterator[np.ndarray]:
        return self._compared(self._values(source))

    @abstractmethod
    def _values(self, source: Source) -> np.ndarray:
        """Return each sample's numbers."""

    @abstractmethod
    def _learn_values(self, source: Source, chosen: np.ndarray) -> np.ndarray:
        """Return them too, and learn the landmarks' mean and scale."""

    def _points(self, values: np.ndarray) -> np.ndarray:
        return (values - self.mean) * self.scale

    def _n_landmarks(self, source: Source) -> int:
        return _N_LANDMARKS

    def _learn(self, source: Source, chosen: np.ndarray) -> Iterator[np.ndarray]:
        values = self._learn_values(source, chosen)
        self.landmarks = self._points(values[chosen]).astype(np.float32)
        distances = self._distances(self.landmarks.astype(np.float64))
        self.gamma = 1 / float(np.median(np.append(distances[distances > 1e-6], 1)))
        return self._compared(values)

    def _compared(self, values: np.ndarray) -> Iterator[np.ndarray]:
        for start in range(0, len(values), ROWS_AT_ONCE):
            distances = self._distances(self._points(values[start : start + ROWS_AT_ONCE]))
            yield np.exp(-self.gamma * distances, dtype="f")

    def _distances(self, points: np.ndarray) -> np.ndarray:
        others = self.landmarks.astype(np.float64)
        squares = np.square(points).sum(axis=1)[:, None] + np.square(others).sum(axis=1)
        return squares - 2 * product(points, others.T)


@record
@dataclass(eq=False, kw_only=True)
class DescriptorBlock(GaussianBlock):
    """Molecules' similarity by RDKit's descriptors."""

    names: tuple[str, ...] = ()

    def _values(self, source: Source) -> np.ndarray:
        if source.samples.kind != "graphs":  # An atom is an average molecule.
            return np.full((len(source.samples), len(self.names)), np.nan, np.float32)
        return np.arcsinh(descriptors(source.samples.packed, self.names), dtype=np.float64)

    def _learn_values(self, source: Source, chosen: np.ndarray) -> np.ndarray:
        self.names = descriptor_names()
        known = np.ma.masked_invalid((values := self._values(source))[chosen])
        self.mean, spread = known.mean(axis=0).filled(0), known.std(axis=0).filled(0)
        self.scale = (spread > 1e-5) / spread.clip(min=1e-5)
        return values

    def _points(self, values: np.ndarray) -> np.ndarray:
        return np.nan_to_num(super()._points(values)).clip(-_MAX_DEVIATIONS, _MAX_DEVIATIONS)


@record
@dataclass(eq=False, kw_only=True)
class TableBlock(GaussianBlock):
    """Nodes' similarity by their own few columns and their neighbours' means of them.

    Training drops what the neighbours do not share, which in a table is much. And a linear model
    cannot bend and combine columns, as trees do.
    """

    n_hops: int = 2
    projection: torch.Tensor | None = None

    def _values(self, source: Source) -> np.ndarray:
        return source.plain().run(Hops(self.n_hops, self.projection, "mean"))

    def _learn_values(self, source: Source, chosen: np.ndarray) -> np.ndarray:
        self.projection = narrowing(source.plain(), WIDEST_TABLE)
        values = self._values(source)
        hops = np.arange(self.n_hops + 1).repeat(values.shape[1] // (self.n_hops + 1))
        even = LinearScaler.learn(values[chosen], hops, 1)
        self.mean, self.scale = even.mean, even.scale * _DECAY**hops
        return values
