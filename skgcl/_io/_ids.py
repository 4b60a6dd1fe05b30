"""Columns of ids, and how they are matched across tables."""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import infer_dtype
from pyarrow import compute as pc

from skgcl._io import _names
from skgcl._io._cells import INTEGER, MISSING, TEXT, matches
from skgcl._io._sheet import Sheet, TextSheet
from skgcl._utils.messages import abridged, warn

_ENDS_TO_TRY = 1000
_MOSTLY_INTEGERS = 0.8
_MAX_DIGITS = 18
_MOST_SLIPS = 20
_CODES_OF_A_SCHEME = 3


class Ids(NamedTuple):
    """A column as its distinct ids, and each row's place among them; -1 is a blank."""

    codes: np.ndarray
    distinct: pd.Index

    @classmethod
    def of(cls, sheet: Sheet, cells: pd.Series | pd.Index) -> Self:
        """Factorise cells. Ids become integers only where that loses nothing."""
        if isinstance(sheet, TextSheet) and cells.dtype == TEXT:
            cells = _as_naturals(cells)
        codes, distinct = pd.factorize(cells)
        codes = codes.astype(np.int32) if len(distinct) < 2**31 else codes
        distinct = pd.Index(distinct, tupleize_cols=False)
        if isinstance(distinct, pd.CategoricalIndex):
            distinct = distinct.astype(distinct.categories.dtype)
        if isinstance(sheet, TextSheet) and distinct.dtype == np.int32:
            distinct = distinct.astype(np.int64)
        kind = infer_dtype(distinct)
        if kind == "string":
            is_blank = np.asarray(distinct.str.strip() == "", dtype=bool)
            if is_blank.any():
                codes = np.append(np.where(is_blank, -1, np.cumsum(~is_blank) - 1), -1)[codes]
                distinct = distinct[~is_blank]
            if isinstance(sheet, TextSheet) and matches(distinct, INTEGER).all():
                return cls(codes, distinct.astype("int64[pyarrow]").astype(np.int64))
            return cls(codes, distinct.astype(str))
        # A column of integers turns into floats once it has held a missing cell.
        if kind == "floating" and (abs(distinct) < 2**53).all() and not (distinct % 1).any():
            distinct = distinct.astype(np.int64)
        return cls(codes, distinct)


def _as_naturals(cells: Any) -> Any:
    """Return plain whole numbers as such, since they are told apart far quicker than text."""
    texts = pa.array(cells)
    if not pc.all(pc.ascii_is_decimal(texts), skip_nulls=False).as_py():
        return cells
    lengths = pc.binary_length(texts)
    is_padded = pc.and_(pc.starts_with(texts, "0"), pc.greater(lengths, 1))
    if pc.any(is_padded).as_py() or (longest := pc.max(lengths).as_py()) > _MAX_DIGITS:
        return cells
    return np.asarray(texts.cast(pa.int32() if longest < 10 else pa.int64()))


def read_ids(sheet: Sheet, column: str) -> Ids:
    """Return a column in which every row must have an id."""
    try:
        ids = Ids.of(sheet, sheet.frame[column])
    except TypeError:
        raise ValueError(
            f"Column {column!r} of {sheet.title} holds lists or other values that cannot be ids. "
            "Give each row one id, for instance with DataFrame.explode."
        ) from None
    if (is_blank := ids.codes < 0).any():
        raise ValueError(
            f"The id in column {column!r} is blank on {sheet.place(int(is_blank.argmax()))}. Fill "
            "it in or remove the row."
        )
    is_text = isinstance(sheet, TextSheet) and ids.distinct.dtype.kind != "i"
    if is_text and (is_broken := np.asarray(ids.distinct.str.contains("\n"), bool)).any():
        raise ValueError(
            f"The id in column {column!r} on {sheet.place(int(is_broken[ids.codes].argmax()))} "
            "runs over several lines. Look there for a stray quote."
        )
    return ids


