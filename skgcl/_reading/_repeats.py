"""How the rows of an edge table that name one pair of nodes become one edge."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from skgcl._messages import warn


class EdgeRows(NamedTuple):
    """Edges by node position, with the table row that each comes from."""

    rows: np.ndarray
    ends: np.ndarray
    weights: np.ndarray
    attributes: pd.DataFrame

    def take(self, which: np.ndarray) -> "EdgeRows":
        """Return some of the edges, by position."""
        rows, ends, weights, attributes = self
        return EdgeRows(
            rows[which], ends.take(which, axis=1), weights[which], attributes.iloc[which]
        )


def merge_repeats(
    edges: EdgeRows,
    n_nodes: int,
    directed: bool,
    duplicates: str,
    may_drop_attributes: bool,
    place: Callable[[int], str],
) -> EdgeRows:
    """Return one edge for each ordered pair or, unless `directed`, for each unordered pair."""
    first, group = _group(edges.ends, n_nodes)
    is_repeat = first[group] != np.arange(len(group))
    if is_repeat.any():
        if duplicates == "error":
            again = is_repeat.argmax()
            raise ValueError(
                f"The edge on {place(edges.rows[again])} repeats the one on "
                f"{place(edges.rows[first[group[again]]])}. Remove it, or pass duplicates='sum' "
                "or duplicates='first'."
            )
        if duplicates == "sum":
            edges = _with_agreeing_attributes(edges, first[group], may_drop_attributes, place)
            edges = edges._replace(weights=np.bincount(group, edges.weights)[group])
        edges = edges.take(np.flatnonzero(~is_repeat))
    if directed:
        return edges
    first, group = _group(np.stack([edges.ends.min(axis=0), edges.ends.max(axis=0)]), n_nodes)
    if duplicates != "first":
        leader = first[group]
        edges = _with_agreeing_attributes(edges, leader, may_drop_attributes, place)
        if (differs := edges.weights != edges.weights[leader]).any():
            warn(
                f"{differs.sum()} pairs of nodes weigh more in one direction than in the other, as "
                f"on {place(edges.rows[differs.argmax()])}, and get the larger weight. To keep "
                "both, pass directed=True."
            )
            largest = np.zeros(len(first))
            np.maximum.at(largest, group, edges.weights)
            edges = edges._replace(weights=largest[group])
    return edges.take(first)


def _group(ends: np.ndarray, n_nodes: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the first edge of each pair, and each edge's pair."""
    keys = ends[0] * n_nodes + ends[1]
    order = np.argsort(keys)  # np.unique would take a stable sort, which is several times slower.
    starts_pair = np.diff(keys[order], prepend=-1) != 0
    group = np.empty_like(order)
    group[order] = np.cumsum(starts_pair) - 1
    return np.minimum.reduceat(order, np.flatnonzero(starts_pair)), group


def _with_agreeing_attributes(
    edges: EdgeRows, leader: np.ndarray, may_drop: bool, place: Callable[[int], str]
) -> EdgeRows:
    conflicts = {}
    for name, column in edges.attributes.items():
        try:
            codes, _ = pd.factorize(column)
        except TypeError:  # A vector in each cell.
            codes, _ = pd.factorize(column.map(lambda cell: np.asarray(cell, float).tobytes()))
        if (differs := codes != codes[leader]).any():
            conflicts[name] = differs.argmax()
    if not conflicts:
        return edges
    edge = min(conflicts.values())
    fault = (
        f"The columns {list(conflicts)} differ between rows of one pair of nodes, as on "
        f"{place(edges.rows[leader[edge]])} and {place(edges.rows[edge])}"
    )
    advice = "To keep each pair's first row, pass duplicates='first'."
    if not may_drop:
        raise ValueError(f"{fault}, but an edge has one value of each. {advice}")
    warn(f"{fault}, so they are left out of the edge attributes. {advice}")
    return edges._replace(attributes=edges.attributes.drop(columns=list(conflicts)))
