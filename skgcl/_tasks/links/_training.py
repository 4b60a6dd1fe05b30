"""Learning the scorers: one for each pair of types, and more where several relations join them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from skgcl._columns import EdgeType
from skgcl._estimators import Embedder
from skgcl._graph import GraphRecord
from skgcl._storage import History
from skgcl._tasks._training import train_further
from skgcl._tasks.links._batches import EdgeBatches, Fold, Folds
from skgcl._tasks.links._link_types import LinkType, linked_sides, relations_between, row_weights
from skgcl._tasks.links._scorer import EdgeContrast, LinkScorer, RelationScorer
from skgcl._utils.messages import silenced
from skgcl._utils.typing import Seed

_STEPS_PER_EPOCH = 10
# The commonest relations have a scorer each, if they have the links for it. The others share one.
_MAX_OWN_SCORERS, _LEAST_LINKS = 6, 100
# A shared scorer's folds are all held at once, each of about the graph's size.
_MAX_SHARED_FOLDS, _EDGES_IN_SHARED_FOLDS = 16, 2**22


class Scorers(NamedTuple):
    """What a link fit learns."""

    by_sides: list[LinkScorer]
    """One for each of :func:`linked_sides`."""
    by_relation: list[tuple[list[EdgeType], RelationScorer]]
    history: History


def train_scorers(
    embedder: Embedder, graph: GraphRecord, max_epochs: int, rate: float, random_state: Seed
) -> Scorers:
    """Train one after another, so that the memory does not grow with the number of relations."""

    def train(scorers: list[LinkScorer], own: list[Fold], n_steps: int) -> History:
        model, batches = EdgeContrast(scorers), EdgeBatches(own, n_steps)
        history = train_further(model, batches, max_epochs, rate, random_state)
        model.cpu().requires_grad_(False)
        return history

    with silenced():
        folds, sides = (
            Folds(graph, embedder.all_rows, embedder.placement.device),
            linked_sides(graph),
        )
        by_sides = [LinkScorer(one == other and not graph.is_directed) for one, other in sides]
        history, by_relation = train(by_sides, folds.of_any_edge(sides), _STEPS_PER_EPOCH), []
        for is_symmetric, relations in _groups(graph):
            scorer = RelationScorer(is_symmetric)
            if own := _folds_of(folds, relations):
                train([scorer], own, _STEPS_PER_EPOCH // 2)
            by_relation.append((relations, scorer.requires_grad_(False)))
            del own
    return Scorers(by_sides, by_relation, history)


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


def _folds_of(folds: Folds, relations: list[EdgeType]) -> list[Fold]:
    """Return folds of as many of the relations as may be held, from the commonest on."""
    limit = int(np.clip(_EDGES_IN_SHARED_FOLDS // folds.graph.n_edges, 2, _MAX_SHARED_FOLDS))
    links = [LinkType(each[::2], (each,)) for each in relations[:limit]]
    cells = [(link, fold) for fold in range(folds.n_used) for link in links][:limit]
    return [each for link, fold in cells for each in folds.of(link, fold)]
