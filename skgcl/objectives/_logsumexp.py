"""The log-sum-exp of each row's negatives, exactly, without holding the score matrix."""

import math
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from skgcl._utils.dense import matmul, suits_convolution

# A CPU tile stays in cache; a GPU needs larger ones to keep busy.
_CPU_TILE = 512
_GPU_TILE = 4096
# Tiles up to this total are kept for the backward pass, and the rest are computed again.
_KEPT_BYTES = 64 * 2**20
# Below this, exp(scale * cosine) and sums of it stay far inside float32 with no shift.
_MAX_UNSHIFTED_SCALE = 30
_LOG2_E = math.log2(math.e)


def across_views(first: Tensor, second: Tensor, scale: float) -> tuple[Tensor, Tensor]:
    """Return ``log sum_{j != i} exp(scale * a_i . b_j)`` for a, b = first, second and the reverse.

    Each row must have a length of at most 1.
    """
    return _TiledLogSumExp.apply(first, second, scale, False)


def within_view(rows: Tensor, scale: float) -> Tensor:
    """Return ``log sum_{j != i} exp(scale * a_i . a_j)``, from one triangle of the scores."""
    return torch.logaddexp(*_TiledLogSumExp.apply(rows, rows, scale, True))


def _tiles(rows: Tensor, triangle: bool) -> Iterator[tuple[slice, slice, bool]]:
    """Yield each tile's rows and columns, and whether it counts towards its columns too."""
    limit = _CPU_TILE if rows.device.type == "cpu" else _GPU_TILE
    size = math.ceil(len(rows) / math.ceil(len(rows) / limit))
    for top in range(0, len(rows), size):
        for left in range(top if triangle else 0, len(rows), size):
            yield slice(top, top + size), slice(left, left + size), not triangle or left != top


def _scores(first: Tensor, second: Tensor, rows: slice, columns: slice) -> Tensor:
    scores = matmul(first[rows], second[columns].T)
    if rows == columns:
        scores.diagonal().fill_(-torch.inf)
    return scores


def _add_product(total: Tensor, left: Tensor, right: Tensor, factor: float) -> None:
    if suits_convolution(left, right):
        total.add_(matmul(left, right), alpha=factor)
    else:
        total.addmm_(left, right, alpha=factor)


class _TiledLogSumExp(torch.autograd.Function):
    """One pass over tiles serves both the rows' and the columns' sums.

    At usual temperatures one exponential per score is enough, taken in base 2 for speed. At low
    ones each row and each column is shifted by its own maximum.
    """

    @staticmethod
    def forward(
        ctx: Any, first: Tensor, second: Tensor, scale: float, triangle: bool
    ) -> tuple[Tensor, Tensor]:
        shifted = scale > _MAX_UNSHIFTED_SCALE
        scaled = first * (scale if shifted else scale * _LOG2_E)
        by_row, by_column = first.new_full((2, len(first)), -torch.inf if shifted else 0)
        room = _KEPT_BYTES if any(ctx.needs_input_grad) else 0
        ctx.kept = {}
        for number, (rows, columns, both_ways) in enumerate(_tiles(first, triangle)):
            tile = _scores(scaled, second, rows, columns)
            if shifted:
                by_row[rows] = by_row[rows].logaddexp(tile.logsumexp(dim=1))
                if both_ways:
                    by_column[columns] = by_column[columns].logaddexp(tile.logsumexp(dim=0))
            else:
                by_row[rows] += tile.exp2_().sum(dim=1)
                if both_ways:
                    by_column[columns] += tile.sum(dim=0)
            if (room := room - tile.numel() * tile.element_size()) >= 0:
                ctx.kept[number] = tile
        ctx.save_for_backward(first, second, scaled, by_row, by_column)
        ctx.scale, ctx.triangle, ctx.shifted = scale, triangle, shifted
        return (by_row.clone(), by_column.clone()) if shifted else (by_row.log(), by_column.log())

    @staticmethod
    @once_differentiable
    def backward(
        ctx: Any, row_gradient: Tensor, column_gradient: Tensor
    ) -> tuple[Tensor, Tensor, None, None]:
        first, second, scaled, by_row, by_column = ctx.saved_tensors
        if ctx.shifted:
            # An empty sum has no gradient, but -inf minus -inf would give NaN.
            by_row, by_column = by_row.nan_to_num(neginf=0), by_column.nan_to_num(neginf=0)
        else:
            row_gradient = torch.where(by_row > 0, row_gradient / by_row, 0)
            column_gradient = torch.where(by_column > 0, column_gradient / by_column, 0)
        to_first, to_second = torch.zeros_like(first), torch.zeros_like(second)
        for number, (rows, columns, both_ways) in enumerate(_tiles(first, ctx.triangle)):
            tile = ctx.kept.pop(number, None)
            if tile is None:
                tile = _scores(scaled, second, rows, columns)
                tile = tile if ctx.shifted else tile.exp2_()
            row_factor, column_factor = row_gradient[rows, None], column_gradient[columns]
            if ctx.shifted:
                weights = (tile - by_row[rows, None]).exp_().mul_(row_factor)
                if both_ways:
                    weights.addcmul_(tile.sub_(by_column[columns]).exp_(), column_factor)
            else:
                weights = tile.mul_(row_factor + column_factor if both_ways else row_factor)
            if both_ways:
                _add_product(to_second[columns], weights.T, first[rows], ctx.scale)
            else:
                weights = weights + weights.T  # The same rows on both sides: one product serves.
            _add_product(to_first[rows], weights, second[columns], ctx.scale)
        return to_first, to_second, None, None
