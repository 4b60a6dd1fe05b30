"""Tables and files, from their bytes to the arguments of a Graph."""

from skgcl._reading._files import TABLES, Opened, read_tables
from skgcl._reading._graph_file import LAYOUT, read_file, read_sources, typed_edges
from skgcl._reading._ids import Ids, read_ids
from skgcl._reading._join import Joined
from skgcl._reading._matrices import aligned
from skgcl._reading._names import is_id_name, is_named, lists_edges, names_molecules, plain
from skgcl._reading._repeats import merge_repeats, typical, without_mirrors, without_repeats
from skgcl._reading._roles import (
    ColumnNames,
    Preferred,
    Roles,
    found,
    is_auto,
    listed,
    read_labels,
    require_use,
)
from skgcl._reading._sheet import Sheet, TextSheet
