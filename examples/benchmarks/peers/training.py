"""The loader, optimiser and loop that PyG's and PyGCL's examples have in common."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import torch
from harness.workloads import Workload
from torch import Tensor, nn
from torch_geometric.data import Data
from torch_geometric.loader import DataLoader


class Training(NamedTuple):
    """A peer that is ready to train."""

    model: nn.Module
    encoder: nn.Module
    epoch: Callable[[], float]
    """Runs an epoch and returns its loss."""


def make_loader(work: Workload, data: Data | list[Data]) -> Iterable[Data]:
    """Return an epoch's batches."""
    return DataLoader(data, work.batch_size, shuffle=True) if work.on_graphs else [data]


def make_optimizer(work: Workload, model: nn.Module) -> torch.optim.Optimizer:
    """Build the optimiser, with torch's defaults for all that the workload leaves open."""
    trained = [each for each in model.parameters() if each.requires_grad]
    optimizer = getattr(torch.optim, work.optimizer)
    return optimizer(trained, lr=work.learning_rate, weight_decay=work.weight_decay)


def plain_loop(
    work: Workload,
    data: Data | list[Data],
    model: nn.Module,
    compute_loss: Callable[[Data], Tensor],
    after_step: Callable[[], None] = lambda: None,
) -> Training:
    """Train a model that has an ``encoder``."""
    loader, optimizer = make_loader(work, data), make_optimizer(work, model)

    def epoch() -> float:
        total = 0.0
        for batch in loader:
            optimizer.zero_grad()
            loss = compute_loss(batch)
            loss.backward()
            optimizer.step()
            after_step()
            total += loss.item()
        return total

    return Training(model, model.encoder, epoch)
