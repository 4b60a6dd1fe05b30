"""Files as sheets: gzip, Parquet and the encodings of text."""

import gzip
import os
import unicodedata
import zlib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import charset_normalizer
import pandas as pd
import pyarrow as pa

from skgcl._part import check_choice
from skgcl._reading._delimited import read_delimited
from skgcl._reading._layout import WHITESPACE
from skgcl._reading._sheet import Sheet

TABLES = ("edges", "nodes", "sparse_features")
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_SEPARATOR_NAMES = {"tab": "\t", r"\t": "\t", "whitespace": WHITESPACE, r"\s+": WHITESPACE}


def read_tables(
    sources: Mapping[str, Any], options: Mapping[str, Any], expected: Mapping[str, list[str]]
) -> dict[str, Sheet]:
    """Read each table that is given. An option is one value, or a dict of values by table."""
    sources = _given(sources)
    for name, value in options.items():
        for table in value if isinstance(value, Mapping) else ():
            check_choice(f"A table that {name}= is set for", table, sources)
    sheets: dict[str, Sheet] = {}
    for table, source in sources.items():
        own = {
            name: value.get(table, "auto") if isinstance(value, Mapping) else value
            for name, value in options.items()
        }
        sheets[table] = _read(source, table, expected.get(table, ()), sheets.get("edges"), **own)
    return sheets


def wrap_frames(frames: Mapping[str, Any]) -> dict[str, Sheet]:
    """Wrap each table that is given, and refuse one that is no frame."""
    return {table: _wrap(frame, table) for table, frame in _given(frames).items()}


def _given(sources: Mapping[str, Any]) -> dict[str, Any]:
    return {table: each for table, each in sources.items() if each is not None or table == "edges"}


def _wrap(frame: Any, table: str) -> Sheet:
    return Sheet.of_frame(frame, f"the {table} table")


def _read(
    source: Any,
    table: str,
    expected: Collection[str],
    edges: Sheet | None,
    *,
    sep: str = "auto",
    decimal: str = "auto",
    encoding: str = "auto",
    header: bool | str = "auto",
) -> Sheet:
    """Read a file by its content, whatever its suffix."""
    sep = _check_options(sep, decimal, header)
    if isinstance(source, pd.DataFrame):
        return _wrap(source, table)
    if not isinstance(source, str | os.PathLike):
        raise ValueError(f"Got a {type(source).__name__} as the {table} table. Pass a file's path.")
    title = os.fspath(source)
    content = Path(source).expanduser().read_bytes()
    try:
        if content.startswith(b"\x1f\x8b"):
            content = gzip.decompress(content)
        if content.startswith(b"PAR1\x15"):
            return Sheet.of_frame(pd.read_parquet(pa.BufferReader(content)), title)
    except (OSError, EOFError, zlib.error, pa.ArrowException) as error:
        raise ValueError(f"The file {title} is cut or damaged ({error}). Copy it again.") from error
    text = _decode(content, encoding, title)
    del content
    given: list[Any] = [None if each == "auto" else each for each in (sep, decimal, header)]
    return read_delimited(text, title, given[0], given[1], given[2], expected, edges)


def _check_options(sep: str, decimal: str, header: bool | str) -> str:
    """Return the separator as one character, or "auto"."""
    check_choice("decimal=", decimal, ["auto", ".", ","])
    if header != "auto" and not isinstance(header, bool):  # To pandas, 0 means True.
        raise ValueError(f"header={header!r} is not valid. Pass header=True or header=False.")
    sep = _SEPARATOR_NAMES.get(sep, sep)
    is_character = isinstance(sep, str) and len(sep) == 1 and sep.isascii() and sep not in '"\r\n\0'
    if sep != "auto" and not is_character:
        raise ValueError(f"sep={sep!r} is not valid. Pass one character, 'tab' or 'whitespace'.")
    return sep


def _decode(content: bytes, encoding: str, title: str) -> str:
    """Return text with composed accents, and a line feed at the end of every line."""
    try:
        # A table is not prose, so a codec is judged only by whether it decodes the bytes.
        text = (
            charset_normalizer.from_bytes(
                content, 1, 4, cp_isolation=_ENCODINGS, preemptive_behaviour=False, threshold=99
            ).best()
            if encoding == "auto"
            else content.decode(encoding)
        )
    except (LookupError, UnicodeError) as error:
        raise ValueError(f"encoding={encoding!r} does not decode {title} ({error}).") from error
    if text is None or "\0" in (text := str(text)):
        raise ValueError(
            f"The file {title} is not UTF-8, UTF-16 or Windows-1252 text, or holds NUL bytes. Save "
            "a workbook as CSV, unpack an archive, or pass encoding= with the name of its codec."
        )
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    return unicodedata.normalize("NFC", text if text.endswith("\n") else text + "\n")
