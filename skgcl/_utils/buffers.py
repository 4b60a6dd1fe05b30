"""Large tensors on the CPU, where fresh pages and the cache decide the speed."""

import numpy as np
import torch
from torch import Tensor

# From this size glibc asks for fresh pages for every tensor. Below it, it reuses freed ones.
LARGE_BYTES = 2**25
COLUMNS_AT_ONCE = 64


def empty(shape: tuple[int, ...], like: Tensor) -> Tensor:
    """Return ``like.new_empty(shape)``, on the CPU in numpy's memory.

    numpy asks for huge pages. Those are ten times as fast to touch for the first time, and twice as
    fast to read at random.
    """
    n_bytes = int(np.prod(shape)) * like.element_size()
    if not like.is_cpu or n_bytes < LARGE_BYTES:
        return like.new_empty(shape)
    return torch.from_numpy(np.empty(n_bytes, np.uint8)).view(like.dtype).view(shape)


def column_runs(n_rows: int, like: Tensor) -> list[slice]:
    """Cut a matrix's columns into runs that stay in the CPU's cache, even with so many rows."""
    width = like.shape[1]
    is_large = like.is_cpu and n_rows * width * like.element_size() >= LARGE_BYTES // 2
    size = COLUMNS_AT_ONCE if is_large else max(width, 1)
    return [slice(start, start + size) for start in range(0, width, size)]
