"""Which of a delimited file's parsed rows name its columns, and which are no data."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from skgcl._io import _layout
from skgcl._io._cells import TEXT
from skgcl._io._names import END_PAIRS, is_heading, named
from skgcl._io._sheet import Sheet, TextSheet

_ROWS_FOR_HEADER = 50


def starts_with_header(
    frame: pd.DataFrame, expected: Collection[str], edges: Sheet | None, title: str
) -> bool:
    """Tell whether the first row names the columns, or raise if it may or may not."""
    head = frame.head(_ROWS_FOR_HEADER)
    # Of a wide table, the first columns tell, and any whose name is known.
    is_telling = [
        place < _layout.WIDTH_TO_COMPARE or is_heading(cell) or cell in expected
        for place, cell in enumerate(head.iloc[0])
    ]
    first, *below = head.loc[:, is_telling].to_numpy().tolist()

    def by_content() -> bool | None:
        if edges is not None:
            return _is_header_by_links(first, below, edges)
        return False if frame.iloc[1:, :2].isin(first[:2]).any(axis=None) else None

    verdict = _layout.is_header(first, below, expected, by_content)
    if verdict is None:
        raise ValueError(
            f"Line {frame.index[0]} of {title}, {first[:6]}, may be column names or data. Pass "
            "header=True if it names the columns, or else header=False."
        )
    return verdict


def _is_header_by_links(first: list[str], below: list[list[str]], edges: Sheet) -> bool | None:
    """Judge the first row by which rows start with an id that the edges mention."""
    ids = pd.Series([row[0] for row in [first, *below]], dtype=TEXT)
    texts = edges.frame.select_dtypes([object, "string"])
    is_linked = ids.isin(
        {cell for _, cells in texts.items() for cell in cells[cells.isin(ids)].unique()}
    )
    if is_linked.iloc[0]:
        return False
    # The first row may still be an isolated node, so a second sign is needed.
    has_categories = any(2 * len({*cells}) <= len(below) for cells in zip(*below, strict=True))
    return True if is_linked.any() and (is_linked.iloc[1:].all() or has_categories) else None


def commented_names(above: str, sep: str, width: int) -> list[str]:
    """Return the names in a header that is written as a comment, as numpy writes it."""
    comment = above.rstrip("\n").rpartition("\n")[2]
    rows = _layout.split_rows([comment.lstrip("#% ")], sep) if comment.startswith("#") else []
    names = rows[0].cells if rows else []
    return names if len(names) == width and sum(map(is_heading, names)) > (sep == " ") else []


def with_names(frame: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Name the columns, and drop those with neither a name nor a value."""
    kept = {}
    for position, key in enumerate(frame.columns):
        name = names[position] if names else ""
        if name or (frame[key] != "").any():
            name = re.sub(r"^#(?=\w)", "", name) if position == 0 else name
            kept[key] = name or (f"Unnamed: {position}" if names else key)
    frame = frame if len(kept) == frame.shape[1] else frame[list(kept)]
    return frame.set_axis(list(kept.values()), axis=1)


def refuse_extra_rows(sheet: TextSheet) -> None:
    """Refuse a second header or a row of totals, whose words would pass for ids."""
    frame = sheet.frame
    suspects = np.flatnonzero((frame.iloc[:, 0] == sheet.columns[0]).to_numpy(bool))[:1]
    frame = sheet.texts.iloc[:, : _layout.WIDTH_TO_COMPARE]
    for row in [*range(min(len(frame), 5)), *suspects]:
        cells = frame.iloc[row].tolist()
        names_ends = all(named(cells, pattern) for pattern in END_PAIRS[0])
        if (names_ends and row + sheet.has_header) or (sheet.has_header and cells == list(frame)):
            raise ValueError(
                f"There is a second header on {sheet.place(row)}: {cells[:6]}. Keep one header, "
                "and start any line above it with '# '."
            )
    last = [cell for cell in sheet.texts.iloc[-1] if cell] or [""]
    is_total = re.fullmatch(r"(grand )?(totals?|sum):?", last[0], re.IGNORECASE)
    if is_total and all(re.fullmatch(r"[-\d.,]+", cell) for cell in last[1:]):
        raise ValueError(
            f"{last[0]!r} on {sheet.place(len(frame) - 1)} starts a row of totals. Delete the "
            "row or, if it is data, move it up."
        )
