"""The encoding of named columns of mixed kinds."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.preprocessing import OneHotEncoder

from skgcl._columns import (
    MAX_PER_COLUMN,
    Columns,
    Matrix,
    Table,
    as_dates,
    as_seconds,
    category_name,
    split_fallback,
    to_dense,
)
from skgcl._features._matrix import MatrixEncoding, check_width
from skgcl._features._numbers import NumberEncoding, group_by_scaling
from skgcl._features._text import OwnTextEncoding, WordEncoding
from skgcl._features._times import may_be_seconds
from skgcl._storage import record
from skgcl._utils.messages import abridged, warn
from skgcl._utils.typing import TextEncoder

# The most one-hot columns in all, those of one column, and its words. An edge's row is dense.
_NARROW, _WIDE = (8192, MAX_PER_COLUMN, 64), (2**15, 2**14, 2**14)
_TRUTH_VALUES = {"true": "1", "false": "0", "yes": "1", "no": "0"}


@record
@dataclass(eq=False)
class TableEncoding:
    """Numbers, then a flag for missing cells, one-hot categories, sparse columns and text."""

    names: tuple[str, ...]
    numbers: list[NumberEncoding]
    flagged: tuple[str, ...]
    """The columns that had missing cells."""
    categories: dict[str, tuple[str, ...]]
    sparse_names: tuple[str, ...]
    sparse: MatrixEncoding | None
    texts: tuple[tuple[str, WordEncoding | OwnTextEncoding], ...] = ()
    dates: tuple[str, ...] | None = None
    """The columns of dates, which models from before format 5 do not know."""

    @classmethod
    def learn(
        cls,
        table: Table,
        scaling: str | None,
        text_encoder: TextEncoder = None,
        may_be_wide: bool = False,
    ) -> Self:
        """Learn from the training rows. Without a `text_encoder`, text is a few categories."""
        n_shared, n_each, n_words = _WIDE if may_be_wide and text_encoder is not None else _NARROW
        texts = tuple(
            (name, _learn_text(table, name, text_encoder, n_words))
            for name in (() if text_encoder is None else table.texts)
        )
        names, table = table.names, table.without(dict(texts)) if texts else table
        columns = dict(zip(table.names, table.cells.T, strict=True))
        numeric = [name for name in table.names if name not in table.categories]
        cells = _cells(table, numeric)
        numbers = [
            NumberEncoding.learn(tuple(numeric[place] for place in places), cells[:, places], kind)
            for kind, places in group_by_scaling(cells, scaling).items()
            if len(places)
        ]
        limit = np.clip(n_shared // max(len(table.categories), 1), 2, n_each)
        categories = {
            name: _frequent(name, columns[name], spellings, limit)
            for name, spellings in table.categories.items()
        }
        flagged = tuple(name for name, column in columns.items() if np.isnan(column).any())
        sparse = MatrixEncoding.learn(table.sparse, scaling) if table.sparse_names else None
        return cls(
            names, numbers, flagged, categories, table.sparse_names, sparse, texts, table.dates
        )

    @property
    def scaling(self) -> str | None:
        """The scaling of the first numbers."""
        first = self.numbers[0].matrix if self.numbers else self.sparse
        return None if first is None else first.scaling

    @property
    def width(self) -> int:
        """The number of columns after encoding."""
        return len(self._groups())

    def check(self, values: object, noun: str, user: str) -> None:
        """Require the columns that were learnt from, and warn of any others."""
        shown, values = split_fallback(values)[0], _whole(values)
        if not isinstance(values, Table):
            if self.categories or self.texts:
                raise ValueError(
                    f"X has no named {noun}, but {user} was fitted on {_listed(self.names)}. Give "
                    "it the same columns as in fit, as Graph.from_pandas does."
                )
            check_width(values, len(self.names) + len(self.sparse_names), noun, user)
            return
        found = _find(self.names, values)
        if absent := [name for name, own in zip(self.names, found, strict=True) if own is None]:
            raise ValueError(
                f"X lacks the {noun} {_listed(absent)}, which {user} was fitted on; it has "
                f"{_listed(values.names)}. Add these columns, and name any empty ones in features=."
            )
        if self.sparse_names and not values.sparse_names:
            raise ValueError(
                f"X has no sparse {noun}, but {user} was fitted on {len(self.sparse_names)}. Pass "
                "them as sparse_features."
            )
        unused = sorted({*getattr(shown, "names", ())}.difference(found))
        if {*self.sparse_names}.isdisjoint(values.sparse_names):
            unused += values.sparse_names
        if unused:
            warn(f"The {noun} {_listed(unused)} are not used, since fit did not see them.")
        table = by_name(values, self.names)
        for block in self.numbers:
            if self.dates is not None:
                medians = dict(zip(block.names, block.imputer.statistics_, strict=True))
                require_same_kinds(table, self.dates, medians)
            block.warn_of_outliers(numbers_in(table, block.names), self.dates or ())
        for name, kept in self.categories.items():
            if places_in(table, name, kept).max() < 0 and not np.isnan(_cells(table, [name])).all():
                warn(
                    f"No cell of column {name!r} is a category that fit saw, such as "
                    f"{_listed(kept)}, so it has no effect. Spell and type it as in fit."
                )

    def transform(self, values: object) -> Columns:
        """Repeat the encoding on any rows. An unseen category sets no column."""
        values = _whole(values)
        table = (
            by_name(values, self.names) if isinstance(values, Table) else self._by_position(values)
        )
        blocks = [block.transform(numbers_in(table, block.names)) for block in self.numbers]
        if self.flagged:
            blocks.append(np.isnan(_cells(table, self.flagged)))
        if known := {name: kept for name, kept in self.categories.items() if kept}:
            one_hot = OneHotEncoder(
                categories=[np.arange(len(kept)) for kept in known.values()],
                handle_unknown="ignore",
            )
            places = np.column_stack([places_in(table, *each) for each in known.items()])
            blocks.append(one_hot.set_output(transform="default").fit_transform(places))
        if self.sparse is not None:
            blocks.append(self.sparse.transform(table.sparse_columns(self.sparse_names)).matrix)
        for name, encoding in self.texts:
            owner = values if isinstance(values, Table) else table  # The graph's own outlives this.
            blocks.append(encoding.transform(_texts(table, name), owner))
        groups = self._groups() if self.flagged or self.categories else None
        return Columns(side_by_side(blocks), groups)

    def _groups(self) -> np.ndarray:
        """Return the variable that each encoded column comes from."""
        sources = [name for block in self.numbers for name in block.names] + [*self.flagged]
        sources += [name for name, kept in self.categories.items() for _ in kept]
        named = pd.factorize(pd.Index(sources, dtype=object))[0]
        n_others = len(self.sparse_names) + sum(encoding.width for _, encoding in self.texts)
        return np.concatenate([named, len(named) + np.arange(n_others)])

    def _by_position(self, matrix: Matrix) -> Table:
        frame = pd.DataFrame(to_dense(matrix[:, : len(self.names)]), columns=[*self.names])
        return Table.from_frame(frame, matrix[:, len(self.names) :], self.sparse_names)


def _whole(values: object) -> Any:
    shown, whole = split_fallback(values)
    return whole if isinstance(whole, Table) else shown


def _learn_text(
    table: Table, name: str, encoder: Any, n_words: int
) -> WordEncoding | OwnTextEncoding:
    if isinstance(encoder, str):
        return WordEncoding.learn(_texts(table, name), n_words)
    return OwnTextEncoding.learn(_texts(table, name), encoder, table, name)


def _texts(table: Table, name: str) -> np.ndarray:
    """Return a column's cells as text, which on some day may all have looked like numbers."""
    column = _cells(table, [name])[:, 0]
    if (spellings := table.categories.get(name)) is None:
        return np.array(["" if np.isnan(cell) else category_name(cell) for cell in column], object)
    return np.array([*spellings, ""], object)[_as_codes(column)]


