"""Which columns are an edge's weight and time, features and labels."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_list_like

from skgcl._columns import Table, WithFallback, as_dates, is_free_text
from skgcl._io import _names
from skgcl._io._cells import kind_of, matches
from skgcl._io._sheet import Sheet, TextSheet
from skgcl._utils.messages import abridged, warn
from skgcl._utils.part import check_choice

ColumnNames: TypeAlias = Hashable | Sequence[Hashable] | None

# Text is no category if nearly every row has its own, which a few rows cannot show.
_MOSTLY_DISTINCT = 0.9
_MIN_ROWS_OF_IDS = 20
_RECEIPTS = "the numbers of orders"
_OF_EDGES = ("source", "target", "weight", "time", "edge_type", "edge_attr")
_OF_NODES = ("node_id", "features", "label")
_OF_BOTH = ("categorical", "text")
OPTIONS_BY_TABLE = {"edges": _OF_EDGES + _OF_BOTH, "nodes": _OF_NODES + _OF_BOTH}


class Preferred(list[str]):
    """Columns to take where a table has them, such as those that a model was fitted on."""


class Undecided(list[str]):
    """Stands for ends or sides that are not given, and must be clear from the table."""


class Roles(NamedTuple):
    """The caller's options, as :meth:`Graph.from_pandas` takes them."""

    source: Any = None
    target: Any = None
    weight: Any = "auto"
    edge_attr: Any = "auto"
    node_id: Any = None
    features: Any = "auto"
    label: Any = None
    categorical: Any = ()
    text: Any = ()
    time: Any = None
    edge_type: Any = None
    bipartite: bool = False
    directed: bool = False
    duplicates: str = "sum"
    self_loops: bool = True

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> Self:
        """Pick the options out of a constructor's arguments."""
        return cls(**{name: arguments[name] for name in cls._fields if name in arguments})

    def names_by_table(self) -> dict[str, list[str]]:
        """Return the column names that each table is said to have."""
        return {
            table: [str(name) for option in options for name in listed(getattr(self, option))]
            for table, options in OPTIONS_BY_TABLE.items()
        }

    def by_table(
        self, edges: Mapping[Any, Sheet], nodes: Mapping[Any, Sheet]
    ) -> dict[Hashable, Self]:
        """Share the options out. A dict goes by type, and a name to each table that has it."""
        own: dict[Hashable, dict[str, Any]] = {key: {} for key in (*edges, *nodes)}
        for options, sheets in [
            (_OF_EDGES, edges),
            (_OF_NODES, nodes),
            (_OF_BOTH, {**edges, **nodes}),
        ]:
            for option in options:
                value, default = getattr(self, option), self._field_defaults[option]
                shares = _share_out(option, value, sheets)
                for key in own:
                    own[key][option] = shares.get(key, default)
        return {key: self._replace(**values) for key, values in own.items()}


def _share_out(option: str, value: object, sheets: Mapping[Any, Sheet]) -> dict[Hashable, Any]:
    if isinstance(value, Mapping):
        # A relation's name stands for its triple.
        keys = {key: key for key in sheets} | {k[1]: k for k in sheets if isinstance(k, tuple)}
        for key in value:
            check_choice(f"A type that {option}= is set for", key, keys)
        return {k: value[g] for g in value for k in sheets if g == k or (k[1:2] == (g,))}
    if not (names := listed(value)):
        return dict.fromkeys(sheets, value)
    for name in () if isinstance(value, Preferred) else names:
        if not sheets:
            raise ValueError(
                f"{option}={value!r} refers to a table of nodes, and there is none. Pass nodes=."
            )
        if not any(sheet.has(name) for sheet in sheets.values()):
            [*sheets.values()][-1].find(name, option)
    found = {key: [name for name in names if sheet.has(name)] for key, sheet in sheets.items()}
    if is_list_like(value):
        return {
            key: type(value)(own) if isinstance(value, list) else own for key, own in found.items()
        }
    none = {"features": None, "edge_attr": None, "weight": None}
    return {key: value if own else none.get(option) for key, own in found.items()}


def is_auto(option: object) -> bool:
    """Tell "auto" from a column's name or a list of them."""
    return isinstance(option, str) and option == "auto"


def listed(option: Any) -> list[Any]:
    """Return the columns that an option names."""
    if option is None or is_auto(option):
        return []
    if isinstance(option, Mapping):
        return [name for each in option.values() for name in listed(each)]
    return list(option) if is_list_like(option) else [option]


def found(sheet: Sheet, option: str, names: ColumnNames) -> list[str]:
    """Return the sheet's own spelling of the columns that an option names."""
    return [sheet.find(name, option) for name in listed(names)]


def require_use(option: str, columns: list[str], used: list[str]) -> None:
    """Refuse to call a column categorical, or text, that nothing reads."""
    spellings = set(map(_names.plain, used))
    if unused := [name for name in columns if _names.plain(name) not in spellings]:
        raise ValueError(
            f"{option}={unused[0]!r} has no effect, since that column is neither a feature, an "
            "edge attribute nor a label. Leave it out."
        )


