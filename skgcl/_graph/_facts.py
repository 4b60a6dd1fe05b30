"""What an estimator asks about a graph before it fits."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import scipy.sparse as sp

from skgcl._columns import to_dense
from skgcl._graph._record import GraphRecord, memoized
from skgcl._io import plain
from skgcl._utils.messages import warn

_CHANGE_THE_GRAPH = (
    "weight",
    "directed",
    "duplicates",
    "self_loops",
    "time",
    "edge_type",
    "bipartite",
)


def how_read(graph: GraphRecord) -> dict[str, Any]:
    """Return the options that a graph was read with, or for arrays those that had an effect."""
    if graph.provenance.reading.keys() & {"source", "smiles"}:
        return dict(graph.provenance.reading)
    # Repeated edges also add up to weights, which nobody has passed.
    has_weights = graph.provenance.reading.get("weight", True) and graph.is_weighted
    salts = {"strip_salts": True} if graph.provenance.reading.get("strip_salts") else {}
    return {"directed": graph.is_directed, "weight": bool(has_weights)} | salts


def warn_if_read_otherwise(graph: GraphRecord, fitted: Mapping[str, Any], user: str) -> None:
    """Name the options that differ from those of a model's own graph."""
    own = graph.provenance.reading
    if "source" in own and "source" in fitted:
        changes = {name: (own.get(name), fitted.get(name)) for name in _CHANGE_THE_GRAPH}
        changes = {name: pair for name, pair in changes.items() if _differ(*pair)}
        if _differ(own["source"], fitted["source"]) and not _differ(
            own["source"], fitted["target"]
        ):
            changes |= {"source": (own["source"], fitted["source"])} if own["directed"] else {}
    else:
        forgotten = (name for name in ("weight", "directed") if fitted.get(name) and name in own)
        changes = {name: (own[name], fitted[name]) for name in forgotten if not own[name]}
    strips = bool(own.get("strip_salts")), bool(fitted.get("strip_salts"))
    changes |= {"strip_salts": strips} if strips[0] != strips[1] else {}
    if changes:
        now, then = (
            ", ".join(f"{n}={pair[side]!r}" for n, pair in changes.items()) for side in (0, 1)
        )
        warn(
            f"X was read with {now}, but the graph that {user} was fitted on with {then}, so the "
            "rows do not compare. Read X as in fit."
        )


def _differ(one: object, other: object) -> bool:
    if isinstance(one, dict) and isinstance(other, dict):
        return any(_differ(one[key], other[key]) for key in one.keys() & other.keys())
    return plain(str(one)) != plain(str(other))


def has_constant_features(graph: GraphRecord) -> bool:
    """Tell whether the features are a matrix whose rows are all equal."""
    values = graph.node_columns.values
    if not isinstance(values, np.ndarray | sp.csr_array) or graph.node_columns.are_codes:
        return False
    some = values[:: graph.n_nodes // 100 + 1]
    return all(
        np.array_equal(to_dense(each.min(axis=0)), to_dense(each.max(axis=0)))
        for each in (some, values)
    )


def has_text(graph: GraphRecord) -> bool:
    """Tell whether any column of the nodes or edges is free text."""
    return "text" in {*graph.node_columns.kinds.values(), *graph.edge_columns.kinds.values()}


def has_relations(graph: GraphRecord) -> bool:
    """Tell whether a graph says more than which nodes are linked, and how strongly."""
    return graph.is_typed or graph.events is not None or graph.is_directed or graph.is_signed


@memoized()
def neighbors_of(graph: GraphRecord) -> sp.csr_array:
    """Return a matrix of ones for the nodes that are linked either way, without loops."""
    ends = graph.edge_index
    ends = ends[:, ends[0] != ends[1]]
    listed = sp.csr_array((np.ones(ends.shape[1], np.float32), tuple(ends)), (graph.n_nodes,) * 2)
    return listed.maximum(listed.T).tocsr()
