"""The architecture in which one branch follows the other."""

import copy
import math

import torch
from torch import Tensor, nn

from skgcl._utils.part import check_range
from skgcl.contrast._base import Contrast
from skgcl.contrast._modes import GLOBAL_LOCAL, LOCAL_LOCAL
from skgcl.data import GraphBatch
from skgcl.nn import Encoder


class BootstrapContrast(Contrast):
    """Predict, from each view, a slowly moving copy's embedding of the other, as BGRL does.

    The copy, ``target``, starts from weights of its own. :meth:`after_step` moves it.

    Parameters
    ----------
    encoder, node_head, graph_head
        As for :class:`Contrast`. Both branches have the heads.
    objective : Objective
        Scores predictions against targets.
    predictor : torch.nn.Module
        Maps the trained branch's output to a prediction.
    mode : {"local-local", "global-local", "global-global"}, default="local-local"
        Nodes predict nodes, nodes predict their graph, or graphs predict graphs.
    momentum : float, default=0.99
        The share of its weights that the target keeps at the first step. It rises to 1 along a
        cosine.
    """

    def __init__(
        self,
        encoder: Encoder,
        objective: nn.Module,
        *,
        predictor: nn.Module,
        mode: str = LOCAL_LOCAL,
        node_head: nn.Module | None = None,
        graph_head: nn.Module | None = None,
        momentum: float = 0.99,
    ) -> None:
        super().__init__(encoder, objective, mode=mode, node_head=node_head, graph_head=graph_head)
        check_range("momentum", momentum, 0, 1)
        self.predictor = predictor
        self.momentum = momentum
        self.target = copy.deepcopy(self._branch).requires_grad_(False)
        for module in self.target.modules():
            if callable(reset := getattr(module, "reset_parameters", None)):
                reset()

    def forward(self, first: GraphBatch, second: GraphBatch) -> Tensor:
        """Return the loss for two views of one batch."""
        self._count_samples(first, second)
        return (self._predict(first, second) + self._predict(second, first)) / 2

    def _predict(self, seen: GraphBatch, unseen: GraphBatch) -> Tensor:
        with torch.no_grad():
            if self.mode == GLOBAL_LOCAL:
                targets = self.target.summaries(unseen)[self._branch.seeds(seen).graph_index]
            else:
                targets = self.target.samples(unseen, self.mode)
        scale = LOCAL_LOCAL if self.mode == GLOBAL_LOCAL else self.mode
        return self.objective(self.predictor(self._branch.samples(seen, scale)), targets)

    @torch.no_grad()
    def after_step(self, progress: float) -> None:
        """Move the target towards the trained branch; call it after each optimiser step.

        Parameters
        ----------
        progress : float
            The share of all steps that came before this one, from 0 to 1.
        """
        pull = (1 - self.momentum) * (1 + math.cos(math.pi * progress)) / 2
        for target, online in zip(self.target.parameters(), self._branch.parameters(), strict=True):
            target.lerp_(online, pull)
