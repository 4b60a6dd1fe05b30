"""Exact InfoNCE against the matrix products that it cannot do without.

The loss is GRACE's, on two views of N rows and d columns. Call an N x N x d product one. The scores
take 2: one across the views, and half for each view's own symmetric matrix. The gradients take 4:
each view's rows get one from each view. That makes 6, with no score computed twice, although a
loss that does not keep its N x N scores has to do 8.
"""

from functools import partial

import torch
from torch import Tensor

from harness.clock import Clock
from skgcl.objectives import InfoNCELoss

_TILES = (512, 2048)


def time_infonce(n_rows: int, width: int, tau: float, min_seconds: float) -> dict[str, float]:
    """Time the loss forward and backward, and the 6 products at the tile size that suits them."""
    views = [torch.randn(n_rows, width, requires_grad=True) for _ in range(2)]
    loss = InfoNCELoss(tau, intra_view=True)
    figures = Clock(min_seconds=min_seconds).repeat(
        lambda: torch.autograd.grad(loss(*views), views)
    )
    floors = [
        Clock(min_seconds=min_seconds / len(_TILES)).repeat(partial(_six_products, *views, tile))
        for tile in _TILES
    ]
    return figures | {"floor_seconds": min(floor["seconds"] for floor in floors)}


@torch.no_grad()
def _six_products(first: Tensor, second: Tensor, tile: int) -> None:
    gradient, memory = torch.zeros_like(first[:tile]), first.new_empty(tile * tile)
    for rows in first.split(tile) * 2:
        for columns in second.split(tile):
            scores = memory[: len(rows) * len(columns)].view(len(rows), -1)
            torch.mm(rows, columns.T, out=scores)
            gradient[: len(rows)].addmm_(scores, columns)
            gradient[: len(columns)].addmm_(scores.T, rows)
