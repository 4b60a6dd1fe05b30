"""Where the table is in a text file: its separator, its first line and its header."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from skgcl._io._cells import ANY_NUMBER, MISSING, shape_of
from skgcl._io._names import are_paired, is_heading, names_ends, plain

WHITESPACE = " "
COLONS = "::"
# A space must follow the mark, since "#python" may be an id.
COMMENT = r"(?:[#%]+(?: |(?m:$))|```)"
_SEPARATORS = "\t;|,"
_SAMPLE_LINES = 200
_SAMPLE_LENGTH = 2**17
_TITLE_ROWS = 20
WIDTH_TO_COMPARE = 100


class Row(NamedTuple):
    """A record that is neither blank nor a comment."""

    line: int
    cells: list[str]
    follows_gap: bool


def first_lines(text: str) -> list[str]:
    """Return a sample of lines from the top, in which comments are blank."""
    top: Any = re.match(rf"(?:(?:{COMMENT}.*)?\n)*+(?:.*\n){{0,{_SAMPLE_LINES}}}", text)
    lines = ["" if re.match(COMMENT, line.lstrip()) else line for line in top[0].split("\n")]
    return lines[: max(len(lines) * _SAMPLE_LENGTH // (sum(map(len, lines)) + 1), 2 * _TITLE_ROWS)]


def split_rows(lines: list[str], sep: str) -> list[Row]:
    """Split a sample of lines into cells."""
    if sep == WHITESPACE:
        lines = [" ".join(line.split(" # ")[0].split()) for line in lines]
    # The csv module refuses very long cells, and only their number matters here.
    long_cell = re.compile(f'([^"{re.escape(sep)}]{{1000}})[^"{re.escape(sep)}]+')
    lines = [long_cell.sub(r"\1", line) if len(line) > 2**16 else line for line in lines]
    reader = csv.reader(lines, delimiter=sep, skipinitialspace=True)
    rows, line, follows_gap = [], 1, False
    for record in reader:
        if any(cells := [cell.strip() for cell in record]):
            rows.append(Row(line, cells, follows_gap))
        line, follows_gap = reader.line_num + 1, not any(cells)
    return rows


def splits_at_colons(lines: list[str], is_expected: bool) -> bool:
    """Tell MovieLens's separator from colons within ids, such as those of C++ or IPv6."""
    counts = {line.count(COLONS) for line in lines if line.strip()}
    if len(counts) != 1 or counts == {0}:
        return False
    return is_expected or all(
        _even_share(split_rows(lines, sep)) < 1 for sep in _SEPARATORS + WHITESPACE
    )


def find_separator(lines: list[str], title: str) -> str:
    """Return the character that splits most rows into equally many cells."""
    rows = {sep: split_rows(lines, sep) for sep in _SEPARATORS + WHITESPACE}
    shares = {sep: _even_share(each) for sep, each in rows.items()}
    words = [row.cells for row in rows[WHITESPACE]]
    if not words or (len(words[0]) == 1 and is_heading(words[0][0]) and words[0][0].isalpha()):
        return ","  # One column, whose cells may hold spaces.
    best = max(_SEPARATORS, key=shares.__getitem__)
    if shares[WHITESPACE] == 1:
        has_decimal_commas = best == "," and all(
            len(row) > 2 and all(re.fullmatch(ANY_NUMBER, cell) for cell in row) for row in words
        )
        if has_decimal_commas or (best == "\t" and shares[best] < 1):
            return WHITESPACE
    if shares[best] <= 0.5 and shares[WHITESPACE] > max(shares[best], 0.5):
        return WHITESPACE
    if shares[best] <= 0.5 and len(rows[best][-1].cells) == 1:
        return ","
    commas_split_too = best in ";|" and shares[","] == shares[best]
    if commas_split_too and any(re.search(r"\D,|,\D", line) for line in lines):
        raise ValueError(
            f"The lines of {title} split evenly at both {best!r} and ','. Pass sep={best!r} or "
            "sep=','."
        )
    return best


def _even_share(rows: list[Row]) -> float:
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    return max(widths.values()) / len(rows) if widths else 0


