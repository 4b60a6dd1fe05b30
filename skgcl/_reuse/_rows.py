"""The cache of rows, which makes asking for a graph's nodes again a look-up."""

import zlib
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TypeVar
from weakref import WeakKeyDictionary

import joblib
import numpy as np
import torch

from skgcl._graph import N_FOLDS, GraphRecord, edge_checksum, without_fold
from skgcl._output import BlockRows, FittedModel, has_known_layers
from skgcl._samples import GraphSize, NodeSamples, Placement, Samples
from skgcl._tensors import Sampler
from skgcl._utils.cache import BoundedCache
from skgcl.exceptions import DivergenceError
from skgcl.nn._internal import reach

T = TypeVar("T")

# From one part in this many, the nodes within reach cost about as much as all.
_FAR = 8
# More would push the fits themselves out of a graph's cache.
_MAX_FOLD_BYTES = 2**27


# For each model, one graph's rows and a checksum of the weights. They end with either.
_OWN: WeakKeyDictionary[FittedModel, WeakKeyDictionary[GraphRecord, tuple[int, np.ndarray]]]
_OWN = WeakKeyDictionary()
# Likewise, what is too large for the graph's own cache and is needed for every answer.
_LARGE: WeakKeyDictionary[FittedModel, WeakKeyDictionary[GraphRecord, BoundedCache]]
_LARGE = WeakKeyDictionary()
_MAX_LARGE = 8


@dataclass(frozen=True)
class RowCache:
    """One model's rows of one graph's nodes.

    Those for ``transform`` may be as large as the budget, and end with the model. Those for pairs
    and links stay in the graph's bounded cache, for the equal fits in a search's other folds.
    """

    model: FittedModel
    graph: GraphRecord
    placement: Placement
    max_bytes: float
    """The most that the model's own rows may take."""

    def recall(self, nodes: np.ndarray) -> np.ndarray | None:
        """Return some nodes' rows, if :meth:`of_nodes` has kept all with these weights."""
        kept = _OWN[self.model].get(self.graph) if self.model in _OWN else None
        return None if kept is None or kept[0] != self._checksum() else kept[1].take(nodes, 0)

    def of_nodes(self, nodes: np.ndarray, known: BlockRows | None = None) -> np.ndarray:
        """Return some nodes' rows. If all nodes' cost little more, compute those, and keep them."""
        may_keep = self._n_bytes <= self.max_bytes and has_known_layers(self.model.encoder)
        if may_keep and self._is_worth_all(nodes):
            _OWN.pop(self.model, None)  # First, so that two are never held.
            with suppress(DivergenceError):  # It may lie with nodes that were not asked for.
                rows = self.model.embed(NodeSamples.on(self.graph), self.placement, known)
                _OWN[self.model] = WeakKeyDictionary({self.graph: (self._checksum(), rows)})
                return rows.take(nodes, 0)
        some = {number: known.pop(number)[nodes] for number in [*known]} if known else None
        return self.model.embed(NodeSamples.on(self.graph, nodes), self.placement, some)

    def of_some(self, nodes: np.ndarray) -> np.ndarray:
        """Return some nodes' rows, and keep nothing."""
        return self._embed(None, nodes)

    def of_dated(self, samples: Samples, embed: Callable[[Samples], np.ndarray]) -> np.ndarray:
        """Return dated samples' rows, which the equal fits in a search ask for again."""
        is_small = 4 * self.model.width * len(samples) <= _MAX_FOLD_BYTES // 2
        if not is_small or not has_known_layers(self.model.encoder) or self._fingerprint is None:
            return embed(samples)
        which = joblib.hash((samples.identities(), samples.times))
        key = "dated rows", self._fingerprint, self.placement, which
        return self.graph.cache.get(key, partial(embed, samples)).copy()

    def of_all(self) -> np.ndarray:
        """Return all nodes' rows, which must not be changed."""
        if not has_known_layers(self.model.encoder):
            return self._shared(None)
        return self.kept(("rows", self._checksum(), self.placement), lambda: self._shared(None))

    def kept(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Keep the latest few results until the model or the graph ends, or they part."""
        if (cache := _LARGE.get(self.model, WeakKeyDictionary()).get(self.graph)) is None:
            cache = BoundedCache(int(self.max_bytes), _MAX_LARGE)
            _LARGE[self.model] = WeakKeyDictionary({self.graph: cache})
        return cache.get(key, compute)

    def without_fold(self, fold: int, nodes: np.ndarray) -> np.ndarray:
        """Return some nodes' rows on the graph without a fold of its pairs."""
        if N_FOLDS * self._n_bytes > _MAX_FOLD_BYTES:
            return self._embed(fold, nodes)
        return self._shared(fold)[nodes]

    @property
    def _n_bytes(self) -> int:
        return 4 * self.model.width * self.graph.n_nodes

    @cached_property
    def _fingerprint(self) -> str | None:
        return self.model.fingerprint()

    def _embed(self, fold: int | None, nodes: np.ndarray | None = None) -> np.ndarray:
        graph = self.graph if fold is None else without_fold(self.graph, fold, self.model.fold_by)
        return self.model.embed(NodeSamples.on(graph, nodes), self.placement)

    def _shared(self, fold: int | None) -> np.ndarray:
        if self._fingerprint is None:
            return self._embed(fold)
        key = "rows", self._fingerprint, self.placement, fold
        return self.graph.cache.get(key, partial(self._embed, fold))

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
        """Notice a change to ``encoder_``, which is the user's to train further."""
        checksum = 0
        for weights in self.model.encoder.state_dict().values():
            checksum = zlib.crc32(weights.cpu().flatten().view(torch.uint8).numpy().data, checksum)
        return checksum
