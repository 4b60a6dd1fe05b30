"""Tables and files, from their bytes to the arguments of a Graph."""

from skgcl._reading._cells import NUMBER, matches
from skgcl._reading._files import TABLES, read_tables, wrap_frames
from skgcl._reading._ids import Ids, read_ids
from skgcl._reading._join import join_tables
from skgcl._reading._names import is_id_name, plain
from skgcl._reading._roles import (
    ColumnNames,
    Roles,
    categorical_columns,
    edge_columns,
    is_auto,
    listed,
    read_labels,
    require_use,
)
from skgcl._reading._sheet import Sheet, TextSheet
