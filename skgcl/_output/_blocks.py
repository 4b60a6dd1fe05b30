"""The blocks of columns that an embedding is made of."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple, Self, TypeVar

import numpy as np
import torch

from skgcl._features import (
    Communities,
    CommunityInput,
    FeatureInput,
    InputBlock,
    InputEncoding,
    ProfileInput,
)
from skgcl._output._scaling import LENGTHS, SCALERS, LinearScaler, Scaler
from skgcl._output._smoothing import Alone, Hops, Propagation, smoothed
from skgcl._runtime import without_autocast
from skgcl._samples import Embeddable, Encoded, Placement
from skgcl._storage import record
from skgcl._tensors import edges_of, features_of, times
from skgcl._utils.buffers import column_runs
from skgcl.data import GraphBatch
from skgcl.exceptions import DivergenceError
from skgcl.nn import Encoder

B = TypeVar("B", bound=InputBlock)

_POWER_ITERATIONS = 2
_MIN_HOP_WIDTH = 32
_LEAK = 0.25
_KNOWN = ("skgcl.", "torch.nn.")


class Source(NamedTuple):
    """Some samples, and all that their blocks are computed from."""

    samples: Embeddable
    encoding: InputEncoding
    encoder: Encoder
    width: int
    placement: Placement
    latest: list[Encoded] | None = None
    """Holds the graphs as the last block had them encoded, which the next may use too."""
    projections: dict[Hashable, torch.Tensor] | None = None
    """Those that :func:`narrowing` has learnt from these samples."""

    def plain(self) -> Self:
        """Return the source without the structure that has joined its features."""
        return self._replace(encoding=self.encoding.plain())

    def only(self, block: InputBlock) -> Self:
        """Return the source with one block of input."""
        return self._replace(encoding=self.encoding.only(block))

    def find(self, cls: type[B]) -> B:
        """Return a block of the input that has to be there."""
        if (block := self.encoding.find(cls)) is None:
            raise ValueError(f"The input has no block of {cls.name}.")
        return block

    @torch.no_grad()
    def run(self, encoder: Encoder) -> np.ndarray:
        """Return an encoder's row for each sample."""
        if not _is_ready(encoder, self.placement):
            encoder = copy.deepcopy(encoder).to(self.placement.device, self.placement.dtype).eval()
        latest = [] if self.latest is None else self.latest
        if not latest or latest[0].encoding is not self.encoding:
            latest.clear()  # First, so that two are never held.
            latest.append(Encoded(self.samples.packed, self.encoding, self.placement))
        with without_autocast(self.placement.device):
            rows = self.samples.embed(encoder, latest[0], self.width, self.placement)
        if not np.isfinite([rows.min(), rows.max()]).all():
            raise DivergenceError(
                "The embedding overflowed to infinity or NaN. Bring the features and edge weights "
                "of X to the scale of those seen in fit."
            )
        return rows


def has_known_layers(encoder: Encoder) -> bool:
    """Tell whether all of an encoder is skgcl's or torch's, so that a run changes nothing in it."""
    return all(type(each).__module__.startswith(_KNOWN) for each in encoder.modules())


def _is_ready(encoder: Encoder, placement: Placement) -> bool:
    """Tell whether an encoder can run as it is. The user may have changed its mode or device."""
    tensors = [t for t in (*encoder.parameters(), *encoder.buffers()) if t.is_floating_point()]
    return (
        all((each.device, each.dtype) == (placement.device, placement.dtype) for each in tensors)
        and not any(each.training for each in encoder.modules())
        and has_known_layers(encoder)
    )


@dataclass(eq=False, kw_only=True)
class Block(ABC):
    """One description of the samples. A model file holds the fields."""

    weight: float = 1.0
    scaler: Scaler | None = None
    max_length: float | None = None
    """Scaled rows that are longer are cut to this."""
    axes: np.ndarray | None = None
    """Beside other blocks, the map from the scaled rows to their share of the embedding."""

    def fit(self, source: Source) -> Self:
        """Learn whatever :meth:`rows` needs."""
        return self

    @abstractmethod
    def rows(self, source: Source) -> np.ndarray:
        """Return an unscaled row for each sample."""

    def fit_rows(self, source: Source) -> np.ndarray:
        """Fit, and return the rows of the same samples."""
        return self.fit(source).rows(source)

    def learn_scaler(self, rows: np.ndarray, kind: str, is_joined: bool) -> Scaler:
        """Return the scaling that suits these rows of some kind of sample."""
        return SCALERS[kind].learn(rows, is_joined)

    def scaled(self, rows: np.ndarray) -> np.ndarray:
        """Apply that scaling."""
        scaled = rows if self.scaler is None else self.scaler.transform(rows)
        if self.max_length is not None:
            lengths = np.linalg.norm(scaled, axis=1, keepdims=True)
            scaled = scaled * (self.max_length / np.maximum(lengths, self.max_length))
        return scaled.astype(rows.dtype, copy=False)


class LinearBlock(Block):
    """A block whose rows are scaled all alike, since their lengths and directions both count."""

    def learn_scaler(self, rows: np.ndarray, kind: str, is_joined: bool) -> Scaler:
        return LinearScaler.learn(rows, np.zeros(rows.shape[1], int), LENGTHS[kind])


@record
@dataclass(eq=False, kw_only=True)
class EncoderBlock(Block):
    """The encoder's rows, smoothed further."""

    n_hops: int

    def rows(self, source: Source) -> np.ndarray:
        return source.run(smoothed(source.encoder, self.n_hops))


@record
class OwnBlock(Block):
    """What the encoder makes of each node without its edges."""

    def rows(self, source: Source) -> np.ndarray:
        return source.run(Alone(source.encoder))


