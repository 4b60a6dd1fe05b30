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

from skgcl._tensors._placing import to_device
from skgcl._utils.buffers import LARGE_BYTES, empty
from skgcl._utils.dense import matmul
from skgcl._utils.workplace import device_for

# A GPU's kernel walks each row in one thread, and all others would wait for a hub's.
_MAX_RUN = 256
_PIECE_BYTES = 2**20


def concatenated_ranges(starts: Tensor, lengths: Tensor, total: int) -> Tensor:
    """Join ``arange(start, start + length)`` for each pair; `total` spares a device read."""
    shifts = starts - (lengths.cumsum(0) - lengths)
    steps = torch.arange(total, device=starts.device)
    return steps.add_(shifts.repeat_interleave(lengths, output_size=total))


@dataclass(frozen=True, eq=False)
class Pattern:
    """Where a matrix's entries lie. Views that only change values share it and all it caches."""

    pointers: Tensor
    columns: Tensor
    n_columns: int
    host_pointers: np.ndarray | None = None
    """The pointers, if the host knows them without waiting for the device."""
    _corners: dict[tuple[int, int], Pattern] = field(default_factory=dict, init=False)

    @classmethod
    def from_sorted(cls, rows: Tensor, columns: Tensor, shape: tuple[int, int]) -> Pattern:
        """Build from coordinates that are sorted by row."""
        every_row = torch.arange(shape[0] + 1, device=rows.device)
        return cls(torch.searchsorted(rows.contiguous(), every_row), columns, shape[1])

    @property
    def n_rows(self) -> int:
        """The number of rows."""
        return self.pointers.shape[0] - 1

    @cached_property
    def rows(self) -> Tensor:
        """Each entry's row."""
        return torch.repeat_interleave(self.pointers.diff(), output_size=len(self.columns))

    @cached_property
    def transposed(self) -> tuple[Pattern, Tensor]:
        """The transpose, and the order in which it lists this pattern's entries."""
        # A radix sort takes a pass for each byte.
        keys = self.columns.int() if self.n_columns < 2**31 else self.columns
        rows, order = keys.sort(stable=True)
        return Pattern.from_sorted(
            rows.long(), self.rows.index_select(0, order), (self.n_columns, self.n_rows)
        ), order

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
        columns = torch.cat([self.columns, every_row[:-1]]).index_select(0, order)
        known = self.host_pointers
        known = None if known is None else known + np.arange(len(known))
        return Pattern(pointers, columns, self.n_columns, known), order

    @cached_property
    def by_entry(self) -> tuple[Pattern, Pattern]:
        """The pattern with a column for each entry, and its transpose, which needs no sorting."""
        steps = torch.arange(len(self.columns) + 1, device=self.columns.device)
        spread = Pattern(steps, self.rows, self.n_rows)
        return Pattern(self.pointers, steps[:-1], len(self.columns)), spread

    @cached_property
    def twinned(self) -> tuple[Pattern, Tensor]:
        """Two disjoint copies, one in the even rows and one in the odd, and each entry's origin."""
        rows = torch.arange(2 * self.n_rows, device=self.columns.device)
        both, entries = self.take_rows(rows // 2, 2 * len(self.columns))
        if (known := self.host_pointers) is not None:
            known = np.pad(np.diff(known).repeat(2).cumsum(), (1, 0))
        columns = 2 * both.columns + both.rows % 2
        return Pattern(both.pointers, columns, 2 * self.n_columns, known), entries

    @cached_property
    def runs(self) -> tuple[Tensor, Tensor]:
        """Pointers that also cut at regular steps, and those that join the runs into rows."""
        device = self.pointers.device
        steps = torch.arange(0, len(self.columns), _MAX_RUN, device=device)
        n_steps_before = (self.pointers + _MAX_RUN - 1) // _MAX_RUN
        places = torch.arange(self.n_rows + 1, device=device) + n_steps_before
        return torch.cat([self.pointers, steps]).sort().values, places

    def corner(self, n_rows: int, n_columns: int) -> Pattern:
        """Return the first rows, whose entries all lie in the first columns.

        If the host cannot count their entries, the last row also lists those of all later ones.
        """
        if (n_rows, n_columns) not in self._corners:
            pointers, known = self.pointers[: n_rows + 1], self._known_pointers
            if known is None:
                pointers = torch.cat([pointers[:-1], self.pointers[-1:]])
                corner = Pattern(pointers, self.columns.clamp(max=n_columns - 1), n_columns)
            else:
                columns = self.columns[: int(known[n_rows])]
                corner = Pattern(pointers, columns, n_columns, known[: n_rows + 1])
            self._corners[n_rows, n_columns] = corner
        return self._corners[n_rows, n_columns]

    @property
    def _known_pointers(self) -> np.ndarray | None:
        return self.pointers.numpy() if _is_on_host(self.pointers) else self.host_pointers

    def take_rows(self, rows: Tensor, n_entries: int) -> tuple[Pattern, Tensor]:
        """Return the pattern of these rows, which hold `n_entries`, and those entries' places."""
        starts = self.pointers.index_select(0, rows)
        lengths = self.pointers[1:].index_select(0, rows) - starts
        pointers = F.pad(lengths.cumsum(0), (1, 0))
        owners = torch.repeat_interleave(lengths, output_size=n_entries)
        entries = (starts - pointers[:-1]).index_select(0, owners)
        entries += torch.arange(n_entries, device=rows.device)
        taken = Pattern(pointers, self.columns.index_select(0, entries), self.n_columns)
        vars(taken)["rows"] = owners
        return taken, entries


@dataclass(frozen=True, eq=False)
class SparseMatrix:
    """A CSR matrix. Entries that share a position add up."""

    pattern: Pattern
    values: Tensor
    source: sp.csr_array | None = None
    """The host matrix that this one was copied from, if any."""
    is_symmetric: bool = False
    """True if it is known to be, which spares the backward pass a transpose."""

    @classmethod
    def from_scipy(
        cls, matrix: sp.csr_array, device: torch.device, dtype: torch.dtype
    ) -> SparseMatrix:
        """Copy a host matrix to a device."""
        pointers = to_device(matrix.indptr, device, torch.int64)
        columns = to_device(matrix.indices, device, torch.int64)
        values = to_device(matrix.data, device, dtype)
        return cls(Pattern(pointers, columns, matrix.shape[1], matrix.indptr), values, matrix)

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
        if self.source is not None and _is_on_host(self.values):  # scipy counts, and need not sort.
            turned = sp.csr_array(self.source.T)
            return SparseMatrix.from_scipy(turned, self.values.device, self.values.dtype)
        pattern, order = self.pattern.transposed
        return SparseMatrix(pattern, self.values.detach().index_select(0, order))

    @cached_property
    def by_entry(self) -> SparseMatrix:
        """The matrix that sums one vector for each entry, weighted, by row."""
        matrix, spread = (SparseMatrix(each, self.values) for each in self.pattern.by_entry)
        vars(matrix)["transposed"] = spread
        return matrix

    def corner(self, n_rows: int, n_columns: int) -> SparseMatrix:
        """Return the first rows, whose entries all lie in the first columns."""
        if (n_rows, n_columns) == self.shape:
            return self
        pattern = self.pattern.corner(n_rows, n_columns)
        if pattern._known_pointers is None:
            return SparseMatrix(pattern, self.values * (self.pattern.rows < n_rows))
        return SparseMatrix(pattern, self.values[: len(pattern.columns)])

    def only(self, is_kept: Tensor) -> SparseMatrix:
        """Return the matrix without its other entries. On a GPU this would make the host wait."""
        pattern, entries = self.pattern, is_kept.nonzero()[:, 0]
        pointers = torch.searchsorted(entries, pattern.pointers)
        kept = Pattern(pointers, pattern.columns.index_select(0, entries), pattern.n_columns)
        vars(kept)["rows"] = pattern.rows.index_select(0, entries)
        return SparseMatrix(kept, self.values.index_select(0, entries))

    def rows_among(
        self, rows: Tensor, is_read: Tensor | None = None, scale: Tensor | None = None
    ) -> SparseMatrix:
        """Copy out rows on the CPU. Those not read stay empty, and so do columns scaled by 0."""
        read = (rows if is_read is None else rows[is_read]).numpy()
        part = self.host[read]  # scipy copies whole runs, where torch would index every entry.
        if scale is not None:
            part.data *= scale.to(self.values.dtype).numpy().take(part.indices)
            part.eliminate_zeros()
        if is_read is not None:
            pointers = part.indptr[np.append(0, is_read.numpy().cumsum())]
            part = sp.csr_array((part.data, part.indices, pointers), (len(rows), part.shape[1]))
        return SparseMatrix.from_scipy(part, rows.device, self.values.dtype)

    def with_columns(self, numbers: Tensor, n_columns: int) -> SparseMatrix:
        """Return the matrix with each column moved to its number among more."""
        columns = numbers.index_select(0, self.pattern.columns)
        return SparseMatrix(Pattern(self.pattern.pointers, columns, n_columns), self.values)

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
        if dense.requires_grad and torch.is_grad_enabled():
            return _Product.apply(dense, self)
        return _multiply(self, dense.detach())


def for_products(matrix: sp.csr_array, width: int) -> SparseMatrix:
    """Return a host matrix for repeated products with so many columns, on a fit's GPU if it fits.

    On the CPU too they are several times faster than scipy's, which takes one thread and no SIMD.
    """
    device = device_for(40 * matrix.nnz + 16 * width * max(matrix.shape))
    return SparseMatrix.from_scipy(matrix, device, torch.float32)


def times(matrix: Tensor | SparseMatrix, rows: Tensor) -> Tensor:
    """Multiply a dense or a sparse matrix by rows that need no gradient."""
    return matmul(matrix, rows) if isinstance(matrix, Tensor) else matrix @ rows


def _is_on_host(tensor: Tensor) -> bool:
    return tensor.is_cpu


def _multiply(matrix: SparseMatrix, dense: Tensor) -> Tensor:
    pattern, values = matrix.pattern, matrix.values
    dense = dense.to(values.dtype).contiguous()  # Sums stay in float32 under autocast.
    n_rows = max(_PIECE_BYTES // max(dense.shape[1] * dense.element_size(), 1), 1)
    is_large = pattern.n_rows * _PIECE_BYTES >= n_rows * LARGE_BYTES
    if _is_on_host(dense) and is_large and not values.requires_grad:
        return _in_pieces(matrix, dense, n_rows)
    if _is_on_host(dense) or len(values) <= _MAX_RUN:
        return _bags(dense, pattern.columns, pattern.pointers, values)
    of_runs, of_rows = pattern.runs
    sums = _bags(dense, pattern.columns, of_runs, values)
    return _bags(sums, torch.arange(len(sums), device=sums.device), of_rows, None)


def _in_pieces(matrix: SparseMatrix, dense: Tensor, n_rows: int) -> Tensor:
    """Multiply a few rows at a time, since the kernel's own large result would be slow to touch."""
    pattern, sums = matrix.pattern, empty((matrix.shape[0], dense.shape[1]), dense)
    for start in range(0, len(sums), n_rows):
        pointers = pattern.pointers[start : start + n_rows + 1]
        entries = slice(first := int(pointers[0]), int(pointers[-1]))
        piece = pattern.columns[entries], pointers - first, matrix.values[entries]
        sums[start : start + n_rows] = _bags(dense, *piece)
    return sums


def _bags(dense: Tensor, columns: Tensor, pointers: Tensor, weights: Tensor | None) -> Tensor:
    # A weighted bag of rows is a CSR product. On the CPU this kernel takes half the time of
    # torch.sparse.mm or less, and it runs on every device.
    return F.embedding_bag(
        columns, dense, pointers, mode="sum", per_sample_weights=weights, include_last_offset=True
    )


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, dense: Tensor, matrix: SparseMatrix) -> Tensor:
        ctx.matrix = matrix
        # Detached, or the kernel prepares for a backward pass of its own.
        return _multiply(matrix, dense.detach())

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return (ctx.matrix if ctx.matrix.is_symmetric else ctx.matrix.transposed) @ gradient, None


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
