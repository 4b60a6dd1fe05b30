"""The network that is trained on labels: the encoder, further layers, and a head."""

from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from skgcl._storage import network_record
from skgcl._tasks.tuning._targets import Targets
from skgcl._tensors import Features, HostGraph, edges_of, features_of
from skgcl._utils.random import rand
from skgcl.data import GraphBatch
from skgcl.nn import Encoder
from skgcl.nn._internal import Projection, arguments_of, embed_in_pieces

WIDTH = 64
_DROPOUT = 0.3


def _dropped(rows: Tensor, is_training: bool) -> Tensor:
    if not is_training:
        return rows
    return rows * (rand(*rows.shape, device=rows.device) >= _DROPOUT) / (1 - _DROPOUT)


@network_record
class ResidualEncoder(Encoder):
    """An encoder and residual layers, each of which keeps a node apart from its neighbours' mean.

    A contrastive encoder is shallow and blends the two, which labels often need apart. The layers
    start from its rows, and from those of its input columns that `is_read` marks.
    """

    is_read: Tensor

    def __init__(self, encoder: Encoder, is_read: Tensor, width: int, n_layers: int) -> None:
        super().__init__(encoder.readout.reduce)
        self._arguments = arguments_of(locals())
        self.encoder = encoder
        self.from_rows, self.from_features = (
            nn.Linear(width, WIDTH),
            Projection(len(is_read), WIDTH),
        )
        self.register_buffer("is_read", is_read)
        self.norms = nn.ModuleList(nn.LayerNorm(WIDTH) for _ in range(n_layers))
        self.layers = nn.ModuleList(
            nn.Sequential(nn.Linear(2 * WIDTH, WIDTH), nn.GELU(), nn.Linear(WIDTH, WIDTH))
            for _ in range(n_layers)
        )
        # It starts from a node's own features, and takes in the rest as far as that helps.
        for last in (self.from_rows, *(layer[-1] for layer in self.layers)):  # type: ignore[index]
            for weights in last.parameters():
                nn.init.zeros_(weights)

    def forward(self, graph: GraphBatch) -> Tensor:
        """Return a row per node."""
        rows = self._start(self.encoder(graph), features_of(graph))
        for depth in range(len(self.layers)):
            rows = self._layer(depth, rows, graph, graph.n_nodes)
        return rows

    def _start(self, rows: Tensor, features: Features) -> Tensor:
        return _dropped(self._narrowed(rows) + self._read(features), self.training)

    def _read(self, features: Features) -> Tensor:
        return features @ (self.from_features.weight * self.is_read[:, None])

    def _narrowed(self, rows: Tensor) -> Tensor:
        # Adam moves an output by its input's sum, so wide rows would memorise the labels at once.
        return self.from_rows(F.normalize(rows, p=1))

    def _layer(self, depth: int, rows: Tensor | Features, graph: GraphBatch, n_rows: int) -> Tensor:
        rows = rows if isinstance(rows, Tensor) else rows.to_dense()
        normed = self.norms[depth](rows)
        messages = edges_of(graph).averaging.corner(n_rows, len(rows)) @ normed
        step = self.layers[depth](torch.cat([normed[:n_rows], messages], dim=1))
        return rows[:n_rows] + _dropped(step, self.training)

    def _embed_in_pieces(self, graph: HostGraph, nodes: np.ndarray, piece_size: int) -> np.ndarray:
        reached = nodes
        for _ in self.layers:
            reached = graph.sampler.with_neighbors(reached)
        rows = graph.map_rows(
            self._narrowed, embed_in_pieces(self.encoder, graph, reached, piece_size), piece_size
        )
        rows += graph.by_layers([(self._read, 0)], reached, piece_size)
        layers = [(partial(self._layer, depth), 1) for depth in range(len(self.layers))]
        return graph.with_rows(rows, reached).by_layers(layers, nodes, piece_size)


@network_record
class Head(nn.Module):
    """From the rows of a sample, or of a pair's two ends, to its outputs."""

    def __init__(self, width: int, n_ends: int, n_outputs: int, is_ordered: bool) -> None:
        super().__init__()
        self._arguments = arguments_of(locals())
        self.is_ordered, hidden = is_ordered, min(max(width, WIDTH), 256)
        self.norm = nn.BatchNorm1d(width) if width > WIDTH else nn.LayerNorm(width)
        self.first = nn.Linear(width * (2 * n_ends - 1), hidden)
        self.last = nn.Linear(hidden, n_outputs)

    def forward(self, ends: Tensor) -> Tensor:
        """Map (n_ends, n_samples, width) to (n_samples, n_outputs)."""
        ends = self.norm(ends.flatten(0, 1)).view_as(ends)
        parts = [*ends]
        if len(ends) == 2:
            parts = [
                *(ends if self.is_ordered else (ends.amin(dim=0), ends.amax(dim=0))),
                ends[0] * ends[1],
            ]
        return self.last(_dropped(F.gelu(self.first(torch.cat(parts, dim=1))), self.training))


class Labelled(NamedTuple):
    """A batch of samples with their labels."""

    graph: GraphBatch
    ends: Tensor | None
    """The rows of each sample's node or nodes. None if the samples are the graphs."""
    codes: Tensor
    weights: Tensor
    features: Tensor | None = None
    """The graphs' own columns."""

    @property
    def sample_index(self) -> Tensor:
        """As long as the batch, for the trainer's history."""
        return self.codes


class Supervised(nn.Module):
    """The mean loss of a batch's labels."""

    def __init__(self, body: Encoder, head: Head, targets: Targets) -> None:
        super().__init__()
        self.body, self.head, self.targets = body, head, targets

    def forward(self, batch: Labelled) -> Tensor:
        """Return the loss."""
        graph, ends, codes, weights, features = batch
        rows = self.body.embed_graphs(graph)[None] if ends is None else self.body(graph)[ends]
        rows = rows if features is None else torch.cat([rows, features[None]], dim=2)
        return (self.targets.losses(self.head(rows), codes) * weights).mean()