class Attributes(NamedTuple):
    """A table's features or edge attributes."""

    frame: pd.DataFrame
    texts: list[str]
    uninformative: list[str]
    """The columns that say nothing in these rows."""
    dates: tuple[str, ...] = ()
    """The columns that have already become seconds."""

    def to_values(self, *sparse: Any) -> Table | WithFallback | None:
        """Return them as a Graph takes them, beside any sparse matrix and its names."""
        if not self.frame.shape[1] and not sparse:
            return None
        table = Table.from_frame(self.frame, *sparse, texts=self.texts, dates=self.dates)
        return (
            WithFallback(table.without(self.uninformative), table) if self.uninformative else table
        )


def read_attributes(
    sheet: Sheet, option_name: str, roles: Roles, taken: dict[Any, str]
) -> Attributes:
    """Return the features or edge attributes. `taken` gives the role of each other column."""
    option, advice = getattr(roles, option_name), f", or choose other columns with {option_name}="
    texts = found(sheet, "text", roles.text)
    verbatim = [*found(sheet, "categorical", roles.categorical), *texts]
    free, reasons = [name for name in sheet.columns if name not in taken], {}
    aside = {n: sheet.aside[n] for n in free if n in sheet.aside and n not in verbatim}
    # A wide table's numbers are judged and taken all at once.
    numbers = sheet.frame.select_dtypes(np.float64)
    numbers = numbers.loc[:, ~numbers.columns.isin(verbatim)].reset_index(drop=True)
    if is_auto(option):
        cells = numbers.to_numpy()
        plain = {*numbers.columns[(cells != cells[:1]).any(axis=0) & ~np.isnan(cells).all(axis=0)]}
        reasons = {
            n: aside[n].reason if n in aside else _why_no_feature(sheet, n)
            for n in free
            if n in aside or (n not in verbatim and n not in plain)
        }
        if option_name == "edge_attr":
            receipts = (n for n in _names.named(free, _names.RECEIPT) if n not in verbatim)
            reasons |= {n: _RECEIPTS for n in receipts if not reasons.get(n) and n not in aside}
        # A fit on other rows may have had a use for them, but an edge's id would only take room.
        is_kept = {"ids": option_name == "features", "a saved index": False}
        columns = {
            n: n
            for n in free
            if (aside[n].is_kept if n in aside else is_kept.get(reasons.get(n) or "", True))
        }
    else:
        columns = {str(name): sheet.find(name, option_name) for name in listed(option)}
        columns |= {name: name for name in texts if name not in columns.values()}
    for name, column in columns.items():
        if column in taken:
            raise ValueError(
                f"{option_name}={name!r} is already {taken[column]}. Give it one role."
            )
    unused = [n for n in free if n not in aside] if isinstance(option, Preferred) else []
    if unused := [name for name in unused if name not in columns.values()]:
        warn(f"The model does not use the columns {abridged(unused)} of {sheet.title}.")
    if left_out := [f"{name!r} ({reason})" for name, reason in reasons.items() if reason]:
        warn(
            f"Left out of {sheet.title}: {', '.join(left_out)}. To choose the columns yourself, "
            f"pass {option_name}=."
        )
    as_typed = [*verbatim, *(name for name in reasons if reasons[name] in ("ids", _RECEIPTS))]
    as_typed += [name for name in reasons if name in aside and sheet.frame[name].dtype.kind == "O"]
    in_bulk = {*numbers.columns}.intersection(name for name in columns if columns[name] == name)
    read = {
        n: read_column(sheet, column, as_typed, advice)
        for n, column in columns.items()
        if n not in in_bulk
    }
    texts = [
        name
        for name, cells in read.items()
        if columns[name] in texts
        or (
            cells.dtype.kind == "O"
            and columns[name] not in as_typed
            and is_free_text(sheet.frame[columns[name]])
        )
    ]
    parts = (
        numbers.loc[:, numbers.columns.isin(in_bulk)],
        pd.DataFrame(read, numbers.index, copy=False),
    )
    frame = pd.concat(parts, axis=1)[list(columns)]
    return Attributes(frame, texts, [name for name in columns if reasons.get(name) is not None])


def read_column(sheet: Sheet, column: str, categorical: list[str], advice: str) -> pd.Series:
    """Return a column as categories if it is called so, or else as what its cells spell."""
    if column in categorical:
        return sheet.categories(column)
    return sheet.values(column, f", or pass categorical={column!r}{advice}")


def _why_no_feature(sheet: Sheet, name: str) -> str | None:
    column = sheet.frame[name]
    is_saved_index = _names.is_named(name, _names.SAVED_INDEX)
    is_suspect = is_saved_index or _names.is_id_name(name)
    cells = column.dropna()
    if (kind := infer_dtype(cells)) == "string":
        cells = cells[cells != ""]
    if cells.empty:
        return "empty" if len(column) else None
    if kind.startswith("mixed"):  # Cells may be vectors.
        return None
    if len(cells) == len(column) > 2 and (cells == cells.iloc[0]).all():
        return "constant"
    if kind not in ("string", "integer"):
        return None
    if not is_suspect and (kind == "integer" or len(cells) < _MIN_ROWS_OF_IDS):
        return None
    if cells.nunique() <= _MOSTLY_DISTINCT * len(cells):
        return None
    if is_saved_index:
        is_count = kind == "integer" or matches(cells, r"\d+").all()
        return "a saved index" if is_count else None
    if is_suspect:
        return "ids"
    is_parsed = (
        kind_of(cells) != "text" if isinstance(sheet, TextSheet) else as_dates(cells) is not None
    )
    return None if is_parsed or is_free_text(cells) else "ids"
