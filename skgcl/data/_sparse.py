"""CSR matrices on a device, with a product that is fast in both directions."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor
from torch.nn import functional as F


def concatenated_ranges(starts: Tensor, lengths: Tensor, total: int) -> Tensor:
    """Join ``arange(start, start + length)`` for each pair; `total` spares a device read."""
    shifts = starts - (lengths.cumsum(0) - lengths)
    steps = torch.arange(total, device=starts.device)
    return steps + shifts.repeat_interleave(lengths, output_size=total)


@dataclass(frozen=True, eq=False)
class Pattern:
    """Where a matrix's entries lie. Views that only change values share it and all it caches."""

    pointers: Tensor
    columns: Tensor
    n_columns: int

    @classmethod
    def from_sorted(cls, rows: Tensor, columns: Tensor, shape: tuple[int, int]) -> Pattern:
        """Build from coordinates that are sorted by row."""
        every_row = torch.arange(shape[0] + 1, device=rows.device)
        return cls(torch.searchsorted(rows.contiguous(), every_row), columns, shape[1])

    @property
    def n_rows(self) -> int:
        """The number of rows."""
        return len(self.pointers) - 1

    @cached_property
    def rows(self) -> Tensor:
        """Each entry's row."""
        return torch.repeat_interleave(self.pointers.diff(), output_size=len(self.columns))

    @cached_property
    def transposed(self) -> tuple[Pattern, Tensor]:
        """The transpose, and the order in which it lists this pattern's entries."""
        rows, order = self.columns.sort(stable=True)
        return Pattern.from_sorted(rows, self.rows[order], (self.n_columns, self.n_rows)), order

    @cached_property
    def with_diagonal(self) -> tuple[Pattern, Tensor]:
        """The pattern with a diagonal entry ending each row.

        The second result puts ``cat([values, diagonal])`` in the new pattern's order.
        """
        n_entries = len(self.columns)
        entries = torch.arange(n_entries + self.n_rows, device=self.columns.device)
        every_row = torch.arange(self.n_rows + 1, device=self.columns.device)
        pointers = self.pointers + every_row
        slots = torch.cat([entries[:n_entries] + self.rows, pointers[1:] - 1])
        order = torch.empty_like(entries).scatter_(0, slots, entries)
        columns = torch.cat([self.columns, every_row[:-1]])[order]
        return Pattern(pointers, columns, self.n_columns), order

    @cached_property
    def by_entry(self) -> Pattern:
        """The pattern with a column for each entry, which sums one vector per entry by row."""
        every_entry = torch.arange(len(self.columns), device=self.columns.device)
        return Pattern(self.pointers, every_entry, len(every_entry))

    @cached_property
    def doubled(self) -> Pattern:
        """Two copies along the diagonal."""
        pointers = torch.cat([self.pointers, self.pointers[1:] + len(self.columns)])
        columns = torch.cat([self.columns, self.columns + self.n_columns])
        return Pattern(pointers, columns, 2 * self.n_columns)

    def take_rows(self, rows: Tensor, n_entries: int) -> tuple[Pattern, Tensor]:
        """Return the pattern of these rows, which hold `n_entries`, and those entries' places."""
        starts = self.pointers[rows]
        lengths = self.pointers[rows + 1] - starts
        entries = concatenated_ranges(starts, lengths, n_entries)
        pointers = F.pad(lengths.cumsum(0), (1, 0))
        return Pattern(pointers, self.columns[entries], self.n_columns), entries


@dataclass(frozen=True, eq=False)
class SparseMatrix:
    """A CSR matrix. Entries that share a position add up."""

    pattern: Pattern
    values: Tensor
    source: sp.csr_array | None = None
    """The host matrix that this one was copied from, if any."""

    @classmethod
    def from_scipy(
        cls, matrix: sp.csr_array, device: torch.device, dtype: torch.dtype
    ) -> SparseMatrix:
        """Copy a host matrix to a device."""
        pointers = torch.tensor(matrix.indptr, dtype=torch.int64, device=device)
        columns = torch.tensor(matrix.indices, dtype=torch.int64, device=device)
        values = torch.tensor(matrix.data, dtype=dtype, device=device)
        return cls(Pattern(pointers, columns, matrix.shape[1]), values, matrix)

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and columns."""
        return self.pattern.n_rows, self.pattern.n_columns

    @cached_property
    def host(self) -> sp.csr_array:
        """The matrix on the host; read from the device only if it was made there."""
        if self.source is not None:
            return self.source
        tensors = (self.values, self.pattern.columns, self.pattern.pointers)
        arrays = tuple(np.array(tensor.detach().cpu().numpy()) for tensor in tensors)
        return sp.csr_array(arrays, shape=self.shape)

    @cached_property
    def transposed(self) -> SparseMatrix:
        """The transpose, kept for every backward pass."""
        pattern, order = self.pattern.transposed
        return SparseMatrix(pattern, self.values.detach().index_select(0, order))

    def row_sums(self) -> Tensor:
        """Return the sum of each row."""
        sums = self.values.new_zeros(self.pattern.n_rows)
        return sums.scatter_add(0, self.pattern.rows, self.values)

    def to_dense(self) -> Tensor:
        """Return the matrix as an ordinary tensor."""
        position = (self.pattern.rows, self.pattern.columns)
        return self.values.new_zeros(self.shape).index_put(position, self.values, accumulate=True)

    def __matmul__(self, dense: Tensor) -> Tensor:
        if self.values.requires_grad:
            return _multiply(self, dense)  # Torch's slower backward pass also reaches the values.
        return _Product.apply(dense, self)


def _multiply(matrix: SparseMatrix, dense: Tensor) -> Tensor:
    # A weighted bag of rows is a CSR product. On the CPU this kernel takes half the time of
    # torch.sparse.mm or less, and it runs on every device.
    return F.embedding_bag(
        matrix.pattern.columns,
        dense.contiguous(),
        matrix.pattern.pointers,
        mode="sum",
        per_sample_weights=matrix.values,
        include_last_offset=True,
    )


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, dense: Tensor, matrix: SparseMatrix) -> Tensor:
        ctx.matrix = matrix
        # Detached, or the kernel prepares for a backward pass of its own.
        return _multiply(matrix, dense.detach())

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return ctx.matrix.transposed @ gradient, None
