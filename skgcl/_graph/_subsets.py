"""Parts of a graph, and of a packed collection."""

import hashlib
from functools import partial

import numpy as np
import pandas as pd

from skgcl._columns import ColumnSet, host_ranges
from skgcl._graph._packed import PackedGraphs
from skgcl._graph._record import GraphRecord, Selection, derive
from skgcl._utils.cache import BoundedCache, size_in_bytes

# Larger folds would push each other and their trained fits out of the cache, so they are cut anew.
_MAX_REMEMBERED_BYTES = 16 * 2**20


def subgraph(graph: GraphRecord, positions: np.ndarray) -> GraphRecord:
    """Return the graph of these nodes and the edges among them, in the graph's own order."""
    kept = np.unique(positions)
    renumbered = np.full(graph.n_nodes, -1)
    renumbered[kept] = np.arange(len(kept))
    ends = renumbered[graph.edge_index]
    inside = np.flatnonzero((ends >= 0).all(axis=0))
    return derive(graph, Selection(inside, ends[:, inside], kept))


def without_features(graph: GraphRecord) -> GraphRecord:
    """Return the graph as if its nodes had no columns."""
    return derive(graph, node_columns=ColumnSet(), cache=graph.cache.section("without features"))


def cut(
    whole: PackedGraphs, positions: np.ndarray, cache: BoundedCache | None = None
) -> PackedGraphs:
    """Pack the graphs at these positions, in this order, in time proportional to their size."""
    graph, boundaries = whole
    _, sources, pointers, _ = graph.edges
    starts, stops = boundaries[positions], boundaries[positions + 1]
    nodes, edges = host_ranges(starts, stops), host_ranges(pointers[starts], pointers[stops])
    targets = np.repeat(np.arange(len(nodes)), pointers[nodes + 1] - pointers[nodes])
    # Both ends of an edge move by the same amount.
    ends = np.stack([sources[edges] + targets - nodes[targets], targets])
    # In a collection, a node's id is its position.
    ids = pd.RangeIndex(len(nodes))
    subset = derive(graph, Selection(edges, ends, nodes), ids=ids, cache=cache)
    return PackedGraphs(subset, np.concatenate([[0], np.cumsum(stops - starts)]))


def remembered_cut(whole: PackedGraphs, positions: np.ndarray) -> PackedGraphs:
    """Cut so that equal subsets share their results, within the bounds of the whole's cache."""
    cache = whole.graph.cache
    key = ("subset", hashlib.blake2b(positions.tobytes()).digest())
    compute = partial(cut, whole, positions, cache.section(key))
    share = np.diff(whole.boundaries)[positions].sum() / whole.graph.n_nodes
    is_small = share * size_in_bytes(whole) <= _MAX_REMEMBERED_BYTES
    return cache.get(key, compute) if is_small else compute()
