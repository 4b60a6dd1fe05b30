"""Further nodes of a graph, from a table or from the ends of new edges."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skgcl._io import _ids
from skgcl._io._edge_table import EdgeTable
from skgcl._io._headers import Header
from skgcl._io._join import Joined
from skgcl._io._labels import read_labels
from skgcl._io._more_columns import read_more, stacked, whole_of
from skgcl._io._sheet import Sheet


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
    ids = _ids.appended(kind.ids, listed)
    places = _ids.locate(_ids.Ids(np.arange(len(listed)), listed), ids)
    rows = np.arange(len(ids))
    rows[places] = len(kind.ids) + np.arange(len(listed))
    _refuse_sparse(kind)
    new = read_more(sheet, header.roles["features"], whole_of(kind.features))
    features, labels = stacked(kind.features, [new]), kind.labels
    if labels is not None:
        named = [name for name in header.roles["label"] if sheet.has(name)]
        categorical = [sheet.find(n, "label") for n in named if labels[n].dtype == "category"]
        later = read_labels(sheet, named, categorical).set_axis(named, axis=1)
        labels = _updated(labels.reset_index(drop=True), later, places, len(ids))
    return OfType(ids, None if features is None else features[rows], labels)


def _updated(labels: pd.DataFrame, later: pd.DataFrame, places: np.ndarray, size: int) -> Any:
    columns = {}
    for name, column in labels.items():
        if name in later:
            kept = column.drop(places, errors="ignore")
            joined = pd.concat([part for part in (kept, later[name].set_axis(places)) if len(part)])
            column = joined.astype("category") if column.dtype == "category" else joined
        columns[name] = column.reindex(range(size))
    return pd.DataFrame(columns)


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
            f"The id {table.sheet.cell(int(places.argmin()), column)} is no {name!r} of the graph "
            f"({(places < 0).sum()} such rows in all). List the new nodes in nodes=, or remove the "
            "rows."
        )
    _refuse_sparse(kind)
    own = _ids.Ids(np.arange(len(kind.ids)), kind.ids)
    _ids.warn_of_strays(ids := _ids.all_ids(own, *(table.ends[side] for table, side in unknown)))
    if (labels := kind.labels) is not None:
        labels = labels.set_axis(_ids.locate(own, ids)).reindex(range(len(ids)))
    return OfType(ids, None, labels)


def all_labels(earlier: Joined, kinds: dict[str, OfType], ids: pd.Index) -> Any:
    """Join the types' labels, in the form that they had."""
    if earlier.labels is None:
        return None
    labels = pd.concat([kind.labels for kind in kinds.values()]).set_axis(ids)
    return labels if isinstance(earlier.labels, pd.DataFrame) else labels.iloc[:, 0]
