"""The best targets of each source, exactly, a block of sources at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from skgcl._columns import EdgeTypeName
from skgcl._graph import GraphRecord, memoized
from skgcl._samples import NodeSamples
from skgcl._tasks.links._link_types import LinkType, links_only, rows_of_type
from skgcl._tasks.links._roles import Suitability
from skgcl._utils.messages import abridged
from skgcl._utils.sparse import entries

# Gives a row for each of some sources, and a column for each target.
BlockScores = Callable[[np.ndarray], Tensor]

_CELLS_AT_ONCE = 6 * 2**20


class Ranker(NamedTuple):
    """A model's scores of all or some targets."""

    of_sources: BlockScores
    of_visitor: Callable[[sp.csr_array], Tensor]
    """Gives one row, for a source that is not in the graph and has these links."""


@dataclass(eq=False)
class Candidates:
    """The targets that sources of one type may be offered. Both are numbered within their types."""

    link: LinkType
    sources: np.ndarray
    targets: np.ndarray
    known: sp.csr_array
    suitability: Suitability | None = None

    @classmethod
    def of(
        cls, nodes: NodeSamples, edge_type: EdgeTypeName, exclude_known: bool = True
    ) -> "Candidates":
        """Find the other end's type, and the edges that these nodes have already."""
        graph, own = nodes.graph, only_type(nodes, "X")
        edge_types = [each for each in graph.types.find_edges(edge_type) if own in each[::2]]
        others = {each[0] if each[2] == own else each[2] for each in edge_types}
        if len(others) > 1 and len(graph.node_types) == 2:
            others -= {own}
        if len(others) != 1:
            choices = [each for each in graph.edge_types if own in each[::2]]
            lack = "" if edge_type is None or others else f", and none of {edge_type!r}"
            raise ValueError(
                f"Nodes of the type {own!r} have the edges {abridged(choices)}{lack}. Say "
                "which to recommend with edge_type=."
            )
        link = LinkType.between(graph, (own, others.pop()), edge_type)
        return cls.between(graph, link, exclude_known)

    @classmethod
    @memoized(lambda cls, link, exclude_known=True: (link, exclude_known))
    def between(
        cls, graph: GraphRecord, link: LinkType, exclude_known: bool = True
    ) -> "Candidates":
        """Leave out the edges of the link's types, or only its dislikes, and what cannot join."""
        events, (sources, targets) = graph.edge_rows, link.nodes(graph)
        # A random split takes whole pairs, so one that has any edge left is none of the missing.
        is_whole = graph.provenance.split_by in ("random", "latest")
        ends = events.ends[:, rows_of_type(graph, () if is_whole else link.edge_types)]
        if not exclude_known:
            ends = events.ends[:, rows_of_type(graph, link.edge_types)]
            ends = ends[:, entries(links_only(graph, link.edge_types).adjacency, *ends) <= 0]
        known = sp.csr_array((np.ones(ends.shape[1], bool), tuple(ends)), (graph.n_nodes,) * 2)
        if not events.directed or link.sides[0] != link.sides[1]:
            known = known + known.T
        known = sp.csr_array(known + sp.eye_array(graph.n_nodes, dtype=bool))[sources][:, targets]
        suitability = Suitability.of(graph, link)
        return cls(link, sources, targets, known, None if suitability.table.all() else suitability)

    def among(self, places: np.ndarray) -> "Candidates":
        """Keep only some of the targets."""
        return replace(self, targets=self.targets[places], known=self.known[:, places])

    def can_link(self, sources: np.ndarray) -> np.ndarray:
        """Mark the sources that the relation suits."""
        if self.suitability is None:
            return np.ones(len(sources), bool)
        return self.suitability.at_end(0, self.sources[sources])

    def blocks(
        self, score: BlockScores, sources: np.ndarray
    ) -> Iterator[tuple[np.ndarray, Tensor]]:
        """Yield some sources and their scores, which for all but candidates are minus infinity."""
        # Products are fastest in whole vector registers.
        size = max(_CELLS_AT_ONCE // max(self.known.shape) // 16 * 16, 8)
        for start in range(0, len(sources), size):
            scores = score(own := sources[start : start + size])
            scores[
                tuple(torch.from_numpy(np.array(self.known[own].nonzero(), np.int64)))
            ] = -torch.inf
            if self.suitability is not None:
                suits = self.suitability.between(self.sources[own], self.targets)
                scores.masked_fill_(torch.from_numpy(~suits).to(scores.device), -torch.inf)
            yield own, scores

    def best(
        self, score: BlockScores, sources: np.ndarray, k: int, keys: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each source's `k` highest scores, and their targets. Ties go by any `keys`."""
        # Filled in place: small results kept between large blocks would fragment the heap.
        shape, start = (len(sources), min(k, len(self.targets))), 0
        values, targets = np.empty(shape, np.float32), np.empty(shape, np.int64)
        for own, scores in self.blocks(score, sources):
            rows, start = slice(start, start + len(own)), start + len(own)
            values[rows], targets[rows] = _top(scores, shape[1], keys)
        return values, targets


def only_type(nodes: NodeSamples, noun: str) -> str:
    """Return the type that all of some nodes must have."""
    graph = nodes.graph
    if len(own := [graph.node_types[c] for c in np.unique(graph.type_codes[nodes.positions])]) > 1:
        raise ValueError(f"{noun} has nodes of the types {own}. Choose one with nodes.of_type.")
    return own[0]


def _top(scores: Tensor, k: int, keys: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    size = min(k + (keys is not None), scores.shape[1])
    values, targets = (each.cpu().numpy() for each in scores.topk(size))
    if keys is None:
        return values, targets
    is_cut = (values[:, -1] == values[:, k - 1]) & np.isfinite(values[:, -1]) & (size > k)
    for row in np.flatnonzero(is_cut):  # More tie for the last places than there are.
        tied = (scores[row] == float(values[row, -1])).nonzero()[:, 0].cpu().numpy()
        places = np.flatnonzero(values[row] == values[row, -1])
        targets[row, places] = tied[np.argsort(keys[tied])[: len(places)]]
    targets = np.take_along_axis(targets, np.lexsort([keys[targets], -values]), axis=1)
    return values[:, :k], targets[:, :k]
