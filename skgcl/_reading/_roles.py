"""Which columns are an edge's ends, its weight, features and labels."""

from collections.abc import Hashable, Sequence
from itertools import permutations
from typing import Any, NamedTuple, TypeAlias

import pandas as pd
from pandas.api.types import infer_dtype, is_list_like

from skgcl._messages import abridged, warn
from skgcl._reading import _names
from skgcl._reading._cells import kind_of, matches
from skgcl._reading._sheet import Sheet, TextSheet

ColumnNames: TypeAlias = Hashable | Sequence[Hashable] | None

# Text is no category if nearly every row has its own, which a few rows cannot show.
_MOSTLY_DISTINCT = 0.9
_MIN_ROWS_OF_FREE_TEXT = 20
_ROWS_TO_COMPARE = 100_000


class Roles(NamedTuple):
    """The caller's choice of columns, as :meth:`Graph.from_pandas` takes it."""

    source: Hashable | None
    target: Hashable | None
    weight: Hashable | None
    edge_attr: ColumnNames
    node_id: Hashable | None
    features: ColumnNames
    label: ColumnNames
    categorical: ColumnNames

    def names_by_table(self) -> dict[str, list[str]]:
        """Return the column names that each table is said to have."""
        options = {"edges": self[:4], "nodes": self[4:7]}
        return {
            table: [str(name) for option in options[table] for name in listed(option)]
            for table in options
        }


def is_auto(option: Any) -> bool:
    """Tell "auto" from a column's name or a list of them."""
    return isinstance(option, str) and option == "auto"


def listed(option: Any) -> list[Any]:
    """Return the columns that an option names."""
    if option is None or is_auto(option):
        return []
    return list(option) if is_list_like(option) else [option]


def edge_columns(edges: Sheet, roles: Roles) -> tuple[str, str, str | None]:
    """Return the columns of the source, the target and any weight."""
    source, target, weight = (
        edges.find(name, option) if name is not None and not is_auto(name) else None
        for option, name in zip(roles._fields[:3], roles[:3], strict=True)
    )
    attributes = [edges.find(name, "edge_attr") for name in listed(roles.edge_attr)]
    free = [name for name in edges.columns if name not in (source, target, weight, *attributes)]
    if is_auto(roles.weight):
        is_triple = not edges.has_header and len(edges.columns) == 3 and edges.columns[2] in free
        weight = free[-1] if is_triple else next(iter(_names.named(free, _names.WEIGHT)), None)
        free = [name for name in free if name != weight]
    for sources, targets in _names.END_PAIRS:
        pair = _names.named(free, sources), _names.named(free, targets)
        if (source or pair[0]) and (target or pair[1]):
            source, target = source or pair[0][0], target or pair[1][0]
    if not source and not target:
        pairs = (pair for pair in permutations(free, 2) if _names.are_paired(*pair))
        source, target = next(pairs, (None, None))
    free = [name for name in free if name not in (source, target)]
    needed = [source, target].count(None)
    without_row_ids = [n for n in free if not _names.is_named(n, f"{_names.SAVED_INDEX}|(edge)?id")]
    free = without_row_ids if len(without_row_ids) >= needed else free
    if len(free) < needed:
        advice = " If they were split wrongly, pass sep=." if isinstance(edges, TextSheet) else ""
        raise ValueError(
            f"An edge needs a source and a target, but the columns of {edges.title} are "
            f"{abridged(edges.columns)}.{advice}"
        )
    is_guess = 0 < needed < len(free) and edges.has_header
    source, target = source or free.pop(0), target or free.pop(0)
    if len({source, target, weight}) < 3:
        raise ValueError("source=, target= and weight= name one column twice. Give each its own.")
    _warn_of_odd_ends(edges, source, target, is_guess)
    return source, target, weight


