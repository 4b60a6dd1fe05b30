"""A graph without some of its pairs of nodes."""

import copy
import zlib

import numpy as np
import pandas as pd

from skgcl._columns import pair_keys, with_fallback
from skgcl._graph._graph import Graph
from skgcl._io import Joined
from skgcl._utils.cache import BoundedCache
from skgcl._utils.messages import silenced

N_FOLDS = 8


def without_pairs(graph: Graph, hidden: np.ndarray, until: float | None = None) -> Graph:
    """Drop all edges and events of these unordered pairs, by key, and events from `until` on."""

    def is_kept(ends: np.ndarray) -> np.ndarray:
        return ~pd.Index(pair_keys(ends, graph.n_nodes, ordered=False)).isin(hidden)

    events = None if graph._events is None else graph._events.take(is_kept(graph._events.ends))
    if until is not None and events is not None and events.times is not None:
        features = with_fallback(graph._node_values, graph._spare[0])
        earlier = events.take(~(events.times >= until))
        with silenced():  # Reading the whole graph has said it.
            return Graph._of(
                Joined(
                    graph._node_ids,
                    features,
                    graph._labels,
                    graph._types,
                    earlier,
                    str,
                    dict(graph._reading),
                )
            )
    ends = graph.edge_index
    kept = is_kept(ends)
    weights, sources, pointers = graph._edge_arrays
    pointers = np.searchsorted(ends[1, kept], np.arange(graph.n_nodes + 1)).astype(pointers.dtype)
    attributes, whole = (
        None if each is None else each[kept] for each in (graph._edge_values, graph._spare[1])
    )
    part = copy.copy(graph)
    part._edge_arrays, part._edge_values = (weights[kept], sources[kept], pointers), attributes
    part._spare, part._events, part._cache = (graph._spare[0], whole), events, BoundedCache()
    part._freeze()
    return part


def fold_of(ends: np.ndarray, n_nodes: int) -> np.ndarray:
    """Deal each unordered pair out to a fold, whether or not it is an edge."""
    return pd.util.hash_array(pair_keys(ends, n_nodes, ordered=False)) % N_FOLDS


def without_fold(graph: Graph, fold: int) -> Graph:
    """Return the graph as the pairs of a fold are to see it: without any of their own edges."""
    ends = graph.edge_index
    hidden = pair_keys(ends[:, fold_of(ends, graph.n_nodes) == fold], graph.n_nodes, ordered=False)
    part = without_pairs(graph, hidden)
    part._is_fold = True
    return part


def edge_checksum(graph: Graph) -> int:
    """Return a checksum of which nodes are linked."""
    _, sources, pointers = graph._edge_arrays
    return graph._cache.get(
        "outline", lambda: zlib.crc32(sources.data, zlib.crc32(pointers.data)), int.bit_length
    )


def are_linked(graph: Graph, ends: np.ndarray) -> np.ndarray:
    """Tell which pairs have an edge, in either direction."""
    own = pair_keys(graph.edge_index, graph.n_nodes, ordered=False)
    return pd.Index(pair_keys(ends, graph.n_nodes, ordered=False)).isin(own)
