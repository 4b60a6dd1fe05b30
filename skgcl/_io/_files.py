"""Files as sheets: gzip, Parquet and the encodings of text."""

import codecs
import gzip
import os
import re
import unicodedata
import zlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import charset_normalizer
import pyarrow as pa
import scipy.sparse as sp
from pyarrow import parquet

from skgcl._io._delimited import read_delimited
from skgcl._io._layout import WHITESPACE
from skgcl._io._sheet import Sheet
from skgcl._utils.messages import warn
from skgcl._utils.part import check_choice

TABLES = ("edges", "nodes", "sparse_features")
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_MARKS = {
    "graphml": rb"(?s)\s*<.*[<:]graphml\b|\s*<graphml",
    "gexf": rb"(?s)\s*<.*[<:]gexf\b|\s*<gexf",
    "gml": rb"(?:\s*(?:#|creator |version ).*)*+\s*graph\s*\[",
    "pajek": rb"(?:\s*%.*)*+\s*\*(?:network|vertices)\b",
    "json": rb'\s*(?:\{\s*"[^"]*"\s*:|\[\s*[\[{])',
    "mtx": rb"%%?MatrixMarket",
    "npz": rb"(?s)PK\x03\x04.{0,100}\.npy",
    "npy": rb"\x93NUMPY",
}
_MOLFILE = rb"(?:.*\n){3}[ \d]{6,}V[23]000\s"
_SEPARATOR_NAMES = {"tab": "\t", "whitespace": WHITESPACE, r"\s+": WHITESPACE}
# Not a word such as "comma", nor a regular expression.
_SEPARATOR = r'[^"\r\n\0]|(?![a-z]+$)[^"\r\n\0\\]+'


class Opened:
    """A file that has been read, since a pipe can be read only once."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.title, self.content = os.fspath(path), read_content(path)

    def take(self) -> tuple[str, bytes]:
        """Hand over the name and the bytes, which are then freed as soon as they are decoded."""
        content, self.content = self.content, b""
        return self.title, content


def format_by_content(content: bytes) -> str:
    """Return the format that a file's first bytes declare, or else "table"."""
    head = content[:4096].removeprefix(codecs.BOM_UTF8).replace(b"\0", b"").lstrip(b"\xfe\xff")
    return next((name for name, mark in _MARKS.items() if re.match(mark, head, re.I)), "table")


def refuse_molecules(title: str) -> NoReturn:
    """Stop at a file of molecules, which is neither a table of edges nor one graph."""
    raise ValueError(
        f"{title} is a file of molecules, each of which is a graph of its own. Give its SMILES, or "
        "the molecules of RDKit's SDMolSupplier, to SmilesToGraph. The command line reads it as "
        "molecules if its name ends in .sdf or .smi."
    )


def read_tables(
    sources: Mapping[str, Any], options: Mapping[str, Any], expected: Mapping[str, list[str]]
) -> dict[str, Any]:
    """Read each table, or several by type. An option is one value, or a dict by table."""
    sources = {name: each for name, each in sources.items() if each is not None or name == "edges"}
    for name, value in options.items():
        for table in value if isinstance(value, Mapping) else ():
            check_choice(f"A table that {name}= is set for", table, sources)
    sheets: dict[str, Any] = {}
    for table, source in sources.items():
        own = {
            name: value.get(table, "auto") if isinstance(value, Mapping) else value
            for name, value in options.items()
        }
        edges = sheets.get("edges")
        edges = next(iter(edges.values())) if isinstance(edges, Mapping) else edges
        read: Any = partial(_read, expected=expected.get(table, ()), edges=edges, **own)
        if table == "nodes" and isinstance(source, list):
            sheets[table] = [read(each, table) for each in source]
        elif isinstance(source, Mapping):
            sheets[table] = {key: read(each, f"{key!r} {table}") for key, each in source.items()}
        else:
            sheets[table] = read(source, table)
    return sheets


def read_content(path: str | os.PathLike[str]) -> bytes:
    """Return a file's bytes, unpacked if it is gzipped."""
    content = Path(path).expanduser().read_bytes()
    with _refusing_damage(os.fspath(path)):
        return gzip.decompress(content) if content.startswith(b"\x1f\x8b") else content