def _comparable(*indexes: pd.Index) -> list[pd.Index]:
    """Spell integers as text if other columns hold text, so that 7 meets "7" but not "007"."""
    kinds = [infer_dtype(index) for index in indexes]
    return [
        index.astype(str) if kind == "integer" and "string" in kinds else index
        for index, kind in zip(indexes, kinds, strict=True)
    ]


def _find(wanted: pd.Index, known: pd.Index) -> np.ndarray:
    wanted, known = _comparable(wanted, known)
    # Unlike get_indexer, this keeps Arrow's strings out of Python objects.
    codes, _ = pd.factorize(known.append(wanted))
    return np.where(codes < len(known), codes, -1)[len(known) :]


def all_ids(*columns: Ids) -> pd.Index:
    """Return the ids of several columns, sorted where they have an order."""
    if not columns:
        return pd.Index([], dtype=np.int64)
    first, *others = _comparable(*(column.distinct for column in columns))
    ids = first.append(others).factorize()[1]  # unique() would make objects.
    try:
        return ids.sort_values()
    except TypeError:
        return ids


def spelled_like(new: pd.Index, known: pd.Index) -> pd.Index:
    """Take text for integers where the known ids are, if that loses nothing."""
    is_due = infer_dtype(known) == "integer" and infer_dtype(new) == "string"
    return new.astype(np.int64) if is_due and matches(new, INTEGER).all() else new


def appended(known: pd.Index, new: pd.Index) -> pd.Index:
    """Return the known ids, and after them those of the new that they lack."""
    first, second = _comparable(known, new)
    return first.append(second[_find(new, known) < 0]).rename(known.name) if len(new) else known


def locate(ids: Ids, known: pd.Index) -> np.ndarray:
    """Return each row's position among the known ids, or -1."""
    return _find(ids.distinct, known).astype(np.int32 if len(known) < 2**31 else int)[ids.codes]


def warn_of_strays(ids: pd.Index) -> None:
    """Warn of ids that look like slips, where no table of nodes is there to catch them."""
    if infer_dtype(ids) not in ("string", "mixed-integer"):
        return
    spelled = ids.astype(str)
    is_integer = matches(spelled, "-?[0-9]+")
    is_float = matches(spelled, r"-?[0-9]+(\.[0-9]+(?i:e[-+][0-9]+)?|(?i:e[-+][0-9]+))")
    is_twin = spelled.duplicated()
    if is_float.any():
        is_twin[is_float] |= spelled[is_float].astype(float).isin(spelled[is_integer].astype(float))
    if is_twin.any():
        warn(
            f"The id {ids[is_twin].tolist()[0]!r} and the same number in another spelling or type "
            "are two nodes. If they stand for one, write them alike."
        )
    elif is_integer.mean() >= _MOSTLY_INTEGERS and (slips := _slips(spelled[~is_integer])):
        warn(
            f"Most ids are integers, but not {abridged(slips, 5)}, which are nodes too. If they "
            "are slips or stand for missing ids, remove their rows."
        )


def _slips(strays: pd.Index) -> list[str]:
    """Tell slips among integers from a scheme of codes, such as 85123A or an ISBN with an X."""
    n_codes = matches(strays, "[0-9]+[-_./]?[A-Za-z]+[0-9]*|[A-Za-z]+[-_./]?[0-9]+").sum()
    if n_codes >= _CODES_OF_A_SCHEME or len(strays) > _MOST_SLIPS:
        strays = strays[strays.str.lower().isin(MISSING)]
    return strays.tolist()


