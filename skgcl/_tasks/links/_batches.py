"""Batches of hidden edges, with all that the rest of the graph says about them."""

from collections.abc import Callable, Iterator

import numpy as np
import scipy.sparse as sp
import torch

from skgcl._graph import N_FOLDS, GraphRecord, without_fold
from skgcl._tasks.links._paths import Paths, Sides
from skgcl._tasks.links._scorer import EdgeBatch
from skgcl._tasks.links._signals import LinkSignals
from skgcl._utils.random import randint

_SOURCES, _TARGETS = 256, 2**12
_CELLS = 2**24
_ENOUGH_EDGES = 50_000
STEPS_PER_EPOCH = 10


class EdgeBatches:
    """A loader for the trainer. Each step takes a fold of one pair of types."""

    def __init__(
        self,
        graph: GraphRecord,
        all_sides: list[Sides],
        embed: Callable[[GraphRecord], np.ndarray],
        device: torch.device,
    ) -> None:
        self.device = device
        self._folds: list[tuple[int, LinkSignals, sp.csr_array, sp.csr_array]] = []
        n_hidden = 0
        for fold in range(N_FOLDS):
            rest, rows = without_fold(graph, fold, "position"), None
            for number, sides in enumerate(all_sides):
                whole, paths = Paths.of(graph, sides).links != 0, Paths.of(rest, sides)
                if (hidden := whole > (paths.links != 0)).nnz:
                    rows = embed(rest) if rows is None else rows
                    self._folds.append((number, LinkSignals(paths, rows, device), hidden, whole))
                    n_hidden += hidden.nnz
            if n_hidden >= _ENOUGH_EDGES:
                break
        if not n_hidden:
            raise ValueError(
                "X has no edge of positive weight between two nodes, so there is no link to learn "
                "from. Give it some."
            )

    def __len__(self) -> int:
        return STEPS_PER_EPOCH

    def __iter__(self) -> Iterator[EdgeBatch]:
        random = np.random.default_rng(int(randint(2**62, 1, device="cpu")))
        shares = np.sqrt([hidden.nnz for _, _, hidden, _ in self._folds])
        for chosen in random.choice(len(shares), len(self), p=shares / shares.sum()):
            number, signals, hidden, whole = self._folds[chosen]
            yield self._batch(number, signals, hidden, whole, random)

    def _batch(
        self,
        number: int,
        signals: LinkSignals,
        hidden: sp.csr_array,
        whole: sp.csr_array,
        random: np.random.Generator,
    ) -> EdgeBatch:
        def some(nodes: np.ndarray | int, count: int) -> np.ndarray:
            return random.choice(
                nodes, min(count, nodes if isinstance(nodes, int) else len(nodes)), False
            )

        size = int(np.clip(_CELLS // len(signals.rows), 8, _SOURCES))
        n_sources, n_targets = hidden.shape
        anchors = some(np.flatnonzero(np.diff(hidden.indptr)), size // 2)
        # Only targets and sources drawn at random are negatives. The others are too popular.
        sources, drawn = np.append(anchors, some(n_sources, size // 2)), some(n_targets, _TARGETS)
        targets = np.union1d(drawn, some(hidden[anchors].indices, _TARGETS))
        is_candidate = ~whole[sources][:, targets].T.toarray() & np.isin(targets, drawn)[:, None]
        is_candidate &= signals.paths.targets[targets, None] != signals.paths.sources[sources]
        edges = np.array(hidden[anchors][:, targets].T.nonzero(), np.int64)
        return EdgeBatch(
            number,
            signals.end(0, sources),
            signals.end(1, targets),
            *signals.walks(lambda walk: walk.between(sources, targets)),
            *(torch.from_numpy(each).to(self.device) for each in (edges, is_candidate, sources)),
        )
