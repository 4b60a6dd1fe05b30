"""Parts of a graph, and of a packed collection."""

import hashlib
from dataclasses import replace

import numpy as np

from skgcl._columns import host_ranges, with_fallback
from skgcl._graph._graph import Graph, _arrays_of
from skgcl._graph._packed import PackedGraphs
from skgcl._utils.cache import Section

# Larger folds would push each other and their trained fits out of the cache, so they are cut anew.
_MAX_REMEMBERED_BYTES = 16 * 2**20


def subgraph(graph: Graph, positions: np.ndarray) -> Graph:
    """Return the graph of these nodes and the edges among them, in the graph's own order."""
    kept = np.unique(positions)
    renumbered = np.full(graph.n_nodes, -1)
    renumbered[kept] = np.arange(len(kept))
    edges = renumbered[graph.edge_index]
    inside = (edges >= 0).all(axis=0)
    part = Graph(
        edges[:, inside],
        None if graph._node_values is None else graph._node_values[kept],
        edge_weight=graph.edge_weight[inside],
        edge_attr=None if graph._edge_values is None else graph._edge_values[inside],
        node_ids=graph._node_ids[kept],
        directed=True,
        **graph._categorical,
    )
    codes, part._reading = graph._types.codes, graph._reading
    part._types = replace(graph._types, codes=None if codes is None else codes[kept])
    if graph._events is not None:
        events = replace(graph._events, ends=renumbered[graph._events.ends])
        part._events = events.take(events.ends.min(axis=0) >= 0)
    return part


def cut(whole: PackedGraphs, positions: np.ndarray) -> PackedGraphs:
    """Pack the graphs at these positions, in this order, in time proportional to their size."""
    graph, boundaries = whole
    weights, sources, pointers = graph._edge_arrays
    starts, stops = boundaries[positions], boundaries[positions + 1]
    nodes, edges = host_ranges(starts, stops), host_ranges(pointers[starts], pointers[stops])
    targets = np.repeat(np.arange(len(nodes)), pointers[nodes + 1] - pointers[nodes])
    subset = Graph(
        # Both ends of an edge move by the same amount.
        np.stack([sources[edges] + targets - nodes[targets], targets]),
        None
        if graph._node_values is None
        else with_fallback(graph._node_values, graph._spare[0])[nodes],
        n_nodes=len(nodes),
        edge_weight=weights[edges],
        edge_attr=None if graph._edge_values is None else graph._edge_values[edges],
        directed=True,
        **graph._categorical,
    )
    return PackedGraphs(subset, np.concatenate([[0], np.cumsum(stops - starts)]))


def remembered_cut(whole: PackedGraphs, positions: np.ndarray) -> PackedGraphs:
    """Cut so that equal subsets share their results, within the bounds of the whole's cache."""
    cache = whole.graph._cache
    key = ("subset", hashlib.blake2b(positions.tobytes()).digest())

    def compute() -> PackedGraphs:
        subset = cut(whole, positions)
        subset.graph._cache = Section(cache, key)
        return subset

    share = np.diff(whole.boundaries)[positions].sum() / whole.graph.n_nodes
    if share * _size_in_bytes(whole) > _MAX_REMEMBERED_BYTES:
        return compute()
    return cache.get(key, compute, _size_in_bytes)


def _size_in_bytes(packed: PackedGraphs) -> int:
    graph = packed.graph
    values = (*_arrays_of(graph._node_values), *_arrays_of(graph._edge_values))
    return sum(array.nbytes for array in (*graph._edge_arrays, *values, packed.boundaries))
