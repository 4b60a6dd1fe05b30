"""A Graph's attributes as releases up to 0.3 pickled them."""

from typing import Any

from skgcl._columns import CSR, ColumnSet, Types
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
    record = GraphRecord(
        ids,
        CSR._make([*rest.pop("_edge_arrays"), (len(ids), len(ids))]),
        ColumnSet(features, of_nodes, codes["categorical_features"]),
        ColumnSet(rest.pop("_edge_values"), of_edges, codes["categorical_edge_attr"]),
        rest.pop("_types", Types()),
        rest.pop("_events", None),
        rest.pop("_labels"),
        Provenance(rest.pop("_reading", {}), rest.pop("_split_from", None)),
        rest.pop("_cache"),
    )
    return rest | {"_record": record}
