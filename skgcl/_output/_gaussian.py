"""Gaussian kernels on a few numbers for each sample."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, ClassVar

import numpy as np
import torch
from sklearn.metrics.pairwise import euclidean_distances

from skgcl._columns import product
from skgcl._features import RoleInput
from skgcl._output._blocks import Source, narrowing
from skgcl._output._joining import some_of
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
    _landmark_type: ClassVar[type] = np.float32

    def similarities(self, source: Source) -> Iterator[np.ndarray]:
        return self._compared(self._values(source), source.placement.dtype)

    @abstractmethod
    def _values(self, source: Source) -> np.ndarray:
        """Return each sample's numbers."""

    @abstractmethod
    def _learn_values(self, source: Source) -> tuple[np.ndarray, np.ndarray]:
        """Learn their mean and scale. Return them too, and the positions of the landmarks."""

    def _points(self, values: np.ndarray) -> np.ndarray:
        return (values - self.mean) * self.scale

    def _learn(self, source: Source) -> tuple[np.ndarray, Iterator[np.ndarray]]:
        values, chosen = self._learn_values(source)
        self.landmarks = self._points(values[chosen]).astype(self._landmark_type)
        distances = euclidean_distances(self.landmarks.astype(np.float64), squared=True)
        self.gamma = 1 / float(np.median(np.append(distances[distances > 1e-6], 1)))
        return chosen, self._compared(values, source.placement.dtype)

    def _compared(self, values: np.ndarray, dtype: torch.dtype) -> Iterator[np.ndarray]:
        # With two more columns, one product gives all exponents.
        others = self.landmarks.astype(np.float64)
        others = self.gamma * np.vstack(
            [2 * others.T, -np.square(others).sum(1), -np.ones(len(others))]
        )
        for start in range(0, len(values), ROWS_AT_ONCE):
            points = self._points(values[start : start + ROWS_AT_ONCE])
            points = np.column_stack([points, np.ones(len(points)), np.square(points).sum(axis=1)])
            yield torch.from_numpy(product(points, others)).to(dtype).clamp_(max=0).exp_().numpy()


@record
@dataclass(eq=False, kw_only=True)
class DescriptorBlock(GaussianBlock):
    """Molecules' similarity by RDKit's descriptors."""

    names: tuple[str, ...] = ()
    _landmark_type = np.float16  # They lie within a few deviations.

    def _values(self, source: Source) -> np.ndarray:
        if source.samples.kind != "graphs":  # An atom is an average molecule.
            return np.full((len(source.samples), len(self.names)), np.nan, np.float32)
        return np.arcsinh(descriptors(source.samples.packed, self.names), dtype=np.float64)

    def _learn_values(self, source: Source) -> tuple[np.ndarray, np.ndarray]:
        self.names = descriptor_names()
        values, chosen = self._values(source), some_of(len(source.samples), _N_LANDMARKS)
        known = np.ma.masked_invalid(values[chosen])
        self.mean, spread = known.mean(axis=0).filled(0), known.std(axis=0).filled(0)
        self.scale = (spread > 1e-5) / spread.clip(min=1e-5)
        return values, chosen

    def _points(self, values: np.ndarray) -> np.ndarray:
        return np.nan_to_num(super()._points(values)).clip(-_MAX_DEVIATIONS, _MAX_DEVIATIONS)


@record
@dataclass(eq=False, kw_only=True)
class TableBlock(GaussianBlock):
    """Nodes' similarity by their own few columns and degree, and their neighbours' means of those.

    Training drops what the neighbours do not share, which in a table is much. And a linear model
    cannot bend and combine columns, as trees do.
    """

    n_hops: int = 2
    projection: torch.Tensor | None = None
    roles: RoleInput | None = None

    def _values(self, source: Source) -> np.ndarray:
        roles: Any = self.roles
        log_degree = torch.eye(roles.width, 1, dtype=torch.float32, device="cpu")
        parts = [
            source.plain().run(Hops(self.n_hops, self.projection, "mean")),
            source.only(roles).run(Hops(self.n_hops, log_degree, "mean")),
        ]
        by_hop = [each.reshape(len(each), self.n_hops + 1, -1) for each in parts]
        return np.concatenate(by_hop, axis=2).reshape(len(source.samples), -1)

    def _learn_values(self, source: Source) -> tuple[np.ndarray, np.ndarray]:
        self.projection = narrowing(source.plain(), WIDEST_TABLE)
        self.roles = RoleInput.learn(source.encoding.weighted(source.samples.graph))
        values = self._values(source)
        hops = np.arange(self.n_hops + 1).repeat(values.shape[1] // (self.n_hops + 1))
        even = LinearScaler.learn(values, hops, 1)
        self.mean, self.scale = even.mean, even.scale * _DECAY**hops
        # Evenly along one direction, so that the order of the table does not matter.
        direction = np.random.RandomState(0).standard_normal(len(hops)) * self.scale
        steps = np.linspace(0, len(values) - 1, min(len(values), _N_LANDMARKS)).astype(int)
        return values, np.argsort(values @ direction)[steps]
