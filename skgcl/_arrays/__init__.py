"""Checked arrays and named columns, on the host."""

from skgcl._arrays._by_type import ByType, Types, typed_ids
from skgcl._arrays._categories import MAX_PER_COLUMN, Categories, Columns, encode
from skgcl._arrays._dates import DATE, as_dates, parse_dates
from skgcl._arrays._events import LINK, NODE, EdgeType, Events, group, pair_keys
from skgcl._arrays._spared import Spared, spared, unspared
from skgcl._arrays._subspace import leading_eigenvectors
from skgcl._arrays._table import (
    Table,
    Values,
    as_frame,
    as_matrix,
    as_table,
    category_name,
    is_free_text,
)
from skgcl._arrays._validation import (
    Matrix,
    as_finite_matrix,
    as_index,
    check_features,
    from_tensor,
    host_ranges,
    product,
    row_pieces,
    to_dense,
)
