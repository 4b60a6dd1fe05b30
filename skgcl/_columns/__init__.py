"""Checked arrays and named columns, on the host."""

from skgcl._columns._by_type import ByType, Types, typed_ids
from skgcl._columns._categories import MAX_PER_COLUMN, Categories, Columns, encode
from skgcl._columns._clock import DAY, Clock
from skgcl._columns._column_set import CSR, ColumnSet
from skgcl._columns._dates import DATE, as_dates, as_seconds, parse_dates, spelled_date
from skgcl._columns._events import LINK, NODE, EdgeType, EdgeTypeName, Events, group, pair_keys
from skgcl._columns._fallback import WithFallback, split_fallback, with_fallback
from skgcl._columns._table import (
    Table,
    Values,
    as_frame,
    as_matrix,
    as_table,
    category_name,
    is_free_text,
)
from skgcl._columns._validation import (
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
