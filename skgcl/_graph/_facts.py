"""What an estimator asks about a graph before it fits."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import scipy.sparse as sp

from skgcl._columns import split_fallback, to_dense
from skgcl._graph._graph import Graph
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


def how_read(graph: Graph) -> dict[str, Any]:
    """Return the options that a graph was read with, or for arrays those that had an effect."""
    if graph._reading.keys() & {"source", "smiles"}:
        return dict(graph._reading)
    # Repeated edges also add up to weights, which nobody has passed.
    has_weights = graph._reading.get("weight", True) and (graph.edge_weight != 1).any()
    return {"directed": graph._is_directed, "weight": bool(has_weights)}


def warn_if_read_otherwise(graph: Graph, fitted: Mapping[str, Any], user: str) -> None:
    """Name the options that differ from those of a model's own graph."""
    own = graph._reading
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
    if changes:
        now, then = (
            ", ".join(f"{n}={pair[side]!r}" for n, pair in changes.items()) for side in (0, 1)
        )
        warn(
            f"X was read with {now}, but the graph that {user} was fitted on with {then}, so the "
            "rows do not compare. Read X as in fit."
        )


def _differ(one: Any, other: Any) -> bool:
    if isinstance(one, dict) and isinstance(other, dict):
        return any(_differ(one[key], other[key]) for key in one.keys() & other.keys())
    return plain(str(one)) != plain(str(other))


def has_constant_features(graph: Graph) -> bool:
    """Tell whether the features are a matrix whose rows are all equal."""
    values = graph._node_values
    if not isinstance(values, np.ndarray | sp.csr_array) or graph.categorical_features:
        return False
    some = values[:: graph.n_nodes // 100 + 1]
    return all(
        np.array_equal(to_dense(each.min(axis=0)), to_dense(each.max(axis=0)))
        for each in (some, values)
    )


def has_text(graph: Graph) -> bool:
    """Tell whether any column of the nodes or edges is free text."""
    parts = graph._by_type.parts if graph._by_type else [graph._table]
    return any(
        getattr(split_fallback(each)[0], "texts", ()) for each in (*parts, graph._edge_values)
    )
