"""Encoders without weights of their own, which carry another's rows further or less far."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from skgcl._tensors import Features, HostGraph
from skgcl.data import GraphBatch
from skgcl.nn import Encoder

# The share of its own row that a node keeps in a hop. Model files rely on this value.
_KEPT = 0.25


class Propagation(Encoder):
    """GCN's propagation, repeated, with a fixed projection or none."""

    projection: Tensor | None

    def __init__(self, n_hops: int, projection: Tensor | None, readout: str) -> None:
        super().__init__(readout)
        self.n_hops = n_hops
        self.register_buffer("projection", projection, persistent=False)

    @property
    def _arguments(self) -> dict[str, Any]:
        return {
            "n_hops": self.n_hops,
            "projection": self.projection,
            "readout": self.readout.reduce,
        }

    def forward(self, graph: GraphBatch) -> Tensor:
        """Return a row per node."""
        nodes = self._project(graph._features)
        for _ in range(self.n_hops):
            nodes = graph._edges.normalized @ nodes
        return nodes

    def _embed_in_pieces(self, graph: HostGraph, nodes: np.ndarray, piece_size: int) -> np.ndarray:
        layers = [(lambda rows, *_: self._project(rows), 0), *[(_hop, 1)] * self.n_hops]
        return graph.by_layers(layers, nodes, piece_size)

    def _project(self, features: Features) -> Tensor:
        return features.to_dense() if self.projection is None else features @ self.projection


class Smoothed(Encoder):
    """An encoder's rows, mixed with those of the neighbours, again and again."""

    def __init__(self, encoder: Encoder, n_hops: int) -> None:
        super().__init__(encoder.readout.reduce)
        self.encoder, self.n_hops = encoder, n_hops

    def forward(self, graph: GraphBatch) -> Tensor:
        """Return a row per node."""
        nodes = self.encoder(graph)
        for _ in range(self.n_hops):
            nodes = _lazy_hop(Features(nodes), graph, len(nodes))
        return nodes

    def _embed_in_pieces(self, graph: HostGraph, nodes: np.ndarray, piece_size: int) -> np.ndarray:
        reached = nodes
        for _ in range(self.n_hops):
            reached = graph.sampler.with_neighbors(reached)
        graph = graph.with_rows(self.encoder._embed_in_pieces(graph, reached, piece_size), reached)
        return graph.by_layers([(_lazy_hop, 1)] * self.n_hops, nodes, piece_size)


class Alone(Encoder):
    """What an encoder makes of each node without its edges."""

    def __init__(self, encoder: Encoder) -> None:
        super().__init__(encoder.readout.reduce)
        self.encoder = encoder

    def forward(self, graph: GraphBatch) -> Tensor:
        """Return a row per node."""
        return self.encoder(graph.with_edge_weight(torch.zeros_like(graph.edge_weight)))

    def _embed_in_pieces(self, graph: HostGraph, nodes: np.ndarray, piece_size: int) -> np.ndarray:
        return self.encoder._embed_in_pieces(graph.without_edges(), nodes, piece_size)


def _hop(rows: Features, graph: GraphBatch, n_rows: int) -> Tensor:
    return graph._edges.normalized.corner(n_rows, len(rows)) @ rows.to_dense()


def _lazy_hop(rows: Features, graph: GraphBatch, n_rows: int) -> Tensor:
    """Keep a share of each row, so that several hops give a mix of near and far."""
    return _hop(rows, graph, n_rows).lerp(rows[:n_rows].to_dense(), _KEPT)
