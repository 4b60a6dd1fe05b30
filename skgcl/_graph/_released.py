"""A Graph's attributes as releases up to 0.3 pickled them."""

from dataclasses import replace
from typing import Any

import numpy as np

from skgcl._columns import CSR, ColumnSet, Table, Types, WithFallback, split_fallback
from skgcl._graph._record import GraphRecord, Provenance


def with_record(state: dict[str, Any]) -> dict[str, Any]:
    """Return a pickled state with its fields in a record. What a user has added stays."""
    if "_record" in state:
        return state
    rest = dict(state)
    ids, codes = rest.pop("_node_ids"), rest.pop("_categorical")
    arrays, table, width = (rest.pop(n) for n in ("_feature_arrays", "_table", "_n_features"))
    features = rest.pop("_by_type", None) or (arrays[0] if arrays else table)
    if len(arrays) > 1:
        features = CSR._make([*arrays, (len(ids), width)])
    of_nodes, of_edges = rest.pop("_spare", (None, None))
    events = rest.pop("_events", None)
    record = GraphRecord(
        ids,
        CSR._make([*rest.pop("_edge_arrays"), (len(ids), len(ids))]),
        ColumnSet(features, of_nodes, codes["categorical_features"]),
        ColumnSet(
            _dated(rest.pop("_edge_values")), _dated(of_edges), codes["categorical_edge_attr"]
        ),
        rest.pop("_types", Types()),
        None if events is None else replace(events, attributes=_dated(events.attributes)),
        rest.pop("_labels"),
        Provenance(rest.pop("_reading", {}), rest.pop("_split_from", None)),
        rest.pop("_cache"),
    )
    return rest | {"_record": record}


def was_taken_for_dates(values: np.ndarray) -> bool:
    """Tell whether 0.3, whose columns had no kinds, took an edge's column for dates."""
    known = values[~np.isnan(values)]
    return bool(known.size and known.min() > 1e8 and known.max() < 1e10)


def _dated(values: Any) -> Any:
    if isinstance(values, WithFallback):
        return WithFallback(*map(_dated, split_fallback(values)))
    if not isinstance(values, Table):
        return values
    columns = zip(values.names, values.cells.T, strict=True)
    return replace(values, dates=tuple(name for name, own in columns if was_taken_for_dates(own)))
