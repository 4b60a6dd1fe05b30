"""Many graphs as one block-diagonal graph."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from skgcl._graph._build import build_record
from skgcl._graph._convert import GraphArrays
from skgcl._graph._record import GraphRecord


class PackedGraphs(NamedTuple):
    """Graphs laid end to end: number i owns nodes ``boundaries[i]:boundaries[i + 1]``."""

    graph: GraphRecord
    boundaries: np.ndarray

    @classmethod
    def of_one(cls, graph: GraphRecord) -> "PackedGraphs":
        """Wrap a single graph, without copying it."""
        return cls(graph, np.array([0, graph.n_nodes]))

    @classmethod
    def from_joined(
        cls, joined: GraphArrays, node_counts: Any, edge_counts: Any, directed: bool = True
    ) -> "PackedGraphs":
        """Pack concatenated arrays in which each graph numbers its nodes from 0."""
        edges = joined.edge_index
        if len(node_counts) != len(edge_counts) or np.sum(edge_counts) != edges.shape[1]:
            raise ValueError("The graphs' counts of nodes and edges do not match their arrays.")
        limits = np.repeat(node_counts, edge_counts)
        if np.min(node_counts) < 1 or ((edges < 0) | (edges >= limits)).any():
            raise ValueError("Every graph needs a node, and every edge two nodes of its own graph.")
        boundaries = np.concatenate([[0], np.cumsum(node_counts)])
        edges = edges + np.repeat(boundaries[:-1], edge_counts)
        arrays = joined._replace(edge_index=edges, n_nodes=boundaries[-1])
        return cls(build_record(**arrays._asdict(), directed=directed), boundaries)

    @property
    def n_graphs(self) -> int:
        """The number of graphs."""
        return len(self.boundaries) - 1


class Prepacked(ABC):
    """A collection that need not be read graph by graph."""

    @abstractmethod
    def _pack(self) -> PackedGraphs:
        """Return the graphs, packed."""
