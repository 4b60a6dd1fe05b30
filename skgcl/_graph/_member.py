"""A Graph as a member of a collection, in which types are columns."""

import numpy as np
import pandas as pd
import scipy.sparse as sp

from skgcl._columns import Events, Table, pair_keys, with_fallback
from skgcl._graph._convert import GraphArrays
from skgcl._graph._graph import Graph


def as_member(graph: Graph) -> GraphArrays:
    """Return a graph's arrays, with the columns that are constant in it but maybe not in others."""
    nodes, edges = graph._spare
    features = nodes if isinstance(nodes, Table) else with_fallback(graph._node_values, nodes)
    attributes = graph._edge_values if edges is None else edges
    if graph._by_type is not None or isinstance(graph._node_ids, pd.MultiIndex):
        features = _with_node_types(graph)
    if graph._events is not None and graph._events.relations is not None:
        attributes = _with_relations(graph, graph._events, attributes)
    codes = graph.categorical_features, graph.categorical_edge_attr
    return GraphArrays(
        graph.edge_index, graph.n_nodes, features, graph.edge_weight, attributes, None, *codes
    )


def _with_node_types(graph: Graph) -> Table:
    names = np.array(graph.node_types)[graph._types.of_nodes(graph.n_nodes)]
    table = (
        graph._by_type.to_table(whole=True)
        if graph._by_type
        else Table((), np.empty((len(names), 0)))
    )
    frame = table.frame.assign(type=pd.Categorical(names))
    return Table.from_frame(frame, table.sparse if table.sparse_names else None, table.sparse_names)


def _with_relations(graph: Graph, events: Events, attributes: Table | None) -> Table:
    """Add a column for each relation, which counts its events on each edge."""
    keys, rows = np.unique(events.pair_keys(graph.n_nodes, events.directed), return_inverse=True)
    counts = sp.csr_array(
        (np.ones(len(rows)), (rows, events.relations)), (len(keys), len(graph.edge_types))
    )
    places = np.searchsorted(keys, pair_keys(graph.edge_index, graph.n_nodes, events.directed))
    names = [" ".join(each) for each in graph.edge_types]
    return Table.from_frame(None if attributes is None else attributes.frame, counts[places], names)
