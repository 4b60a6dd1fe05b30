"""A Graph as a member of a collection, in which types are columns."""

from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from skgcl._columns import Events, Table, pair_keys
from skgcl._graph._convert import GraphArrays
from skgcl._graph._record import GraphRecord


def as_member(graph: GraphRecord) -> GraphArrays:
    """Return a graph's arrays, with the columns that are constant in it but maybe not in others."""
    nodes, edges = graph.node_columns, graph.edge_columns
    features = nodes.fallback if isinstance(nodes.fallback, Table) else nodes.with_fallback
    attributes: Any = edges.values if edges.fallback is None else edges.fallback
    if graph.node_columns.by_type is not None or isinstance(graph.ids, pd.MultiIndex):
        features = _with_node_types(graph)
    if graph.events is not None and graph.events.relations is not None:
        attributes = _with_relations(graph, graph.events, attributes)
    codes = nodes.are_codes, edges.are_codes
    return GraphArrays(
        graph.edge_index, graph.n_nodes, features, graph.edge_weight, attributes, None, *codes
    )


def _with_node_types(graph: GraphRecord) -> Table:
    names = np.array(graph.node_types)[graph.type_codes]
    by_type = graph.node_columns.by_type
    table = by_type.to_table(whole=True) if by_type else Table((), np.empty((len(names), 0)))
    frame = table.frame.assign(type=pd.Categorical(names))
    sparse = table.sparse if table.sparse_names else None
    return Table.from_frame(frame, sparse, table.sparse_names, dates=table.dates)


def _with_relations(graph: GraphRecord, events: Events, attributes: Table | None) -> Table:
    """Add a column for each relation, which counts its events on each edge."""
    keys, rows = np.unique(events.pair_keys(graph.n_nodes, events.directed), return_inverse=True)
    counts = sp.csr_array(
        (np.ones(len(rows)), (rows, events.relations)), (len(keys), len(graph.edge_types))
    )
    places = np.searchsorted(keys, pair_keys(graph.edge_index, graph.n_nodes, events.directed))
    names = [" ".join(each) for each in graph.edge_types]
    frame, dates = (None, ()) if attributes is None else (attributes.frame, attributes.dates)
    return Table.from_frame(frame, counts[places], names, dates=dates)