def _warn_of_odd_ends(edges: Sheet, source: str, target: str, is_guess: bool) -> None:
    are_two_kinds = all(
        _names.named([source, target], kind) for kind in (_names.ACTOR, _names.OBJECT)
    )
    if not is_guess and not are_two_kinds:
        return
    sources, targets = (
        edges.frame[name].head(_ROWS_TO_COMPARE).astype(str) for name in (source, target)
    )
    shared = sources[sources.isin(targets)]
    if are_two_kinds and len(shared):
        warn(
            f"The id {shared.iloc[0]} is in both {source!r} and {target!r} of {edges.title}, and "
            "is one node. If these are two things, give each column's ids a prefix of their own."
        )
    elif not are_two_kinds and not len(shared):
        warn(
            f"The edges of {edges.title} are taken to run from {source!r} to {target!r}, which "
            "seem to share no id. Name the right columns with source= and target=."
        )


def categorical_columns(option: ColumnNames, sheets: list[Sheet]) -> list[str]:
    """Return the columns, in any of the sheets, that the option names."""
    columns = []
    for name in listed(option):
        holders = [sheet for sheet in sheets if sheet.has(name)] or sheets[-1:]
        columns += [sheet.find(name, "categorical") for sheet in holders]
    return columns


def require_use(categorical: list[str], used: list[str]) -> None:
    """Refuse to call a column categorical that nothing reads."""
    spellings = set(map(_names.plain, used))
    if unused := [name for name in categorical if _names.plain(name) not in spellings]:
        raise ValueError(
            f"categorical={unused[0]!r} has no effect, since that column is neither a feature, an "
            "edge attribute nor a label. Leave it out."
        )


def read_labels(nodes: Sheet, option: ColumnNames, categorical: list[str]) -> pd.DataFrame:
    """Return the label columns, under the table's own names."""
    columns = [nodes.find(name, "label") for name in listed(option)]
    return pd.DataFrame({name: _read(nodes, name, categorical, "") for name in columns})


def read_attributes(
    sheet: Sheet,
    option_name: str,
    option: ColumnNames,
    taken: dict[Any, str],
    categorical: list[str],
) -> pd.DataFrame:
    """Return the features or edge attributes. `taken` gives the role of each other column."""
    advice = f", or choose other columns with {option_name}="
    if not is_auto(option):
        columns = {str(name): sheet.find(name, option_name) for name in listed(option)}
        for name, column in columns.items():
            if column in taken:
                raise ValueError(
                    f"{option_name}={name!r} is already {taken[column]}. Give it one role."
                )
        read = {name: _read(sheet, column, categorical, advice) for name, column in columns.items()}
        return pd.DataFrame(read, pd.RangeIndex(len(sheet.frame)))
    read, left_out = {}, []
    for name in sheet.columns:
        if name in taken:
            continue
        if name not in categorical and (reason := _why_no_feature(sheet, name)):
            left_out.append(f"{name!r} ({reason})")
        else:
            read[name] = _read(sheet, name, categorical, advice)
    if left_out:
        warn(
            f"Left out of {sheet.title}: {', '.join(left_out)}. To choose the columns yourself, "
            f"pass {option_name}=."
        )
    return pd.DataFrame(read, pd.RangeIndex(len(sheet.frame)))


def _read(sheet: Sheet, column: str, categorical: list[str], advice: str) -> pd.Series:
    if column in categorical:
        return sheet.categories(column)
    return sheet.values(column, f", or pass categorical={column!r}{advice}")


def _why_no_feature(sheet: Sheet, name: str) -> str | None:
    cells = sheet.frame[name].dropna()
    kind = infer_dtype(cells)
    if kind == "string":
        cells = cells[cells != ""]
    if cells.empty:
        return "empty" if len(sheet.frame) else None
    if kind not in ("string", "integer"):
        return None
    is_saved_index = _names.is_named(name, _names.SAVED_INDEX)
    is_suspect = is_saved_index or _names.is_id_name(name)
    if not is_suspect and (kind == "integer" or len(cells) < _MIN_ROWS_OF_FREE_TEXT):
        return None
    if cells.nunique() <= _MOSTLY_DISTINCT * len(cells):
        return None
    if not is_suspect and isinstance(sheet, TextSheet) and kind_of(cells) != "text":
        return None
    if is_saved_index:
        is_count = kind == "integer" or matches(cells, r"\d+").all()
        return "a saved index" if is_count else None
    return "ids" if is_suspect else "free text"
