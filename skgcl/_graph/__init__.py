"""Graphs, nodes and collections as users hold them, over the record that skgcl works on."""

from skgcl._graph._by_id import hashed_ids, linked_by_id
from skgcl._graph._checks import advice_on_ids
from skgcl._graph._column import column_as_nodes, dated_nodes, dated_samples, holds_nodes
from skgcl._graph._convert import PYG_BATCH, PYG_DATA, GraphArrays
from skgcl._graph._facts import (
    has_constant_features,
    has_relations,
    has_text,
    how_read,
    neighbors_of,
    warn_if_read_otherwise,
)
from skgcl._graph._graph import Graph, graph_of
from skgcl._graph._graphs import Graphs, features_of_graphs, graphs_of, whole_collection
from skgcl._graph._hiding import (
    N_FOLDS,
    edge_checksum,
    fold_of,
    without_edge_types,
    without_edges_of,
    without_fold,
    without_pairs,
)
from skgcl._graph._nodes import Nodes, times_of, with_times
from skgcl._graph._packed import PackedGraphs
from skgcl._graph._packing import as_graph, as_packed, is_collection, is_graph, pack
from skgcl._graph._pairs import Pairs, plain_ids
from skgcl._graph._past import as_of, before, for_dated_fit, with_events, without_later_nodes
from skgcl._graph._record import (
    FoldBy,
    GraphRecord,
    Provenance,
    derive,
    memoized,
    record_of,
    reweighted,
    with_provenance,
)
from skgcl._graph._released import was_taken_for_dates
from skgcl._graph._subsets import cut, subgraph, without_features
