"""Node features on a device, augmented without being copied."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from skgcl.data._cut import Cut
from skgcl.data._sparse import SparseMatrix
from skgcl.data._validation import Matrix


@dataclass(frozen=True, eq=False)
class Features:
    """The matrix ``(base * column_scale)[rows]``, left unevaluated.

    The scale moves onto the first weight matrix and the rows are taken after the product, so
    masking and shuffling cost next to nothing and sparse features stay sparse.
    """

    base: Tensor | SparseMatrix
    column_scale: Tensor | None = None
    rows: Tensor | None = None

    @classmethod
    def from_host(cls, matrix: Matrix, device: torch.device, dtype: torch.dtype) -> Features:
        """Copy a host matrix to a device."""
        if isinstance(matrix, np.ndarray):
            return cls(torch.tensor(matrix, dtype=dtype, device=device))
        return cls(SparseMatrix.from_scipy(matrix, device, dtype))

    def scale_columns(self, scale: Tensor) -> Features:
        """Multiply each column by a factor."""
        if self.column_scale is not None:
            scale = scale * self.column_scale
        return replace(self, column_scale=scale)

    def take_rows(self, rows: Tensor) -> Features:
        """Reorder or repeat rows."""
        return replace(self, rows=rows if self.rows is None else self.rows[rows])

    def cut(self, cut: Cut) -> Features:
        """Copy out the rows of some graphs."""
        if self.rows is not None:
            return self.take_rows(cut.nodes)
        if isinstance(self.base, Tensor):
            return replace(self, base=self.base.index_select(0, cut.nodes))
        pattern, entries = cut.rows_of(self.base)
        return replace(self, base=SparseMatrix(pattern, self.base.values[entries]))

    def to_dense(self) -> Tensor:
        """Evaluate the matrix."""
        dense = self.base if isinstance(self.base, Tensor) else self.base.to_dense()
        if self.column_scale is not None:
            dense = dense * self.column_scale
        return dense if self.rows is None else dense[self.rows]

    def __matmul__(self, weight: Tensor) -> Tensor:
        if self.column_scale is not None:
            weight = weight * self.column_scale[:, None]
        product = self.base @ weight
        return product if self.rows is None else product.index_select(0, self.rows)