def find_start(rows: list[Row], expected: Collection[str]) -> int:
    """Return the position of the table's first row, below any title and export details."""
    # Of equally common widths the last wins, since titles come first.
    widths = Counter(len(row.cells) for row in reversed(rows))
    if len(rows[-1].cells) > 1:
        del widths[1]
    width = widths.most_common(1)[0][0]
    for position, row in enumerate(rows[:_TITLE_ROWS]):
        above, below = rows[:position], rows[position + 1 :]
        is_set_apart = row.follows_gap or all(_is_partial(each, width) for each in above)
        if is_set_apart and _is_clear_header(row, below, expected):
            is_title = len(row.cells) < width and any(
                len(later.cells) == width and _is_clear_header(later, [], expected)
                for later in below[:_TITLE_ROWS]
            )
            if not is_title and (len(row.cells) > 1) == (width > 1):
                return position
        elif names_ends(row.cells) and _are_unlike_data([*above, row], below):
            return position
    return next((place for place, row in enumerate(rows) if not _is_title(row, width)), 0)


def _is_title(row: Row, width: int) -> bool:
    has_numbers = any(re.fullmatch(ANY_NUMBER, cell) for cell in row.cells)
    return width > 1 and not has_numbers and not any(row.cells[1:])


def _are_unlike_data(rows: list[Row], data: list[Row]) -> bool:
    verdicts = [_compare(row.cells, [each.cells for each in data]) for row in rows]
    return any(verdicts[-1][1]) and not any(any(like) for like, _ in verdicts)


def _is_partial(row: Row, width: int) -> bool:
    return len(row.cells) != width or not all(row.cells[1:])


def _is_clear_header(row: Row, below: list[Row], expected: Collection[str]) -> bool:
    if len(row.cells) > 1 and sum(map(bool, row.cells)) == 1:
        return False
    like, unlike = _compare(row.cells, [each.cells for each in below])
    has_heading = _has_heading(row.cells, like, expected) and not like[0]
    return has_heading or (any(unlike) and not any(like))


def is_header(
    first: list[str],
    below: list[list[str]],
    expected: Collection[str],
    by_content: Callable[[], bool | None],
) -> bool | None:
    """Tell column names from a row of data, or return None if the row may be either.

    `expected` holds the names that the caller gave. Where the first rows do not tell,
    `by_content` gives a verdict from all of them.
    """
    like, unlike = _compare(first, below)
    if names_ends(first):
        return True
    if _has_heading(first, like, expected):
        # "paper,rock" may be an edge, and "1,user" a node.
        return None if like[0] or (not any(unlike) and by_content() is False) else True
    numbers = [int(cell) for cell in first[1:] if re.fullmatch("[0-9]{1,4}", cell)]
    counts_up = len(numbers) > 1 and numbers == list(range(numbers[0], numbers[0] + len(first) - 1))
    if counts_up and not like[0]:  # Columns may be named by year or by position.
        return True if unlike[0] or not first[0] else by_content()
    if any(like) != any(unlike):
        return any(unlike)
    if any(like):
        return None
    is_numeric = all(re.fullmatch(ANY_NUMBER, cell) for cell in first)
    return False if is_numeric and not below else by_content()


def _has_heading(cells: list[str], like: list[bool], expected: Collection[str]) -> bool:
    names = {plain(name) for name in expected if not name.isdigit()}
    unique = (cell for cell, is_like in zip(cells, like, strict=True) if not is_like)
    is_pair = len(cells) > 1 and not any(like[:2]) and are_paired(*cells[:2])
    return is_pair or any(is_heading(cell) or plain(cell) in names for cell in unique)


def _compare(first: list[str], below: list[list[str]]) -> tuple[list[bool], list[bool]]:
    """Return which cells are surely like those below them, and which are surely not."""
    below = [row for row in below if len(row) == len(first)]
    like, unlike = [], []
    for position, cell in enumerate(first):
        some = below if position < WIDTH_TO_COMPARE else below[:2]
        column = {row[position] for row in some if row[position].lower() not in MISSING}
        shapes, shape = {shape_of(each) for each in column}, shape_of(cell)
        like.append(cell in column or (shape is not None and shape in shapes))
        is_regular = len(shapes) == 1 and None not in shapes
        unlike.append(is_regular and not like[-1] and cell.lower() not in MISSING)
    return like, unlike
