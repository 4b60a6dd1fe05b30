"""Holding labels out by scaffold, group or time."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skgcl._cli._input import Input
from skgcl._cli._messages import flag, given, refuse, tell
from skgcl._columns import as_dates
from skgcl._io import plain
from skgcl.data import Graphs
from skgcl.evaluation import Split, scaffolds
from skgcl.evaluation._internal import nearest_cuts
from skgcl.preprocessing._internal import find_copies

FLAGS = ("by_scaffold", "by_group", "by_time")
_FEWEST_GROUPS = 3


class Keys(NamedTuple):
    """What the labelled samples are split by."""

    values: np.ndarray
    """A number for each sample, which for times ascends with them."""
    are_times: bool

    def take(self, rows: np.ndarray) -> "Keys":
        """Return those of some samples."""
        return self._replace(values=self.values[rows])

    def by_time(self, rows: np.ndarray, n_first: float, n_second: float) -> Split:
        """Cut some samples into three periods of about these sizes, between two moments."""
        _, ranks, counts = np.unique(self.values[rows], False, True, True)
        cuts = nearest_cuts(counts.cumsum(), np.cumsum([n_first, n_second]))
        parts = np.searchsorted(cuts, ranks)
        return Split(*(rows[parts == number] for number in range(3)))


@contextmanager
def reading_the_column(arguments: Namespace) -> Iterator[None]:
    """Have it read like a label, which keeps it out of the features."""
    if arguments.samples is not None:
        refuse(arguments, FLAGS, "with --samples, whose dates make the splits")
    asked = given(arguments, FLAGS[1:])
    for name, column in asked.items():
        for other, role in [("label", "a label"), ("features", "among --features")]:
            if plain(column) in map(plain, getattr(arguments, other) or ()):
                raise ValueError(f"{flag(name)} {column!r} is {role}. Split by another column.")
        arguments.label = arguments.label and [*arguments.label, column]
    try:
        yield
    except ValueError as error:
        for name, column in asked.items():
            error.args = (str(error).replace(f"label={column!r}", f"{flag(name)} {column!r}"),)
        raise


def separate(
    samples: Input, is_valid: np.ndarray, arguments: Namespace
) -> tuple[Input, Keys | None]:
    """Return the input without that column, and the keys if a flag asks for any."""
    if not (asked := given(arguments, FLAGS)) or (labels := samples.labels) is None:
        return samples, None
    (name,) = asked
    if name == "by_scaffold":
        column = pd.Series(of_molecules(samples.X), name="scaffold")
    else:
        column, labels = labels.iloc[:, -1].reset_index(drop=True), labels.iloc[:, :-1]
    is_needed = labels.notna().any(axis=1).to_numpy() & is_valid
    if (is_blank := column.isna().to_numpy() & is_needed).any():
        raise ValueError(
            f"{flag(name)} {column.name!r} is blank for {is_blank.sum():,} labelled samples, such "
            f"as {samples.ids[is_blank].tolist()[0]!r}. Fill it in, or remove their labels."
        )
    column = _as_times(column) if name == "by_time" else column
    if (count := column[is_needed].nunique()) < _FEWEST_GROUPS:
        raise ValueError(
            f"{flag(name)} finds {count} different values among the labelled samples, and a split "
            f"into three parts takes {_FEWEST_GROUPS}. Leave it out."
        )
    kept = "the latest are tested" if name == "by_time" else "each stays on one side"
    tell(f"split by {count:,} values of {column.name!r}: {kept}")
    keys = Keys(pd.factorize(column, sort=name == "by_time")[0], name == "by_time")
    return samples._replace(labels=labels), keys


def of_molecules(X: Any) -> np.ndarray:
    """Return the scaffolds. Tautomers may have two, and get one."""
    if not isinstance(X, Graphs):
        raise ValueError("--by-scaffold takes molecules. Name their column with --smiles.")
    names, copies = scaffolds(X), find_copies(X)
    return names if copies is None else pd.Series(names).groupby(copies).transform("min").to_numpy()


def _as_times(column: pd.Series) -> pd.Series:
    if column.dtype.kind in "iufM":
        return column
    if (dates := as_dates(column.astype("string"))) is None:
        raise ValueError(
            f"--by-time {column.name!r} must hold numbers or dates alone, but has values such as "
            f"{column.dropna().tolist()[0]!r}. Write dates as 2024-01-31, or use --by-group."
        )
    return dates.rename(column.name)
