"""Augmentors that remove or add edges. Each direction of an edge counts as an edge of its own."""

import numpy as np
import torch
from torch import Tensor

from skgcl._tensors import boundaries_of, edges_of, hop_sizes_of, to_device, with_edges
from skgcl._utils.random import rand, randint, randperm
from skgcl.augment._base import RateAugmentor
from skgcl.augment._centrality import AdaptiveAugmentor, node_centrality
from skgcl.data import GraphBatch

# Draws for each new edge. More would need the host to see how many have failed.
_ATTEMPTS = 4


class EdgeRemoving(AdaptiveAugmentor, abbreviation="ER"):
    """Remove edges at random (``"ER"``).

    The two directions of an undirected edge are drawn separately, as in GRACE and BGRL.

    Parameters
    ----------
    p : float, default=0.2
        The probability that an edge is removed.
    centrality : {"degree", "pagerank", "eigenvector", None}, default=None
        Remove edges between central nodes less often, as GCA does. The rates then average `p`
        within each graph, before being capped at 0.7 or `p`, whichever is higher.
    """

    def augment(self, graph: GraphBatch) -> GraphBatch:
        """Return a view in which the removed edges weigh 0."""
        weights = graph.edge_weight
        rates: Tensor | float = self.p
        if self.centrality is not None:
            ends = graph.edge_index
            importance = node_centrality(graph, self.centrality)[ends].mean(dim=0) * (weights > 0)
            rates = self._rates(importance, graph.graph_index[ends[0]], graph.n_graphs)
        survives = rand(len(weights), device=graph.device) >= rates
        return graph.with_edge_weight(weights * survives)


class EdgeAdding(RateAugmentor, abbreviation="EA"):
    """Add edges between unlinked nodes of the same graph (``"EA"``).

    Each new edge has one direction, and copies the weight and attributes of an existing edge of
    its graph. A nearly complete graph gets fewer than asked.

    Parameters
    ----------
    p : float, default=0.2
        The number of new edges, as a share of the existing ones.
    """

    def augment(self, graph: GraphBatch) -> GraphBatch:
        """Return a view with the new edges."""
        return _add_edges(graph, graph, self.p)


class EdgeFlipping(RateAugmentor, abbreviation="EF"):
    """Remove some edges and add as many others (``"EF"``).

    Both draws start from the original graph, so a removed edge never comes back.

    Parameters
    ----------
    p : float, default=0.2
        The share of edges removed, and the share added.
    """

    def augment(self, graph: GraphBatch) -> GraphBatch:
        """Return a view with the flipped edges."""
        return _add_edges(EdgeRemoving(self.p)(graph), graph, self.p)


def _add_edges(view: GraphBatch, original: GraphBatch, p: float) -> GraphBatch:
    """Add to `view` edges that `original` lacks. A draw that fails is listed with weight 0."""
    n_edges, device = len(original.edge_weight), original.device
    if (n_new := round(p * n_edges)) == 0:
        return view
    templates = randperm(n_edges, device)[:n_new]
    sources, targets = original.edge_index
    lows, highs = _ranges_of_ends(original, targets[templates])
    ends = lows + randint(2**62, 2, _ATTEMPTS, n_new, device=device) % (highs - lows)

    taken = torch.where(original.edge_weight > 0, sources * original.n_nodes + targets, -1)
    keys = ends[0] * original.n_nodes + ends[1]
    is_free = _is_first(torch.cat([taken, keys.flatten()]))[n_edges:].view_as(keys)
    is_free &= (ends[0] != ends[1]) & original.node_mask[ends].all(dim=0)
    attempt = is_free.byte().argmax(dim=0)
    edge_index = ends[:, attempt, torch.arange(n_new, device=device)]
    weights = original.edge_weight[templates] * is_free.any(dim=0)
    return with_edges(view, edges_of(view).extended(edge_index, weights, templates))


def _ranges_of_ends(graph: GraphBatch, targets: Tensor) -> tuple[Tensor, Tensor]:
    """Return between which nodes a new edge's ends lie, if it imitates one into `targets`."""
    if (hop_sizes := hop_sizes_of(graph)) is None:
        owners = graph.graph_index[targets]
        return boundaries_of(graph)[owners], boundaries_of(graph)[owners + 1]
    # A node's senders are at most one hop further out, or the layers could not shed rows.
    bounds = to_device(np.array((0, *hop_sizes)), graph.device, torch.int64)
    hops = torch.searchsorted(bounds, targets, right=True) - 1
    lows = torch.stack([torch.zeros_like(hops), bounds[hops]])
    return lows[:, None], torch.stack([bounds[hops + 2], bounds[hops + 1]])[:, None]


def _is_first(keys: Tensor) -> Tensor:
    """Mark each key's first occurrence."""
    ordered, order = keys.sort(stable=True)
    is_new = ordered.diff(prepend=ordered[:1] - 1) != 0
    return torch.empty_like(is_new).scatter_(0, order, is_new)
