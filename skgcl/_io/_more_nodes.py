"""Further nodes of a graph, from a table or from the ends of new edges."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from skgcl._io import _ids
from skgcl._io._edge_table import EdgeTable
from skgcl._io._headers import Header
from skgcl._io._join import Joined
from skgcl._io._labels import read_labels
from skgcl._io._more_columns import read_more, stacked, whole_of
from skgcl._io._sheet import Sheet

_KINDS = dict.fromkeys(["integer", "floating", "mixed-integer-float"], "numbers")
_KINDS |= {"boolean": "true or false", "datetime": "dates", "date": "dates"}


class OfType(NamedTuple):
    """One type's nodes."""

    ids: pd.Index
    features: Any
    labels: pd.DataFrame | None


def by_type(graph: Joined) -> dict[str, OfType]:
    """Take a graph's nodes apart."""
    labels = None if graph.labels is None else pd.DataFrame(graph.labels).reset_index(drop=True)
    if graph.types.codes is None:
        return {graph.types.nodes[0]: OfType(graph.ids, graph.features, labels)}
    parts = {} if graph.features is None else {n: part for n, _, part in graph.features.each()}
    kinds = {}
    for code, name in enumerate(graph.types.nodes):
        own = graph.types.codes == code
        ids = graph.ids[own].get_level_values("id").infer_objects().rename(None)
        kinds[name] = OfType(ids, parts.get(name), None if labels is None else labels[own])
    return kinds


def with_listed(kind: OfType, sheet: Sheet, header: Header) -> OfType:
    """Add a table's nodes. The row of a known one takes the place of its earlier row."""
    if (column := header.roles["node_id"]) is None:
        frame = pd.DataFrame({"index": sheet.frame.index.to_flat_index()})
        listed = _ids.node_ids(Sheet(sheet.title, frame), "index", kind.ids)[1]
    else:
        listed = _ids.node_ids(sheet, sheet.find(column, "node_id"), kind.ids)[1]
    ids = _ids.appended(kind.ids, _ids.spelled_like(listed, kind.ids))
    places = _ids.locate(_ids.Ids(np.arange(len(listed)), listed), ids)
    rows = np.arange(len(ids))
    rows[places] = len(kind.ids) + np.arange(len(listed))
    _refuse_sparse(kind)
    new = read_more(sheet, header.roles["features"], whole_of(kind.features))
    features, labels = stacked(kind.features, [new]), kind.labels
    if labels is not None:
        labels = labels.reset_index(drop=True)
        named = [name for name in header.roles["label"] if sheet.has(name)]
        later = {name: _read_label(sheet, name, labels[name]).set_axis(places) for name in named}
        labels = pd.DataFrame(
            {n: _updated(own, later.get(n), len(ids)) for n, own in labels.items()}
        )
    return OfType(ids, None if features is None else features[rows], labels)


def _read_label(sheet: Sheet, name: str, earlier: pd.Series) -> pd.Series:
    column, kind = sheet.find(name, "label"), _kind_of(earlier)
    later = read_labels(sheet, [column], []).iloc[:, 0]
    if earlier.dtype == "category" and _kind_of(later) not in (None, kind):
        later = sheet.categories(column)
    if None not in (kind, own := _kind_of(later)) and own != kind:
        raise ValueError(
            f"The label {sheet.cell(int(later.isna().argmin()), column)} is not of the earlier "
            f"ones' kind: they are {kind}, and these {own}. Correct it, or read all rows anew."
        )
    return later


def _kind_of(labels: pd.Series) -> str | None:
    if labels.isna().all():
        return None
    kind = infer_dtype(labels.dropna().astype(object))
    return _KINDS.get(kind, "classes")


def _updated(earlier: pd.Series, later: pd.Series | None, size: int) -> pd.Series:
    parts = [earlier] if later is None else [earlier.drop(later.index, errors="ignore"), later]
    parts = [part.dropna() for part in parts if part.notna().any()] or [earlier[:0]]
    joined = pd.concat(parts)
    if any(part.dtype == "category" for part in parts):
        joined = joined.astype("category")
    has_gaps = len(joined) < size and joined.dtype == bool
    return (joined.astype("boolean") if has_gaps else joined).reindex(range(size))


def _refuse_sparse(kind: OfType) -> None:
    if (table := whole_of(kind.features)) is not None and table.sparse_names:
        raise ValueError(
            "These nodes have sparse_features=, which extend does not read. Give it only edges "
            "between known nodes, or read all rows anew."
        )


def with_mentioned(
    kind: OfType, ends: list[tuple[EdgeTable, int]], name: str, has_table: bool
) -> OfType:
    """Add the nodes that only new edges name, where no table is there to list them."""
    unknown = [(t, side) for t, side in ends if (_ids.locate(t.ends[side], kind.ids) < 0).any()]
    if not unknown:
        return kind
    if has_table:
        table, side = unknown[0]
        places, column = (
            _ids.locate(table.ends[side], kind.ids),
            (table.roles.source, table.roles.target)[side],
        )
        raise ValueError(
            f"The id {table.sheet.cell(int(places.argmin()), column)} is none of the graph's "
            f"{name!r} ids ({(places < 0).sum()} such rows in all). List the new nodes in nodes=, "
            "or remove the rows."
        )
    _refuse_sparse(kind)
    own = _ids.Ids(np.arange(len(kind.ids)), kind.ids)
    new = [table.ends[side] for table, side in unknown]
    new = [each._replace(distinct=_ids.spelled_like(each.distinct, kind.ids)) for each in new]
    _ids.warn_of_strays(ids := _ids.all_ids(own, *new))
    if (labels := kind.labels) is not None:
        labels = labels.set_axis(_ids.locate(own, ids)).reindex(range(len(ids)))
    return OfType(ids, None, labels)


def all_labels(earlier: Joined, kinds: dict[str, OfType], ids: pd.Index) -> Any:
    """Join the types' labels, in the form that they had."""
    if earlier.labels is None:
        return None
    labels = pd.concat([kind.labels for kind in kinds.values()]).set_axis(ids)
    return labels if isinstance(earlier.labels, pd.DataFrame) else labels.iloc[:, 0]
