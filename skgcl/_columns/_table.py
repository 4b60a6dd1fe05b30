"""Named columns of any kind, held until an estimator encodes them."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
import scipy.sparse as sp
from pandas.api import types

from skgcl._columns._dates import DATE, as_dates, as_seconds
from skgcl._columns._validation import Matrix, check_features, from_tensor
from skgcl._utils.imports import is_a
from skgcl._utils.messages import warn
from skgcl._utils.typing import Rows

_MIN_ROWS_OF_TEXT = 20  # Fewer cannot show that a column has no categories.
_NUMBER_KINDS = ("boolean", "decimal", "empty", "floating", "integer", "mixed-integer-float")

Kind: TypeAlias = Literal["number", "date", "category", "text"]


class _Column(NamedTuple):
    name: str
    cells: np.ndarray | None
    categories: tuple[str, ...] | None = None
    is_date: bool = False


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of numbers and categories, beside any sparse ones. It is indexed like an array."""

    names: tuple[str, ...]
    cells: np.ndarray
    """In float64: a number, or a place among the column's categories. NaN is a missing cell."""
    categories: dict[str, tuple[str, ...]] = field(default_factory=dict)
    sparse_names: tuple[str, ...] = ()
    sparse_arrays: tuple[np.ndarray, ...] = ()
    texts: tuple[str, ...] = ()
    """The columns whose categories are free text."""
    dates: tuple[str, ...] = ()
    """The columns whose numbers are seconds since 1970."""

    @classmethod
    def from_frame(
        cls,
        frame: pd.DataFrame | None,
        sparse: Any = None,
        sparse_names: Sequence[Any] = (),
        *,
        all_categorical: bool = False,
        texts: Sequence[str] | None = None,
        dates: Collection[str] = (),
    ) -> Table:
        """Copy a frame's columns, and any sparse matrix with as many rows.

        `texts` and `dates` name the columns that were so before they became categories or numbers.
        """
        frame = pd.DataFrame(index=range(sparse.shape[0])) if frame is None else frame
        is_sparse = [getattr(kind, "fill_value", None) == 0 for kind in frame.dtypes]
        if sparse is None and any(is_sparse) and not all_categorical:
            block, frame = frame.loc[:, is_sparse], frame.loc[:, np.logical_not(is_sparse)]
            sparse, sparse_names = block.sparse.to_coo(), block.columns
        is_plain = (frame.dtypes == np.float64).to_numpy(bool) & (not all_categorical)
        columns: list[_Column] = []
        for place, label in enumerate(frame.columns):
            own = [_Column(str(label), None)]
            columns += (
                own if is_plain[place] else _read(label, frame.iloc[:, place], all_categorical)
            )
        names = tuple(each.name for each in columns)
        if (repeated := pd.Index(names)[pd.Index(names).duplicated()]).size:
            raise ValueError(f"Two columns are named {repeated[0]!r}. Rename or drop one.")
        cells = np.empty((len(frame), len(columns)))
        # Numbers go in at once: a column at a time, each cell would miss the cache.
        cells[:, [each.cells is None for each in columns]] = frame.loc[:, is_plain].to_numpy(float)
        for place, each in enumerate(columns):
            if each.cells is not None:
                cells[:, place] = each.cells
        if np.isinf(cells).any():
            row, place = np.argwhere(np.isinf(cells))[0]
            raise ValueError(
                f"Column {names[place]!r} holds infinity at row {row}. Give a finite number "
                "there, or leave the cell empty."
            )
        categories = {each.name: each.categories for each in columns if each.categories is not None}
        if texts is None:
            plain = () if all_categorical else frame.select_dtypes([object, "string"]).items()
            texts = [str(label) for label, column in plain if is_free_text(column)]
        dated = (each.name for each in columns if each.is_date or each.name in dates)
        table = cls(
            names,
            cells,
            categories,
            texts=tuple(name for name in texts if name in categories),
            dates=tuple(name for name in dated if name not in categories),
        )
        matrix = None if sparse is None else check_features(sp.csr_array(sparse))
        return table if matrix is None else table._beside(matrix, tuple(map(str, sparse_names)))

    @classmethod
    def concatenate(cls, tables: Sequence[Any]) -> Table:
        """Stack tables that have the same columns, in any order."""
        first = tables[0]
        for table in tables:
            if not isinstance(table, Table) or {*table.names} != {*getattr(first, "names", ())}:
                raise ValueError(
                    f"One graph has {_describe(first)}, but another has {_describe(table)}. Give "
                    "every graph of a collection the same columns."
                )
        frame = pd.concat([table.frame for table in tables], ignore_index=True)
        names = pd.Index([name for table in tables for name in table.sparse_names]).unique()
        blocks = [table.sparse_columns(names) for table in tables]
        texts = {name for table in tables for name in table.texts}
        dates = {name for table in tables for name in table.dates}
        sparse = sp.vstack(blocks)
        return cls.from_frame(frame, sparse, names, texts=sorted(texts) or None, dates=dates)

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and of columns, sparse ones included."""
        return len(self.cells), len(self.names) + len(self.sparse_names)

    @property
    def kinds(self) -> dict[str, Kind]:
        """What each column that is not sparse holds, as was settled when it was read."""
        kinds: dict[str, Kind] = dict.fromkeys(self.names, "number")
        kinds.update(dict.fromkeys(self.dates, "date"))
        kinds.update(dict.fromkeys(self.categories, "category"))
        kinds.update(dict.fromkeys(self.texts, "text"))
        return kinds

    @property
    def sparse(self) -> sp.csr_array:
        """The sparse columns."""
        shape = (len(self.cells), len(self.sparse_names))
        return sp.csr_array(self.sparse_arrays, shape) if self.sparse_names else sp.csr_array(shape)

    @property
    def frame(self) -> pd.DataFrame:
        """The columns that are not sparse."""
        frame = pd.DataFrame(self.cells, columns=pd.Index(self.names, dtype=object), copy=True)
        for name, categories in self.categories.items():
            frame[name] = pd.Categorical.from_codes(frame[name].fillna(-1).astype(int), categories)
        return frame

    def sparse_columns(self, names: Sequence[str]) -> sp.csr_array:
        """Return the sparse columns of these names; one that the table lacks is zero."""
        places = pd.Index(names, dtype=object).get_indexer(self.sparse_names)
        known = np.flatnonzero(places >= 0)
        entries = (np.ones(len(known), np.float32), (known, places[known]))
        chosen = self.sparse @ sp.csr_array(entries, shape=(len(places), len(names)))
        return chosen.astype(np.float32).sorted_indices()

    def without(self, names: Collection[str]) -> Table:
        """Return the other columns."""
        kept = [name not in names for name in self.names]
        return replace(
            self,
            names=tuple(itertools.compress(self.names, kept)),
            cells=self.cells.compress(kept, axis=1),
            categories={name: each for name, each in self.categories.items() if name not in names},
            texts=tuple(name for name in self.texts if name not in names),
            dates=tuple(name for name in self.dates if name not in names),
        )

    def for_display(self) -> pd.DataFrame | sp.csr_array:
        """Return all columns as a frame, or as a CSR array if all are sparse."""
        if not self.sparse_names or not self.names:
            return self.frame if self.names else self.sparse
        columns = pd.DataFrame.sparse.from_spmatrix(self.sparse, columns=self.sparse_names)
        return pd.concat([self.frame, columns.fillna(0)], axis=1)

    def to_matrix(self) -> Matrix:
        """Return the columns as they are, which takes nothing but numbers."""
        unfit = [*self.categories, *np.array(self.names)[np.isnan(self.cells).any(axis=0)]]
        if unfit:
            raise ValueError(
                f"Column {str(unfit[0])!r} holds categories or missing cells, which only an "
                "estimator that was fitted on named columns encodes. Pass numbers here."
            )
        sparse = self.sparse_names
        return check_features(sp.hstack([self.cells, self.sparse]) if sparse else self.cells)

    def _beside(self, sparse: sp.csr_array, names: tuple[str, ...]) -> Table:
        if sparse.shape != (len(self.cells), len(set(names))):
            raise ValueError(
                f"The sparse features have shape {sparse.shape}, but there are {len(self.cells)} "
                f"rows and {len(set(names))} distinct names. Give each column its own name."
            )
        arrays = (sparse.data, sparse.indices, sparse.indptr)
        return replace(self, sparse_names=names, sparse_arrays=arrays)

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, rows: Rows) -> Table:
        taken = replace(self, cells=self.cells[rows])
        return taken._beside(self.sparse[rows], self.sparse_names) if self.sparse_names else taken


Values: TypeAlias = Matrix | Table


def as_table(values: object, all_categorical: bool) -> Table | None:
    """Return a table for a frame whose columns have names or are not all numbers."""
    if not isinstance(values := as_frame(values), pd.DataFrame):
        return values if isinstance(values, Table) and values.shape[1] else None
    has_names = any(isinstance(name, str) for name in values.columns)
    if not has_names and all(map(types.is_numeric_dtype, values.dtypes)):
        return None
    return Table.from_frame(values, all_categorical=all_categorical)


def as_frame(values: Any) -> Any:
    """Return a polars or Arrow table as a pandas frame, and anything else unchanged."""
    if not is_a(values, "polars.DataFrame", "pyarrow.Table"):
        return values
    table = values if is_a(values, "pyarrow.Table") else values.to_arrow()
    frame = values.to_pandas()
    for name, column in zip(table.column_names, table.columns, strict=True):
        # Beside a gap, whole numbers become floats, which round the long ones.
        is_rounded = str(column.type).endswith("int64") and column.null_count and name in frame
        if is_rounded and frame[name].dtype.kind == "f" and frame[name].abs().max() >= 2**53:
            frame[name] = pd.array(column.to_pylist())
    return frame


def is_free_text(column: pd.Series) -> bool:
    """Tell phrases that are mostly distinct from categories, and from ids of one word."""
    cells = column.dropna()
    if len(cells) < _MIN_ROWS_OF_TEXT or types.infer_dtype(cells) != "string":
        return False
    some = cells.iloc[:: len(cells) // 1000 + 1]
    some = some[some != ""]
    # Scripts that have no spaces count by characters.
    n_gaps = some.str.count("\\s+|[\u3040-\u9fff]")
    is_phrases = len(some) > 0 and n_gaps.mean() >= 0.5 and not some.str.fullmatch(DATE).any()
    return bool(is_phrases and cells[cells != ""].nunique() > (cells != "").sum() / 2)


def as_matrix(values: Values) -> Matrix:
    """Return a matrix, or a table of nothing but numbers as one."""
    return values.to_matrix() if isinstance(values, Table) else values


def category_name(value: object) -> str:
    """Spell a category alike whether it came as text, an integer or a float."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        value = int(value)
    return str(value)


