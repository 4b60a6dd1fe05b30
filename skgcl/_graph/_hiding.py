"""A graph without some of its edges."""

import zlib
from collections.abc import Callable

import numpy as np
import pandas as pd

from skgcl._columns import pair_keys
from skgcl._graph._by_id import hashed_ids
from skgcl._graph._past import with_events
from skgcl._graph._record import FoldBy, GraphRecord, Selection, derive, memoized, with_provenance
from skgcl._utils.hashing import mix

N_FOLDS = 8


def without_pairs(graph: GraphRecord, hidden: np.ndarray) -> GraphRecord:
    """Drop all edges and events of these unordered pairs, by key."""

    def is_kept(ends: np.ndarray) -> np.ndarray:
        return ~pd.Index(pair_keys(ends, graph.n_nodes, ordered=False)).isin(hidden)

    return _keeping(graph, is_kept)


def without_edges_of(graph: GraphRecord, nodes: np.ndarray) -> GraphRecord:
    """Drop all edges and events of these nodes."""
    stays = np.ones(graph.n_nodes, bool)
    stays[nodes] = False
    return _keeping(graph, lambda ends: stays[ends[0]] & stays[ends[1]])


def without_edge_types(graph: GraphRecord, places: list[int]) -> GraphRecord:
    """Drop the edges of some of the graph's types."""
    if graph.events is None or graph.events.relations is None:
        return without_edges_of(graph, np.arange(graph.n_nodes))
    return with_events(graph, graph.events.take(~np.isin(graph.events.relations, places)))


def _keeping(graph: GraphRecord, is_kept: Callable[[np.ndarray], np.ndarray]) -> GraphRecord:
    events = None if graph.events is None else graph.events.take(is_kept(graph.events.ends))
    ends = graph.edge_index
    kept = np.flatnonzero(is_kept(ends))
    return derive(graph, Selection(kept, ends[:, kept]), events=events)


def fold_of(graph: GraphRecord, ends: np.ndarray, by: FoldBy) -> np.ndarray:
    """Deal each unordered pair out to a fold, whether or not it is an edge."""
    if by == "id":
        return mix(mix(hashed_ids(graph))[ends].sum(axis=0)) % N_FOLDS
    return pd.util.hash_array(pair_keys(ends, graph.n_nodes, ordered=False)) % N_FOLDS


def without_fold(graph: GraphRecord, fold: int, by: FoldBy) -> GraphRecord:
    """Return the graph as the pairs of a fold are to see it: without any of their own edges."""
    ends = graph.edge_index
    hidden = pair_keys(ends[:, fold_of(graph, ends, by) == fold], graph.n_nodes, ordered=False)
    return with_provenance(without_pairs(graph, hidden), fold_by=by)


@memoized()
def edge_checksum(graph: GraphRecord) -> int:
    """Return a checksum of which nodes are linked."""
    return zlib.crc32(graph.edges.indices.data, zlib.crc32(graph.edges.indptr.data))
