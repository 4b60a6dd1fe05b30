"""Similarities of samples, as columns that a linear model can use.

A block keeps some training samples as landmarks, and projects a sample's similarities to them on
their principal components. That is Nystroem's method. scikit-learn's class for it gives a column
for each landmark, and takes a full decomposition to do so.
"""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Self

import numpy as np
import torch
from torch import Tensor

from skgcl._columns import product
from skgcl._features import widened
from skgcl._output._blocks import LinearBlock, Source
from skgcl._storage import record
from skgcl._utils.dense import matmul
from skgcl._utils.subspace import leading_eigenvectors

ROWS_AT_ONCE, _SPARE_VECTORS = 2**10, 64
_LEAST_EIGENVALUE = 1e-3  # A sample's similarity to itself is 1.


@record
@dataclass(frozen=True, eq=False)
class Quantized:
    """A matrix in a byte for each cell."""

    codes: np.ndarray
    units: np.ndarray
    """Each column's."""

    @classmethod
    def of(cls, matrix: np.ndarray) -> Self:
        """Round each column to 255 levels."""
        units = (np.abs(matrix).max(axis=0) / 127).astype(np.float32)
        return cls(np.rint(matrix / np.where(units, units, 1)).astype(np.int8), units)


@dataclass(eq=False, kw_only=True)
class KernelBlock(LinearBlock):
    """Rows whose products are about the samples' centred similarities."""

    components: np.ndarray | Quantized = field(
        default_factory=partial(np.zeros, (0, 0), np.float16)
    )

    def fit(self, source: Source) -> Self:
        self.fit_rows(source)
        return self

    def fit_rows(self, source: Source) -> np.ndarray:
        chosen, pieces = self._learn(source)
        similarities = np.vstack([*pieces])
        self.components = self._stored(_components(similarities[chosen], source.width))
        # In the pieces of :meth:`rows`, since a product's last bits depend on its shape.
        starts = range(ROWS_AT_ONCE, len(similarities), ROWS_AT_ONCE)
        return self._projected(np.split(similarities, starts), len(similarities))

    def rows(self, source: Source) -> np.ndarray:
        return self._projected(self.similarities(source), len(source.samples))

    @abstractmethod
    def similarities(self, source: Source) -> Iterator[np.ndarray]:
        """Yield those of some samples at a time to all landmarks."""

    @abstractmethod
    def _learn(self, source: Source) -> tuple[np.ndarray, Iterator[np.ndarray]]:
        """Keep some samples as landmarks. Return their positions, and all samples' similarities."""

    def _stored(self, components: np.ndarray) -> np.ndarray | Quantized:
        return components.astype(np.float16)

    def _projected(self, pieces: Iterable[np.ndarray], n_rows: int) -> np.ndarray:
        own, rows, stop = self.components, None, 0
        components = widened(own.codes if isinstance(own, Quantized) else own)
        for piece in pieces:
            if rows is None:
                rows = np.empty((n_rows, components.shape[1]), piece.dtype)
            rows[stop : (stop := stop + len(piece))] = product(piece, components)
        return np.asarray(rows) * own.units if isinstance(own, Quantized) else np.asarray(rows)


def _components(similarities: np.ndarray, width: int) -> np.ndarray:
    """Return the map from similarities to at most `width` principal components."""
    means = similarities.mean(axis=0, dtype=np.float64).astype(np.float32)
    similarities -= means
    similarities -= (means - means.mean())[:, None]
    shape = len(similarities), width + _SPARE_VECTORS

    matrix = torch.from_numpy(similarities)

    def multiply(basis: Tensor) -> Tensor:
        return matmul(matrix, basis.float().to(matrix.dtype)).double()

    like = matrix.new_empty(0, dtype=torch.float64)
    values, vectors = leading_eigenvectors(multiply, shape, n_rounds=3, n_products=1, like=like)
    kept = np.flatnonzero(values > _LEAST_EIGENVALUE)[:width]
    components = vectors.numpy()[:, kept] / np.sqrt(values[kept])
    return np.pad(components, [(0, 0), (0, int(not len(kept)))])
