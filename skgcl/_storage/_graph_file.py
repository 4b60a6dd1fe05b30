"""A graph in one file without pickle: its record's fields, and pandas' objects as Arrow."""

import dataclasses
import json
import os
from collections.abc import Callable
from datetime import date, datetime, tzinfo
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import scipy.sparse as sp

from skgcl._columns import CSR, ByType, Clock, ColumnSet, Events, Table, Types, WithFallback
from skgcl._graph import Graph, GraphRecord, Provenance, graph_of, record_of
from skgcl._io import Header, Headers
from skgcl._storage._archive import Archive, Call
from skgcl._storage._graph_checks import check_graph, checked_matrix

GRAPH_FILE = Archive("graph", format=1, typed_since=1)

# Their names and fields are the file's format.
RECORDS = (
    *(ByType, Clock, ColumnSet, Events, GraphRecord, Header, Headers),
    *(Provenance, Table, Types, WithFallback),
)
# Longer lists of names go beside the arrays, since the header's size is limited.
_MAX_IN_HEADER = 100


def save_graph(graph: Graph, path: str | os.PathLike[str]) -> None:
    """Write a graph, whole or not at all."""
    try:
        if type(graph) is not Graph or len(vars(graph)) > 1:
            raise TypeError("a class or attributes of your own")
        content = _describe(record_of(graph))
    except (TypeError, pa.ArrowException) as error:
        raise ValueError(
            f"This graph has what a file without pickle cannot hold: {error}. Store it with "
            "joblib.dump."
        ) from None
    GRAPH_FILE.write(path, content)


def load_graph(path: str | os.PathLike[str]) -> Graph:
    """Open a graph, and check every index that a kernel would follow."""
    return graph_of(GRAPH_FILE.read(path, lambda number: _BUILDERS, GraphRecord))


def fields_of(cls: type) -> list[str]:
    """Return the names that a record is stored under."""
    return [each.name for each in dataclasses.fields(cls) if each.name != "cache"]


def _describe(value: object) -> Any:
    match value:
        case None | int() | float() | str() | np.generic() | np.ndarray():
            return value
        case CSR() | sp.csr_array():
            arrays = {"data": value.data, "indices": value.indices, "indptr": value.indptr}
            return Call(
                "CSR" if isinstance(value, CSR) else "Sparse", arrays | {"shape": value.shape}
            )
        case tuple() if len(value) > _MAX_IN_HEADER:
            return Call("Names", {"text": _as_json(value)})
        case list() | tuple():
            return (list if isinstance(value, list) else tuple)(map(_describe, value))
        case dict():
            return {key: _describe(item) for key, item in value.items()}
        case tzinfo():
            return Call("Zone", {"name": pa.timestamp("s", value).tz})
        case _ if isinstance(value, RECORDS):
            own = {name: _describe(getattr(value, name)) for name in fields_of(type(value))}
            return Call(type(value).__name__, own)
    return _describe_pandas(value)


def _describe_pandas(value: object) -> Call:
    match value:
        case pd.RangeIndex():
            return Call(
                "Range", {"ends": (value.start, value.stop, value.step), "name": value.name}
            )
        case pd.MultiIndex():
            levels, codes = _describe(list(value.levels)), [np.array(c) for c in value.codes]
            return Call("MultiIndex", {"levels": levels, "codes": codes, "names": [*value.names]})
        case pd.Index():
            return Call("Index", {"column": _describe(pd.Series(value))})
        case pd.DataFrame():
            columns = [_describe(column) for _, column in value.items()]
            return Call("Frame", {"columns": columns, "names": _describe(value.columns)})
        case pd.Series() if value.dtype == object:
            return Call(
                "Objects", {"text": _as_json(value.tolist()), "name": _describe(value.name)}
            )
        case pd.Series() if isinstance(value.dtype, pd.CategoricalDtype):
            own = value.cat
            fields = {
                "codes": own.codes.to_numpy(),
                "categories": own.categories,
                "name": value.name,
            }
            return Call("Categorical", _describe(fields | {"ordered": own.ordered}))
        case pd.Series():
            return Call("Column", {"content": _as_arrow(value), "name": _describe(value.name)})
    raise TypeError(f"a {type(value).__name__}")


def _as_arrow(column: pd.Series) -> np.ndarray:
    table = pa.Table.from_pandas(column.to_frame("cells"), preserve_index=False)
    with pa.ipc.new_stream(stream := pa.BufferOutputStream(), table.schema) as writer:
        writer.write_table(table)
    content = np.frombuffer(stream.getvalue(), np.uint8)
    # Arrow writes more types than it gives back, and the file may replace the only copy.
    if (
        not _column(content, None)
        .astype(object)
        .equals(column.astype(object).reset_index(drop=True))
    ):
        raise TypeError(f"a column of type {column.dtype}")
    return content


def _as_json(values: Any) -> np.ndarray:
    def plain(value: object) -> Any:
        if isinstance(value, np.number | np.bool_):
            return value.item()
        if value is pd.NA or value is pd.NaT:
            return None
        if isinstance(value, datetime):
            return {"time": value.isoformat()}
        if isinstance(value, date):
            return {"day": value.isoformat()}
        raise TypeError(f"an id or label such as {value!r}")

    if strays := [each for each in values if isinstance(each, list | dict)]:
        plain(strays[0])
    return np.frombuffer(json.dumps(values, default=plain).encode(), np.uint8)


def _from_json(text: np.ndarray) -> tuple[Any, ...]:
    def frozen(value: Any) -> Any:  # Ids may be tuples, and never lists.
        return tuple(map(frozen, value)) if isinstance(value, list) else value

    def dated(own: dict[str, str]) -> date:
        return pd.Timestamp(own["time"]) if "time" in own else date.fromisoformat(own["day"])

    return frozen(json.loads(text.tobytes(), object_hook=dated))


def _column(content: np.ndarray, name: Any) -> pd.Series:
    table = pa.ipc.open_stream(content.tobytes()).read_all()
    table.validate(full=True)
    return table.to_pandas()["cells"].rename(name)


def _objects(text: np.ndarray, name: Any) -> pd.Series:
    values = _from_json(text)
    return pd.Series(np.fromiter(values, object, len(values)), dtype=object, name=name)


def _record(ids: pd.Index, labels: Any, **fields: Any) -> GraphRecord:
    fields.pop("cache", None)
    labels = None if labels is None else labels.set_axis(ids.copy())
    return check_graph(GraphRecord(ids=ids, labels=labels, **fields))


_BUILDERS: dict[str, Callable[..., Any]] = {cls.__name__: cls for cls in RECORDS} | {
    "CSR": lambda **arrays: CSR.of(checked_matrix(**arrays)),
    "Categorical": lambda name, **own: pd.Series(pd.Categorical.from_codes(**own), name=name),
    "Column": _column,
    "Frame": lambda columns, names: pd.concat(columns, axis=1).set_axis(names, axis=1),
    "GraphRecord": _record,
    "Index": lambda column: pd.Index(column, dtype=column.dtype, tupleize_cols=False),
    "MultiIndex": lambda levels, codes, names: pd.MultiIndex(levels, codes, names=names),
    "Names": _from_json,
    "Objects": _objects,
    "Range": lambda ends, name: pd.RangeIndex(*ends, name=name),
    "Sparse": checked_matrix,
    "Zone": lambda name: pd.Timestamp(0, tz=name).tz,
}
