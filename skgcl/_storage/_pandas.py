"""pandas' lists of names or categories, as plain values. skops cannot rebuild their insides."""

from typing import Any

import pandas as pd
from pandas.api.extensions import ExtensionArray

from skgcl._storage._records import Unstorable


def is_pandas(value: object) -> bool:
    """Tell an object of pandas, or of the Arrow beneath it."""
    return type(value).__module__.partition(".")[0] in ("pandas", "pyarrow")


def pandas_fields(value: object) -> dict[str, Any]:
    """Return the arguments of :func:`from_fields`."""
    if value is pd.NA:
        return {"kind": "NA"}
    if not isinstance(value, pd.Index | pd.Series | ExtensionArray) or value.dtype.kind in "Mm":
        raise Unstorable(f"a pandas {type(value).__name__}. Give that as a list or an array")
    is_flat = not isinstance(value.dtype, pd.CategoricalDtype)
    fields = {"values": list(value), "dtype": str(value.dtype) if is_flat else "object"}
    if isinstance(value, pd.Series):
        return fields | {"kind": "Series", "name": value.name, "index": value.index}
    return fields | (
        {"kind": "Index", "name": value.name} if isinstance(value, pd.Index) else {"kind": "array"}
    )


def from_fields(kind: str, values: list[object] | None = None, **options: Any) -> object:
    """Build a missing value, an index, a series or an array."""
    return (
        pd.NA
        if kind == "NA"
        else {"Index": pd.Index, "Series": pd.Series, "array": pd.array}[kind](values, **options)
    )
