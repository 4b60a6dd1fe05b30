"""Checked arrays and named columns, on the host."""

from skgcl._arrays._categories import MAX_PER_COLUMN, Categories, Columns, encode
from skgcl._arrays._subspace import leading_eigenvectors
from skgcl._arrays._table import Table, Values, as_matrix, as_table, category_name
from skgcl._arrays._validation import (
    Matrix,
    as_finite_matrix,
    as_index,
    check_features,
    from_tensor,
    host_ranges,
    row_pieces,
    to_dense,
)
