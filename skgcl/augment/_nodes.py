"""Augmentors that drop nodes. A dropped node loses its edges and leaves the readout."""

import torch
from torch import Tensor
from torch.nn import functional as F

from skgcl._tensors import boundaries_of, edges_of, reduce_by_graph
from skgcl._utils.part import check_count
from skgcl._utils.random import rand
from skgcl.augment._base import RateAugmentor
from skgcl.data import GraphBatch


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
        lots = _draw_lots(graph)
        is_luckiest = lots == reduce_by_graph(graph, lots, "amax")
        return graph.with_node_mask((lots >= self.p) | is_luckiest)


class RWSampling(RateAugmentor, abbreviation="RWS"):
    """Keep the subgraph that a random walk with restart visits first (``"RWS"``).

    The walk starts at a random node of each graph and follows edges by their weights. Restarts
    can keep it from ever reaching enough nodes, so the sample is filled up with the nodes nearest
    to those visited, and then with random ones. Nodes are dropped as by :class:`NodeDropping`.

    Parameters
    ----------
    p : float, default=0.2
        The share of each graph's nodes that is dropped; at least one stays.
    restart : float, default=0.1
        The probability that a step returns to the start.
    walk_length : int, default=32
        The walk runs as parallel legs of this many steps, one for each node of the graph, and
        each from the start. The filling reaches as many hops further.
    """

    def __init__(self, p: float = 0.2, *, restart: float = 0.1, walk_length: int = 32) -> None:
        super().__init__(p)
        self.restart = restart
        self.walk_length = walk_length

    def _check_params(self) -> None:
        super()._check_params()
        self._check_range("restart", 0, 1)
        check_count("RWSampling's walk_length", self.walk_length)

    def augment(self, graph: GraphBatch) -> GraphBatch:
        """Return a view with only the sampled nodes."""
        lots = _draw_lots(graph)
        every_node = torch.arange(graph.n_nodes, device=graph.device)
        is_start = lots == reduce_by_graph(graph, lots, "amax")
        visits = self._walk(graph, reduce_by_graph(graph, every_node * is_start, "amax"))
        times = self._arrival_times(graph, visits)

        # Within each graph by time, with ties in random order and dropped nodes last.
        order = lots.argsort(descending=True, stable=True)
        for key in (times, graph.graph_index):
            order = order[key[order].argsort(stable=True)]
        ranks = torch.empty_like(order).scatter_(0, order, every_node)
        ranks -= boundaries_of(graph)[graph.graph_index]
        sizes = reduce_by_graph(graph, graph.node_mask.long(), "sum")
        return graph.with_node_mask(ranks < (sizes * (1 - self.p)).round().clamp(min=1))

    def _walk(self, graph: GraphBatch, starts: Tensor) -> Tensor:
        """Return the nodes of one leg for each start, of shape (n_legs, walk_length + 1)."""
        pattern = edges_of(graph).matrix.pattern
        # In whole numbers, since a running total in float32 would swallow the last edges.
        weights = F.pad(graph.edge_weight, (1, 0))
        shares = (weights / weights.max()).nan_to_num()
        totals = (shares * (2**62 // len(weights))).ceil().long().cumsum(0)
        lows, spans = totals[pattern.pointers[:-1]], totals[pattern.pointers].diff()
        neighbors = F.pad(pattern.columns, (1, 1))  # A dead end may point past either end.
        visits = [starts]
        for _ in range(self.walk_length):
            here = visits[-1]
            choice, chance = rand(2, len(here), device=graph.device)
            offsets = (choice * spans[here]).long().minimum(spans[here] - 1)
            edges = torch.searchsorted(totals, lows[here] + offsets, right=True)
            moves = (chance >= self.restart) & (spans[here] > 0)
            visits.append(torch.where(moves, neighbors[edges], starts))
        return torch.stack(visits, dim=1)

    def _arrival_times(self, graph: GraphBatch, visits: Tensor) -> Tensor:
        """Return when each node is first visited, or else reached by growing the visited set."""
        end = visits.numel()
        never = end + self.walk_length
        times = visits.new_full((graph.n_nodes,), never)
        times.scatter_reduce_(0, visits.flatten(), torch.arange(end, device=graph.device), "amin")
        edges = edges_of(graph).matrix.transposed
        for hop in range(self.walk_length):
            is_reached = times < never
            is_next = (edges @ is_reached[:, None].to(edges.values.dtype))[:, 0] > 0
            times = times.masked_fill(is_next & ~is_reached, end + hop)
        return times


def _draw_lots(graph: GraphBatch) -> Tensor:
    """Draw a uniform number for each node; one that is already dropped gets -1."""
    return rand(graph.n_nodes, device=graph.device).masked_fill_(~graph.node_mask, -1)
