"""Node features or edge attributes on a device, augmented without being copied."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np
import torch
from torch import Tensor

from skgcl._columns import Columns, to_dense
from skgcl._tensors._placing import for_sums, to_device
from skgcl._tensors._sparse import Cut, SparseMatrix
from skgcl._utils.dense import linear

# From this share of non-zeros, a dense matrix is smaller on the device, and no slower.
_DENSE_FROM = 1 / 3


@dataclass(frozen=True, eq=False)
class Gathered:
    """Some rows of a table on the CPU. A view of a mini-batch reads only about half of them."""

    table: Tensor | SparseMatrix
    rows: Tensor

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and columns."""
        return len(self.rows), self.table.shape[1]

    @cached_property
    def copied(self) -> Tensor | SparseMatrix:
        """All the rows."""
        if isinstance(self.table, Tensor):
            return self.table.index_select(0, self.rows)
        return self.table.rows_among(self.rows)


@dataclass(frozen=True, eq=False)
class Features:
    """The matrix ``(base * column_scale)[rows]``, left unevaluated.

    The scale moves onto the first weight matrix and the rows are taken after the product, so
    masking and shuffling cost next to nothing and sparse features stay sparse.
    """

    stored: Tensor | SparseMatrix | Gathered
    groups: Tensor | None = None
    column_scale: Tensor | None = None
    rows: Tensor | None = None
    hidden: tuple[Tensor, Tensor] | None = None
    """A column that is True for the rows that a token replaces, and that token. It is set last."""

    @classmethod
    def from_host(cls, columns: Columns, device: torch.device, dtype: torch.dtype) -> Features:
        """Copy a host matrix to a device."""
        groups = None if columns.groups is None else to_device(columns.groups, device, torch.int64)
        matrix = columns.matrix
        if isinstance(matrix, np.ndarray) or matrix.nnz > _DENSE_FROM * np.prod(matrix.shape):
            return cls(to_device(to_dense(matrix), device, dtype), groups)
        return cls(SparseMatrix.from_scipy(matrix, device, dtype), groups)

    @property
    def base(self) -> Tensor | SparseMatrix:
        """The matrix that the scale and the rows apply to."""
        return self.stored.copied if isinstance(self.stored, Gathered) else self.stored

    @property
    def table(self) -> Tensor | SparseMatrix:
        """What tells the base's kind and device, without a copy of any gathered rows."""
        return self.stored.table if isinstance(self.stored, Gathered) else self.stored

    @property
    def device(self) -> torch.device:
        """Where the values live."""
        return (self.table if isinstance(self.table, Tensor) else self.table.values).device

    @property
    def width(self) -> int:
        """The number of columns."""
        return self.stored.shape[1]

    @property
    def stored_values(self) -> Tensor:
        """Every cell of a dense base, or the non-zeros of a sparse one."""
        return self.base if isinstance(self.base, Tensor) else self.base.values

    def with_stored_values(self, values: Tensor) -> Features:
        """Replace :attr:`stored_values`."""
        if isinstance(self.base, Tensor):
            return replace(self, stored=values)
        return replace(self, stored=SparseMatrix(self.base.pattern, values))

    def scale_columns(self, scale: Tensor) -> Features:
        """Multiply each column by a factor."""
        if self.column_scale is not None:
            scale = scale * self.column_scale
        return replace(self, column_scale=scale)

    def take_rows(self, rows: Tensor) -> Features:
        """Reorder or repeat rows, leaving the base as it is."""
        return replace(self, rows=rows if self.rows is None else self.rows[rows])

    def copy_rows(self, rows: Tensor) -> Features:
        """Copy rows out of a dense base, so that later products skip the others."""
        taken = self.take_rows(rows)
        if not isinstance(self.base, Tensor) or taken.rows is None:
            return taken
        return replace(self, stored=self.base.index_select(0, taken.rows), rows=None)

    def gather(self, rows: np.ndarray, on_device: Tensor) -> Features:
        """Copy out rows of features that are as they were loaded, without waiting for a device."""
        if on_device.is_cpu:
            return replace(self, stored=Gathered(self.base, on_device))
        if isinstance(self.base, Tensor):
            return self.copy_rows(on_device)
        starts = self.base.host.indptr
        pointers = np.append(0, np.cumsum(starts[rows + 1] - starts[rows]))
        pattern, entries = self.base.pattern.take_rows(on_device, int(pointers[-1]))
        known = replace(pattern, host_pointers=pointers)
        vars(known)["rows"] = pattern.rows
        return replace(self, stored=SparseMatrix(known, self.base.values.index_select(0, entries)))

    def cut(self, cut: Cut) -> Features:
        """Copy out the rows of some graphs' nodes."""
        if isinstance(self.base, Tensor) or self.rows is not None:
            return self.copy_rows(cut.nodes)
        pattern, entries = cut.rows_of(self.base)
        return replace(
            self, stored=SparseMatrix(pattern, self.base.values.index_select(0, entries))
        )

    def column_masses(self, row_weights: Tensor) -> Tensor:
        """Return ``abs(matrix).T @ row_weights``."""
        if self.rows is not None:
            by_base_row = row_weights.new_zeros(self.base.shape[0])
            row_weights = by_base_row.index_add(0, self.rows, row_weights)
        sizes = self.with_stored_values(self.stored_values.abs()).base
        transposed = sizes.T if isinstance(sizes, Tensor) else sizes.transposed
        masses = (transposed @ row_weights[:, None])[:, 0]
        return masses if self.column_scale is None else masses * self.column_scale

    def to_dense(self) -> Tensor:
        """Evaluate the matrix."""
        dense = self.base if isinstance(self.base, Tensor) else self.base.to_dense()
        if self.column_scale is not None:
            dense = dense * self.column_scale
        return self._with_token(dense if self.rows is None else dense[self.rows], None)

    def dense_rows(self, rows: Tensor) -> Tensor:
        """Evaluate distinct rows of features that are as they were loaded, and no others."""
        if isinstance(self.base, Tensor):
            return self.base[rows]
        # The other rows land in a spare one, so that the host need not count entries.
        slots = rows.new_full((len(self),), len(rows))
        slots[rows] = torch.arange(len(rows), device=rows.device)
        places = slots[self.base.pattern.rows], self.base.pattern.columns
        empty = self.base.values.new_zeros(len(rows) + 1, self.width)
        return empty.index_put_(places, self.base.values, accumulate=True)[:-1]

    def _with_token(self, rows: Tensor, weight: Tensor | None) -> Tensor:
        if self.hidden is None:
            return rows
        is_hidden, token = self.hidden
        if weight is not None:
            token = token @ weight
        elif self.column_scale is not None:
            token = token * self.column_scale
        return torch.where(is_hidden[: len(rows)], token, rows)

    def read_by(self, matrix: SparseMatrix) -> Features:
        """Drop the sparse entries that ``matrix @ self`` would multiply by 0, on the CPU.

        In a view of a mini-batch, masked columns and cut-off neighbours are about half of them.
        """
        table, scale, stored = self.table, self.column_scale, self.stored
        if isinstance(table, Tensor) or self.rows is not None or not table.values.is_cpu:
            return self
        if matrix.values.requires_grad or (scale is not None and scale.requires_grad):
            return self
        is_read = torch.zeros(len(self), dtype=torch.bool, device="cpu")
        is_read[matrix.pattern.columns[matrix.values != 0]] = True
        rows = (
            stored.rows if isinstance(stored, Gathered) else torch.arange(len(self), device="cpu")
        )
        if self.hidden is not None:
            return replace(self, stored=table.rows_among(rows, is_read))
        return replace(self, stored=table.rows_among(rows, is_read, scale), column_scale=None)

    def summed_by(self, matrix: SparseMatrix) -> Features:
        """Return ``matrix @ self``, for a dense base."""
        stored, is_plain = self.stored, self.rows is None and self.hidden is None
        if isinstance(stored, Gathered) and is_plain and not matrix.values.requires_grad:
            read = matrix.only(matrix.values != 0).with_columns(stored.rows, stored.table.shape[0])
            return replace(self, stored=read @ cast(Tensor, stored.table))
        unscaled = replace(self, column_scale=None).to_dense()
        return replace(self, stored=matrix @ unscaled, rows=None, hidden=None)

    def __len__(self) -> int:
        return self.stored.shape[0] if self.rows is None else len(self.rows)

    def __getitem__(self, first_rows: slice) -> Features:
        if first_rows.stop == len(self):
            return self
        if self.rows is not None:
            return replace(self, rows=self.rows[first_rows])
        if isinstance(stored := self.stored, Gathered):
            return replace(self, stored=Gathered(stored.table, stored.rows[first_rows]))
        if isinstance(self.base, Tensor):
            return replace(self, stored=self.base[first_rows])
        return replace(self, stored=self.base.corner(first_rows.stop, self.width))

    def __matmul__(self, weight: Tensor) -> Tensor:
        if self.column_scale is not None:
            weight = weight * self.column_scale[:, None]
        base = self.base
        product = linear(base, weight) if isinstance(base, Tensor) else base @ weight
        product = product if self.rows is None else for_sums(product).index_select(0, self.rows)
        return self._with_token(product, weight)
