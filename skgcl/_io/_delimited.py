"""Delimited text as a sheet of cells."""

import functools
import re
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute as pc, csv

from skgcl._io import _layout
from skgcl._io._cells import TEXT, matches
from skgcl._io._header import commented_names, refuse_extra_rows, starts_with_header, with_names
from skgcl._io._layout import COLONS, COMMENT, WHITESPACE
from skgcl._io._names import is_heading, plain
from skgcl._io._sheet import Sheet, TextSheet
from skgcl._utils.messages import warn

_QUOTED = '("[^"]*")'
_ONE_BYTE = "\x01"  # Stands in for a longer separator, which Arrow does not take.
_BLOCK_SIZE = 1 << 24  # Also the longest record.
_SCANNED_AT_ONCE = 1 << 17  # This stays in the cache.


def read_delimited(
    text: str,
    title: str,
    sep: str | None,
    decimal: str | None,
    header: bool | None,
    expected: Collection[str],
    edges: Sheet | None,
) -> TextSheet:
    """Split text, whose every line ends in a line feed, into named columns of trimmed cells.

    The `expected` column names, and any `edges` that refer to the rows, help to tell a header.
    """
    if declared := re.match(r'"?sep=(.)"?[,;\t]*\n', text, re.IGNORECASE):
        sep, text = sep or declared[1], text[declared.end() - 1 :]
    if re.search(r"^\S+ \S+ \{('.*)?\}$", text[:1000], re.MULTILINE):
        text = _without_networkx_dicts(text, title)
    lines = _layout.first_lines(text)
    if sep is None and _layout.splits_at_colons(lines, getattr(edges, "sep", None) == COLONS):
        sep = COLONS
    sep = spelled = sep or _layout.find_separator(lines, title)
    if len(sep) > 1 or not sep.isascii():
        text, sep = _with_one_byte(text, sep), _ONE_BYTE
        lines = _layout.first_lines(text)
    elif sep == WHITESPACE:
        text = _with_single_spaces(text)
        lines = _layout.first_lines(text)
    elif f'{sep} "' in text:
        text = re.sub(f'{_QUOTED}|({re.escape(sep)}) +(?=")', r"\1\2", text)
    if not (rows := _layout.split_rows(lines, sep)):
        raise ValueError(f"There are no rows in {title}. Check how it was written.")
    _refuse_a_count(rows, title)
    start = rows[0 if header is False else _layout.find_start(rows, expected)]
    above = "".join(f"{line}\n" for line in _lines_above(text, start.line))
    below = [row.cells for row in rows[rows.index(start) + 1 :]]
    # An open quote swallows the last, blank record that is added here.
    text = f"{text[len(above) :]}\n"
    content, frame = text.encode(), None
    del text
    numeric = _numeric(start, below, expected) if decimal != "," and sep != ";" else []
    if numeric and (
        header
        or (header is None and _layout.is_header(start.cells, below[:10], expected, lambda: None))
    ):
        frame = _parse(content, start, sep, spelled, title, numeric)
    if frame is not None:
        names = start.cells
    else:
        frame = _parse(content, start, sep, spelled, title)
        if header is None:
            header = starts_with_header(frame, expected, edges, title)
        names = frame.iloc[0].tolist() if header else commented_names(above, sep, frame.shape[1])
        frame = frame.iloc[int(header) :]
    del content
    if frame.empty:
        raise ValueError(f"There is a header but no rows in {title}. Check how it was written.")
    sheet = TextSheet(title, with_names(frame, names), bool(names), sep=spelled, decimal=decimal)
    if re.match(r"% *bip\b", above):  # KONECT numbers each side from 1.
        sheet.sides = ("left", "right")
    refuse_extra_rows(sheet)
    return sheet


def _refuse_a_count(rows: list[_layout.Row], title: str) -> None:
    """Refuse a lone number above the rows. Without it, a third column would pass for weights."""
    first, below = rows[0].cells, rows[min(len(rows) - 1, 1)].cells
    if first[0].isdecimal() and not any(first[1:]) and len(below) == 3:
        raise ValueError(
            f"Line {rows[0].line} of {title} is the lone number {first[0]}, as above OpenKE's "
            "triples. Replace it by the columns' names, such as 'head tail relation' or 'source "
            "target weight', with the rows' separator."
        )


