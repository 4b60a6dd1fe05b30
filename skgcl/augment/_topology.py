"""Augmentors that remove edges or nodes."""

import torch

from skgcl.augment._base import RateAugmentor
from skgcl.data import GraphBatch


class EdgeRemoving(RateAugmentor, abbreviation="ER"):
    """Remove edges at random (``"ER"``).

    The two directions of an undirected edge are drawn separately, as in GRACE and BGRL.

    Parameters
    ----------
    p : float, default=0.2
        The probability that an edge is removed.
    """

    def augment(self, graph: GraphBatch) -> GraphBatch:
        """Return a view in which the removed edges weigh 0."""
        weights = graph.edge_weight
        return graph.with_edge_weight(weights * self._draw_survivors(len(weights), graph.device))


class NodeDropping(RateAugmentor, abbreviation="ND"):
    """Drop nodes at random (``"ND"``).

    A dropped node loses its edges and leaves the readout, but keeps its row. A graph that would
    lose every node keeps one.

    Parameters
    ----------
    p : float, default=0.2
        The probability that a node is dropped.
    """

    def augment(self, graph: GraphBatch) -> GraphBatch:
        """Return a view without the dropped nodes."""
        # Each node draws a lot; earlier casualties draw below everyone else.
        lots = torch.rand(graph.n_nodes, device=graph.device).masked_fill_(~graph.node_mask, -1)
        best = lots.new_zeros(graph.n_graphs).scatter_reduce_(0, graph.graph_index, lots, "amax")
        return graph.with_node_mask((lots >= self.p) | (lots == best[graph.graph_index]))