def node_ids(nodes: Sheet, column: str | None, ends: pd.Index) -> tuple[str | None, pd.Index]:
    """Return the column that names the nodes, or None for the index, and its ids."""
    if column is None:
        column = _joining_column(nodes, ends)
    if column is None:
        nodes = Sheet(nodes.title, pd.DataFrame({"index": nodes.frame.index.to_flat_index()}))
    name = "index" if column is None else column
    ids = read_ids(nodes, name)
    if len(ids.distinct) < len(ids.codes):
        row = int(pd.Index(ids.codes).duplicated().argmax())
        long_form = ", or give a table of node and feature ids as sparse_features="
        raise ValueError(
            f"The id {nodes.cell(row, name)} is there for the second time. Give each node one row"
            f"{long_form if len(nodes.columns) in (2, 3) else ''}."
        )
    return column, ids.distinct.rename(column)


def _joining_column(nodes: Sheet, ends: pd.Index) -> str | None:
    """Return the column that the edges' ends refer to, or the one at fault if none fits."""
    by_name = [name for name in nodes.columns if _names.is_id_name(name)]
    if len(by_name) == 1 and fits(nodes, by_name[0], ends):  # Spares a search of wide tables.
        return by_name[0]
    candidates = _candidates(nodes, ends, with_positions=not by_name)
    shares = {name: (_find(ends, ids.distinct) >= 0).mean() for name, ids in candidates.items()}
    fitting = [
        name
        for name, ids in candidates.items()
        if shares[name] == 1 and len(ids.distinct) == len(ids.codes)
    ]
    # Row numbers can hold every id by chance, and must not hide a fault in the true column.
    faulty = [name for name in candidates if name not in fitting and shares[name] > 0.5]
    if set(fitting) & set(by_name):  # Beside an id that fits, manager_id is no rival.
        faulty = [name for name in faulty if _names.is_named(name or "", _names.NODE_ID)]
    rivals = fitting + faulty
    named = [name for name in rivals if name in by_name]
    entities = [name for name in rivals if _names.is_named(name or "", _names.ENTITY)]
    likely = [name for name in rivals if name in fitting or name in nodes.columns[:1]]
    rivals = [*(named or entities or likely or rivals)]
    if not rivals:
        fallback = _names.named(by_name, _names.NODE_ID) or by_name or nodes.columns
        if any(shares.values()) or not fallback:
            return max(shares, key=shares.__getitem__, default=None)
        return fallback[0]
    if all(candidates[name].distinct.equals(candidates[rivals[0]].distinct) for name in rivals):
        return rivals[0]
    if not fitting:
        return max(rivals, key=shares.__getitem__)
    choices = abridged([name or "the index" for name in rivals])
    index_advice = " To choose the index, give it a name." if None in rivals else ""
    raise ValueError(
        f"The edges may refer to any of {choices} in {nodes.title}. Say which with node_id=."
        f"{index_advice}"
    )


def fits(nodes: Sheet, column: str, ends: pd.Index) -> bool:
    """Tell whether a column has an id for each row, and all the ends among them."""
    ids = Ids.of(nodes, nodes.frame[column])
    return len(ids.distinct) == len(ids.codes) and bool((_find(ends, ids.distinct) >= 0).all())


def _candidates(nodes: Sheet, ends: pd.Index, with_positions: bool) -> dict[str | None, Ids]:
    """Factorise the columns that hold some of the ends, and the index if it may hold ids."""
    if ends.empty:
        return {}
    columns: dict[str | None, pd.Series | pd.Index] = dict(nodes.frame.items())
    index = nodes.frame.index
    if not isinstance(nodes, TextSheet) and (with_positions or index.dtype.kind not in "iu"):
        columns[None] = index.to_flat_index()
    sample = ends[:: len(ends) // _ENDS_TO_TRY + 1]
    candidates = {}
    for name, cells in columns.items():
        try:
            is_plausible = 2 * cells.nunique() > len(ends) or _names.is_id_name(name or "")
        except TypeError:  # Lists and arrays.
            continue
        if is_plausible and (_find(sample, (ids := Ids.of(nodes, cells)).distinct) >= 0).any():
            candidates[name] = ids
    return candidates
