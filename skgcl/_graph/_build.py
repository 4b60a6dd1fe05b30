"""From a user's arrays, or from the rows of an edge table, to a checked record."""

from typing import Any

from skgcl._columns import (
    CSR,
    ByType,
    ColumnSet,
    Events,
    Table,
    as_table,
    check_features,
    split_fallback,
)
from skgcl._graph import _checks
from skgcl._graph._compress import compress_edges
from skgcl._graph._record import GraphRecord, Provenance
from skgcl._io import merge_repeats, without_mirrors
from skgcl._utils.messages import warn


def build_record(
    edge_index: Any,
    features: Any = None,
    *,
    n_nodes: int | None = None,
    edge_weight: Any = None,
    edge_attr: Any = None,
    node_ids: Any = None,
    labels: Any = None,
    directed: bool = False,
    categorical_features: bool = False,
    categorical_edge_attr: bool = False,
) -> GraphRecord:
    """Check and copy the arguments of :class:`Graph`."""
    edges = _checks.check_edge_index(edge_index)
    features, fallback = split_fallback(features)
    values: Any = (
        features if isinstance(features, ByType) else as_table(features, categorical_features)
    )
    if values is None and not isinstance(features, Table):
        values = check_features(features)
    n_nodes = _checks.count_nodes(n_nodes, values, node_ids, edges)
    _checks.check_edge_ends(edges, n_nodes)
    weights = _checks.check_edge_weight(edge_weight, edges.shape[1])
    edge_attr = _checks.check_edge_attr(edge_attr, categorical_edge_attr, edges.shape[1])
    if n_nodes == int(edges.max(initial=0)) + 1 > 100 * edges.size + 2**20 and values is None:
        warn(_checks.advice_on_ids(n_nodes, edges.shape[1]))
    incoming, edge_attr = compress_edges(edges, weights, edge_attr, n_nodes, directed)
    ids = _checks.check_node_ids(node_ids, n_nodes)
    if node_ids is not None:
        _checks.check_row_order(features, ids)
    return GraphRecord(
        ids,
        CSR.of(incoming),
        ColumnSet.of(values, fallback, categorical_features),
        ColumnSet.of(*split_fallback(edge_attr), categorical_edge_attr),
        labels=None if labels is None else _checks.check_labels(labels, ids),
        provenance=Provenance(
            {"directed": bool(directed), "weight": edge_weight is not None or None}
        ),
    )


def events_to_keep(events: Events, n_edges: int, n_nodes: int) -> Events | None:
    """Return the events, if they say more than the `n_edges` that sum them up."""
    if len(events) > n_edges and not events.directed:
        events = without_mirrors(events, n_nodes)
    says_more = len(events) > n_edges or events.times is not None or events.relations is not None
    return events if says_more else None


def summed_up(events: Events, n_nodes: int) -> dict[str, Any]:
    """Return the fields of a record that follow from its events."""
    merged = merge_repeats(events, n_nodes, str)
    graph = build_record(
        merged.ends,
        n_nodes=n_nodes,
        edge_weight=merged.weights,
        edge_attr=merged.attributes,
        directed=events.directed,
    )
    kept = events_to_keep(events, len(merged), n_nodes)
    return {"edges": graph.edges, "edge_columns": graph.edge_columns, "events": kept}
