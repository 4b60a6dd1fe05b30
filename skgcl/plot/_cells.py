"""A search's results, reduced to a score for each value of one or two settings."""

from collections.abc import Hashable, Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

_NOT_SET = "(not set)"


class Cells(NamedTuple):
    """Frames with a column for each value of one setting, and a row for each of the other."""

    mean: pd.DataFrame
    std: pd.DataFrame


def cells_of_search(results: Mapping[str, Any], x: str | None, by: str | None, score: str) -> Cells:
    """Give each cell its best candidate's mean and spread over the folds."""
    candidates = list(results["params"])
    names = list(dict.fromkeys(name for candidate in candidates for name in candidate))
    settings = pd.DataFrame(
        {name: _keys([each.get(name, _NOT_SET) for each in candidates]) for name in names}
    )
    if x is None:
        x, by = _choose(settings, by)
    shown = {label: settings[_full_name(label, names)] for label in _distinct(x, by)}
    mean, std = (np.asarray(results[f"{kind}_test_{score}"], float) for kind in ("mean", "std"))
    if "iter" in results:
        # Successive halving compares all candidates on equal resources only in its first round.
        resources = list(results["n_resources"])
        if not any(column.tolist() == resources for column in shown.values()):
            mean = np.where(np.asarray(results["iter"]) == 0, mean, np.nan)
    return _best_of_each_cell(shown, mean, std, greater_is_better=True)


def cells_of_trials(
    trials: pd.DataFrame,
    x: Hashable,
    by: Hashable | None,
    score: Hashable,
    best_of: Sequence[Hashable],
    greater_is_better: bool,
) -> Cells:
    """Average the repeats of each setting, and give each cell its best setting."""
    labels = _distinct(x, by)
    for name in (*labels, *best_of, score):
        if name not in trials.columns:
            raise ValueError(
                f"The trials have no column {name!r}. Choose among {trials.columns.tolist()}."
            )
    if not pd.api.types.is_numeric_dtype(trials[score]):
        raise ValueError(
            f"The column {score!r} holds {trials[score].dtype} values, and scores must be numbers. "
            "Name another as score, or convert it with pandas.to_numeric."
        )
    keys = {name: _keys(trials[name]) for name in (*labels, *best_of)}
    scores = pd.Series(trials[score].to_numpy(float, na_value=np.nan))
    repeats = scores.where(np.isfinite(scores)).groupby(list(keys.values()), sort=False)
    mean, std = (
        each.to_numpy() for each in (repeats.transform("mean"), repeats.transform("std", 0))
    )
    return _best_of_each_cell({name: keys[name] for name in labels}, mean, std, greater_is_better)


def are_numbers(values: pd.Index) -> bool:
    """Tell whether a setting's values can lie on a numeric axis."""
    return all(isinstance(value, Real) for value in values)


def _best_of_each_cell(
    shown: dict[Any, pd.Series], mean: np.ndarray, std: np.ndarray, greater_is_better: bool
) -> Cells:
    scored = np.flatnonzero(np.isfinite(mean))
    if not scored.size:
        raise ValueError(
            f"None of the {len(mean)} results has a finite score, so there is nothing to draw. "
            "To see why fits fail, search with error_score='raise'."
        )
    (x, across), *others = shown.items()
    by, down = others[0] if others else (None, pd.Series("", across.index))
    rows, columns = _levels(down, by), _levels(across, x)
    places = np.c_[rows.get_indexer(down), columns.get_indexer(across)]
    grids = np.full((2, len(rows), len(columns)), np.nan)
    # From worst to best, so that the best is written last.
    for result in scored[np.argsort(mean[scored] * (1 if greater_is_better else -1))]:
        grids[:, places[result, 0], places[result, 1]] = mean[result], std[result]
    return Cells(*(pd.DataFrame(grid, rows, columns) for grid in grids))


def _keys(values: Any) -> pd.Series:
    """Keep numbers, and spell all else, which may be unhashable or equal only to itself."""

    def key(value: Any) -> Any:
        if pd.api.types.is_scalar(value) and pd.isna(value):
            return "None"  # What pandas made of it.
        is_number = isinstance(value, Real) and not isinstance(value, bool)
        return value if is_number and np.isfinite(float(value)) else str(value)

    return pd.Series([key(value) for value in values], dtype=object)


def _levels(keys: pd.Series, name: Hashable) -> pd.Index:
    """Return the numbers in rising order, and then the rest as they come."""
    distinct = list(dict.fromkeys(keys))
    numbers = sorted(key for key in distinct if not isinstance(key, str))
    words = [key for key in distinct if isinstance(key, str)]
    return pd.Index([*numbers, *words], dtype=object, name=name)


def _distinct(x: Hashable, by: Hashable | None) -> list[Any]:
    if x == by:
        raise ValueError(f"x and by are both {x!r}. Name two settings, or leave by out.")
    return [x] if by is None else [x, by]


def _full_name(label: str, names: list[str]) -> str:
    matches = [label] if label in names else [name for name in names if name.endswith(f"__{label}")]
    if len(matches) != 1:
        raise ValueError(
            f"{label!r} matches {len(matches)} of the searched parameters. Choose among {names}."
        )
    return matches[0]


def _choose(settings: pd.DataFrame, by: str | None) -> tuple[str, str | None]:
    """Choose the axes, if the parameters that vary leave no doubt."""
    taken = None if by is None else _full_name(by, list(settings))
    varied = [name for name in settings if settings[name].nunique() > 1 and name != taken]
    if not 1 <= len(varied) <= (2 if by is None else 1):
        raise ValueError(
            f"The search varies {len(varied)} {'other ' * (by is not None)}parameters, so say "
            f"which to draw. Pass x, and optionally by, among {list(settings)}."
        )
    varied.sort(key=lambda name: (are_numbers(settings[name]), settings[name].nunique()))
    return varied[-1], varied[0] if len(varied) == 2 else by
