"""Encoders without weights of their own, which carry another's rows further or less far."""

from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor

from skgcl._storage import network_record
from skgcl._tensors import (
    ENTRIES_AT_ONCE,
    Features,
    HostGraph,
    Sampler,
    edges_of,
    features_of,
    spreading,
)
from skgcl._utils.buffers import COLUMNS_AT_ONCE, column_runs, empty
from skgcl.data import GraphBatch
from skgcl.nn import Encoder
from skgcl.nn._internal import embed_in_pieces

# The share of its own row that a node keeps in a hop. Model files rely on this value.
_KEPT = 0.25


class Fixed(Encoder):
    """An encoder that is never trained itself."""

    def __init__(self, readout: str) -> None:
        super().__init__(readout)
        self.eval()


@network_record
class Propagation(Fixed):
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
        nodes = self._project(features_of(graph))
        for _ in range(self.n_hops):
            nodes = edges_of(graph).normalized @ nodes
        return nodes

    def _embed_in_pieces(self, graph: HostGraph, nodes: np.ndarray, piece_size: int) -> np.ndarray:
        hops = [(Features.to_dense, "normalized")] * self.n_hops
        return graph.by_layers([(self._project, 0), *hops], nodes, piece_size)

    def _project(self, features: Features) -> Tensor:
        return features.to_dense() if self.projection is None else features @ self.projection


class Hops(Propagation):
    """The features, and beside them the neighbours' mean at each hop, with no loops."""

    def forward(self, graph: GraphBatch) -> Tensor:
        """Return a row per node."""
        hops, (sources, targets) = [self._project(features_of(graph))], graph.edge_index
        others = edges_of(graph).reweighted(graph.edge_weight * (sources != targets))
        for _ in range(self.n_hops):
            hops.append(others.averaging @ hops[-1])
        return torch.cat(hops, dim=1)

    def _embed_in_pieces(self, graph: HostGraph, nodes: np.ndarray, piece_size: int) -> np.ndarray:
        needed = [nodes]
        for _ in range(self.n_hops):
            needed.insert(0, graph.sampler.with_neighbors(needed[0]))
        rows = graph.by_layers([(self._project, 0)], needed[0], piece_size)
        hops = [_some(rows, needed[0], nodes)]
        for below, above in pairwise(needed):
            rows = graph.by_layers([(Features.to_dense, "mean")], above, piece_size, (rows, below))
            hops.append(_some(rows, above, nodes))
        return np.hstack(hops)


class Smoothed(Fixed):
    """An encoder's rows, mixed with those of the neighbours, again and again."""

    def __init__(self, encoder: Encoder, n_hops: int) -> None:
        super().__init__(encoder.readout.reduce)
        self.encoder, self.n_hops = encoder, n_hops

    def forward(self, graph: GraphBatch) -> Tensor:
        """Return a row per node."""
        nodes = self.encoder(graph)
        smooth = empty(nodes.shape, nodes)
        for columns in column_runs(len(nodes), nodes):
            rows = nodes[:, columns].contiguous()
            for _ in range(self.n_hops):
                rows = (edges_of(graph).normalized @ rows).lerp_(rows, _KEPT)
            smooth[:, columns] = rows
        return smooth

    def _embed_in_pieces(self, graph: HostGraph, nodes: np.ndarray, piece_size: int) -> np.ndarray:
        receivers = nodes
        for _ in range(self.n_hops - 1):
            receivers = graph.sampler.with_neighbors(receivers)
        reached = graph.sampler.with_neighbors(receivers)
        rows = embed_in_pieces(self.encoder, graph, reached, piece_size)
        _smooth(torch.from_numpy(rows), graph.sampler, receivers, reached, self.n_hops)
        return _some(rows, reached, nodes)


def _smooth(
    rows: Tensor, sampler: Sampler, receivers: np.ndarray, nodes: np.ndarray, n_hops: int
) -> None:
    """Take hops in place. The other nodes' rows go stale, too far out to matter."""
    pieces = spreading(sampler, "normalized", receivers, nodes, ENTRIES_AT_ONCE, rows.dtype)
    steps = [spread.keeping(_KEPT) for _, spread in pieces]
    # A hop treats each column on its own, so a few at a time go back and forth between two buffers.
    buffers = empty((2, len(rows) * min(rows.shape[1], COLUMNS_AT_ONCE)), rows)
    for columns in rows.split(COLUMNS_AT_ONCE, dim=1):
        before, after = (each[: columns.numel()].view(columns.shape) for each in buffers)
        before.copy_(columns)
        if len(receivers) < len(nodes):
            after.copy_(columns)
        for _ in range(n_hops):
            for spread in steps:
                after[spread.places] = spread @ before
            before, after = after, before
        columns.copy_(before)


def smoothed(encoder: Encoder, n_hops: int) -> Encoder:
    """Return an encoder whose rows go this many hops further."""
    return Smoothed(encoder, n_hops) if n_hops else encoder


class Alone(Fixed):
    """What an encoder makes of each node without its edges."""

    def __init__(self, encoder: Encoder) -> None:
        super().__init__(encoder.readout.reduce)
        self.encoder = encoder

    def forward(self, graph: GraphBatch) -> Tensor:
        """Return a row per node."""
        return self.encoder(graph.with_edge_weight(torch.zeros_like(graph.edge_weight)))

    def _embed_in_pieces(self, graph: HostGraph, nodes: np.ndarray, piece_size: int) -> np.ndarray:
        return embed_in_pieces(self.encoder, graph.without_edges(), nodes, piece_size)


def _some(rows: np.ndarray, nodes: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Return the rows of some of these sorted nodes."""
    return rows if len(wanted) == len(nodes) else rows[np.searchsorted(nodes, wanted)]