def _lines_above(text: str, line: int) -> list[str]:
    top = re.match(f"(?:.*\n){{{line - 1}}}", text)
    return top[0].split("\n")[:-1] if top else []


def _without_networkx_dicts(text: str, title: str) -> str:
    """Turn the dict that ends each line of a networkx edge list into a weight."""
    text = re.sub(r" \{'weight': ([-+.\deE]+)\}\n", r" \1\n", text.replace(" {}\n", " 1\n"))
    if other := re.search(r" \{'.*", text):
        raise ValueError(
            f"An edge in {title} has the attributes{other[0][:80]}, and only a weight is read from "
            "such a dict. Save networkx.to_pandas_edgelist(graph) as CSV instead."
        )
    return text


def _with_one_byte(text: str, sep: str) -> str:
    """Replace the separator outside quoted cells. Any other quote is a part of its cell."""
    if '"' not in text:
        return text.replace(sep, _ONE_BYTE)
    mark = re.escape(sep)
    cell = f'("(?:[^"\n]|"")*"(?={mark}|$))|((?:(?!{mark}).)+)|{mark}'

    def rewritten(match: re.Match[str]) -> str:
        if match[2] and match[2].startswith('"'):
            return '"' + match[2].replace('"', '""') + '"'
        return match[1] or match[2] or _ONE_BYTE

    return re.sub(cell, rewritten, text, flags=re.MULTILINE)


def _with_single_spaces(text: str) -> str:
    """Leave one space between cells, and no comments."""
    text = "\n" + text.replace("\t", " ")
    if "  " in text:
        text = re.sub(f"{_QUOTED}|( ) +", r"\1\2", text)
    text = text.replace("\n ", "\n").replace(" \n", "\n")
    if "#" in text:
        has_hashtags = re.search(r"\n(?!#+ )\S+ #[^\s#]", text)
        text = re.sub(f"{_QUOTED}| # .*", r"\1", text) if " # " in text else text
        text = text if has_hashtags else re.sub("\n#(?=[^ ])", "\n# ", text)
    return text[1:]


def _numeric(start: _layout.Row, below: list[list[str]], expected: Collection[str]) -> list[int]:
    """Return the columns of a wide table that Arrow may read straight into numbers."""
    if (
        len(start.cells) <= _layout.WIDTH_TO_COMPARE
        or len(below) < 2
        or any("\n" in name for name in start.cells)
    ):
        return []
    named, number = set(map(plain, expected)), re.compile(r"-?[\d.]*(?:e[-+]?\d+)?")
    return [
        place
        for place, (name, *cells) in enumerate(zip(start.cells, *below[:5], strict=False))
        if place > 2
        and name
        and all(map(number.fullmatch, cells))
        and plain(name) not in named
        and not is_heading(name)
    ]


def _has_leading_zero(content: np.ndarray) -> bool:
    for start in range(0, len(content), _SCANNED_AT_ONCE):
        piece = content[start : start + _SCANNED_AT_ONCE + 2]
        is_digit = piece - ord("0") < 10
        is_inside = is_digit | (piece == ord(".")) | (piece == ord("-")) | (piece - ord("A") < 58)
        if (~is_inside[:-2] & (piece[1:-1] == ord("0")) & is_digit[2:]).any():
            return True
    return False


