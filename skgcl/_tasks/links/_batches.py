"""Batches of hidden edges, with all that the rest of the graph says about them."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple, TypeVar

import numpy as np
import scipy.sparse as sp
import torch

from skgcl._graph import N_FOLDS, GraphRecord, neighbors_of, without_fold
from skgcl._tasks.links._evidence import Evidence
from skgcl._tasks.links._filters import ColumnsOf, filters_of
from skgcl._tasks.links._link_types import LinkType, Sides
from skgcl._tasks.links._paths import Paths
from skgcl._tasks.links._roles import Suitability
from skgcl._tasks.links._scorer import EdgeBatch, LinkScorer, typical_sizes
from skgcl._tasks.links._signals import LinkSignals
from skgcl._tensors import sent
from skgcl._utils.random import randint

S = TypeVar("S", bound=LinkScorer)

_SOURCES, _TARGETS = 256, 2**12
_CELLS = 2**24
_ENOUGH_EDGES = 50_000
_MARGIN = 1.0  # In log odds. Without it, noise would decide between two classes of equal nodes.


class Fold(NamedTuple):
    """The links of one type that a fold hides, and what the rest of the graph says about them."""

    number: int
    """Which scorer it is for."""
    signals: LinkSignals
    hidden: sp.csr_array
    known: sp.csr_array
    """The pairs that are no negatives."""
    suitability: Suitability
    offsets: tuple[np.ndarray, np.ndarray]
    """For each source and target: see :func:`bareness`."""
    is_on_offer: list[np.ndarray]
    """For each side, the nodes that may be negatives."""


def bareness(n_neighbors: np.ndarray, n_hidden: np.ndarray) -> np.ndarray:
    """Return the log odds that a fold gives away, by leaving some nodes without any edge.

    A node is in a table of edges only if it has one, so a bare one surely has a hidden edge. These
    odds are added in training alone, so a scorer ranks it a little below a node with one edge.
    """
    bare, single = (
        (n_hidden[n_neighbors == count].sum() + 1) / ((n_neighbors == count).sum() + N_FOLDS)
        for count in (0, 1)
    )
    return (n_neighbors == 0) * np.float32(np.log(bare / single) + _MARGIN if bare > single else 0)


class Folds:
    """A graph without each fold of its pairs, and its rows there, for all scorers to share."""

    def __init__(
        self,
        graph: GraphRecord,
        embed: Callable[[GraphRecord], np.ndarray],
        device: torch.device,
        columns_of: ColumnsOf | None = None,
    ) -> None:
        self.graph, self.device, self._columns_of = graph, device, columns_of
        self.n_used = N_FOLDS
        rest = self._rest = cache(lambda fold: without_fold(graph, fold, "position"))
        self._rows = cache(lambda fold: embed(rest(fold)))

    def of_any_edge(self, all_sides: list[Sides]) -> list[Fold]:
        """Return folds for each pair of types until they hide enough. No later one is used."""
        found: list[Fold] = []
        for fold in range(N_FOLDS):
            for number, sides in enumerate(all_sides):
                found += self.of(LinkType(sides), fold, number)
            if sum(each.hidden.nnz for each in found) >= _ENOUGH_EDGES:
                self.n_used = fold + 1
                break
        return found

    def of(self, link: LinkType, fold: int, number: int = 0, may_filter: bool = True) -> list[Fold]:
        """Return a fold of one type of link, unless it hides none."""
        graph, rest, is_relation = self.graph, self._rest(fold), bool(link.edge_types)
        known, paths = Paths.of(graph, link).links != 0, Paths.of(rest, link, by_id=is_relation)
        if not (hidden := known > (paths.links != 0)).nnz:
            return []
        signals = LinkSignals(paths, self._rows(fold), self.device)
        # Within a type, the rows compare the columns, and common neighbours the links.
        if may_filter and self._columns_of is not None and link.sides[0] != link.sides[1]:
            signals.filters = filters_of(rest, paths, self._columns_of)
        if is_relation:  # The pairs that another relation joins are scored by a count.
            signals.evidence = Evidence.of(rest, link, paths)
            known = known + (signals.evidence.direct != 0)
        # A bare node with features has something to be judged by, which an offset would drown.
        is_blank = [not graph.node_columns.describes(name) for name in link.sides]
        one, other = (
            is_blank[side] * bareness(paths.degrees[side][:, 1], hidden.sum(axis=1 - side))
            for side in (0, 1)
        )
        # A product that is listed with its columns and has no edge may not have been on sale yet.
        has_edge = np.diff(neighbors_of(graph).indptr) > 0
        is_on_offer = [
            has_edge[nodes] | is_blank[side] | (not signals.filters)
            for side, nodes in enumerate(link.nodes(graph))
        ]
        suitability = Suitability.of(graph, link)
        return [Fold(number, signals, hidden, known, suitability, (one, other), is_on_offer)]


def untrained(kind: type[S], is_symmetric: bool, folds: list[Fold]) -> S:
    """Return a scorer for some folds' filters, each in the unit of its typical score."""
    if not folds or not (filters := folds[0].signals.filters):
        return kind(is_symmetric)
    n_sources, n_targets = folds[0].hidden.shape
    some = np.arange(0, n_sources, n_sources // int(np.clip(_CELLS // n_targets, 8, _SOURCES)) + 1)
    scorer = kind(is_symmetric, [*filters])
    units = typical_sizes(forth.between(some, None) for forth, _ in filters.values())
    scorer.filter_units.copy_(torch.where(units > 0, units, 1))
    return scorer


class EdgeBatches:
    """A loader for the trainer. Each step takes one fold."""

    def __init__(self, folds: list[Fold], n_steps: int) -> None:
        self._folds, self._n_steps, self.device = folds, n_steps, folds[0].signals.device

    def __len__(self) -> int:
        return self._n_steps

    def __iter__(self) -> Iterator[EdgeBatch]:
        random = np.random.default_rng(int(randint(2**62, 1, device="cpu")))
        shares = np.sqrt([each.hidden.nnz for each in self._folds])
        for chosen in random.choice(len(shares), len(self), p=shares / shares.sum()):
            yield self._batch(self._folds[chosen], random)

    def _batch(self, fold: Fold, random: np.random.Generator) -> EdgeBatch:
        def some(nodes: np.ndarray, count: int) -> np.ndarray:
            return random.choice(nodes, min(count, len(nodes)), False)

        number, signals, hidden, known, suitability, offsets, _ = fold
        size = int(np.clip(_CELLS // len(signals.rows), 8, _SOURCES))
        ends = signals.paths.sources, signals.paths.targets
        suited = [np.flatnonzero(suitability.at_end(side, ends[side])) for side in (0, 1)]
        suited = [each[fold.is_on_offer[side][each]] for side, each in enumerate(suited)]
        anchors = some(np.flatnonzero(np.diff(hidden.indptr)), size // 2)
        # Only targets and sources drawn at random are negatives. The others are too popular.
        sources, drawn = np.append(anchors, some(suited[0], size // 2)), some(suited[1], _TARGETS)
        is_drawn, is_hidden = np.zeros((2, hidden.shape[1]), bool)
        is_drawn[drawn] = is_hidden[some(hidden[anchors].indices, _TARGETS)] = True
        targets = np.flatnonzero(is_drawn | is_hidden)
        is_candidate = is_drawn[targets, None].repeat(len(sources), axis=1)
        is_candidate[known[sources][:, targets].T.nonzero()] = False
        is_candidate &= ends[1][targets, None] != ends[0][sources]
        if not suitability.table.all():
            is_candidate &= suitability.between(ends[0][sources], ends[1][targets]).T
        edges = np.array(hidden[anchors][:, targets].T.nonzero(), np.int64)
        arrays = edges, is_candidate, sources, offsets[0][sources], offsets[1][targets, None]
        return EdgeBatch(
            number,
            signals.end(0, sources),
            signals.end(1, targets),
            signals.walks(lambda walk: walk.between(sources, targets, self.device)),
            *(sent(each, self.device) for each in arrays),
        )
