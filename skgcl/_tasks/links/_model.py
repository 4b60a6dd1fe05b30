"""The scores that a link fit gives on any graph."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch

from skgcl._columns import EdgeType, EdgeTypeName
from skgcl._estimators import Embedder
from skgcl._graph import GraphRecord
from skgcl._samples import PairSamples, Samples, warn_of_dates
from skgcl._tasks.links._evidence import Evidence
from skgcl._tasks.links._filters import FILTERS, chosen_filters, filters_of
from skgcl._tasks.links._forecaster import Forecaster
from skgcl._tasks.links._history import ForecastSignals, LinkHistory
from skgcl._tasks.links._link_types import (
    LinkType,
    Sides,
    relations_between,
    rows_of_type,
    warn_of_labels,
)
from skgcl._tasks.links._paths import Paths
from skgcl._tasks.links._ranking import Ranker
from skgcl._tasks.links._scorer import LinkScorer
from skgcl._tasks.links._signals import LinkSignals
from skgcl._utils.messages import abridged, warn
from skgcl._utils.workplace import working_on

_PAIRS_AT_ONCE = 2**14

Scorer = LinkScorer | Forecaster


def by_link_type(
    graph: GraphRecord, ends: np.ndarray, edge_type: EdgeTypeName
) -> Iterator[tuple[LinkType, np.ndarray]]:
    """Yield each type of link that some pairs would be, and which pairs those are."""
    types = graph.type_codes[ends]
    for one, other in np.unique(types, axis=1).T:
        link = LinkType.between(graph, (graph.node_types[one], graph.node_types[other]), edge_type)
        yield link, np.flatnonzero((types[0] == one) & (types[1] == other))


@dataclass(frozen=True)
class LinkModel:
    """An embedder, and the scorers."""

    embedder: Embedder
    by_sides: dict[Sides, Scorer]
    by_relation: dict[EdgeType, Scorer]
    """For the relations that share their two types with another."""
    n_edges: int | None
    """Those of the fit. None in models from before format 5, whose scores go by position."""
    last_event: tuple[float, bool | None] | None = None
    """The time of the fit's latest event, and whether that is a date. Known since format 7."""

    @torch.no_grad()
    def score_pairs(self, samples: PairSamples, edge_type: EdgeTypeName = None) -> np.ndarray:
        """Return the log odds of each pair."""
        graph, ends, scores = samples.graph, samples.ends, np.empty(len(samples), np.float32)
        if samples.times is not None:
            self.check_dates(samples)
            for chosen, past in samples.by_date():
                scores[chosen] = self.score_pairs(past, edge_type)
            return scores
        for link, chosen in by_link_type(graph, ends, edge_type):
            scorer, signals, is_turned = self._for(graph, link)
            own = ends[::-1, chosen] if is_turned else ends[:, chosen]
            sources = np.searchsorted(signals.paths.sources, own[0])
            targets = np.searchsorted(signals.paths.targets, own[1])
            for piece in np.array_split(np.arange(len(chosen)), len(chosen) // _PAIRS_AT_ONCE + 1):
                scores[chosen[piece]] = signals.score_pairs(scorer, sources[piece], targets[piece])
        return scores

    def check_dates(self, samples: Samples) -> None:
        """Warn if the dates are very many, or earlier than what the embedder remembers."""
        self.embedder.model.check_dates(warn_of_dates(samples), self.embedder.name)

    def ranker(
        self, graph: GraphRecord, link: LinkType, targets: np.ndarray | None = None
    ) -> Ranker:
        """Return what scores nodes of the first type with all or some of the second."""
        scorer, signals, is_turned = self._for(graph, link)
        with working_on(*self.embedder.placement[:2]):  # The first call decomposes the links.
            return signals.ranker(scorer, is_turned, targets)

    def _for(
        self, graph: GraphRecord, link: LinkType
    ) -> tuple[Any, LinkSignals | ForecastSignals, bool]:
        """Return a scorer, its signals, and whether the links that it learnt run the other way."""
        rows, device = self.embedder.all_rows(graph), self.embedder.placement.device
        scorer, learnt = self._scorer(graph, link)
        self._warn_of_doubts(graph)

        def counted() -> tuple[Paths, Evidence | None]:
            paths = Paths.of(graph, learnt, by_id=self.n_edges is not None)
            return paths, Evidence.of(graph, learnt, paths) if learnt.edge_types else None

        signals: LinkSignals | ForecastSignals
        if isinstance(scorer, Forecaster):
            signals = ForecastSignals(self._history(graph, learnt, scorer), rows, device)
        else:
            key = "paths", learnt, self.n_edges is None
            paths, evidence = self.embedder.kept(graph, key, counted)
            signals = LinkSignals(paths, rows, device, evidence)
            if scorer.filters:
                compute = partial(filters_of, graph, paths, self.embedder.columns)
                found = self.embedder.kept(graph, ("filters", learnt), compute, False)
                signals.filters = chosen_filters(found, scorer.filters, paths.links.shape)
        if link.edge_types and not signals.paths.links.nnz:
            _report_no_links(graph, link)
        # Torch picks its kernels by this flag too, which a loaded model has set.
        scorer = copy.deepcopy(scorer).requires_grad_(False).to(device)
        return scorer, signals, learnt.sides != link.sides

    def _history(self, graph: GraphRecord, link: LinkType, scorer: Forecaster) -> LinkHistory:
        if not graph.has_times:
            raise ValueError(
                "This LinkPredictor has learnt from the edges' times, but the graph has none. Read "
                "it with time= as in fit, or fit with horizon=None."
            )
        are_dates = self.last_event and self.last_event[1], graph.provenance.clock.are_dates
        if None not in are_dates and are_dates[0] != are_dates[1]:
            then, now = ("dates" if each else "plain numbers" for each in are_dates)
            raise ValueError(
                f"This LinkPredictor has learnt from times that are {then}, but the graph's are "
                f"{now}, so no age would compare. Give the times as in fit."
            )
        columns_of = None if FILTERS.isdisjoint(scorer.layout.signals) else self.embedder.columns
        compute = partial(LinkHistory.of, graph, link, scorer.half_lives, columns_of)
        return self.embedder.kept(graph, ("history", link, scorer.half_lives), compute, False)

    def _scorer(self, graph: GraphRecord, link: LinkType) -> tuple[Scorer, LinkType]:
        for each in link.edge_types:
            if each in self.by_relation:
                return self.by_relation[each], link._replace(sides=each[::2])
        sides = link.edge_types[0][::2] if link.edge_types else link.sides
        if (learnt := sides if sides in self.by_sides else sides[::-1]) not in self.by_sides:
            raise ValueError(
                f"No edge that LinkPredictor was fitted on joins the types {sides}. Choose pairs "
                f"of {abridged(list(self.by_sides))}."
            )
        if link.edge_types and len(relations_between(graph, learnt)) > len(link.edge_types):
            warn(
                f"This LinkPredictor has not learnt to tell {link.edge_types[0][1]!r} from the "
                "other relations between these types, and scores an edge of any. Fit it again."
            )
        return self.by_sides[learnt], LinkType(learnt)

    def _warn_of_doubts(self, graph: GraphRecord) -> None:
        warn_of_labels(graph)
        is_whole = graph.provenance.as_of is None  # An early date has few edges.
        if is_whole and self.n_edges is not None and 2 * graph.n_edges < self.n_edges:
            warn(
                f"The graph has only {graph.n_edges / self.n_edges:.1%} as many edges as the one "
                "that LinkPredictor was fitted on. A model stores no edges, and takes its paths "
                "and candidates from the graph that it is given. Give it the earlier rows too."
            )


def _report_no_links(graph: GraphRecord, link: LinkType) -> None:
    name = link.edge_types[0][1]
    if rows_of_type(graph, link.edge_types).any():
        raise ValueError(
            f"No edge of {name!r} has a positive weight, so none of them is a link. To predict "
            "this relation, give its edges positive weights: it is kept apart by its name."
        )
    warn(f"The graph has no edge of {name!r}, so its scores say next to nothing. Give it some.")
