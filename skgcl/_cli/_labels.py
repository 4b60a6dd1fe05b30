"""Whether a file's label columns hold classes or amounts."""

import numpy as np
import pandas as pd

from skgcl._cli._messages import tell
from skgcl._io import EXACT_AS_FLOAT, first_bound, plain
from skgcl.preprocessing._internal import as_labels, has_fractions, holds_numbers, known

_SHOWN = 20


def are_amounts(labels: pd.DataFrame, most_classes: int, if_amounts: str, if_classes: str) -> bool:
    """Tell by the values, or name the flags that settle it."""
    columns = {name: as_labels(column) for name, column in labels.items()}
    amounts = [name for name, column in columns.items() if has_fractions(column)]
    for name, column in columns.items():
        n_values = labels[name].nunique()
        is_varied = holds_numbers(column) and n_values > most_classes
        if amounts and name not in amounts and not is_varied:
            way_out = f", or pass {if_amounts} if all are amounts" * holds_numbers(column)
            raise ValueError(
                f"--label {amounts[0]!r} holds amounts and {name!r} classes, which one model does "
                f"not learn together. Run the command for each kind{way_out}."
            )
        if is_varied and not amounts:
            raise ValueError(
                f"--label {name!r} has {n_values} different whole numbers. Pass {if_amounts} if "
                f"they are amounts, or {if_classes} if they are classes."
            )
    return bool(amounts)


def refuse_bounds(labels: pd.DataFrame, categorical: list[str] | None) -> None:
    """Stop at measurements that a bound has made classes of."""
    for name, column in labels.items():
        is_confirmed = plain(name) in map(plain, categorical or ())
        if not is_confirmed and (bound := first_bound(column.dropna().unique())) is not None:
            raise ValueError(
                f"--label {name!r} has bounds such as {bound!r} among its numbers. Replace each by "
                f"a number or empty it, or pass --categorical {name!r} if the values are classes."
            )


def require_numbers(labels: pd.DataFrame, advice: str) -> None:
    """Refuse a column of text where amounts were asked for."""
    for name, column in labels.items():
        if not holds_numbers(values := as_labels(column)):
            raise ValueError(
                f"--label {name!r} holds classes, such as {known(values)[:1].tolist()[0]!r}. "
                f"{advice}."
            )


def as_classes(labels: pd.DataFrame) -> pd.DataFrame:
    """Make integers again of whole numbers that a blank has made floats, and text of dates."""
    labels = labels.astype({n: "string" for n, kind in labels.dtypes.items() if kind.kind == "M"})
    for name, column in labels.select_dtypes(float).items():
        if has_fractions(column.to_numpy()):
            raise ValueError(
                f"--label {name!r} has fractions. Pass --categorical {name!r} if each value is a "
                "class."
            )
        if np.abs(column).max() >= EXACT_AS_FLOAT:
            raise ValueError(
                f"--label {name!r} has long numbers as floats, which may have lost digits. Store "
                "them as text, or as plain integers in a CSV file."
            )
        labels = labels.assign(**{name: column.astype("Int64")})
    return labels


def listed_classes(labels: pd.DataFrame) -> pd.DataFrame:
    """Tell each column's classes, and declare them, since reading has warned of doubtful ones."""
    for name, column in labels.items():
        counts = column.astype(object).value_counts()
        some = [f"{each!r} ({count:,})" for each, count in counts.head(_SHOWN).items()]
        tell(f"classes of {name!r}: {', '.join(some)}{' and more' * (len(counts) > _SHOWN)}")
    return labels.astype("category")
