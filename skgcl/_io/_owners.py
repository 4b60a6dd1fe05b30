"""Which type of node a table describes, where the caller has not said."""

import re
from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import Any

from skgcl._io import _ids, _names
from skgcl._io._edge_table import EdgeTable
from skgcl._io._sheet import Sheet

_COLUMNS_TO_TRY = 8


def keys_by_type(sheets: Mapping[Any, Sheet], edges: list[EdgeTable]) -> dict[str, Hashable]:
    """Return the key of each type's table of nodes."""
    keys: dict[str, Hashable] = {}
    for key, sheet in sheets.items():
        if keys.setdefault(name := type_of(sheet, "nodes", edges), key) != key:
            is_only = len({end for table in edges for end in table.edge_type[::2]}) == 1
            raise ValueError(
                f"nodes= takes one table for each type of node, but {sheets[keys[name]].title} and "
                f"{sheet.title} both describe the type {name!r}. Join them into one"
                f"{', or pass bipartite=True if the ends are two types' * is_only}."
            )
    return keys


def type_of(table: object, option: str, edges: list[EdgeTable]) -> str:
    """Return the only type, or the one that a table's headers, its ids or its file's name give."""
    names = [*dict.fromkeys(end for each in edges for end in each.edge_type[::2])]
    if len(names) == 1:
        return names[0]
    if isinstance(table, Sheet):
        headers = [_names.id_space(column) or column for column in table.columns]
        stem = Path(table.title).name.partition(".")[0]
        for is_owner in (
            lambda name: _names.named(headers, f"{_stem(name)}(id)?"),
            lambda name: _lists_all(table, name, edges),
            lambda name: _names.is_named(stem, f"{_stem(name)}(e?s)?"),
        ):
            if len(owners := [*filter(is_owner, names)]) == 1:
                return owners[0]
    subject = f"{table.title}, as {option}=," if isinstance(table, Sheet) else f"{option}="
    raise ValueError(
        f"{subject} may describe any of the types {names}. Name its column of ids after the type, "
        f"or give {option}= a dict such as {{{names[0]!r}: table}}."
    )


def _stem(name: str) -> str:
    return re.escape(_names.plain(name).removesuffix("id") or "id")


def _lists_all(table: Sheet, name: str, edges: list[EdgeTable]) -> bool:
    """Tell whether a column has all ids of a type. Numbers may do so by chance, and don't count."""
    ids = _ids.all_ids(*(t.ends[s] for t in edges for s in (0, 1) if t.edge_type[2 * s] == name))
    texts = table.frame.iloc[:, :_COLUMNS_TO_TRY].select_dtypes([object, "string"])
    return not ids.astype(str).str.isdecimal().all() and any(
        ids.isin(cells.astype(str)).all() for _, cells in texts.items()
    )
