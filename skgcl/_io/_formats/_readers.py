"""Which format a file has, and the reader of each."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from skgcl._io._files import Opened, decode, format_by_content, refuse_molecules
from skgcl._io._formats import _lists, _matrices
from skgcl._io._formats._gexf import read_gexf
from skgcl._io._formats._gml import read_gml
from skgcl._io._formats._graphml import read_graphml
from skgcl._io._formats._json import read_json
from skgcl._io._formats._pajek import read_pajek
from skgcl._io._formats._tables import Tables
from skgcl._utils.part import check_choice

_READERS: dict[str, Callable[[Any], Tables]] = {
    "graphml": read_graphml,
    "gexf": read_gexf,
    "gml": read_gml,
    "pajek": read_pajek,
    "json": read_json,
}
# These list no nodes, so each of two types may have its own ids. The readers take `bipartite`.
_READERS_OF_ENDS: dict[str, Callable[[Any, bool], Tables]] = {
    "adjlist": _lists.read_adjacency_list,
    "sif": _lists.read_sif,
    "mtx": _matrices.read_matrix_market,
    "npz": _matrices.read_npz,
    "npy": _matrices.read_npy,
    "matrix": _matrices.read_text_matrix,
    "edge-index": _matrices.read_text_edge_index,
}
FORMATS = ("table", *_READERS, *_READERS_OF_ENDS, "toml")
_BY_SUFFIX = {".adjlist": "adjlist", ".adj": "adjlist", ".sif": "sif", ".toml": "toml"}
_OF_MOLECULES = (".sdf", ".sd", ".mol", ".mol2", ".smi", ".smiles", ".ism", ".cxsmiles", ".cxsmi")
_HAVE_NO_ENCODING = ("graphml", "gexf", "mtx", "npz", "npy")


def find_format(file: Opened, format: str, has_ends: bool) -> str:
    """Go by what the file declares, or else by a suffix that only one format has."""
    check_choice("format=", format, ["auto", *FORMATS])
    if format != "auto":
        return format
    if _suffix(file.title) in _OF_MOLECULES and not has_ends:
        refuse_molecules(file.title)
    return format_by_suffix(file.title) or format_by_content(file.content)


def format_by_suffix(path: str) -> str | None:
    """Return the format of a file that cannot declare it."""
    return _BY_SUFFIX.get(_suffix(path))


def _suffix(path: str) -> str:
    return Path(path.lower().removesuffix(".gz")).suffix


def read_format(file: Opened, format: str, encoding: str, bipartite: bool) -> Tables:
    """Read a file that holds a whole graph."""
    title, content = file.take()
    source = content if format in _HAVE_NO_ENCODING else decode(content, encoding, title)
    try:
        if format in _READERS:
            return _READERS[format](source)
        return _READERS_OF_ENDS[format](source, bipartite)
    except MemoryError:
        raise
    except Exception as error:  # Each parser has errors of its own, and many come from deep inside.
        if isinstance(error, Warning):  # The caller has made errors of them.
            raise
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise ValueError(
            f"Cannot read {title} as {format}: {cause}. Export the graph again, or name the right "
            "format with format=."
        ) from error
