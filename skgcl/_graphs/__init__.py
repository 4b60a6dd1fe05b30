"""Graphs, nodes and collections as users hold them, on the host."""

from skgcl._graphs._checks import advice_on_ids
from skgcl._graphs._column import column_as_nodes, holds_nodes
from skgcl._graphs._convert import PYG_BATCH, PYG_DATA, GraphArrays
from skgcl._graphs._facts import has_constant_features, has_text, how_read, warn_if_read_otherwise
from skgcl._graphs._graph import Graph
from skgcl._graphs._graphs import Graphs
from skgcl._graphs._hiding import (
    N_FOLDS,
    are_linked,
    fold_of,
    outline_of,
    without_fold,
    without_pairs,
)
from skgcl._graphs._nodes import Nodes
from skgcl._graphs._packed import PackedGraphs
from skgcl._graphs._packing import as_graph, is_collection, is_graph, pack
from skgcl._graphs._pairs import Pairs, plain_ids
from skgcl._graphs._subsets import cut, subgraph
