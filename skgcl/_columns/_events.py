"""The rows of an edge table, of which a graph's edges are a summary."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

EdgeType: TypeAlias = tuple[str, str, str]
EdgeTypeName: TypeAlias = EdgeType | list[str] | Hashable
"""A triple, a relation's name, or None for all."""
NODE = "node"  # The type of every node that has no other.
LINK = (NODE, "to", NODE)


@dataclass(frozen=True, eq=False)
class Events:
    """Edges by node position, as they were listed. A pair of nodes may have many."""

    ends: np.ndarray
    weights: np.ndarray
    directed: bool
    """If False, each runs both ways."""
    attributes: Any = None
    times: np.ndarray | None = None
    relations: np.ndarray | None = None
    """Each one's place among the graph's edge types, if there are several."""

    def take(self, which: np.ndarray) -> Events:
        """Return some of the rows, by position or mask."""
        optional = {name: getattr(self, name) for name in ("attributes", "times", "relations")}
        taken = {name: rows[which] for name, rows in optional.items() if rows is not None}
        ends = np.stack([side[which] for side in self.ends])  # Quicker than both at once.
        return replace(self, ends=ends, weights=self.weights[which], **taken)

    def pair_keys(self, n_nodes: int, ordered: bool) -> np.ndarray:
        """Give each row's pair of nodes a number."""
        return pair_keys(self.ends, n_nodes, ordered)

    def __len__(self) -> int:
        return len(self.weights)


def pair_keys(ends: np.ndarray, n_nodes: int, ordered: bool) -> np.ndarray:
    """Give each pair of positions a number, which its reverse shares unless `ordered`."""
    keys = (ends[0] if ordered else np.minimum(*ends)).astype(np.int64)
    keys *= n_nodes
    keys += ends[1] if ordered else np.maximum(*ends)
    return keys


def group(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the first row of each distinct key, in the keys' order, and each row's group."""
    order = np.argsort(keys)  # np.unique would take a stable sort, which is several times slower.
    starts = np.diff(keys[order], prepend=-1) != 0
    groups = np.empty_like(order)
    groups[order] = np.cumsum(starts) - 1
    return np.minimum.reduceat(order, np.flatnonzero(starts)), groups
