"""Pooling of nodes into graphs."""

import torch
from torch import Tensor

from skgcl._tensors import for_sums, membership_of, without_autocast
from skgcl._utils.part import check_choice
from skgcl.data import GraphBatch
from skgcl.nn._layers import Hookable

READOUTS = ("sum", "mean", "max")


class Readout(Hookable):
    """Pool each graph's node embeddings into one row, leaving dropped nodes out.

    Parameters
    ----------
    reduce : {"sum", "mean", "max"}, default="sum"
        How rows are combined.
    """

    def __init__(self, reduce: str = "sum") -> None:
        super().__init__()
        check_choice("readout", reduce, READOUTS)
        self.reduce = reduce

    def forward(self, nodes: Tensor, graph: GraphBatch) -> Tensor:
        """Map (n_nodes, width) to (n_graphs, width)."""
        nodes = for_sums(nodes)
        if self.reduce == "max":
            present = nodes.masked_fill(~graph.node_mask[:, None], -torch.inf)
            owners = graph.graph_index[:, None].expand_as(nodes)
            pooled = nodes.new_full((graph.n_graphs, nodes.shape[1]), -torch.inf)
            return pooled.scatter_reduce(0, owners, present, "amax")
        membership = membership_of(graph)
        # A sparse product runs in parallel over rows, and a single graph has only one.
        if graph.n_graphs == 1:
            with without_autocast(nodes.device):
                sums = membership.values[None] @ nodes
        else:
            sums = membership @ nodes
        return sums if self.reduce == "sum" else sums / membership.row_sums().clamp(min=1)[:, None]

    def extra_repr(self) -> str:
        """Show how rows are combined."""
        return repr(self.reduce)