def _read(label: Hashable, column: pd.Series, is_categorical: bool) -> Iterator[_Column]:
    """Yield each column that a frame's column becomes."""
    name = str(label)
    kind = "categorical" if is_categorical else types.infer_dtype(column, skipna=True)
    if kind == "string" and (dates := as_dates(column)) is not None:
        kind, column = "date", dates
    if kind == "mixed" and types.is_list_like(from_tensor(column.dropna().iloc[0])):
        for place, values in enumerate(_stack_vectors(name, column).T):
            yield _Column(f"{name}[{place}]", values)
    elif kind in _NUMBER_KINDS or column.isna().all():
        yield _Column(name, column.to_numpy(np.float64, na_value=np.nan))
    elif kind in ("date", "datetime", "datetime64"):
        yield _Column(name, as_seconds(column), is_date=True)
    elif kind in ("timedelta", "timedelta64"):
        yield _Column(name, pd.to_timedelta(column).dt.total_seconds().to_numpy(np.float64))
    elif kind == "complex":
        raise ValueError(f"Column {name!r} is complex. Split it into real and imaginary columns.")
    else:
        codes, distinct = pd.factorize(column)
        if kind != "categorical":
            _warn_if_mostly_numbers(name, codes, np.asarray(distinct, dtype=object))
        places, spellings = pd.factorize(pd.Index([category_name(each) for each in distinct]))
        yield _Column(name, np.append(places, np.nan)[codes], tuple(spellings))


def _warn_if_mostly_numbers(name: str, codes: np.ndarray, distinct: np.ndarray) -> None:
    is_word = pd.to_numeric(pd.Series(distinct).map(str), errors="coerce").isna().to_numpy()
    if 0 < is_word[codes[codes >= 0]].mean() < 0.5:
        warn(
            f"Column {name!r} holds mostly numbers, but {distinct[is_word][0]!r} makes them all "
            "categories. Convert it with pd.to_numeric(column, errors='coerce'), or say that it "
            "holds categories with column.astype('category')."
        )


def _stack_vectors(name: str, column: pd.Series) -> np.ndarray:
    present = column.notna().to_numpy()
    try:
        vectors = np.array([np.ravel(from_tensor(cell)) for cell in column[present]], np.float64)
    except (TypeError, ValueError):
        raise ValueError(
            f"Column {name!r} holds lists that are not all numbers of one length. Give each row "
            "an equally long vector, or list the items as long-form sparse features."
        ) from None
    rows = np.full((len(column), vectors.shape[1]), np.nan)
    rows[present] = vectors
    return rows


def _describe(values: object) -> str:
    return f"the columns {list(values.names)}" if isinstance(values, Table) else "unnamed columns"
