"""Learning the scorers: one for each pair of types, and more where several relations join them."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import numpy as np
from torch import nn

from skgcl._columns import EdgeType
from skgcl._estimators import Embedder
from skgcl._graph import GraphRecord
from skgcl._runtime import draw_seed
from skgcl._storage import History
from skgcl._tasks._training import train_further
from skgcl._tasks.links._batches import EdgeBatches, Fold, Folds, untrained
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
    histories, horizons = [], []
    columns_of, sides = embedder.columns if plan.filters else None, linked_sides(graph)
    folds = Folds(graph, embedder.all_rows, embedder.placement.device, columns_of)

    def train(model: nn.Module, batches: EdgeBatches | WindowBatches) -> None:
        options = plan.max_epochs, plan.learning_rate, plan.random_state
        histories.append(train_further(model, batches, *options))
        model.cpu().requires_grad_(False)

    def forecaster(links: list[LinkType], n_steps: int) -> Forecaster | None:
        if plan.horizon is None:
            return None
        horizon = None if plan.horizon == "auto" else plan.horizon
        if (schedule := Schedule.of(graph, links, horizon)) is None:
            return None
        model, batches = prepare(
            embedder, graph, schedule, columns_of, seed := draw_seed(plan.random_state)
        )
        train(NextContrast(model, schedule.n_nodes, seed), WindowBatches(batches, n_steps))
        model.discount_untried(schedule.shares_on_offer(graph))
        horizons.append(schedule.horizon)
        return model

    with silenced():
        by_sides: dict[Sides, Any] = {
            each: forecaster([LinkType(each)], _TIMED_STEPS_PER_EPOCH) for each in sides
        }
        rest = [each for each in sides if by_sides[each] is None]
        own = folds.of_any_edge(rest)
        scorers = [
            untrained(
                LinkScorer,
                one == other and not graph.is_directed,
                [f for f in own if f.number == number],
            )
            for number, (one, other) in enumerate(rest)
        ]
        if own:
            train(EdgeContrast(scorers), EdgeBatches(own, _STEPS_PER_EPOCH))
        elif not histories:
            raise ValueError(
                "X has no edge of positive weight between two nodes, so there is no link to learn "
                "from. Give it some."
            )
        by_sides.update(zip(rest, scorers, strict=True))
        by_relation: list[tuple[list[EdgeType], Scorer]] = []
        for is_symmetric, relations in _groups(graph):
            links, own = _links_to_hold(graph, relations), []
            scorer: Any = forecaster(links, _TIMED_STEPS_PER_EPOCH)
            if scorer is None:
                scorer = untrained(RelationScorer, is_symmetric, own := _folds_of(folds, links))
            if own:
                train(EdgeContrast([scorer]), EdgeBatches(own, _STEPS_PER_EPOCH // 2))
            by_relation.append((relations, scorer.requires_grad_(False)))
    return Scorers([*by_sides.values()], by_relation, histories[0], next(iter(horizons), None))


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


def _links_to_hold(graph: GraphRecord, relations: list[EdgeType]) -> list[LinkType]:
    """Return as many of the relations as may be held, from the commonest on."""
    return [LinkType(each[::2], (each,)) for each in relations[: _limit(graph)]]


def _folds_of(folds: Folds, links: list[LinkType]) -> list[Fold]:
    cells = [(link, fold) for fold in range(folds.n_used) for link in links][: _limit(folds.graph)]
    return [
        each for link, fold in cells for each in folds.of(link, fold, may_filter=len(links) == 1)
    ]


def _limit(graph: GraphRecord) -> int:
    return int(np.clip(_EDGES_IN_SHARED_FOLDS // graph.n_edges, 2, _MAX_SHARED_FOLDS))
