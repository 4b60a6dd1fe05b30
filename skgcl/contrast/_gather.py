"""Joining the parts of a batch that several processes hold."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, distributed as dist
from torch.nn import functional as F
from torch.overrides import TorchFunctionMode

from skgcl._tensors import bare_like, boundaries_of, hop_sizes_of, seeds_of
from skgcl.data import GraphBatch


def gather_rows(rows: Tensor) -> Tensor:
    """Return all processes' rows, by rank. A row's gradient is the sum of all processes'."""
    own_count = torch.tensor([len(rows)], device=rows.device)
    counts = [torch.empty_like(own_count) for _ in range(dist.get_world_size())]
    dist.all_gather(counts, own_count)
    sizes = torch.cat(counts).tolist()
    before, after = sum(sizes[: dist.get_rank()]), sum(sizes[dist.get_rank() + 1 :])
    # A sum of padded parts, since they may differ in length.
    return sum_over_processes(F.pad(rows, (0, 0) * (rows.ndim - 1) + (before, after)))


def gather_outline(view: GraphBatch) -> GraphBatch:
    """Return which graph each row of :func:`gather_rows` belongs to, and whether it is present."""
    own = seeds_of(view)
    present = gather_rows(own.node_mask.long()).bool()
    if hop_sizes_of(view) is not None:  # All processes' seeds are of one graph.
        return bare_like(view, np.array([0, len(present)]), present)
    sizes = gather_rows(boundaries_of(own).diff()).cpu().numpy()
    return bare_like(view, np.pad(sizes.cumsum(), (1, 0)), present)


def sum_over_processes(values: Tensor) -> Tensor:
    """Add up a tensor of the same shape in every process, and so its gradient too."""
    return _Sum.apply(values)


class SharedBatchNorm(TorchFunctionMode):
    """Within this, batch norm spans all processes. Torch's SyncBatchNorm needs a GPU."""

    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        is_shared = function is F.batch_norm and kwargs["training"] and args[0].ndim == 2
        return (_shared_batch_norm if is_shared else function)(*args, **kwargs or {})


def _shared_batch_norm(
    rows: Tensor, means: Any, variances: Any, *, weight: Any, bias: Any, **options: Any
) -> Tensor:
    rows = rows.to(torch.promote_types(rows.dtype, torch.float32))
    totals = sum_over_processes(torch.cat([rows.sum(dim=0), rows.new_tensor([len(rows)])]))
    count, mean = totals[-1].detach(), totals[:-1] / totals[-1].detach()
    centred = rows - mean
    variance = sum_over_processes(centred.square().sum(dim=0)) / count
    if means is not None:
        means.lerp_(mean.detach(), options["momentum"])
        variances.lerp_(variance.detach() * count / (count - 1), options["momentum"])
    standardized = centred * (variance + options["eps"]).rsqrt()
    scaled = standardized if weight is None else standardized * weight
    return scaled if bias is None else scaled + bias


class _Sum(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, values: Tensor) -> Tensor:
        total = values.clone(memory_format=torch.contiguous_format)
        dist.all_reduce(total)
        return total

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        return _Sum.apply(gradient)
