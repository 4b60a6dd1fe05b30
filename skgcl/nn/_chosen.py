"""A layer's norm and activation for just the rows that a loss takes, with the same result."""

from typing import Any

import torch
from torch import Tensor, nn


def finish_chosen(finish: nn.Module, rows: Tensor, chosen: Tensor) -> Tensor:
    """Return ``finish(rows)[chosen]``. Batch norm still takes its statistics from all rows."""
    first, *others = finish if isinstance(finish, nn.Sequential) else [finish]
    is_plain = type(first) is nn.BatchNorm1d and first.training and first.momentum is not None
    if not is_plain or not rows.is_cpu or rows.element_size() < 4:
        return finish(rows).index_select(0, chosen)
    norm: Any = first
    norm.num_batches_tracked += 1
    rows, mean, variance = _WithMoments.apply(rows, chosen, norm)
    rows = torch.addcmul(norm.bias, rows - mean, norm.weight * (variance + norm.eps).rsqrt())
    for step in others:
        rows = step(rows)
    return rows


class _WithMoments(torch.autograd.Function):
    """Some rows and the moments of all, whose gradient takes one pass."""

    @staticmethod
    def forward(ctx: Any, rows: Tensor, chosen: Tensor, norm: Any) -> tuple[Tensor, ...]:
        running = norm.running_mean, norm.running_var
        mean, variance = torch.batch_norm_update_stats(rows, *running, norm.momentum)
        ctx.save_for_backward(rows, chosen, mean)
        return rows.index_select(0, chosen), mean, variance

    @staticmethod
    def backward(
        ctx: Any, to_chosen: Tensor, to_mean: Tensor, to_variance: Tensor
    ) -> tuple[Tensor, None, None]:
        rows, chosen, mean = ctx.saved_tensors
        slope = 2 * to_variance / len(rows)
        gradient = torch.addcmul(to_mean / len(rows) - slope * mean, rows, slope)
        return gradient.index_add_(0, chosen, to_chosen), None, None
