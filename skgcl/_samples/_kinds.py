"""Nodes and graphs as samples: each kind knows how to batch, embed, subset and name its rows."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import scipy.sparse as sp
import torch

from skgcl._features import InputEncoding
from skgcl._graph import PackedGraphs, cut, subgraph
from skgcl._samples._budget import Placement, find_memory_hog, piece_size
from skgcl._tensors import Loader, NodeLoader, Shard, sharded_loader
from skgcl.data import Graph, GraphBatch, GraphLoader, Nodes, Pairs
from skgcl.nn import Encoder
from skgcl.nn._internal import embed_in_pieces

_GRAPHS_PER_BATCH = 256


class Encoded:
    """Graphs as encoders get them, prepared once for all that run on them."""

    def __init__(self, packed: PackedGraphs, encoding: InputEncoding, placement: Placement) -> None:
        self.packed, self.encoding = packed, encoding
        self.host = encoding.on_host(packed.graph, placement.device, placement.dtype)

    @cached_property
    def whole(self) -> GraphBatch:
        """All of them on the device."""
        return self.host.whole(self.packed.boundaries)


@dataclass(frozen=True)
class Samples(ABC):
    """Checked samples, and the graphs that they are or lie in."""

    kind: ClassVar[str]

    packed: PackedGraphs

    @property
    def graph(self) -> Graph:
        """All graphs as one."""
        return self.packed.graph

    @property
    def has_edge_attr(self) -> bool:
        """Whether there are edges with attributes."""
        return self.graph._edge_values is not None and self.graph.n_edges > 0

    @property
    @abstractmethod
    def ids(self) -> pd.Index | None:
        """The names of the rows, if they have any."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def take(self, positions: np.ndarray) -> "Samples":
        """Return some of the samples."""

    @abstractmethod
    def members(self) -> sp.csr_array:
        """Return a row for each sample that marks a graph's nodes, or a node's neighbourhood."""

    @abstractmethod
    def for_training(self, transductive: bool) -> "Samples":
        """Return all that a fit may see."""

    def without_features(self) -> Self:
        """Return the samples of a fit, as if the graphs had no features."""
        bare = self.graph._with("bare", _feature_arrays=(), _n_features=0)
        return replace(self, packed=self.packed._replace(graph=bare))

    def memory_hog(self, width: int) -> str | None:
        """Name anything out of the ordinary that takes an encoder's memory, and its remedy."""
        return find_memory_hog(self.graph, self.packed.boundaries, width)

    def loader(
        self,
        encoding: InputEncoding,
        placement: Placement,
        size: int | None,
        fanout: Any,
        shard: Shard,
    ) -> Loader:
        """Return batches of at most `size` samples."""
        return sharded_loader(encoding.to_device(self.packed, placement.device), size, shard)

    def excerpt(
        self, encoder: Encoder, encoding: InputEncoding, width: int, placement: Placement
    ) -> GraphBatch:
        """Return the samples with as much of their surroundings as the budget holds."""
        return encoding.to_device(self.packed, placement.device)

    @abstractmethod
    def embed(
        self, encoder: Encoder, encoded: Encoded, width: int, placement: Placement
    ) -> np.ndarray:
        """Return the row of each sample, from an encoder of about this width."""


