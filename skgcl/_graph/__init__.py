"""Graphs, nodes and collections as users hold them, on the host."""

from skgcl._graph._checks import advice_on_ids
from skgcl._graph._column import column_as_nodes, holds_nodes
from skgcl._graph._convert import PYG_BATCH, PYG_DATA, GraphArrays
from skgcl._graph._facts import has_constant_features, has_text, how_read, warn_if_read_otherwise
from skgcl._graph._graph import Graph
from skgcl._graph._graphs import Graphs
from skgcl._graph._hiding import (
    N_FOLDS,
    are_linked,
    edge_checksum,
    fold_of,
    without_fold,
    without_pairs,
)
from skgcl._graph._nodes import Nodes
from skgcl._graph._packed import PackedGraphs
from skgcl._graph._packing import as_graph, is_collection, is_graph, pack
from skgcl._graph._pairs import Pairs, plain_ids
from skgcl._graph._subsets import cut, subgraph
