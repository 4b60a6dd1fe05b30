"""An embedding in several parts: the encoder's rows, and what its smoothing would lose."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.linalg
import torch

from skgcl._estimators._output import ROWS_AT_ONCE, GraphScaler, NodeScaler
from skgcl._estimators._smoothing import Alone, Propagation, Smoothed
from skgcl.data import GraphBatch
from skgcl.nn import Encoder

# Runs an encoder on the samples at hand.
Encode = Callable[[Encoder], np.ndarray]

_POWER_ITERATIONS = 2
# Directions with less than this share of the largest variance are rounding.
_NOISE = 1e-7


@dataclass(eq=False)
class Blend:
    """Scales each part, weighs it, and keeps the principal components of all side by side."""

    projection: torch.Tensor | None
    """Narrows features that are wider than the embedding."""
    scalers: dict[str, NodeScaler | GraphScaler]
    axes: dict[str, np.ndarray]
    """For each part, the map from its scaled rows to its share of the embedding."""

    @classmethod
    def learn(
        cls,
        parts: dict[str, np.ndarray],
        weights: dict[str, float],
        projection: torch.Tensor | None,
        on_collection: bool,
    ) -> Self:
        """Learn from each part's rows for some training samples."""
        kind = GraphScaler if on_collection else NodeScaler
        scalers = {name: kind.learn(_tamed(rows, kind)) for name, rows in parts.items()}
        shares = {name: weights[name] / np.linalg.norm([*weights.values()]) for name in parts}
        scaled = [shares[name] * _scaled(rows, scalers[name]) for name, rows in parts.items()]
        axes = _principal_axes(np.hstack(scaled, dtype=np.float32), parts["encoder"].shape[1])
        blocks = np.split(axes, np.cumsum([rows.shape[1] for rows in scaled])[:-1])
        pairs = zip(parts, blocks, strict=True)
        return cls(projection, scalers, {n: (shares[n] * b).astype("f") for n, b in pairs})

    def embed(self, encode: Encode, encoder: Encoder, n_hops: int) -> np.ndarray:
        """Return a row for each sample, holding one part's rows at a time."""
        embedding = None
        for name, axes in self.axes.items():
            rows = encode(part_encoder(name, encoder, n_hops, self.projection))
            if embedding is None:
                embedding = np.zeros((len(rows), axes.shape[1]), rows.dtype)
            for start in range(0, len(rows), ROWS_AT_ONCE):
                piece = slice(start, start + ROWS_AT_ONCE)
                embedding[piece] += _scaled(rows[piece], self.scalers[name]) @ axes
            del rows
        return np.asarray(embedding)


def part_encoder(
    name: str, encoder: Encoder, n_hops: int, projection: torch.Tensor | None = None
) -> Encoder:
    """Return what computes the part "encoder", "own" or "features"."""
    if name == "features":
        return Smoothed(Propagation(1, projection, encoder.readout.reduce), n_hops)
    if name == "own":
        return Alone(encoder)
    return Smoothed(encoder, n_hops) if n_hops else encoder


def learn_projection(graph: GraphBatch, width: int) -> torch.Tensor:
    """Return about the `width` directions in which the features vary most after two hops."""
    start = np.random.RandomState(0).standard_normal((graph.n_features, width))
    axes = torch.tensor(start, dtype=torch.float32, device=graph.device)
    for _ in range(_POWER_ITERATIONS):
        with torch.enable_grad():
            rows = Propagation(2, axes.requires_grad_(), "sum")(graph)
            # This gradient is the covariance times the axes, with no dense feature matrix.
            (product,) = torch.autograd.grad(rows, axes, rows.detach())
        axes = torch.linalg.qr(product).Q
    return axes.cpu().contiguous()


def _tamed(rows: np.ndarray, kind: type) -> np.ndarray:
    """Take the root of pooled columns, which are counts of a kind and have long tails."""
    return np.sign(rows) * np.sqrt(np.abs(rows)) if kind is GraphScaler else rows


def _scaled(rows: np.ndarray, scaler: NodeScaler | GraphScaler) -> np.ndarray:
    return scaler.transform(_tamed(rows, type(scaler))).astype(rows.dtype)


def _principal_axes(rows: np.ndarray, width: int) -> np.ndarray:
    """Span the rows' `width` strongest directions, in columns of about equal variance."""
    is_wide = len(rows) < rows.shape[1]
    variances, directions = scipy.linalg.eigh(
        rows @ rows.T if is_wide else rows.T @ rows, driver="evd"
    )
    kept = np.flatnonzero(variances > _NOISE * variances[-1])[::-1][:width]
    axes = directions[:, kept]
    if is_wide:
        axes = rows.T @ axes / np.sqrt(variances[kept])
    # A solver's signs are arbitrary, and would make near-equal fits look unrelated.
    axes *= np.sign(np.random.RandomState(0).standard_normal(len(axes)) @ axes)
    # Unrotated, a StandardScaler after this would raise the weakest directions to the strongest.
    rotation, _ = np.linalg.qr(np.random.RandomState(0).standard_normal((width, len(kept))))
    return axes @ rotation.T
