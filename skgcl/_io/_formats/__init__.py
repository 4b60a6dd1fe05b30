"""Other programs' graph files, as a table of edges and a table of nodes."""

from skgcl._io._formats._arguments import as_arguments
from skgcl._io._formats._matrices import aligned
from skgcl._io._formats._readers import find_format, format_by_suffix, read_format
