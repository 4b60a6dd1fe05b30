"""The three modes: what is contrasted with what."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from skgcl._tensors import seeds_of, with_shuffled_twins
from skgcl.contrast._gather import SharedBatchNorm, gather_outline, gather_rows
from skgcl.data import GraphBatch
from skgcl.nn import Encoder
from skgcl.nn._internal import embed_seeds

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
        self.spans_processes = False

    def seeds(self, view: GraphBatch) -> GraphBatch:
        """Return the graphs and nodes that this branch's rows stand for."""
        return gather_outline(view) if self.spans_processes else seeds_of(view)

    def samples(self, view: GraphBatch, mode: str, rows: Tensor | None = None) -> Tensor:
        """Project a view's nodes or graphs, or just some `rows` of them, for a same-scale mode."""
        if mode == LOCAL_LOCAL and not self.spans_processes:
            return self.node_head(embed_seeds(self.encoder, view, rows))
        if mode == LOCAL_LOCAL:
            embeddings, head = self._nodes(view), self.node_head
        else:
            embeddings, head = self._encode(self.encoder.embed_graphs, view), self.graph_head
        return head(embeddings if rows is None else embeddings.index_select(0, rows))

    def summaries(self, view: GraphBatch) -> Tensor:
        """Project a view's graphs."""
        return self._summaries(self._nodes(view), self.seeds(view))

    def across_scales(self, view: GraphBatch) -> "Scales":
        """Encode a view for global-local contrast.

        A graph's own nodes are its positives. Its negatives are the other graphs' nodes or, if it
        is alone, the nodes of a copy with shuffled features.
        """
        seeds = self.seeds(view)
        present = seeds.node_mask
        if seeds.n_graphs > 1:
            nodes = self._nodes(view)
            own = seeds.graph_index == torch.arange(seeds.n_graphs, device=view.device)[:, None]
            summaries = self._summaries(nodes, seeds)
        else:
            # One pass over both, or separate batch statistics would give the answer away.
            nodes = self._nodes(with_shuffled_twins(view))
            own = (torch.arange(len(nodes), device=view.device) % 2 == 0)[None]
            summaries = self._summaries(nodes[::2], seeds)
            present = present.repeat_interleave(2)
        return Scales(summaries, self.node_head(nodes), own & present, ~own & present)

    def _nodes(self, view: GraphBatch) -> Tensor:
        return self._encode(partial(embed_seeds, self.encoder), view)

    def _summaries(self, nodes: Tensor, seeds: GraphBatch) -> Tensor:
        return self.graph_head(self.encoder.readout(nodes, seeds))

    def statistics(self) -> AbstractContextManager[Any]:
        """Return the context in which batch norm sees the samples of all processes."""
        return SharedBatchNorm() if self.spans_processes else nullcontext()

    def joined(self, rows: Tensor) -> Tensor:
        """Return these rows together with those of the other processes."""
        return gather_rows(rows) if self.spans_processes else rows

    def _encode(self, embed: Callable[[GraphBatch], Tensor], view: GraphBatch) -> Tensor:
        with self.statistics():
            rows = embed(view)
        return self.joined(rows)


class Scales(NamedTuple):
    """A view's graphs and nodes, and which of their pairs are positive and negative."""

    summaries: Tensor
    nodes: Tensor
    positives: Tensor
    negatives: Tensor
