"""Nodes of several types, each with columns of its own."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from skgcl._columns._events import LINK, NODE, EdgeType, EdgeTypeName
from skgcl._columns._fallback import split_fallback
from skgcl._columns._table import Table
from skgcl._utils.messages import abridged
from skgcl._utils.typing import Rows


@dataclass(frozen=True, eq=False)
class Types:
    """A graph's types of node and edge."""

    nodes: tuple[str, ...] = (NODE,)
    edges: tuple[EdgeType, ...] = (LINK,)
    codes: np.ndarray | None = None
    """Each node's place in `nodes`, if there are several."""

    def of_nodes(self, n_nodes: int) -> np.ndarray:
        """Return each node's place in `nodes`."""
        return np.zeros(n_nodes, np.int32) if self.codes is None else self.codes

    def place(self, name: object) -> int:
        """Find a type of node."""
        if name not in self.nodes and str(name) not in self.nodes:
            raise ValueError(f"No node has the type {name!r}. Choose from {list(self.nodes)}.")
        return self.nodes.index(str(name))

    def find_edges(self, edge_type: EdgeTypeName) -> list[EdgeType]:
        """Return the types of edge that a triple or a relation's name stands for. None is all."""
        found = [e for e in self.edges if edge_type in (None, e, list(e)) or str(edge_type) == e[1]]
        if not found:
            raise ValueError(
                f"No edge has the type {edge_type!r}. Choose from {abridged(list(self.edges))}."
            )
        return found


@dataclass(frozen=True, eq=False)
class ByType:
    """The features of each type that has any. It is indexed by node, like an array."""

    names: tuple[str, ...]
    parts: tuple[Any, ...]
    """For each type, a matrix, a table or None."""
    codes: np.ndarray
    """Each node's type."""
    rows: np.ndarray
    """Each node's row among its type's."""

    @classmethod
    def of(cls, parts: dict[str, Any], codes: np.ndarray) -> ByType | None:
        """Gather the parts, each of which lists its nodes in the graph's order."""
        if all(part is None for part in parts.values()):
            return None
        rows = np.empty(len(codes), np.int64)
        for code in range(len(parts)):
            rows[codes == code] = np.arange((codes == code).sum())
        return cls(tuple(parts), tuple(parts.values()), codes, rows)

    @property
    def shape(self) -> tuple[int, int]:
        """The number of nodes, and that of all types' columns together."""
        return len(self.codes), sum(part.shape[1] for part in self.parts if part is not None)

    def each(self) -> Iterator[tuple[str, np.ndarray, Any]]:
        """Yield the name of each type that has nodes here, their places, and their features."""
        for code, (name, part) in enumerate(zip(self.names, self.parts, strict=True)):
            if (places := np.flatnonzero(self.codes == code)).size:
                rows = self.rows[places]
                is_all = part is None or np.array_equal(rows, np.arange(part.shape[0]))
                yield name, places, part if is_all else part[rows]

    def to_table(self, whole: bool = False) -> Table:
        """Set all types' columns side by side. A node lacks those of the other types."""
        frames, blocks, names, dates = [pd.DataFrame(index=range(len(self.codes)))], [], [], []
        for name, places, part in self.each():
            shown, every = split_fallback(part)
            if (part := every if whole and every is not None else shown) is None:
                continue
            if not isinstance(part, Table):
                own = None if sp.issparse(part) else pd.DataFrame(part)
                part = Table.from_frame(own, *[part, range(part.shape[1])] * (own is None))
            frames.append(part.frame.set_axis(places).add_prefix(f"{name}: "))
            blocks.append(sp.eye_array(len(self.codes), format="csc")[:, places] @ part.sparse)
            names += [f"{name}: {column}" for column in part.sparse_names]
            dates += [f"{name}: {column}" for column in part.dates]
        return Table.from_frame(
            pd.concat(frames, axis=1), sp.hstack(blocks) if names else None, names, dates=dates
        )

    def __getitem__(self, nodes: Rows) -> ByType:
        return ByType(self.names, self.parts, self.codes[nodes], self.rows[nodes])


def typed_ids(by_type: dict[str, pd.Index]) -> tuple[pd.MultiIndex, np.ndarray]:
    """Return each node's type and id as one index, and the types' codes."""
    first, *others = by_type.values()
    is_alike = all(each.dtype == first.dtype for each in others)
    places, distinct = pd.factorize((first if is_alike else first.astype(object)).append(others))
    codes = np.repeat(np.arange(len(by_type), dtype=np.int32), list(map(len, by_type.values())))
    return pd.MultiIndex([list(by_type), distinct], [codes, places], names=["type", "id"]), codes
