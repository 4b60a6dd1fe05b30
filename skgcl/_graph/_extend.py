"""A graph as the rows that it was read from, so that further ones can join them."""

from dataclasses import replace
from typing import Any

import numpy as np

from skgcl._columns import Events, pair_keys
from skgcl._graph._record import GraphRecord
from skgcl._io import Joined, with_more_rows


def extended(graph: GraphRecord, edges: Any, nodes: Any) -> Joined:
    """Return what a graph's own rows and some new ones say together."""
    origin = graph.provenance
    if origin.headers is None:
        raise ValueError(
            "extend reads new rows as the first ones were read, but this graph was not read from "
            "tables, or was pickled before 0.6. Read it with Graph.from_pandas, from_csv, "
            "from_tables or read."
        )
    features = graph.node_columns.by_type or graph.node_columns.with_fallback
    own = graph.ids, features, graph.labels, graph.types, _as_listed(graph), str
    earlier = Joined(*own, dict(origin.reading), origin.clock)
    return with_more_rows(earlier, origin.headers, edges, nodes)


def listed_back(events: Events, kept: Events | None, n_edges: int, codes: np.ndarray) -> Any:
    """Return what is lost of the rows' directions, where a repeat and a mirror would differ."""
    if events.directed or (kept is not None and len(kept) == len(events)):
        return None
    ends = events.ends.compress(events.ends[0] > events.ends[1], axis=1)
    if codes.any():
        ends = ends.compress(codes[ends[0]] == codes[ends[1]], axis=1)
    if not (keys := pair_keys(ends, len(codes), False)).size:
        return None
    if len(events) == n_edges:
        return keys, np.zeros(len(keys), bool)
    forth = events.ends.compress(events.ends[0] < events.ends[1], axis=1)
    # Searching sorted keys among sorted ones is several times quicker than hashing them.
    others = np.append(np.sort(pair_keys(forth, len(codes), False)), -1)
    keys.sort()
    return keys, others[np.searchsorted(others[:-1], keys)] == keys


def _as_listed(graph: GraphRecord) -> Events:
    rows = replace(graph.edge_rows, directed=graph.provenance.reading["directed"])
    if graph.provenance.listed_back is None:
        return rows
    (back, is_mirrored), keys = graph.provenance.listed_back, rows.pair_keys(graph.n_nodes, False)
    is_open = ~np.isin(keys, keys[rows.ends[0] > rows.ends[1]])
    mirrors = np.flatnonzero(is_open & np.isin(keys, back[is_mirrored]))
    is_turned = np.append(is_open & np.isin(keys, back[~is_mirrored]), np.ones(len(mirrors), bool))
    rows = rows.take(np.append(np.arange(len(rows)), mirrors))
    return replace(rows, ends=np.where(is_turned, rows.ends[::-1], rows.ends))