def _parse(
    content: bytes,
    start: _layout.Row,
    sep: str,
    spelled: str,
    title: str,
    numeric: Sequence[int] = (),
) -> Any:
    """Return the records from `start` on, by number, without blank ones and comments.

    With `numeric` columns, they start below the header, and the result is None if any is not plain.
    """
    width = len(start.cells)
    records = memoryview(content)[content.index(b"\n") + 1 if numeric else 0 :]
    if numeric and _has_leading_zero(np.frombuffer(records, np.uint8)):
        return None
    skipped: list[int] = []
    ragged: list[csv.InvalidRow] = []

    def on_other_width(row: csv.InvalidRow) -> str:
        if row.text.replace(sep, "").strip() and not re.match(COMMENT, row.text.lstrip()):
            ragged.append(row)
            return "error"
        skipped.append(row.number - 1)
        return "skip"

    names = [str(position) for position in range(width)]
    kinds = dict.fromkeys(names, pa.large_string()) | {names[n]: pa.float64() for n in numeric}
    open_quote = (
        f"A quote in {title} opens a cell and is never closed. Close it, and double any quote "
        "inside a quoted cell."
    )
    try:
        table = csv.read_csv(
            pa.BufferReader(records),
            csv.ReadOptions(column_names=names, use_threads=False, block_size=_BLOCK_SIZE),
            csv.ParseOptions(
                delimiter=sep,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=on_other_width,
            ),
            csv.ConvertOptions(column_types=kinds, null_values=[""]),
        )
    except pa.ArrowInvalid as error:
        if numeric:
            return None
        if not ragged or ragged[0].text.endswith("\n"):
            raise ValueError(open_quote) from error
        n_above = content.count(b"\n", 0, content.find(f"\n{ragged[0].text}\n".encode()))
        line = start.line + n_above + 1
        raise ValueError(
            f"Line {line} of {title} has {ragged[0].actual_columns} cells, but line {start.line} "
            f"has {width}: {ragged[0].text[:80].replace(sep, spelled)!r}. Give every row as many, "
            f"quote cells that hold {spelled!r}, and start any other line with '# '. If "
            f"{spelled!r} is not the separator, pass sep=. An adjacency list needs "
            "Graph.read(path, format='adjlist')."
        ) from None
    cells = {n: _trimmed(table[n]) for n in names if kinds[n] != pa.float64()}
    if table.num_rows == 0 or any(column[-1].as_py() for column in cells.values()):
        raise ValueError(open_quote)
    numbers = table.select(numeric).to_pandas()
    is_filled = functools.reduce(pc.or_, (pc.not_equal(c, "") for c in cells.values())).to_numpy()
    is_filled[~is_filled] = numbers[~is_filled].notna().any(axis=1)
    # Where only the added record is blank, nothing is copied or numbered.
    rows: Any = slice(len(table) - 1) if is_filled[:-1].all() else np.flatnonzero(is_filled)
    first_line = start.line + bool(numeric)
    lines = pd.RangeIndex(first_line, first_line + len(table) + len(skipped))
    lines = (lines.delete(skipped) if skipped else lines)[rows]
    frame = pa.table(cells).to_pandas(types_mapper=lambda _: TEXT)
    frame = pd.concat([frame, numbers], axis=1)[names] if numeric else frame
    frame = frame.iloc[rows].set_axis(lines)
    is_comment = _is_comment(frame["0"], sep)
    if sep != WHITESPACE and (full := is_comment & (frame.iloc[:, -1] != "").to_numpy(bool)).any():
        warn(
            f"{full.sum()} full rows of {title} are skipped as comments, the first of them "
            f"{frame[full].iloc[0].tolist()[:6]}. If they are data, move another column first."
        )
    return frame[~is_comment] if is_comment.any() else frame


def _trimmed(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Trim cells, and copy only the chunks in which that changes any."""
    pairs = ((chunk, pc.utf8_trim_whitespace(chunk)) for chunk in column.chunks)
    return pa.chunked_array([old if old.equals(new) else new for old, new in pairs], column.type)


def _is_comment(first_cells: pd.Series, sep: str) -> np.ndarray:
    is_marked = first_cells.str.startswith(("#", "%", "`")).to_numpy(bool, copy=True)
    if is_marked.any():
        pattern = "[#%]+" if sep == WHITESPACE else "[#%]+ .*"
        # Among numbers, "#12" is a row that was commented out. Among words, it is an id.
        if is_marked.mean() < 0.5 and matches(first_cells[~is_marked].iloc[1:], r"\d+").all():
            pattern += r"|#\d+"
        is_marked[is_marked] = matches(first_cells[is_marked], f"{pattern}|```.*")
    return is_marked
