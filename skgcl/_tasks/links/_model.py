"""What a link fit learns, and the scores that it gives on any graph."""

import copy
from dataclasses import dataclass

import numpy as np
import torch

from skgcl._estimators import Embedder
from skgcl._graph import GraphRecord
from skgcl._samples import PairSamples
from skgcl._storage import History
from skgcl._tasks._training import train_further
from skgcl._tasks.links._batches import EdgeBatches
from skgcl._tasks.links._paths import Paths, Sides
from skgcl._tasks.links._ranking import BlockScores
from skgcl._tasks.links._scorer import EdgeContrast, LinkScorer
from skgcl._tasks.links._signals import LinkSignals
from skgcl._utils.messages import abridged, silenced
from skgcl._utils.typing import Seed

_PAIRS_AT_ONCE = 2**14


def linked_sides(graph: GraphRecord) -> list[Sides]:
    """Return the pairs of types that edges join. Without direction, either order is one link."""
    sides = sorted({each[::2] for each in graph.edge_types})
    if graph.is_directed:
        return sides
    return [each for each in sides if each[::-1] not in sides or each[0] <= each[1]]


def train_scorers(
    embedder: Embedder,
    graph: GraphRecord,
    max_epochs: int,
    learning_rate: float,
    random_state: Seed,
) -> tuple[list[LinkScorer], History]:
    """Learn a scorer for each of :func:`linked_sides`."""
    sides = linked_sides(graph)
    with silenced():
        batches = EdgeBatches(graph, sides, embedder.all_rows, embedder.placement.device)
    scorers = [LinkScorer(one == other and not graph.is_directed) for one, other in sides]
    history = train_further(EdgeContrast(scorers), batches, max_epochs, learning_rate, random_state)
    return [scorer.cpu().requires_grad_(False) for scorer in scorers], history


@dataclass(frozen=True)
class LinkModel:
    """An embedder, and a scorer for each pair of types."""

    embedder: Embedder
    scorers: dict[Sides, LinkScorer]

    @torch.no_grad()
    def score_pairs(self, samples: PairSamples) -> np.ndarray:
        """Return the log odds of each pair."""
        graph, ends, scores = samples.graph, samples.ends, np.empty(len(samples), np.float32)
        types, rows = graph.type_codes[ends], self.embedder.all_rows(graph)
        for one, other in np.unique(types, axis=1).T:
            chosen = np.flatnonzero((types[0] == one) & (types[1] == other))
            sides = graph.node_types[one], graph.node_types[other]
            scorer, signals, is_turned = self._between(graph, rows, sides)
            own = ends[::-1, chosen] if is_turned else ends[:, chosen]
            sources = np.searchsorted(signals.paths.sources, own[0])
            targets = np.searchsorted(signals.paths.targets, own[1])
            for piece in np.array_split(np.arange(len(chosen)), len(chosen) // _PAIRS_AT_ONCE + 1):
                scores[chosen[piece]] = signals.score_pairs(scorer, sources[piece], targets[piece])
        return scores

    def block_scores(self, graph: GraphRecord, sides: Sides) -> BlockScores:
        """Return what scores some nodes of the first type with all of the second."""
        scorer, signals, is_turned = self._between(graph, self.embedder.all_rows(graph), sides)
        return signals.block_scores(scorer, is_turned)

    def _between(
        self, graph: GraphRecord, rows: np.ndarray, sides: Sides
    ) -> tuple[LinkScorer, LinkSignals, bool]:
        """Also tell whether the links that were learnt run the other way."""
        is_turned, device = sides not in self.scorers, self.embedder.placement.device
        if (learnt := sides[::-1] if is_turned else sides) not in self.scorers:
            raise ValueError(
                f"No edge that LinkPredictor was fitted on joins the types {sides}. Choose pairs "
                f"of {abridged(list(self.scorers))}."
            )
        scorer = copy.deepcopy(self.scorers[learnt]).to(device)
        return scorer, LinkSignals(Paths.of(graph, learnt), rows, device), is_turned