def _frequent(
    name: str, codes: np.ndarray, spellings: tuple[str, ...], limit: int
) -> tuple[str, ...]:
    """Return the categories that get a column, in an order that no order of rows changes."""
    counts = np.bincount(codes[~np.isnan(codes)].astype(int), minlength=len(spellings))
    counts = pd.Series(counts, pd.Index(spellings, dtype=object))[counts > 0].sort_index()
    if len(counts) > limit:
        warn(
            f"Column {name!r} has {len(counts)} categories, and only the {limit} most frequent "
            "are told apart. If it holds ids or free text, leave it out or name it as text=."
        )
        counts = counts.sort_values(ascending=False, kind="stable").iloc[:limit].sort_index()
    _warn_of_twins(name, counts.index)
    return tuple(counts.index)


def _warn_of_twins(name: str, categories: pd.Index) -> None:
    """Name two spellings of one word. Short codes, such as Co and CO, differ on purpose."""
    words = categories.astype("string").str.normalize("NFKC").str.casefold().str.strip(" .")
    if (is_twin := words.duplicated() & (words.str.len() > 2)).any():
        twins = categories[words == words[is_twin][0]]
        warn(
            f"Column {name!r} has {twins[0]!r} and {twins[1]!r}, which count as different "
            "categories. If they are one, spell them alike."
        )


