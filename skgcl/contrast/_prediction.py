"""Architectures that predict what a graph holds, and need no second view for that."""

from dataclasses import replace

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from skgcl._tensors import Features, count_seeds, features_of, with_features
from skgcl._utils.random import rand, randint, randperm
from skgcl.contrast._base import Contrast
from skgcl.contrast._modes import GLOBAL_GLOBAL
from skgcl.data import GraphBatch
from skgcl.nn import Encoder
from skgcl.nn._internal import embed_seeds


class MaskedReconstruction(Contrast):
    """Hide some nodes' features, and reconstruct them from the others' rows, as GraphMAE does."""

    def __init__(
        self,
        encoder: Encoder,
        objective: nn.Module,
        *,
        decoder: Encoder,
        widths: tuple[int, int],
        mask_rate: float,
        replace_rate: float,
    ) -> None:
        super().__init__(encoder, objective)
        in_dim, width = widths
        self.token = nn.Parameter(torch.zeros(in_dim))
        self.bridge = nn.Linear(width, width, bias=False)
        # The map to the features' width comes last, where only the hidden nodes need it.
        self.decoder, self.output = decoder, nn.Linear(width, in_dim)
        self.mask_rate, self.replace_rate = mask_rate, replace_rate

    def forward(self, original: GraphBatch, view: GraphBatch) -> Tensor:
        """Return the loss for a batch and a view of it."""
        n_nodes, n_seeds, device = view.n_nodes, count_seeds(view), view.device
        targets = randperm(n_seeds, device)[: max(round(self.mask_rate * n_seeds), 1)]
        is_hidden = rand(n_nodes, device=device) < self.mask_rate
        is_hidden[:n_seeds] = False
        is_hidden[targets] = True
        # Some get another node's features, so that the encoder cannot rely on meeting the token.
        is_swapped = is_hidden & (rand(n_nodes, device=device) < self.replace_rate)
        others = randint(n_nodes, n_nodes, device=device)
        shown = features_of(view).take_rows(
            others.where(is_swapped, torch.arange(n_nodes, device=device))
        )
        shown = replace(shown, hidden=((is_hidden & ~is_swapped)[:, None], self.token))
        with self._branch.statistics():
            rows = self.bridge(self.encoder(with_features(view, shown)))
        remasked = Features(rows * ~is_hidden[:, None])
        decoded = embed_seeds(self.decoder, with_features(view, remasked))
        return self.objective(
            self.output(decoded[targets]), features_of(original).dense_rows(targets)
        )


class WithTargets(nn.Module):
    """Adds to a contrast the squared error of predicting fixed numbers from each graph's row."""

    targets: Tensor

    def __init__(self, contrast: Contrast, width: int, targets: Tensor, weight: float) -> None:
        super().__init__()
        self.contrast, self.weight = contrast, weight
        self.head = nn.Sequential(nn.BatchNorm1d(width), nn.Linear(width, targets.shape[1]))
        self.register_buffer("targets", targets, persistent=False)

    @property
    def encoder(self) -> Encoder:
        """The network being trained."""
        return self.contrast.encoder

    def after_step(self, progress: float) -> None:
        """Let the contrast update what gradients do not."""
        self.contrast.after_step(progress)

    def forward(self, *views: GraphBatch) -> Tensor:
        """Return the loss for views of one batch."""
        branch, pooled = self.contrast._branch, list[Tensor]()
        # Where the contrast pools the graphs anyway, that spares a pass through the encoder.
        with self.encoder.readout.register_forward_hook(lambda *call: pooled.append(call[-1])):
            loss = self.contrast(*views)
        if self.contrast.mode != GLOBAL_GLOBAL or not pooled:
            with branch.statistics():
                pooled = [self.encoder.embed_graphs(views[0])]
        targets = self.targets[branch.joined(views[0].sample_index)]
        errors = [F.mse_loss(self.head(branch.joined(rows)).float(), targets) for rows in pooled]
        return loss + self.weight * torch.stack(errors).mean()
