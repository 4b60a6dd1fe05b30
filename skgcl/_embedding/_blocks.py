"""The blocks of columns that an embedding is made of."""

import copy
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import torch

from skgcl._embedding._scaling import GraphScaler, NodeScaler
from skgcl._embedding._smoothing import Alone, Propagation, Smoothed
from skgcl._encoding import GraphEncoding
from skgcl._samples import Place, Samples
from skgcl.data import GraphBatch
from skgcl.exceptions import DivergenceError
from skgcl.nn import Encoder

_POWER_ITERATIONS = 2


class Source(NamedTuple):
    """Some samples, and all that their blocks are computed from."""

    samples: Samples
    encoding: GraphEncoding
    encoder: Encoder
    width: int
    place: Place

    @torch.no_grad()
    def run(self, encoder: Encoder) -> np.ndarray:
        """Return an encoder's row for each sample."""
        # A copy, so that concurrent calls and the user's own changes of mode do not interfere.
        encoder = copy.deepcopy(encoder).to(self.place.device, self.place.dtype).eval()
        rows = self.samples.embed(encoder, self.encoding, self.width, self.place)
        if not np.isfinite([rows.min(), rows.max()]).all():
            raise DivergenceError(
                "The embedding overflowed to infinity or NaN. Bring the features and edge weights "
                "of X to the scale of those seen in fit."
            )
        return rows


@dataclass(eq=False, kw_only=True)
class Block(ABC):
    """One description of the samples. A model file holds the fields."""

    weight: float = 1.0
    scaler: NodeScaler | GraphScaler | None = None
    axes: np.ndarray | None = None
    """Beside other blocks, the map from the scaled rows to their share of the embedding."""

    def fit(self, source: Source) -> Self:
        """Learn whatever :meth:`rows` needs."""
        return self

    @abstractmethod
    def rows(self, source: Source) -> np.ndarray:
        """Return an unscaled row for each sample."""


@dataclass(eq=False, kw_only=True)
class EncoderBlock(Block):
    """The encoder's rows, smoothed further."""

    n_hops: int

    def rows(self, source: Source) -> np.ndarray:
        return source.run(Smoothed(source.encoder, self.n_hops) if self.n_hops else source.encoder)


class OwnBlock(Block):
    """What the encoder makes of each node without its edges."""

    def rows(self, source: Source) -> np.ndarray:
        return source.run(Alone(source.encoder))


@dataclass(eq=False, kw_only=True)
class FeatureBlock(Block):
    """The features, propagated once and then smoothed."""

    n_hops: int
    projection: torch.Tensor | None = None
    """Narrows features that are wider than the embedding."""

    def fit(self, source: Source) -> Self:
        samples, encoding, encoder, width, place = source
        if encoding.nodes.width > width:
            graph = samples.excerpt(encoder, encoding, width, place)
            self.projection = learn_projection(graph, width)
        return self

    def rows(self, source: Source) -> np.ndarray:
        propagation = Propagation(1, self.projection, source.encoder.readout.reduce)
        return source.run(Smoothed(propagation, self.n_hops))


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
