"""GCA's rates, which spare what is central (Zhu et al., 2021)."""

import copy

import torch
from torch import Tensor

from skgcl._tensors import edges_of, origin_of, reduce_by_graph
from skgcl._utils.part import check_choice
from skgcl.augment._base import Augmentor, RateAugmentor
from skgcl.augment._combine import Group, as_augmentor
from skgcl.data import GraphBatch

CENTRALITIES = ("degree", "pagerank", "eigenvector")

_DAMPING = 0.85
_POWER_STEPS = 50
_MAX_RATE = 0.7
# Log centralities closer than this differ by rounding alone, as on a regular graph.
_FLAT = 1e-4
_SMALLEST = 1e-12


class AdaptiveAugmentor(RateAugmentor):
    """Removes a share `p`, evenly or with rates that fall as log centrality rises."""

    def __init__(self, p: float = 0.2, centrality: str | None = None) -> None:
        super().__init__(p)
        self.centrality = centrality

    def _check_params(self) -> None:
        super()._check_params()
        check_choice(f"{type(self).__name__}'s centrality", self.centrality, (*CENTRALITIES, None))

    def _rates(self, importance: Tensor, groups: Tensor, n_groups: int) -> Tensor:
        """Return ``p (max - s) / (max - mean)`` of the logs s in each group, capped.

        What has no importance, being absent, takes no part in the statistics.
        """
        counted = importance > 0
        logs = importance.clamp(min=_SMALLEST).log()
        zeros = logs.new_zeros(n_groups)
        highest = zeros.scatter_reduce(0, groups, logs, "amax", include_self=False)[groups]
        # Gaps are summed, not logs, whose rounding would add up to a false spread.
        gaps = (highest - logs) * counted
        counts = zeros.index_add(0, groups, counted.to(logs.dtype)).clamp(min=1)
        mean_gap = (zeros.index_add(0, groups, gaps) / counts)[groups]
        factors = torch.where(counted & (mean_gap > _FLAT), gaps / mean_gap, 1)
        return (self.p * factors).clamp(max=max(_MAX_RATE, self.p))


def with_centrality(augmentor: Augmentor, measure: str) -> Augmentor:
    """Return a copy in which every adaptive step without a centrality has this one."""
    changed = copy.copy(augmentor)
    if isinstance(changed, Group):
        changed.augmentors = [
            with_centrality(as_augmentor(step), measure) for step in changed.augmentors
        ]
    elif isinstance(changed, AdaptiveAugmentor) and changed.centrality is None:
        changed.centrality = measure
    return changed


def node_centrality(graph: GraphBatch, measure: str) -> Tensor:
    """Return each node's centrality within its own graph, computed once for unchanged edges."""
    known, origin, compute = edges_of(graph).node_statistics, origin_of(graph), _MEASURES[measure]
    if measure not in known:
        # A sampled neighbourhood says little of how central its nodes are.
        values = compute(graph) if origin is None else origin.statistic(measure, compute)
        known[measure] = values.clamp(min=_SMALLEST)
    return known[measure]


def _degree(graph: GraphBatch) -> Tensor:
    matrix = edges_of(graph).matrix
    return (matrix.row_sums() + matrix.transposed.row_sums()) / 2


def _pagerank(graph: GraphBatch) -> Tensor:
    matrix = edges_of(graph).matrix
    outgoing = matrix.transposed.row_sums()
    shares = torch.where(outgoing > 0, _DAMPING / outgoing, 0)[:, None]
    ranks = torch.ones_like(shares)
    for _ in range(_POWER_STEPS):
        ranks = 1 + matrix @ (ranks * shares)
    # Dead ends restart evenly, as every node does, which only rescales a graph's ranks.
    return ranks[:, 0] / reduce_by_graph(graph, ranks[:, 0], "sum")


def _eigenvector(graph: GraphBatch) -> Tensor:
    scores = graph.edge_weight.new_ones(graph.n_nodes)
    for _ in range(_POWER_STEPS):
        # Adding the identity keeps a bipartite graph from oscillating.
        scores = (edges_of(graph).plus_identity @ scores[:, None])[:, 0]
        scores = scores / reduce_by_graph(graph, scores, "amax")
    return scores


_MEASURES = {"degree": _degree, "pagerank": _pagerank, "eigenvector": _eigenvector}
