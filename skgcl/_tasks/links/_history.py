"""All that a graph with times says about the next links of one type."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor
from torch.nn import functional as F

from skgcl._graph import GraphRecord
from skgcl._tasks.links._activity import IS_BLANK, N_FACTS, Activity, traits_of_visitors
from skgcl._tasks.links._evidence import Evidence
from skgcl._tasks.links._filters import KINDS, SIDES, ColumnsOf, filters_of, item_filter
from skgcl._tasks.links._forecaster import Cells, Forecaster, Layout
from skgcl._tasks.links._link_types import LinkType
from skgcl._tasks.links._paths import Paths
from skgcl._tasks.links._ranking import Ranker
from skgcl._tasks.links._walk import Walk
from skgcl._tensors import sent
from skgcl._utils.cache import size_in_bytes
from skgcl._utils.sparse import entries

_SIGNALS_AT_ONCE, _SCORES_AT_ONCE = 2**20, 2**15
# Stored models name theirs.
SIGNALS = (
    *("embeddings", "paths", "recent paths", "common neighbors", "rules"),
    *(f"{name} of {side}" for side in SIDES for name in (*KINDS, "other relations")),
)


@dataclass(frozen=True, eq=False)
class LinkHistory:
    """Sources and targets are numbered within their types."""

    paths: Paths
    activity: Activity
    walks: dict[str, tuple[Walk, Walk]]
    """For each signal, its walk from the sources, and from the targets."""

    @classmethod
    def of(
        cls,
        graph: GraphRecord,
        link: LinkType,
        half_lives: tuple[float, ...],
        columns_of: ColumnsOf | None,
    ) -> Self:
        """Gather the signals that apply. Without `columns_of`, the filters are left out."""
        paths = Paths.of(graph, link, by_id=True)
        evidence = Evidence.of(graph, link, paths) if link.edge_types else None
        activity = Activity.of(graph, link, paths, half_lives, evidence and evidence.direct)
        walks = {"paths": item_filter(paths.links), "recent paths": item_filter(activity.recent)}
        if paths.share_neighbors:
            walks["common neighbors"] = paths.common_neighbors, paths.turned.common_neighbors
        if columns_of is not None:
            walks |= filters_of(graph, paths, columns_of, activity.recent)
        if evidence is not None:
            names = "other relations of sources", "other relations of targets", "rules"
            walks |= zip(
                names, zip(evidence.walks, evidence.turned.walks, strict=True), strict=True
            )
        return cls(paths, activity, walks)

    @cached_property
    def nbytes(self) -> int:
        """About the size of all that is held."""
        walks = [forth for forth, _ in self.walks.values()]
        return size_in_bytes([self.activity, walks]) + 6 * size_in_bytes(self.paths.links)


@dataclass(eq=False)
class ForecastSignals:
    """A history and each node's embedding, as the named signals of any pairs."""

    history: LinkHistory
    rows: np.ndarray
    device: torch.device

    @property
    def paths(self) -> Paths:
        """The links so far."""
        return self.history.paths

    def cells(
        self, layout: Layout, side: int, nodes: np.ndarray | sp.csr_array, others: np.ndarray
    ) -> Cells:
        """Describe nodes of one side, or visitors by their links, as columns. Others are rows."""
        describe = self._cells if isinstance(nodes, np.ndarray) else self._cells_of_visitors
        return describe(layout, side, others, self._rows(1 - side, others), nodes)

    def score_pairs(
        self, model: Forecaster, sources: np.ndarray, targets: np.ndarray
    ) -> np.ndarray:
        """Return the log odds of some pairs."""
        if model.layout.is_symmetric:
            sources, targets = self.paths.in_one_order(sources, targets)
        activity, cosines = self.history.activity, self._rows(0, sources) * self._rows(1, targets)
        signals = self._signals(
            model.layout, 0, cosines.sum(1), lambda w: w.of_pairs(sources, targets)
        )
        met = np.flatnonzero(places := entries(activity.pairs[0], sources, targets))
        traits = activity.traits[0][sources], activity.traits[1][targets]
        cells = self._placed(model.compressed(signals), traits, met, self._facts(places[met]))
        return model.log_odds(model(cells)).cpu().numpy()

    def ranker(self, model: Forecaster, is_turned: bool, others: np.ndarray | None) -> Ranker:
        """Return what scores sources with all or some targets, or the other way round."""
        side = int(is_turned)
        setting = model.layout, side, others, self._rows(1 - side, _or_all(others))

        def of_nodes(nodes: np.ndarray) -> Tensor:
            size = max(_SIGNALS_AT_ONCE // max(self.paths.links.shape), 4)
            pieces = np.split(nodes, range(size, len(nodes), size))
            return torch.cat([_scores(model, side, self._cells(*setting, each)) for each in pieces])

        def of_visitor(links: sp.csr_array) -> Tensor:
            return _scores(model, side, self._cells_of_visitors(*setting, links))

        return Ranker(of_nodes, of_visitor)

    def _cells(
        self,
        layout: Layout,
        side: int,
        others: np.ndarray | None,
        rows: Tensor,
        nodes: np.ndarray,
    ) -> Cells:
        activity, chosen = self.history.activity, _or_all(others)
        cosines = rows @ self._rows(side, nodes).T
        signals = self._signals(
            layout, side, cosines, lambda walk: walk.between(nodes, others, self.device)
        )
        met = activity.pairs[side][nodes][:, chosen].T.tocsr().tocoo()
        own, other = activity.traits[side][nodes], activity.traits[1 - side][chosen]
        ends, places = _in_order(side, own[None], other[:, None]), met.row * np.int64(len(nodes))
        return self._placed(signals, ends, places + met.col, self._facts(met.data))

    def _cells_of_visitors(
        self,
        layout: Layout,
        side: int,
        others: np.ndarray | None,
        rows: Tensor,
        links: sp.csr_array,
    ) -> Cells:
        own = (self.paths.turned if side else self.paths).rows_of_visitors(links, self.rows)
        cosines = rows @ F.normalize(sent(own, self.device)).T
        signals = self._signals(
            layout, side, cosines, lambda walk: walk.of_visitors(links, others, self.device)
        )
        traits = self.history.activity.traits[1 - side][_or_all(others), None]
        ends = _in_order(side, traits_of_visitors(np.diff(links.indptr))[None], traits)
        return self._placed(signals, ends, np.zeros(0, int), np.zeros((0, N_FACTS), np.float32))

    def _signals(
        self, layout: Layout, side: int, cosines: Tensor, follow: Callable[[Walk], Tensor]
    ) -> Tensor:
        walks, signals = self.history.walks, cosines.new_zeros(len(layout.signals), *cosines.shape)
        for signal, name in zip(signals, layout.signals, strict=True):
            if name == "embeddings":
                signal.copy_(cosines)
            # Where a pair is its own reverse, what the two sides say is one signal.
            for own in {name, name.replace(*SIDES[::-1]) if layout.is_symmetric else name}:
                if own in walks:
                    signal += sent(follow(walks[own][side]), self.device)
        return signals

    def _rows(self, side: int, nodes: np.ndarray | slice) -> Tensor:
        positions = (self.paths.targets if side else self.paths.sources)[nodes]
        rows = sent(self.rows[positions], self.device)
        is_blank = self.history.activity.traits[side][nodes, IS_BLANK, None]
        return F.normalize(rows, out=rows).mul_(sent(1 - is_blank, self.device))

    def _facts(self, places: np.ndarray) -> np.ndarray:
        return self.history.activity.facts[places - 1].toarray()

    def _placed(
        self,
        signals: Tensor,
        traits: tuple[np.ndarray, np.ndarray],
        met: np.ndarray,
        facts: np.ndarray,
    ) -> Cells:
        one, other, *rest = (sent(e, self.device) for e in (*traits, met, facts))
        return Cells(signals, (one, other), *rest)


def _or_all(nodes: np.ndarray | None) -> np.ndarray | slice:
    return slice(None) if nodes is None else nodes


def _in_order(side: int, own: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return (other, own) if side else (own, other)


def _scores(model: Forecaster, side: int, cells: Cells) -> Tensor:
    """Return log odds with a row for each column of the cells, in pieces that fit the cache."""
    _, n_rows, n_columns = cells.signals.shape
    scores, size = cells.signals.new_empty(n_columns, n_rows), _SCORES_AT_ONCE // n_columns + 1
    starts = torch.arange(0, n_rows + size, size)
    bounds = torch.searchsorted(cells.met.cpu(), starts * n_columns).tolist()
    for start, first, last in zip(starts.tolist(), bounds, bounds[1:], strict=False):
        rows, ends = slice(start, start + size), list(cells.traits)
        ends[1 - side] = ends[1 - side][rows]
        met, facts = cells.met[first:last] - start * n_columns, cells.facts[first:last]
        piece = Cells(model.compressed(cells.signals[:, rows]), (ends[0], ends[1]), met, facts)
        scores[:, rows] = model(piece).T
    return model.log_odds(scores)