@dataclass(frozen=True)
class NodeSamples(Samples):
    """Some nodes of one graph."""

    kind = "nodes"

    nodes: Nodes[Graph]

    @classmethod
    def of(cls, nodes: Nodes[Graph]) -> "NodeSamples":
        if len(nodes) == 0:
            raise ValueError("X is empty: it holds 0 nodes. Select at least one.")
        return NodeSamples(PackedGraphs.of_one(nodes.graph), nodes)

    @property
    def ids(self) -> pd.Index:
        return self.nodes.ids

    def __len__(self) -> int:
        return len(self.nodes)

    def take(self, positions: np.ndarray) -> Samples:
        return self.of(self.nodes[positions])

    def members(self) -> sp.csr_array:
        identity = sp.eye_array(self.graph.n_nodes, dtype=np.float32, format="csr")
        return ((self.graph._incoming + identity)[self.nodes.positions] > 0).astype(np.float32)

    def for_training(self, transductive: bool) -> Samples:
        graph = self.graph
        if not transductive and len(np.unique(self.nodes.positions)) < graph.n_nodes:
            graph = subgraph(graph, self.nodes.positions)
        if graph.n_nodes < 2:
            raise ValueError("X has 1 sample, or only equal ones, and training needs at least 2.")
        return self.of(graph.nodes)

    def loader(
        self,
        encoding: InputEncoding,
        placement: Placement,
        size: int | None,
        fanout: Any,
        shard: Shard,
    ) -> Loader:
        if size is None:
            return super().loader(encoding, placement, size, fanout, shard)
        return NodeLoader(encoding.on_host(self.graph, placement.device), size, fanout, shard)

    def excerpt(
        self, encoder: Encoder, encoding: InputEncoding, width: int, placement: Placement
    ) -> GraphBatch:
        if piece_size(encoder, self.graph, width, self.graph.n_nodes, placement.budget) is None:
            return super().excerpt(encoder, encoding, width, placement)
        return encoding.on_host(self.graph, placement.device).around(self.nodes.positions, (8,), 0)

    def embed(
        self, encoder: Encoder, encoded: Encoded, width: int, placement: Placement
    ) -> np.ndarray:
        nodes = self.nodes.positions
        if (size := piece_size(encoder, self.graph, width, len(nodes), placement.budget)) is None:
            return encoder(encoded.whole).cpu().numpy()[nodes]
        distinct, places = np.unique(nodes, return_inverse=True)
        rows = embed_in_pieces(encoder, encoded.host, distinct, size)
        return rows if np.array_equal(distinct, nodes) else rows[places]


@dataclass(frozen=True)
class GraphSamples(Samples):
    """The graphs of a collection."""

    kind = "graphs"

    ids: pd.Index | None = None

    def __len__(self) -> int:
        return self.packed.n_graphs

    def take(self, positions: np.ndarray) -> Samples:
        ids = None if self.ids is None else self.ids[positions]
        return GraphSamples(cut(self.packed, positions), ids)

    def members(self) -> sp.csr_array:
        nodes = np.arange(self.graph.n_nodes)
        return sp.csr_array((np.ones(len(nodes), np.float32), nodes, self.packed.boundaries))

    def for_training(self, transductive: bool) -> Samples:
        if len(self) < 2:
            raise ValueError(
                "X is a collection of 1 graph, which is 1 sample, and training needs at least 2. "
                "To embed its nodes, pass the graph itself, as in dataset[0]."
            )
        return self

    def embed(
        self, encoder: Encoder, encoded: Encoded, width: int, placement: Placement
    ) -> np.ndarray:
        batches = GraphLoader(encoded.whole, _GRAPHS_PER_BATCH, shuffle=False)
        return torch.cat([encoder.embed_graphs(batch) for batch in batches]).cpu().numpy()


@dataclass(frozen=True)
class PairSamples(NodeSamples):
    """Some pairs of one graph's nodes. A fit on them is one on their ends, which are `nodes`."""

    pairs: Pairs[Graph]

    @classmethod
    def of_pairs(cls, pairs: Pairs[Graph]) -> Self:
        """Check that there are any."""
        if len(pairs) == 0:
            raise ValueError("X is empty: it holds 0 pairs. Select at least one.")
        ends = pairs.graph.nodes[np.unique(pairs.positions)]
        return cls(PackedGraphs.of_one(pairs.graph), ends, pairs)

    @property
    def ids(self) -> pd.Index:
        return self.pairs.ids

    def take(self, positions: np.ndarray) -> Samples:
        return self.of_pairs(self.pairs[positions])