@record
@dataclass(eq=False, kw_only=True)
class InputRowBlock(Block):
    """Each node's own input, of which training drops what the neighbours do not share.

    A few columns go through a random layer, so that a linear model can bend and combine them.
    """

    projection: torch.Tensor | None = None
    is_expanded: bool = False

    def fit(self, source: Source) -> Self:
        self.is_expanded = 2 * source.plain().encoding.width <= source.width
        if self.is_expanded:
            weights = np.random.RandomState(0).standard_normal(
                (source.encoding.width, source.width)
            )
            self.projection = torch.tensor(weights, dtype=torch.float32, device="cpu")
        else:
            self.projection = narrowing(source.plain(), source.width)
        return self

    def rows(self, source: Source) -> np.ndarray:
        layer = Propagation(0, self.projection, source.encoder.readout.reduce)
        if not self.is_expanded:
            return source.plain().run(layer)
        rows = source.run(layer)
        return np.maximum(rows, _LEAK * rows, out=rows)


@record
@dataclass(eq=False, kw_only=True)
class FeatureBlock(Block):
    """The features, propagated once and then smoothed."""

    n_hops: int
    projection: torch.Tensor | None = None
    """Narrows features that are wider than the embedding."""

    def fit(self, source: Source) -> Self:
        self.projection = narrowing(source.plain(), source.width)
        return self

    def rows(self, source: Source) -> np.ndarray:
        propagation = Propagation(1, self.projection, source.encoder.readout.reduce)
        return source.plain().run(smoothed(propagation, self.n_hops))


@record
@dataclass(eq=False, kw_only=True)
class HopBlock(Block):
    """The features, the mean of the neighbours', the mean of theirs and so on, kept apart."""

    n_hops: int
    projection: torch.Tensor | None = None

    def fit(self, source: Source) -> Self:
        if self.projection is None:
            share = max(source.width // (self.n_hops + 1), min(source.width, _MIN_HOP_WIDTH))
            self.projection = narrowing(source.plain(), share)
        return self

    def rows(self, source: Source) -> np.ndarray:
        return source.plain().run(Hops(self.n_hops, self.projection, source.encoder.readout.reduce))

    def learn_scaler(self, rows: np.ndarray, kind: str, is_joined: bool) -> Scaler:
        # Scaling each row by its length would lose how far a node is from its neighbours.
        hops = np.arange(rows.shape[1]) * (self.n_hops + 1) // rows.shape[1]
        return LinearScaler.learn(rows, hops, LENGTHS[kind])


@record
@dataclass(eq=False, kw_only=True)
class CommunityBlock(Block):
    """Where the nodes lie in the fitted graph, smoothed."""

    n_hops: int
    communities: Communities | None = None
    """None if the encoding holds them."""

    def fit(self, source: Source) -> Self:
        graph = source.encoding.weighted(source.samples.graph)
        if source.encoding.weighting.relations is not None and len(graph.node_types) > 1:
            self.communities = Communities.learn(graph).widened(graph)
        elif source.encoding.find(CommunityInput) is None:
            self.communities = Communities.learn(graph)
        return self

    def rows(self, source: Source) -> np.ndarray:
        communities = self.communities or source.find(CommunityInput).communities
        places = Propagation(0, None, source.encoder.readout.reduce)
        return source.only(CommunityInput(communities)).run(smoothed(places, self.n_hops))


class PlainBlock(LinearBlock):
    """One block of input, as it is."""

    @abstractmethod
    def input(self, source: Source) -> InputBlock:
        """Return that block."""

    def rows(self, source: Source) -> np.ndarray:
        unchanged = Propagation(0, None, source.encoder.readout.reduce)
        return source.only(self.input(source)).run(unchanged)


@record
class ProfileBlock(PlainBlock):
    """What each node's own edges and events add up to."""

    def input(self, source: Source) -> InputBlock:
        return source.find(ProfileInput)


@record
@dataclass(eq=False, kw_only=True)
class OwnFeatureBlock(PlainBlock):
    """A dated sample's own features. Propagated, those of long ago would count like today's."""

    projection: torch.Tensor | None = None

    def fit(self, source: Source) -> Self:
        self.projection = narrowing(source.only(self.input(source)), source.width)
        return self

    def input(self, source: Source) -> InputBlock:
        return source.find(FeatureInput)

    def rows(self, source: Source) -> np.ndarray:
        narrowed = Propagation(0, self.projection, source.encoder.readout.reduce)
        return source.only(self.input(source)).run(narrowed)


def narrowing(source: Source, width: int) -> torch.Tensor | None:
    """Return a projection for features that are wider than this."""
    if source.encoding.width <= width:
        return None
    known = {} if source.projections is None else source.projections
    if (key := (width, *source.encoding.slices)) not in known:
        samples, encoding, encoder, *_ = source
        known[key] = learn_projection(
            samples.excerpt(encoder, encoding, source.width, source.placement), width
        )
    return known[key]


def learn_projection(graph: GraphBatch, width: int) -> torch.Tensor:
    """Return about the `width` directions in which the features vary most after two hops."""
    start = np.random.RandomState(0).standard_normal((graph.n_features, width))
    axes = torch.tensor(start, dtype=torch.float32, device=graph.device)
    features, step = features_of(graph).base, edges_of(graph).normalized
    back = features.T if isinstance(features, torch.Tensor) else features.transposed
    for _ in range(_POWER_ITERATIONS):
        # The covariance times the axes, with no dense feature matrix.
        for columns in column_runs(graph.n_nodes, axes):
            rows = step @ (step @ times(features, axes[:, columns].contiguous()))
            axes[:, columns] = times(back, step.transposed @ (step.transposed @ rows))
        axes = torch.linalg.qr(axes).Q
    return axes.cpu().contiguous()
