"""Scaling that lets a linear model with default settings follow an encoder directly.

Such a model's penalty is only right for inputs of a certain length. The lengths here put
``LogisticRegression(C=1)`` near a tuned one on validation splits of several benchmarks.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from skgcl._columns import product
from skgcl._storage import record

_NODE_LENGTH = 2.5
_GRAPH_LENGTH = 2.0
# Differences this small, relative to the values, are float32 rounding and must not be magnified.
_NOISE = 1e-4
_TINY = 1e-30  # Smaller squares vanish in float32.


@record
@dataclass(eq=False)
class NodeScaler:
    """Centres nodes and evens out their lengths, which mostly reflect degree."""

    mean: np.ndarray
    floor: float
    length: float

    @classmethod
    def learn(cls, embedding: np.ndarray, is_joined: bool = False) -> Self:
        """Learn from the training nodes' rows."""
        mean = embedding.mean(axis=0, dtype=np.float64)
        mean_square = _square_lengths(embedding - mean).mean()
        # Negligible in a wide embedding. In one of 2 or 3 columns, length is information, and
        # this keeps the points off a sphere.
        softness = 2 / embedding.shape[1]
        floor = softness * mean_square + _NOISE**2 * (mean @ mean) or 1.0
        return cls(mean, floor, _NODE_LENGTH * np.sqrt(1 + softness))

    def transform(self, embedding: np.ndarray) -> np.ndarray:
        """Return the scaled rows."""
        centred = embedding - self.mean.astype(embedding.dtype)
        if np.isinf(squares := _square_lengths(centred)).any() or self.floor < _TINY:
            squares = _square_lengths(centred.astype(np.float64))
        factors = self.length / np.sqrt(squares.astype(np.float64) + self.floor)
        centred *= factors.astype(centred.dtype)[:, None]
        return centred


@record
@dataclass(eq=False)
class GraphScaler:
    """Standardises graphs' columns and damps the few directions that dominate them.

    Pooled columns all grow with a graph's size, which leaves a solver badly conditioned. The map
    is linear, so size is still there to be read.
    """

    mean: np.ndarray
    matrix: np.ndarray
    takes_roots: bool = False
    """Pooled columns are counts of a kind, whose long tails would swamp another block."""

    @classmethod
    def learn(cls, embedding: np.ndarray, is_joined: bool = False) -> Self:
        """Learn from the training graphs' rows."""
        embedding = _roots(embedding) if is_joined else embedding
        mean = embedding.mean(axis=0, dtype=np.float64)
        centred = embedding - mean
        spread = centred.std(axis=0)
        # A column that is constant here may vary in a new graph, and must not then swamp the rest.
        spread[spread < 1e-3 * spread.mean()] = spread.mean()
        spread += 1e-3 * spread.mean() + _NOISE * np.abs(mean).mean() or 1.0
        centred /= spread
        variances, directions = np.linalg.eigh(centred.T @ centred / len(centred))
        # Full whitening would divide by the variances alone, and raise noise to their level.
        gains = 1 / np.sqrt(variances + 1)
        length = np.sqrt(max((variances * gains**2).sum(), 0.5))
        matrix = (directions * gains) @ directions.T / spread[:, None] * _GRAPH_LENGTH / length
        return cls(mean, matrix.astype(np.float32) if is_joined else matrix, is_joined)

    def transform(self, embedding: np.ndarray) -> np.ndarray:
        """Return the scaled rows."""
        rows = _roots(embedding) if self.takes_roots else embedding
        return product(rows - self.mean, self.matrix)


@record
@dataclass(eq=False)
class LinearScaler:
    """Centres rows, and gives each group of columns the same spread."""

    mean: np.ndarray
    scale: np.ndarray

    @classmethod
    def learn(cls, rows: np.ndarray, groups: np.ndarray, length: float) -> Self:
        """Learn to bring the rows to this mean length. `groups` numbers each column's."""
        mean = rows.mean(axis=0, dtype=np.float64)
        spreads = np.sqrt(np.bincount(groups, rows.var(axis=0, dtype=np.float64)))
        varies = spreads > _NOISE * np.sqrt(np.bincount(groups, mean**2))
        scale = np.where(varies, length / np.sqrt(varies.sum() or 1), 0) / np.where(
            varies, spreads, 1
        )
        return cls(mean, scale[groups])

    def transform(self, rows: np.ndarray) -> np.ndarray:
        """Return the scaled rows."""
        return (rows - self.mean.astype(rows.dtype)) * self.scale.astype(rows.dtype)


Scaler = NodeScaler | GraphScaler | LinearScaler
SCALERS: dict[str, type[NodeScaler | GraphScaler]] = {"nodes": NodeScaler, "graphs": GraphScaler}
LENGTHS = {"nodes": _NODE_LENGTH, "graphs": _GRAPH_LENGTH}


def _roots(rows: np.ndarray) -> np.ndarray:
    return np.sign(rows) * np.sqrt(np.abs(rows))


def _square_lengths(rows: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", rows, rows)
