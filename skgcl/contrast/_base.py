"""What every architecture is."""

from typing import ClassVar

from torch import nn

from skgcl._tensors import count_seeds
from skgcl._utils.part import check_choice
from skgcl.contrast._modes import GLOBAL_GLOBAL, GLOBAL_LOCAL, LOCAL_LOCAL, MODES, Branch
from skgcl.data import GraphBatch
from skgcl.nn import Encoder


class Contrast(nn.Module):
    """The base of all architectures: call one on views of a batch to get a loss.

    Parameters
    ----------
    encoder : Encoder
        The network to train.
    objective : Objective
        Scores the embeddings.
    mode : {"local-local", "global-local", "global-global"}, default="local-local"
        Contrast nodes with nodes, graphs with nodes, or graphs with graphs.
    node_head : torch.nn.Module, optional
        Projects node embeddings before the objective.
    graph_head : torch.nn.Module, optional
        Projects graph embeddings before the objective.
    """

    _modes: ClassVar[tuple[str, ...]] = MODES

    def __init__(
        self,
        encoder: Encoder,
        objective: nn.Module,
        *,
        mode: str = LOCAL_LOCAL,
        node_head: nn.Module | None = None,
        graph_head: nn.Module | None = None,
    ) -> None:
        super().__init__()
        check_choice(f"{type(self).__name__}'s mode", mode, self._modes)
        unused = {LOCAL_LOCAL: graph_head, GLOBAL_GLOBAL: node_head, GLOBAL_LOCAL: None}[mode]
        if unused is not None:
            raise ValueError(
                f"Mode {mode!r} contrasts at one scale, so the head for the other would never "
                "run. Pass node_head for 'local-local', and graph_head for 'global-global'."
            )
        self._branch = Branch(encoder, node_head, graph_head)
        self.objective = objective
        self.mode = mode

    @property
    def encoder(self) -> Encoder:
        """The network being trained."""
        return self._branch.encoder

    def after_step(self, progress: float) -> None:
        """Update what gradients do not; call it after each optimiser step.

        Parameters
        ----------
        progress : float
            The share of all steps that came before this one, from 0 to 1.
        """

    def _count_samples(self, first: GraphBatch, second: GraphBatch) -> int:
        """Check that two views are aligned, and count the rows that a same-scale mode pairs."""
        if (count_seeds(first), first.n_graphs) != (count_seeds(second), second.n_graphs):
            raise ValueError(f"The views must come from one batch, got {first} and {second}.")
        if self.mode == GLOBAL_GLOBAL and first.n_graphs < 2:
            raise ValueError(
                "Mode 'global-global' contrasts graphs with each other, but got only 1 graph. "
                "Pass a collection, or use 'local-local' or 'global-local'."
            )
        seeds = self._branch.seeds(first)
        return seeds.n_graphs if self.mode == GLOBAL_GLOBAL else seeds.n_nodes
