"""Learning the scorers: one for each pair of types, and more where several relations join them."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
from torch import nn

from skgcl._columns import EdgeType
from skgcl._estimators import Embedder
from skgcl._graph import GraphRecord
from skgcl._runtime import draw_seed
from skgcl._storage import History
from skgcl._tasks._training import train_further
from skgcl._tasks.links._batches import EdgeBatches, Folds, untrained
from skgcl._tasks.links._forecaster import Forecaster, NextContrast
from skgcl._tasks.links._link_types import (
    LinkType,
    Sides,
    linked_sides,
    relations_between,
    row_weights,
)
from skgcl._tasks.links._model import Scorer
from skgcl._tasks.links._scorer import EdgeContrast, LinkScorer, RelationScorer
from skgcl._tasks.links._window_batches import WindowBatches, prepare
from skgcl._tasks.links._windows import Schedule
from skgcl._utils.messages import silenced
from skgcl._utils.typing import Seed
from skgcl._utils.workplace import working_on

_STEPS_PER_EPOCH, _TIMED_STEPS_PER_EPOCH = 10, 75
# The commonest relations have a scorer each, if they have the links for it. The others share one.
_MAX_OWN_SCORERS, _LEAST_LINKS = 6, 100
# A shared scorer's folds are all held at once, each of about the graph's size.
_MAX_SHARED_FOLDS, _EDGES_IN_SHARED_FOLDS = 16, 2**22


class Scorers(NamedTuple):
    """What a link fit learns."""

    by_sides: list[Scorer]
    """One for each of :func:`linked_sides`."""
    by_relation: list[tuple[list[EdgeType], Scorer]]
    history: History
    horizon: float | None
    """The length of the first scorer's windows, if any learnt from windows."""


class Plan(NamedTuple):
    """The parameters of a fit."""

    max_epochs: int
    learning_rate: float
    random_state: Seed
    horizon: float | Literal["auto"] | None
    filters: bool


def train_scorers(embedder: Embedder, graph: GraphRecord, plan: Plan) -> Scorers:
    """Train one after another, so that the memory does not grow with the number of relations."""
    trainer = _Trainer(embedder, graph, plan)
    with silenced(), working_on(embedder.placement.device, embedder.placement.budget):
        by_sides = trainer.of_sides(linked_sides(graph))
        by_relation = [(own, trainer.of_relations(own, each)) for each, own in _groups(graph)]
    return Scorers(by_sides, by_relation, trainer.histories[0], next(iter(trainer.horizons), None))


class _Trainer:
    """Learns each type of link from later windows if it can, and else from folds."""

    def __init__(self, embedder: Embedder, graph: GraphRecord, plan: Plan) -> None:
        self.embedder, self.graph, self.plan = embedder, graph, plan
        self.columns_of = embedder.columns if plan.filters else None
        self.folds = Folds(graph, embedder.all_rows, embedder.placement.device, self.columns_of)
        self.histories: list[History] = []
        self.horizons: list[float] = []

    def of_sides(self, all_sides: list[Sides]) -> list[Scorer]:
        found = {each: self._forecaster([LinkType(each)]) for each in all_sides}
        rest = [each for each in all_sides if found[each] is None]
        folds, scorers = self.folds.of_any_edge(rest), {}
        for number, (one, other) in enumerate(rest):
            own = [each for each in folds if each.number == number]
            is_symmetric = one == other and not self.graph.is_directed
            scorers[one, other] = untrained(LinkScorer, is_symmetric, own)
        if folds:
            self._train(EdgeContrast([*scorers.values()]), EdgeBatches(folds, _STEPS_PER_EPOCH))
        if not self.histories:
            raise ValueError(
                "X has no edge of positive weight between two nodes, so there is no link to learn "
                "from. Give it some."
            )
        return [found[each] or scorers[each].requires_grad_(False) for each in all_sides]

    def of_relations(self, relations: list[EdgeType], is_symmetric: bool) -> Scorer:
        # Of a shared scorer's relations, only the commonest are learnt from.
        limit = np.clip(_EDGES_IN_SHARED_FOLDS // self.graph.n_edges, 2, _MAX_SHARED_FOLDS)
        links = [LinkType(each[::2], (each,)) for each in relations[:limit]]
        if (forecaster := self._forecaster(links)) is not None:
            return forecaster
        cells = [(link, fold) for fold in range(self.folds.n_used) for link in links][:limit]
        folds = [f for cell in cells for f in self.folds.of(*cell, may_filter=len(links) == 1)]
        scorer = untrained(RelationScorer, is_symmetric, folds)
        if folds:
            self._train(EdgeContrast([scorer]), EdgeBatches(folds, _STEPS_PER_EPOCH // 2))
        return scorer.requires_grad_(False)

    def _forecaster(self, links: list[LinkType]) -> Forecaster | None:
        graph, horizon = self.graph, self.plan.horizon
        if horizon is None:
            return None
        if (schedule := Schedule.of(graph, links, None if horizon == "auto" else horizon)) is None:
            return None
        seed = draw_seed(self.plan.random_state)
        model, batches = prepare(self.embedder, graph, schedule, self.columns_of, seed)
        contrast = NextContrast(model, schedule.n_nodes, seed)
        self._train(contrast, WindowBatches(batches, _TIMED_STEPS_PER_EPOCH))
        model.discount_untried(schedule.shares_on_offer(graph))
        self.horizons.append(schedule.horizon)
        return model

    def _train(self, model: nn.Module, batches: EdgeBatches | WindowBatches) -> None:
        options = self.plan.max_epochs, self.plan.learning_rate, self.plan.random_state
        self.histories.append(train_further(model, batches, *options))
        model.cpu().requires_grad_(False)


def _groups(graph: GraphRecord) -> Iterator[tuple[bool, list[EdgeType]]]:
    """Yield the relations that are to have one scorer, and whether they are symmetric."""
    if (codes := graph.edge_rows.relations) is None:
        return
    counts = np.bincount(codes[row_weights(graph) > 0], minlength=len(graph.edge_types))
    sizes = dict(zip(graph.edge_types, counts.tolist(), strict=True))
    rivals = [relations_between(graph, sides) for sides in linked_sides(graph)]
    relations = [each for own in rivals if len(own) > 1 for each in own]
    shared: dict[bool, list[EdgeType]] = {}
    for rank, each in enumerate(sorted(relations, key=lambda each: (-sizes[each], each))):
        is_symmetric = each[0] == each[2] and not graph.is_directed
        if rank < _MAX_OWN_SCORERS and sizes[each] >= _LEAST_LINKS:
            yield is_symmetric, [each]
        else:
            shared.setdefault(is_symmetric, []).append(each)
    yield from shared.items()
