"""Further rows of a table's features or edge attributes."""

import numpy as np
import pandas as pd

from skgcl._columns import Table, WithFallback, split_fallback
from skgcl._io._sheet import Sheet

Columns = Table | WithFallback | None

_NOUNS = {"number": "numbers", "date": "dates", "category": "categories", "text": "text"}


def whole_of(columns: Columns) -> Table | None:
    """Return all columns, also those that say nothing so far."""
    shown, whole = split_fallback(columns)
    return shown if whole is None else whole


def read_more(sheet: Sheet, names: list[str], earlier: Table | None, prefix: str = "") -> Table:
    """Read some columns as the kinds that they were, under their names in the graph."""
    kinds = {} if earlier is None else earlier.kinds
    read = {}
    for name in names:
        column, is_verbatim = (
            sheet.find(name, "column"),
            kinds.get(prefix + name) in ("category", "text"),
        )
        read[prefix + name] = sheet.categories(column) if is_verbatim else sheet.values(column)
    table = Table.from_frame(pd.DataFrame(read, range(len(sheet.frame))), texts=())
    for place, (name, kind) in enumerate(table.kinds.items()):
        if earlier is None or _is_blank(table, name) or _is_blank(earlier, name):
            continue
        if kind != kinds[name] and name not in earlier.texts:
            row = int(np.isnan(table.cells[:, place]).argmin())
            raise ValueError(
                f"Column {name.removeprefix(prefix)!r} of {sheet.title} holds {_NOUNS[kind]}, as "
                f"on {sheet.place(row)}, but held {_NOUNS[kinds[name]]} so far. Correct it, or "
                "read all rows anew."
            )
    return table


def _is_blank(table: Table, name: str) -> bool:
    return name not in table.names or np.isnan(table.cells[:, table.names.index(name)]).all()


def stacked(earlier: Columns, later: list[Table]) -> Columns:
    """Put rows below others. A column that a table lacks is missing there."""
    if (whole := whole_of(earlier)) is None:
        return None
    tables, cells, categories = [whole, *later], [], {}
    for name in whole.names:
        spellings = pd.Index(
            [c for t in tables for c in t.categories.get(name, ())], dtype=object
        ).unique()
        cells.append(np.concatenate([_cells(table, name, spellings) for table in tables]))
        if name in whole.categories or len(spellings):
            categories[name] = tuple(spellings)
    dates = tuple(name for name in whole.names if any(name in table.dates for table in tables))
    size = sum(map(len, tables))
    joined = Table(
        whole.names,
        np.reshape(cells, (-1, size)).T.copy(),
        categories,
        texts=whole.texts,
        dates=dates,
    )
    shown = split_fallback(earlier)[0]
    # A column that was constant or empty counts once it varies. Ids stay out.
    hidden = [
        name
        for place, name in enumerate(whole.names)
        if name not in shown.names and (_varies(whole.cells[:, place]) or not _varies(cells[place]))
    ]
    return WithFallback(joined.without(hidden), joined) if hidden else joined


def _cells(table: Table, name: str, spellings: pd.Index) -> np.ndarray:
    if name not in table.names:
        return np.full(len(table), np.nan)
    cells = table.cells[:, table.names.index(name)]
    if name not in table.categories:
        return cells
    places = np.append(spellings.get_indexer(table.categories[name]), np.nan)
    return places[np.nan_to_num(cells, nan=-1).astype(int)]


def _varies(cells: np.ndarray) -> bool:
    return len(pd.unique(cells)) > 1
