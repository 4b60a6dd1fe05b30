"""CSR matrices on a device, with a product that is fast in both directions."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor
from torch.nn import functional as F

# Larger copies happen once in a fit, and would keep much host memory locked.
_MAX_PINNED_BYTES = 2**28


def to_device(array: np.ndarray, device: torch.device, dtype: torch.dtype) -> Tensor:
    """Copy an array. A copy to a GPU goes through pinned memory, so the host need not wait."""
    if device.type != "cuda" or not 0 < array.nbytes <= _MAX_PINNED_BYTES:
        return torch.tensor(array, dtype=dtype, device=device)
    with torch.cuda.device(device):  # A new thread would otherwise wake the first GPU.
        pinned = torch.tensor(array, dtype=dtype, device="cpu").pin_memory()
        return pinned.to(device, non_blocking=True)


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
    _corners: dict[tuple[int, int], Pattern] = field(default_factory=dict, init=False)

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
    def twinned(self) -> tuple[Pattern, Tensor]:
        """Two disjoint copies, one in the even rows and one in the odd, and each entry's origin."""
        rows = torch.arange(2 * self.n_rows, device=self.columns.device)
        both, entries = self.take_rows(rows // 2, 2 * len(self.columns))
        return Pattern(both.pointers, 2 * both.columns + both.rows % 2, 2 * self.n_columns), entries

    def corner(self, n_rows: int, n_columns: int) -> Pattern:
        """Return the first rows, whose entries all lie in the first columns."""
        if (n_rows, n_columns) not in self._corners:
            pointers = self.pointers[: n_rows + 1]
            corner = Pattern(pointers, self.columns[: int(pointers[-1])], n_columns)
            self._corners[n_rows, n_columns] = corner
        return self._corners[n_rows, n_columns]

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
        pointers = to_device(matrix.indptr, device, torch.int64)
        columns = to_device(matrix.indices, device, torch.int64)
        values = to_device(matrix.data, device, dtype)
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

    def corner(self, n_rows: int, n_columns: int) -> SparseMatrix:
        """Return the first rows, whose entries all lie in the first columns."""
        if (n_rows, n_columns) == self.shape:
            return self
        pattern = self.pattern.corner(n_rows, n_columns)
        return SparseMatrix(pattern, self.values[: len(pattern.columns)])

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
        dense.to(matrix.values.dtype).contiguous(),  # Sums stay in float32 under autocast.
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


class Cut(NamedTuple):
    """Some graphs' node ranges on the host, and the same nodes one by one on the device.

    Sizes come from the host's copy, so that cutting never waits for the device.
    """

    starts: np.ndarray
    stops: np.ndarray
    nodes: Tensor

    def rows_of(self, matrix: SparseMatrix) -> tuple[Pattern, Tensor]:
        """Return the pattern of these nodes' rows, and where their entries lie in `matrix`."""
        pointers = matrix.host.indptr
        n_entries = int((pointers[self.stops] - pointers[self.starts]).sum())
        return matrix.pattern.take_rows(self.nodes, n_entries)
