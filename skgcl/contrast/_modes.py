"""The three modes: what is contrasted with what."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from skgcl.data import GraphBatch
from skgcl.nn import Encoder

LOCAL_LOCAL = "local-local"
GLOBAL_LOCAL = "global-local"
GLOBAL_GLOBAL = "global-global"
MODES = (LOCAL_LOCAL, GLOBAL_LOCAL, GLOBAL_GLOBAL)


class Branch(nn.Module):
    """An encoder with the heads that follow it, for nodes and for graphs."""

    def __init__(
        self, encoder: Encoder, node_head: nn.Module | None, graph_head: nn.Module | None
    ) -> None:
        super().__init__()
        self.encoder = encoder
        self.node_head = nn.Identity() if node_head is None else node_head
        self.graph_head = nn.Identity() if graph_head is None else graph_head

    def samples(self, view: GraphBatch, mode: str, rows: Tensor | None = None) -> Tensor:
        """Project a view's nodes or graphs, or just some `rows` of them, for a same-scale mode."""
        if mode == LOCAL_LOCAL:
            embeddings, head = self.encoder(view), self.node_head
        else:
            embeddings, head = self.encoder.embed_graphs(view), self.graph_head
        return head(embeddings if rows is None else embeddings.index_select(0, rows))

    def summaries(self, view: GraphBatch, nodes: Tensor | None = None) -> Tensor:
        """Project a view's graphs, from its node embeddings if they are at hand."""
        nodes = self.encoder(view) if nodes is None else nodes
        return self.graph_head(self.encoder.readout(nodes, view))

    def across_scales(self, view: GraphBatch) -> "Scales":
        """Encode a view for global-local contrast.

        A graph's own nodes are its positives. Its negatives are the other graphs' nodes or, if it
        is alone, the nodes of a copy with shuffled features.
        """
        present = view.node_mask
        if view.n_graphs > 1:
            nodes = self.encoder(view)
            own = view.graph_index == torch.arange(view.n_graphs, device=view.device)[:, None]
            summaries = self.summaries(view, nodes)
        else:
            # One pass over both, or separate batch statistics would give the answer away.
            nodes = self.encoder(view._beside_copy(view._permutation_within_graphs()))
            own = (torch.arange(len(nodes), device=view.device) < view.n_nodes)[None]
            summaries = self.summaries(view, nodes[: view.n_nodes])
            present = present.repeat(2)
        return Scales(summaries, self.node_head(nodes), own & present, ~own & present)


class Scales(NamedTuple):
    """A view's graphs and nodes, and which of their pairs are positive and negative."""

    summaries: Tensor
    nodes: Tensor
    positives: Tensor
    negatives: Tensor
