"""The cache of rows, which makes asking for a graph's nodes again a look-up."""

import zlib
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import torch

from skgcl._graph import N_FOLDS, GraphRecord, edge_checksum, without_fold
from skgcl._output import FittedModel, has_known_layers
from skgcl._samples import GraphSize, NodeSamples, Placement
from skgcl._tensors import Sampler
from skgcl.exceptions import DivergenceError
from skgcl.nn._internal import reach

# From one part in this many, the nodes within reach cost about as much as all.
_FAR = 8
# More would push the fits themselves out of a graph's cache.
_MAX_SHARED_BYTES = 2**27


class _Entry(NamedTuple):
    checksum: int
    """That of the weights, since ``encoder_`` is the user's to train further."""
    rows: dict[int | None, np.ndarray]
    """All nodes' rows: on the graph itself under None, and else on the graph without a fold."""


# For each model, the entry of one graph. It ends with either.
_ENTRIES: WeakKeyDictionary[FittedModel, WeakKeyDictionary[GraphRecord, _Entry]]
_ENTRIES = WeakKeyDictionary()


@dataclass(frozen=True)
class RowCache:
    """One model's rows of one graph's nodes."""

    model: FittedModel
    graph: GraphRecord
    placement: Placement
    max_bytes: float
    """The most that the graph's own rows may take, to be kept."""

    def recall(self, nodes: np.ndarray) -> np.ndarray | None:
        """Return some nodes' rows, if all are kept."""
        entry = self._find()
        return None if entry is None or None not in entry.rows else entry.rows[None].take(nodes, 0)

    def of_nodes(self, nodes: np.ndarray) -> np.ndarray:
        """Return some nodes' rows. If all nodes' cost little more, compute those, and keep them."""
        may_keep = self._n_bytes <= self.max_bytes and has_known_layers(self.model.encoder)
        if may_keep and self._is_worth_all(nodes):
            with suppress(DivergenceError):  # It may lie with nodes that were not asked for.
                return self.of_all().take(nodes, 0)
        return self._embed(None, nodes)

    def of_all(self) -> np.ndarray:
        """Return all nodes' rows, which must not be changed."""
        return self._embed(None) if self._n_bytes > self.max_bytes else self._kept(None)

    def without_fold(self, fold: int, nodes: np.ndarray) -> np.ndarray:
        """Return some nodes' rows on the graph without a fold of its pairs."""
        if N_FOLDS * self._n_bytes > _MAX_SHARED_BYTES:
            return self._embed(fold, nodes)
        return self._kept(fold)[nodes]

    @property
    def _n_bytes(self) -> int:
        return 4 * self.model.width * self.graph.n_nodes

    def _embed(self, fold: int | None, nodes: np.ndarray | None = None) -> np.ndarray:
        graph = self.graph if fold is None else without_fold(self.graph, fold)
        return self.model.embed(NodeSamples.on(graph, nodes), self.placement)

    def _find(self) -> _Entry | None:
        entry = _ENTRIES[self.model].get(self.graph) if self.model in _ENTRIES else None
        return entry if entry is not None and entry.checksum == self._checksum() else None

    def _kept(self, fold: int | None) -> np.ndarray:
        if (entry := self._find()) is None:
            entry = _Entry(self._checksum(), {} if fold is None else self._shared_rows())
            _ENTRIES[self.model] = WeakKeyDictionary({self.graph: entry})
        if fold not in entry.rows:
            entry.rows[fold] = self._embed(fold)
        return entry.rows[fold]

    def _shared_rows(self) -> dict[int | None, np.ndarray]:
        """Leave the folds with the graph too, for the equal fits in the other folds of a search."""
        if (fingerprint := self.model.fingerprint()) is None:
            return {}
        key = "rows", fingerprint, self.placement
        return self.graph.cache.get(key, dict, lambda _: N_FOLDS * self._n_bytes)

    def _is_worth_all(self, nodes: np.ndarray) -> bool:
        model, graph = self.model, self.graph
        if 2 * len(nodes) >= graph.n_nodes:
            return True
        if model.edge_checksum not in (None, edge_checksum(graph)):
            return False  # A graph that is built to serve a few new nodes is not asked twice.
        size = GraphSize.of(graph)
        if size.piece_size(model.encoder, model.width, len(nodes), self.placement.budget) is None:
            return True
        n_hops = sum(map(reach, model.encoder.modules())) + getattr(model.encoder, "n_hops", 0)
        sampler, nodes = Sampler(model.encoding.weighted(graph).incoming), np.unique(nodes)
        for _ in range(n_hops + max(getattr(block, "n_hops", 0) for block in model.blocks)):
            if _FAR * len(nodes := sampler.with_neighbors(nodes)) >= graph.n_nodes:
                return True
        return False

    def _checksum(self) -> int:
        checksum = 0
        for weights in self.model.encoder.state_dict().values():
            checksum = zlib.crc32(weights.cpu().flatten().view(torch.uint8).numpy().data, checksum)
        return checksum
