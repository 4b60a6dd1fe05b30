"""Batches of later links, with all that the graph said about them beforehand."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
import torch

from skgcl._estimators import Embedder
from skgcl._graph import GraphRecord, as_of, with_provenance
from skgcl._tasks.links._activity import IS_NEW
from skgcl._tasks.links._filters import ColumnsOf
from skgcl._tasks.links._forecaster import Forecaster, Layout, WindowBatch
from skgcl._tasks.links._history import SIGNALS, ForecastSignals, LinkHistory
from skgcl._tasks.links._roles import Suitability, marks
from skgcl._tasks.links._scorer import typical_sizes
from skgcl._tasks.links._windows import Schedule, Window
from skgcl._tensors import sent
from skgcl._utils.random import randint

_ANCHORS, _NEWCOMERS, _IDLE = 56, 12, 8
_NEGATIVES = _POSITIVES = 1024
_MAX_BATCHES, _MAX_OF_LAUNCHES = 80, 3
_VISITORS, _BASKET = 0.25, 3  # Further batches for each one of nodes, and a basket's mean size.


class WindowBatches:
    """A loader for the trainer. Signals cost more than a step, so each batch serves several."""

    def __init__(self, batches: list[WindowBatch], n_steps: int) -> None:
        self._batches, self._n_steps, self.device = batches, n_steps, batches[0].later.device

    def __len__(self) -> int:
        return self._n_steps

    def __iter__(self) -> Iterator[WindowBatch]:
        random = np.random.default_rng(int(randint(2**62, 1, device="cpu")))
        order = np.resize(random.permutation(len(self._batches)), len(self))
        return (self._batches[each] for each in order)


def prepare(
    embedder: Embedder,
    graph: GraphRecord,
    schedule: Schedule,
    columns_of: ColumnsOf | None,
    seed: int,
) -> tuple[Forecaster, list[WindowBatch]]:
    """Return an untrained network for the signals that the windows have, and its batches."""
    _, half_lives, windows, earlier = schedule
    sides, random = windows[0].link.sides, np.random.default_rng(seed)
    is_symmetric = sides[0] == sides[1] and not graph.is_directed
    names = [each for each in SIGNALS if not (is_symmetric and each.endswith("sources"))]
    layout = Layout(tuple(names), is_symmetric)
    batches: list[WindowBatch] = []
    roles = [0] if is_symmetric else [0, 1]
    limit = math.ceil(_MAX_BATCHES / len(windows) / len(roles))
    for place, window in enumerate([*windows, *earlier]):
        signals = _before(embedder, graph, window, half_lives, columns_of)
        for side in roles:
            sampler = _Sampler(window, signals, Suitability.of(graph, window.link), side, random)
            is_latest = place < len(windows)
            batches += sampler.batches(layout, limit) if is_latest else sampler.launches(layout)
        del signals, sampler
    units = typical_sizes(torch.cat([b.cells.signals.flatten(1)[:, ::7] for b in batches], dim=1))
    used = torch.nonzero(units > 0)[:, 0]
    model = Forecaster([names[each] for each in used], list(half_lives), is_symmetric)
    model.units.copy_(units[used])
    model.to(embedder.placement.device)
    for place, batch in enumerate(batches):
        compressed = model.compressed(batch.cells.signals[used].float()).half()
        batches[place] = batch._replace(cells=batch.cells._replace(signals=compressed))
    return model, batches


def _before(
    embedder: Embedder,
    graph: GraphRecord,
    window: Window,
    half_lives: tuple[float, ...],
    columns_of: ColumnsOf | None,
) -> ForecastSignals:
    # As for a fold, communities are found anew, or they would remember the window's links.
    past = with_provenance(as_of(graph, np.nextafter(window.start, np.inf)), fold_by="position")
    history = LinkHistory.of(past, window.link, half_lives, columns_of)
    return ForecastSignals(history, embedder.all_rows(past), embedder.placement.device)


class _Sampler(NamedTuple):
    """Takes nodes of one side, their later partners, and a sample of the other side."""

    window: Window
    signals: ForecastSignals
    suitability: Suitability
    side: int
    random: np.random.Generator

    def batches(self, layout: Layout, limit: int) -> Iterator[WindowBatch]:
        later = self.window.later.T.tocsr() if self.side else self.window.later
        is_active = np.diff(later.indptr) > 0
        active, idle = map(np.flatnonzero, (is_active, self._is_able(self.side) & ~is_active))
        is_new, chances = self._is_new()[active], self._chances()
        groups = [each for each in (active[~is_new], active[is_new]) if each.size]
        count = min(limit, math.ceil(2 * len(active) / _ANCHORS))
        for _ in range(count):
            # Newcomers are few, and get a fixed part of each batch.
            counts = (_ANCHORS - _NEWCOMERS, _NEWCOMERS) if len(groups) > 1 else (_ANCHORS,)
            parts = [*map(self._some, (*groups, idle), (*counts, _IDLE))]
            nodes, sizes = np.concatenate(parts), np.array([*map(len, parts)])
            shares = np.repeat([*map(len, (*groups, idle))] / sizes.clip(min=1), sizes)
            yield self._batch(layout, nodes, later[nodes], chances, shares)
        # A visitor is a node of which only a few of the window's links are known.
        shoppers = np.flatnonzero(np.diff(later.indptr) > 1)
        for _ in range(math.ceil(count * _VISITORS) if shoppers.size else 0):
            whole = later[nodes := self._some(shoppers, _ANCHORS + _IDLE)]
            baskets = self._baskets(whole)
            yield self._batch(layout, nodes, whole - baskets, chances, np.ones(len(nodes)), baskets)

    def launches(self, layout: Layout) -> Iterator[WindowBatch]:
        """Yield batches of newcomers alone."""
        later = self.window.later.T.tocsr() if self.side else self.window.later
        newcomers = np.flatnonzero((np.diff(later.indptr) > 0) & self._is_new())
        chances = self._chances()
        for _ in range(min(math.ceil(2 * len(newcomers) / _ANCHORS), _MAX_OF_LAUNCHES)):
            nodes = self._some(newcomers, _ANCHORS)
            yield self._batch(layout, nodes, later[nodes], chances, np.ones(len(nodes)))

    def _is_new(self) -> np.ndarray:
        return self.signals.history.activity.traits[self.side][:, IS_NEW] > 0

    def _chances(self) -> np.ndarray:
        """Draw popular nodes, the hard negatives, more often. Each then counts for less."""
        popularity = self.signals.history.activity.popularity(1 - self.side)
        appeal = self._is_able(1 - self.side) * np.sqrt(popularity)
        return np.minimum(_NEGATIVES * appeal / appeal.sum(), 1)

    def _baskets(self, links: sp.csr_array) -> sp.csr_array:
        """Keep one to a few of each row's links, and never all."""
        counts = np.diff(links.indptr)
        sizes = np.minimum(self.random.geometric(1 / _BASKET, len(counts)), counts - 1)
        chosen = map(self._some, np.split(links.indices, links.indptr[1:-1]), sizes)
        return marks(np.arange(len(sizes)).repeat(sizes), np.concatenate([*chosen]), links.shape)

    def _batch(
        self,
        layout: Layout,
        nodes: np.ndarray,
        later: sp.csr_array,
        chances: np.ndarray,
        shares: np.ndarray,
        baskets: sp.csr_array | None = None,
    ) -> WindowBatch:
        is_drawn = self.random.random(len(chances)) < chances
        others = np.union1d(np.flatnonzero(is_drawn), self._some(later.indices, _POSITIVES))
        own, other = self._positions(self.side)[nodes], self._positions(1 - self.side)[others]
        between, is_later = self.suitability.between, later[:, others].T.toarray() > 0
        is_negative = between(other, own) if self.side else between(own, other).T
        is_negative &= ~is_later & is_drawn[others, None] & (other[:, None] != own)
        if baskets is not None:
            is_negative &= baskets[:, others].T.toarray() == 0
        log_weights = np.where(is_negative, -np.log(chances[others, None].clip(min=1e-30)), -1e4)
        arrays = np.array(is_later.nonzero()), log_weights.astype("f"), shares.astype("f"), nodes
        cells = self.signals.cells(layout, self.side, nodes if baskets is None else baskets, others)
        return WindowBatch(
            cells._replace(signals=cells.signals.bfloat16()),  # All batches are held at once.
            *(sent(each, self.signals.device) for each in arrays),
        )

    def _positions(self, side: int) -> np.ndarray:
        return self.signals.paths.targets if side else self.signals.paths.sources

    def _is_able(self, side: int) -> np.ndarray:
        return self.window.is_present[side] & self.suitability.at_end(side, self._positions(side))

    def _some(self, nodes: np.ndarray, count: int) -> np.ndarray:
        return self.random.choice(nodes, min(count, len(nodes)), False)
