"""Encoders without weights of their own, which carry another's rows further or less far."""

from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from skgcl._tensors import Features, HostGraph, SparseMatrix
from skgcl.data import GraphBatch
from skgcl.nn import Encoder

# The share of its own row that a node keeps in a hop. Model files rely on this value.
_KEPT = 0.25
_COLUMNS_AT_ONCE = 64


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


class Hops(Propagation):
    """The features, and beside them the neighbours' mean at each hop, with no loops."""

    def forward(self, graph: GraphBatch) -> Tensor:
        """Return a row per node."""
        hops = [self._project(graph._features)]
        for _ in range(self.n_hops):
            hops.append(_neighbors_mean(Features(hops[-1]), graph, graph.n_nodes))
        return torch.cat(hops, dim=1)

    def _embed_in_pieces(self, graph: HostGraph, nodes: np.ndarray, piece_size: int) -> np.ndarray:
        def extend(n_done: int, rows: Features, piece: GraphBatch, n_rows: int) -> Tensor:
            known = rows.to_dense()
            last = Features(known[:, -rows.width // n_done :])
            return torch.cat([known[:n_rows], _neighbors_mean(last, piece, n_rows)], dim=1)

        layers = [(partial(extend, n_done), 1) for n_done in range(1, self.n_hops + 1)]
        return graph.by_layers([(lambda x, *_: self._project(x), 0), *layers], nodes, piece_size)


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
        hearers = nodes
        for _ in range(self.n_hops - 1):
            hearers = graph.sampler.with_neighbors(hearers)
        reached = graph.sampler.with_neighbors(hearers)
        rows = torch.from_numpy(self.encoder._embed_in_pieces(graph, reached, piece_size))
        step = graph.sampler.normalized(hearers, reached)
        matrix = SparseMatrix.from_scipy(step, rows.device, rows.dtype)
        # A hop treats each column on its own, so they go a few at a time, in place.
        for columns in rows.split(_COLUMNS_AT_ONCE, dim=1):
            smoothed = columns.contiguous()
            for _ in range(self.n_hops):
                smoothed = (matrix @ smoothed).lerp_(smoothed, _KEPT)
            columns.copy_(smoothed)
        return rows.numpy()[np.searchsorted(reached, nodes) if len(nodes) < len(rows) else ...]


def smoothed(encoder: Encoder, n_hops: int) -> Encoder:
    """Return an encoder whose rows go this many hops further."""
    return Smoothed(encoder, n_hops) if n_hops else encoder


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


def _neighbors_mean(rows: Features, graph: GraphBatch, n_rows: int) -> Tensor:
    sources, targets = graph.edge_index
    others = graph._edges.reweighted(graph.edge_weight * (sources != targets))
    return others.averaging.corner(n_rows, len(rows)) @ rows.to_dense()


def _lazy_hop(rows: Features, graph: GraphBatch, n_rows: int) -> Tensor:
    """Keep a share of each row, so that several hops give a mix of near and far."""
    return _hop(rows, graph, n_rows).lerp(rows[:n_rows].to_dense(), _KEPT)
