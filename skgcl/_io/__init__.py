"""Tables and files, from their bytes to the arguments of a Graph."""

from skgcl._io._files import TABLES, Opened, decode, read_tables
from skgcl._io._formats import aligned
from skgcl._io._graph_file import LAYOUT, listed_files, read_file, read_sources, typed_edges
from skgcl._io._headers import Header, Headers
from skgcl._io._ids import Ids, locate, read_ids
from skgcl._io._join import Joined
from skgcl._io._labels import EXACT_AS_FLOAT, doubt_about, first_bound, read_labels
from skgcl._io._more_rows import with_more_rows
from skgcl._io._names import SAVED_INDEX, is_id_name, is_named, lists_edges, names_molecules, plain
from skgcl._io._repeats import merge_repeats, typical, without_mirrors, without_repeats
from skgcl._io._roles import (
    ColumnNames,
    Preferred,
    Roles,
    Undecided,
    found,
    is_auto,
    listed,
    read_attributes,
    require_use,
)
from skgcl._io._sheet import Sheet, TextSheet
