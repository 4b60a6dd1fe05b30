"""Architectures in which every branch learns by gradient."""

import torch
from torch import Tensor, nn

from skgcl._utils.part import check_count
from skgcl._utils.random import randperm
from skgcl.contrast._base import Contrast
from skgcl.contrast._modes import GLOBAL_GLOBAL, GLOBAL_LOCAL, LOCAL_LOCAL, Branch
from skgcl.data import GraphBatch
from skgcl.nn import Encoder


class SingleBranchContrast(Contrast):
    """Contrast each graph's summary with nodes of the same view, as DGI does.

    The negatives are other graphs' nodes or, for a single graph, its nodes with shuffled features.

    Parameters
    ----------
    encoder, node_head, graph_head
        As for :class:`Contrast`.
    objective : Objective
        An objective with negatives.
    """

    _modes = (GLOBAL_LOCAL,)

    def __init__(
        self,
        encoder: Encoder,
        objective: nn.Module,
        *,
        node_head: nn.Module | None = None,
        graph_head: nn.Module | None = None,
    ) -> None:
        super().__init__(
            encoder, objective, mode=GLOBAL_LOCAL, node_head=node_head, graph_head=graph_head
        )

    def forward(self, view: GraphBatch, *summary_views: GraphBatch) -> Tensor:
        """Return the loss. Given `summary_views`, the sum of their summaries is the anchor."""
        scales = self._branch.across_scales(view)
        if summary_views:
            summaries = [self._branch.summaries(other) for other in summary_views]
            scales = scales._replace(summaries=torch.stack(summaries).sum(dim=0))
        return self.objective(*scales)


class DualBranchContrast(Contrast):
    """Contrast two views with each other, against negatives, as GRACE, GraphCL and MVGRL do.

    Parameters
    ----------
    encoder, node_head, graph_head
        As for :class:`Contrast`.
    objective : Objective
        An objective with negatives.
    mode : {"local-local", "global-local", "global-global"}, default="local-local"
        Contrast nodes with nodes, graphs with nodes, or graphs with graphs.
    second_encoder : Encoder, optional
        Encodes the second view, which by default shares `encoder`. The heads are always shared.
    n_negatives : int, optional
        In a same-scale mode, contrast only this many samples plus one, drawn anew at each step,
        so that each has this many negatives in the other view. By default, contrast all.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgcl.augment import Views
    >>> from skgcl.contrast import DualBranchContrast
    >>> from skgcl.data import GraphBatch
    >>> from skgcl.nn import GCN, MLPHead
    >>> from skgcl.objectives import InfoNCELoss
    >>> graph = GraphBatch.from_graphs(nx.path_graph(10))
    >>> model = DualBranchContrast(GCN(1, 16), InfoNCELoss(), node_head=MLPHead(16))
    >>> model(*Views("ER(0.2)", "ER(0.4)")(graph)).backward()
    """

    def __init__(
        self,
        encoder: Encoder,
        objective: nn.Module,
        *,
        mode: str = LOCAL_LOCAL,
        node_head: nn.Module | None = None,
        graph_head: nn.Module | None = None,
        second_encoder: Encoder | None = None,
        n_negatives: int | None = None,
    ) -> None:
        super().__init__(encoder, objective, mode=mode, node_head=node_head, graph_head=graph_head)
        if n_negatives is not None:
            check_count("n_negatives", n_negatives)
            if mode == GLOBAL_LOCAL:
                raise ValueError(
                    f"n_negatives={n_negatives} samples pairs at one scale, which mode "
                    "'global-local' does not have. Leave it at None."
                )
        self.n_negatives = n_negatives
        self._second_branch = None
        if second_encoder is not None:
            self._second_branch = Branch(second_encoder, node_head, graph_head)

    def forward(self, first: GraphBatch, second: GraphBatch) -> Tensor:
        """Return the loss for two views of one batch."""
        n_samples = self._count_samples(first, second)
        second_branch = self._second_branch or self._branch
        if self.mode == GLOBAL_LOCAL:
            one, other = self._branch.across_scales(first), second_branch.across_scales(second)
            forth = self.objective(*other._replace(summaries=one.summaries))
            back = self.objective(*one._replace(summaries=other.summaries))
            return (forth + back) / 2
        rows = None
        if self.n_negatives is not None and self.n_negatives + 1 < n_samples:
            rows = randperm(n_samples, first.device)[: self.n_negatives + 1]
        return self.objective(
            self._branch.samples(first, self.mode, rows),
            second_branch.samples(second, self.mode, rows),
        )


class WithinEmbedContrast(Contrast):
    """Match two views without negatives, as Barlow Twins and VICReg do.

    Parameters
    ----------
    encoder, node_head, graph_head
        As for :class:`Contrast`.
    objective : Objective
        An objective on the embedding's columns.
    mode : {"local-local", "global-global"}, default="local-local"
        Match nodes with nodes, or graphs with graphs.
    """

    _modes = (LOCAL_LOCAL, GLOBAL_GLOBAL)

    def forward(self, first: GraphBatch, second: GraphBatch) -> Tensor:
        """Return the loss for two views of one batch."""
        self._count_samples(first, second)
        return self.objective(*(self._branch.samples(view, self.mode) for view in (first, second)))