def by_name(table: Table, names: Sequence[str]) -> Table:
    """Return a table whose columns are spelled as these learnt names are."""
    learnt = dict(zip(_find(names, table), names, strict=True))
    categories = {learnt.get(own, own): kinds for own, kinds in table.categories.items()}
    own_names, dates = (
        tuple(learnt.get(n, n) for n in each) for each in (table.names, table.dates)
    )
    return replace(table, names=own_names, categories=categories, dates=dates)


def _find(names: Sequence[str], table: Table) -> list[Any]:
    """Return the table's own spelling of each name, or None."""
    exact = {*table.names}
    loose = {own.strip().casefold(): own for own in sorted(exact.difference(names))}
    return [name if name in exact else loose.get(name.strip().casefold()) for name in names]


def _cells(table: Table, names: Sequence[str]) -> np.ndarray:
    return table.cells[:, pd.Index(table.names, dtype=object).get_indexer(names)]


def numbers_in(table: Table, names: tuple[str, ...]) -> np.ndarray:
    """Return columns that held numbers in fit."""
    cells = _cells(table, names)
    for column, name in zip(cells.T, names, strict=True):
        if (spellings := table.categories.get(name)) is not None:
            numbers = _as_numbers(spellings)
            if np.isnan(numbers).any():
                raise ValueError(
                    f"Column {name!r} held numbers in fit, but now holds "
                    f"{spellings[np.isnan(numbers).argmax()]!r}. Give a number or an empty cell."
                )
            column[:] = np.append(numbers, np.nan)[_as_codes(column)]
    return cells


def require_same_kinds(table: Table, dates: Collection[str], typical: Mapping[str, float]) -> None:
    """Refuse numbers in a column that held dates in fit, and dates in one that held numbers.

    Seconds since 1970, which is how Graph.features shows dates, pass for either.
    """
    for name in sorted({*dates}.symmetric_difference(table.dates).intersection(typical)):
        if name not in dates and not may_be_seconds(typical[name]):
            raise ValueError(
                f"Column {name!r} held numbers in fit, but now holds dates. Give it numbers as in "
                "fit, or fit again on the dates."
            )
        cells = numbers_in(table, (name,))
        cells = cells[~np.isnan(cells)]
        is_text = name in table.categories
        if name in dates and cells.size and not (is_text or may_be_seconds(np.abs(cells).max())):
            raise ValueError(
                f"Column {name!r} held dates in fit, but now holds numbers such as "
                f"{cells[0]:.15g}. Write them as dates, such as 2024-01-31. In a spreadsheet, "
                "format the cells as dates."
            )


def places_in(table: Table, name: str, kept: tuple[str, ...]) -> np.ndarray:
    """Return each cell's place among the learnt categories, or -1."""
    column = _cells(table, [name])[:, 0]
    if (spellings := table.categories.get(name)) is not None:
        return np.append(pd.Index(kept).get_indexer(spellings), -1)[_as_codes(column)]
    # The categories in this table all happened to look like numbers.
    by_number = pd.Series(range(len(kept)), _as_numbers(kept))
    by_number = by_number[by_number.index.notna() & ~by_number.index.duplicated()]
    return by_number.reindex(column, fill_value=-1).to_numpy()


def _as_codes(column: np.ndarray) -> np.ndarray:
    return np.nan_to_num(column, nan=-1).astype(int)


def _as_numbers(spellings: tuple[str, ...]) -> np.ndarray:
    texts = np.array([_TRUTH_VALUES.get(text.lower(), text) for text in spellings], dtype=object)
    if len(texts) and (dates := as_dates(pd.Series(texts))) is not None:
        return as_seconds(dates)  # Once they were categories.
    return pd.to_numeric(texts, errors="coerce").astype(np.float64)


def side_by_side(blocks: list[Matrix]) -> Matrix:
    """Join matrices by column, into a sparse one if any is sparse."""
    if any(map(sp.issparse, blocks)):
        return sp.hstack([sp.csr_array(block) for block in blocks], "csr", np.float32)
    return np.hstack(blocks, dtype=np.float32)


def _listed(names: Sequence[str]) -> str:
    return abridged(list(names), limit=8)
