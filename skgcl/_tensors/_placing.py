"""Getting numbers onto a device, and keeping their precision there."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
import torch
from torch import Tensor

# Larger copies happen once in a fit, and would keep much host memory locked.
_MAX_PINNED_BYTES = 2**28


def to_device(array: np.ndarray, device: torch.device, dtype: torch.dtype) -> Tensor:
    """Copy an array. A copy to a GPU goes through pinned memory, so the host need not wait."""
    if device.type != "cuda" or not 0 < array.nbytes <= _MAX_PINNED_BYTES:
        return torch.tensor(array, dtype=dtype, device=device)
    with torch.cuda.device(device):  # A new thread would otherwise wake the first GPU.
        pinned = torch.tensor(array, dtype=dtype, device="cpu").pin_memory()
        return pinned.to(device, non_blocking=True)


def sent(values: np.ndarray | Tensor, device: torch.device) -> Tensor:
    """Return the host's values on a device, in their own type. The CPU shares them."""
    tensor = torch.from_numpy(values) if isinstance(values, np.ndarray) else values
    if device.type != "cuda" or not tensor.is_cpu:
        return tensor.to(device)
    return to_device(tensor.numpy(), device, tensor.dtype)


def for_sums(rows: Tensor) -> Tensor:
    """Return rows in float32 at least. Summing is also what a gather's backward pass does."""
    return rows if rows.element_size() >= 4 else rows.float()


def without_autocast(device: torch.device) -> AbstractContextManager[Any]:
    """Shut out any autocast, a caller's too, since `precision` alone decides the arithmetic."""
    is_possible = torch.amp.is_autocast_available(device.type)
    return torch.autocast(device.type, enabled=False) if is_possible else nullcontext()
