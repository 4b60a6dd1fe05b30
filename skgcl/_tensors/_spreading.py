"""Propagating rows that lie on the host, a run of receivers at a time and with no copy of them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from skgcl._columns import host_ranges
from skgcl._tensors._sampling import Sampler
from skgcl._tensors._sparse import Pattern, SparseMatrix

ENTRIES_AT_ONCE = 2**17


class Spread(NamedTuple):
    """Some rows of a matrix that propagates."""

    matrices: list[SparseMatrix]
    """One for each group of columns. A group of a row counts as a row of its own."""
    places: slice | Tensor
    """The receivers' own rows in a table."""
    loops: Tensor
    """A column of what those are added with."""

    def __matmul__(self, table: Tensor) -> Tensor:
        groups = table.view(len(table) * len(self.matrices), -1)
        parts = [each @ groups for each in self.matrices]
        sums = torch.cat(parts, dim=1) if len(parts) > 1 else parts[0]
        return sums.addcmul_(table[self.places], self.loops)

    def keeping(self, share: float) -> "Spread":
        """Return the mixture with the identity."""
        matrices = [SparseMatrix(each.pattern, (1 - share) * each.values) for each in self.matrices]
        return Spread(matrices, self.places, (1 - share) * self.loops + share)


def spreading(
    sampler: Sampler,
    kind: str,
    receivers: np.ndarray,
    nodes: np.ndarray,
    piece_size: int,
    dtype: torch.dtype,
    scales: tuple[np.ndarray, np.ndarray] | None = None,
) -> Iterator[tuple[slice, Spread]]:
    """Yield runs of the sorted `receivers`, each with its rows of a matrix over the sorted `nodes`.

    The kind is "normalized" for GCN's matrix, or "mean" for the mean of the other neighbours.
    """
    incoming, places = sampler.incoming, None
    n_groups = 1 if scales is None else scales[0].shape[1]
    index_type = np.int32 if max(n_groups * len(nodes), incoming.nnz) < 2**31 else np.int64
    if len(nodes) < incoming.shape[0]:
        places = np.empty(incoming.shape[0], index_type)
        places[nodes] = np.arange(len(nodes))
    if kind == "normalized":
        roots = torch.from_numpy(sampler.degrees(nodes)).to(dtype).rsqrt()
    for piece in sampler.pieces(receivers, piece_size):
        own = receivers[piece]
        starts, stops = incoming.indptr[own], incoming.indptr[own + 1]
        entries = slice(starts[0], stops[-1]) if _is_run(own) else host_ranges(starts, stops)
        senders, own = (
            e if places is None else places[e] for e in (incoming.indices[entries], own)
        )
        arrays = np.append(0, np.cumsum(stops - starts)), senders, own
        pointers, columns, rows = (torch.from_numpy(each.astype(index_type)) for each in arrays)
        matrix = SparseMatrix(
            pattern := Pattern(pointers, columns, len(nodes)),
            torch.from_numpy(incoming.data[entries].copy()).to(dtype),
        )
        owners = torch.repeat_interleave(pointers.diff(), output_size=len(columns))
        is_loop = columns == rows.index_select(0, owners)
        if kind == "normalized":
            has_none = _row_sums(pattern, matrix.values * is_loop) == 0
            factors = roots.index_select(0, rows)
            weights, loops = matrix.values * roots.index_select(0, columns), has_none * factors**2
        else:
            sums = _row_sums(pattern, weights := matrix.values * ~is_loop)
            factors, loops = 1 / sums.where(sums > 0, 1), torch.zeros_like(sums)
        weights *= factors.index_select(0, owners)
        matrices = [SparseMatrix(pattern, weights)]
        if scales is not None:
            matrices = _by_group(matrices[0], scales[0].T.take(scales[1][entries], axis=1))
        own_rows = slice(own[0], own[-1] + 1) if _is_run(own) else rows.long()
        yield piece, Spread(matrices, own_rows, loops[:, None])


def _is_run(positions: np.ndarray) -> bool:
    return positions[-1] - positions[0] == len(positions) - 1


def _row_sums(pattern: Pattern, values: Tensor) -> Tensor:
    return torch.segment_reduce(values, "sum", offsets=pattern.pointers)


def _by_group(matrix: SparseMatrix, scales: np.ndarray) -> list[SparseMatrix]:
    pattern, n_groups = matrix.pattern, len(scales)
    return [
        SparseMatrix(
            Pattern(pattern.pointers, n_groups * pattern.columns + n, n_groups * pattern.n_columns),
            matrix.values * torch.from_numpy(own),
        )
        for n, own in enumerate(scales)
    ]