@contextmanager
def _refusing_damage(title: str) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, zlib.error, pa.ArrowException) as error:
        raise ValueError(f"The file {title} is cut or damaged ({error}). Copy it again.") from error


def _read(
    source: Any,
    table: str,
    *,
    expected: Collection[str],
    edges: Sheet | None,
    sep: str = "auto",
    decimal: str = "auto",
    encoding: str = "auto",
    header: bool | str = "auto",
) -> Any:
    """Read a file by its content, whatever its suffix."""
    sep = _check_options(sep, decimal, header)
    if isinstance(source, Sheet) or (sp.issparse(source) and table.endswith("sparse_features")):
        return source
    if not isinstance(source, str | os.PathLike | Opened):
        return Sheet.of_frame(source, f"the {table} table")
    title, content = source.take() if isinstance(source, Opened) else Opened(source).take()
    if content.startswith(b"PAR1\x15"):
        with _refusing_damage(title):
            return Sheet.of_frame(parquet.read_table(pa.BufferReader(content)), title)
    if re.match(_MOLFILE, content[:4096]):
        refuse_molecules(title)
    if (kind := format_by_content(content)) != "table":
        raise ValueError(
            f"The file {title} is no table, but has the format {kind!r}. Open a graph of that "
            "format with Graph.read(path), and give other tables as CSV."
        )
    texts = [decode(content, encoding, title)]
    del content
    given: list[Any] = [None if each == "auto" else each for each in (sep, decimal, header)]
    # Handed over, so that a large file is not held twice while it is split.
    return read_delimited(texts.pop(), title, given[0], given[1], given[2], expected, edges)


def _check_options(sep: str, decimal: str, header: bool | str) -> str:
    """Return the separator's characters, or "auto"."""
    check_choice("decimal=", decimal, ["auto", ".", ","])
    if header != "auto" and not isinstance(header, bool):  # To pandas, 0 means True.
        raise ValueError(f"header={header!r} is not valid. Pass header=True or header=False.")
    sep = _SEPARATOR_NAMES.get(sep, sep)
    sep = sep.replace(r"\t", "\t") if isinstance(sep, str) else sep
    if sep != "auto" and not (isinstance(sep, str) and re.fullmatch(_SEPARATOR, sep)):
        raise ValueError(
            f"sep={sep!r} is not valid. Pass the characters between two cells, such as ';' or "
            "'::', or else 'tab' or 'whitespace'."
        )
    return WHITESPACE if not sep.strip(" ") else sep


def decode(content: bytes, encoding: str, title: str) -> str:
    """Return text with composed accents, and a line feed at the end of every line."""
    try:
        text = _first_reading(content) if encoding == "auto" else content.decode(encoding)
    except (LookupError, UnicodeError) as error:
        raise ValueError(f"encoding={encoding!r} does not decode {title} ({error}).") from error
    taken = getattr(text, "encoding", "utf")
    if text is None or "\0" in (text := str(text)):
        raise ValueError(
            f"The file {title} is not UTF-8, UTF-16 or Windows-1252 text, or holds NUL bytes. Save "
            "a workbook as CSV, unpack an archive, or pass encoding= with the name of its codec."
        )
    if not taken.startswith("utf") and (word := re.search(r"\w{0,20}[^\0-\x7f]\w{0,20}", text)):
        warn(
            f"The file {title} is not Unicode, and is read in the code page {taken}, which gives "
            f"{word[0]!r}. Pass encoding= with the right one, such as 'cp1251', or with {taken!r} "
            "to confirm it."
        )
    text = text.removeprefix("\ufeff")
    text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
    return unicodedata.normalize("NFC", text if text.endswith("\n") else text + "\n")


def _first_reading(content: bytes) -> Any:
    # A table is not prose, so a codec is judged only by whether it decodes the bytes.
    readings = charset_normalizer.from_bytes(
        content, 1, 4, cp_isolation=_ENCODINGS, preemptive_behaviour=False, threshold=99
    )
    return min(readings, key=lambda each: each.encoding == _ENCODINGS[-1], default=None)
