"""The encoding of a table's numeric columns: filled in, tamed and scaled."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.impute import SimpleImputer

from skgcl._columns import Matrix, check_features, spelled_date
from skgcl._features._matrix import MatrixEncoding, choose_scaling
from skgcl._storage import record, register
from skgcl._utils.messages import warn

# In typical deviations from the median. Beyond the first, a few rows would take a standardised
# column's whole range, and beyond the second, float32 would blur the differences between rows.
_MAX_TAIL = 50
_MAX_OFFSET = 1000
# In ranges of the training values. One value further off would swamp its node's whole surroundings.
_REACH = 3
# Squares of deviations in this range are safe in float32.
_SAFE_SPREADS = (1e-12, 1e12)


@record
@dataclass(eq=False)
class NumberEncoding:
    """Columns that share one kind of scaling. Ordinary ones come out as a matrix's would."""

    names: tuple[str, ...]
    imputer: SimpleImputer
    spreads: np.ndarray
    """For a column that is tamed, its typical deviation from the median; for any other, 0."""
    matrix: MatrixEncoding
    limits: np.ndarray | None = None
    """For each standardised column, the least and the most that a later value counts as."""

    @classmethod
    def learn(cls, names: tuple[str, ...], cells: np.ndarray, scaling: str | None) -> Self:
        """Learn from the training rows, in which NaN is a missing cell."""
        imputer = median_imputer(cells)
        spreads, limits = np.zeros(len(names)), None
        if scaling == "standard":
            spreads = np.array(list(map(_spread_if_wild, cells.T, imputer.statistics_)))
            least, most = np.fmin.reduce(cells), np.fmax.reduce(cells)
            # A tamed column bears any value, and a constant one is not read.
            reach = np.where((spreads == 0) & (most > least), _REACH * (most - least), np.inf)
            limits = np.nan_to_num([least, most]) + np.outer([-1, 1], reach)
        matrix = MatrixEncoding.learn(_tamed(cells, imputer, spreads), scaling)
        return cls(names, imputer, spreads, matrix, limits)

    def transform(self, cells: np.ndarray) -> Matrix:
        """Repeat the encoding on any rows."""
        cells = cells if self.limits is None else np.clip(cells, *self.limits)
        return self.matrix.transform(_tamed(cells, self.imputer, self.spreads)).matrix

    def warn_of_outliers(self, cells: np.ndarray, dates: Collection[str]) -> None:
        """Name a value beyond the limits."""
        if self.limits is None:
            return
        is_far = (cells < self.limits[0]) | (cells > self.limits[1])
        if is_far.any():
            row, column = np.argwhere(is_far)[0]
            value, name = cells[row, column], self.names[column]
            limit = np.clip(value, *self.limits[:, column])
            spell = spelled_date if name in dates else "{:g}".format
            warn(
                f"Column {name!r} holds {spell(value)}, far beyond all that fit saw, which counts "
                f"as {spell(limit)} ({is_far.sum()} such cells in all). Correct it if it is a slip "
                "or in another unit, or else fit again."
            )


def median_imputer(cells: np.ndarray) -> SimpleImputer:
    """Return an imputer fitted on these rows."""
    imputer = SimpleImputer(strategy="median", keep_empty_features=True)
    return imputer.set_output(transform="default").fit(cells)


def group_by_scaling(cells: np.ndarray, scaling: str | None) -> dict[str | None, np.ndarray]:
    """Return the positions of the columns that each scaling applies to."""
    every_column = np.arange(cells.shape[1])
    if scaling == "auto" and cells.size:
        filled = np.where(np.isnan(cells), 0, cells)
        scaling = choose_scaling(filled)
        # One measurement among a bag's counts would otherwise decide the length of every row.
        is_measurement = ((filled != 0) & (filled != 1)).mean(axis=0) > 0.5
        if scaling == "row":
            return {"row": every_column[~is_measurement], "standard": every_column[is_measurement]}
    return {scaling: every_column}


def _spread_if_wild(column: np.ndarray, median: float) -> float:
    deviations = np.abs(column - median)
    if not (deviations := deviations[deviations > 0]).size:
        return abs(median) if abs(median) > _SAFE_SPREADS[1] else 0.0
    spread = float(np.median(deviations))
    is_wild = deviations.max() / _MAX_TAIL > spread or abs(median) / _MAX_OFFSET > spread
    return spread if is_wild or not _SAFE_SPREADS[0] < spread < _SAFE_SPREADS[1] else 0.0


def _tamed(cells: np.ndarray, imputer: SimpleImputer, spreads: np.ndarray) -> Matrix:
    """Fill missing cells, and compress wild columns: linearly near the median, by log far off."""
    cells, wild = imputer.transform(cells), spreads > 0
    cells[:, wild] = np.arcsinh((cells[:, wild] - imputer.statistics_[wild]) / spreads[wild])
    return check_features(cells)


register(
    SimpleImputer,
    lambda imputer: {"medians": imputer.statistics_},
    lambda medians: median_imputer(medians[None]),
)
