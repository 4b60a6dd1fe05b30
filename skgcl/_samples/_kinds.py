"""Nodes, graphs and pairs as samples: each kind knows how to batch, embed and subset its rows."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, Literal, Self, TypeAlias

import numpy as np
import pandas as pd
import scipy.sparse as sp
import torch

from skgcl._columns import ColumnSet
from skgcl._features import InputEncoding
from skgcl._graph import (
    FoldBy,
    GraphRecord,
    PackedGraphs,
    as_of,
    cut,
    fold_of,
    for_dated_fit,
    record_of,
    subgraph,
    times_of,
)
from skgcl._samples._budget import GraphSize, Placement
from skgcl._tensors import Loader, NodeLoader, Shard, sharded_loader, to_device
from skgcl._utils.buffers import empty
from skgcl._utils.messages import warn
from skgcl.data import Graph, GraphBatch, GraphLoader, Graphs, Nodes, Pairs
from skgcl.exceptions import ParameterWarning
from skgcl.nn import Encoder
from skgcl.nn._internal import embed_in_pieces

Fanouts: TypeAlias = tuple[int | None, ...] | None

_GRAPHS_PER_BATCH = 256
_WORTH_TRIMMING = 0.8
_FEATURES_SHARE = 0.1  # Of the budget, for encoding once what every mini-batch reads.


def require_some(X: Nodes | Pairs | Graphs) -> None:
    """Refuse an empty selection."""
    if len(X) == 0:
        noun = "nodes" if isinstance(X, Nodes) else "pairs" if isinstance(X, Pairs) else "graphs"
        raise ValueError(f"X is empty: it holds 0 {noun}. Select at least one.")


class Encoded:
    """Graphs as encoders get them, prepared once for all that run on them."""

    def __init__(self, packed: PackedGraphs, encoding: InputEncoding, placement: Placement) -> None:
        self.packed, self.encoding = packed, encoding
        self.host = encoding.on_host(packed.graph, placement.device, placement.dtype)

    @cached_property
    def whole(self) -> GraphBatch:
        """All of them on the device."""
        return self.host.whole(self.packed.boundaries)


@dataclass(frozen=True, eq=False)
class Samples(ABC):
    """Checked samples, and the graphs that they are or lie in."""

    kind: ClassVar[Literal["nodes", "graphs", "pairs"]]

    packed: PackedGraphs
    named: Nodes | Pairs | Graphs | None = field(default=None, kw_only=True)
    """What the user passed, if it names the samples."""
    times: np.ndarray | None = field(default=None, kw_only=True)
    """Each sample's cut-off, if they are dated. Their `graph` then holds their future too."""
    features: ColumnSet | None = field(default=None, kw_only=True)
    """The columns of whole graphs."""

    @property
    def graph(self) -> GraphRecord:
        """All graphs as one."""
        return self.packed.graph

    @property
    def ids(self) -> pd.Index | None:
        """The names of the rows, if they have any."""
        return None if self.named is None else self.named.ids

    @property
    def has_edge_attr(self) -> bool:
        """Whether there are edges with attributes."""
        return self.graph.edge_columns.width > 0 and self.graph.n_edges > 0

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def take(self, chosen: np.ndarray) -> Self:
        """Return some of the samples, by position."""

    @abstractmethod
    def identities(self) -> np.ndarray:
        """Return a row of integers for each sample, which only its repeats at any date share."""

    @abstractmethod
    def embeddable(self) -> Embeddable:
        """Return the nodes or graphs whose rows these samples' rows are made of."""

    def for_training(self, transductive: bool) -> Embeddable:
        """Return all that a fit may see."""
        return self.embeddable().for_training(transductive)

    def dates(self) -> list[tuple[float | None, np.ndarray]]:
        """Return each distinct cut-off, or None, with the positions of its samples."""
        if self.times is None:
            return [(None, np.arange(len(self)))]
        return sorted(pd.Series(self.times).groupby(self.times).indices.items())

    def by_date(self) -> Iterator[tuple[np.ndarray, Self]]:
        """Yield the positions of each date's samples, and those on the graph as it stood then."""
        for time, chosen in self.dates():
            yield chosen, self if time is None else self.take(chosen).as_of(time)

    def as_of(self, time: float) -> Self:
        """Return the samples without dates, on the graph as it stood at one moment."""
        past = PackedGraphs.of_one(as_of(self.graph, time))
        return replace(self, packed=past, named=None, times=None)

    def latest(self) -> Self:
        """Return the samples on the graph as it stood at the latest of any dates."""
        return self if self.times is None else self.as_of(self.times.max())

    def _times_of(self, chosen: np.ndarray) -> np.ndarray | None:
        return None if self.times is None else self.times[chosen]


@dataclass(frozen=True, eq=False)
class NodeSamples(Samples):
    """Some nodes of one graph."""

    kind = "nodes"

    positions: np.ndarray

    @classmethod
    def of(cls, nodes: Nodes[Graph]) -> Self:
        """Check that there are any."""
        require_some(nodes)
        packed = PackedGraphs.of_one(record_of(nodes.graph))
        return cls(packed, nodes.positions, named=nodes, times=times_of(nodes))

    @classmethod
    def on(cls, graph: GraphRecord, positions: np.ndarray | None = None) -> Self:
        """Take some nodes of a graph, by default all."""
        positions = np.arange(graph.n_nodes) if positions is None else positions
        return cls(PackedGraphs.of_one(graph), positions)

    def __len__(self) -> int:
        return len(self.positions)

    def take(self, chosen: np.ndarray) -> Self:
        return type(self)(self.packed, self.positions[chosen], times=self._times_of(chosen))

    def identities(self) -> np.ndarray:
        return self.positions[:, None]

    def embeddable(self) -> Self:
        return self

    def for_training(self, transductive: bool) -> Self:
        graph = self.graph
        if not transductive:
            # Without the types that are no samples, customers would lose all their purchases.
            is_kept = ~np.isin(graph.type_codes, graph.type_codes[self.positions])
            is_kept[self.positions] = True
            graph = graph if is_kept.all() else subgraph(graph, np.flatnonzero(is_kept))
        if self.times is not None:
            graph = for_dated_fit(graph, self.times.max())
        if graph.n_nodes < 2:
            raise ValueError("X has 1 sample, or only equal ones, and training needs at least 2.")
        if self.graph.n_edges and not graph.n_edges:
            warn(
                "transductive=False leaves no edge to train on, since none joins two of X's "
                f"{graph.n_nodes} nodes. If they are one side of the graph, read it with "
                "bipartite=True. Otherwise fit on more nodes, or with transductive=True.",
                ParameterWarning,
            )
        return self.on(graph)

    def trimmed(self) -> Self:
        """Return the samples on a graph without other unlinked nodes, which change no row."""
        is_kept = np.zeros(self.graph.n_nodes, bool)
        is_kept[self.graph.edge_rows.ends] = is_kept[self.positions] = True
        if is_kept.mean() > _WORTH_TRIMMING:
            return self
        part = subgraph(self.graph, np.flatnonzero(is_kept))
        return self.on(part, np.cumsum(is_kept)[self.positions] - 1)

    def members(self) -> sp.csr_array:
        """Return a row for each sample that marks the node and its neighbours."""
        identity = sp.eye_array(self.graph.n_nodes, dtype=np.float32, format="csr")
        return ((self.graph.incoming + identity)[self.positions] > 0).astype(np.float32)

    def loader(
        self,
        encoding: InputEncoding,
        device: torch.device,
        size: int | None,
        fanouts: Fanouts,
        shard: Shard,
        budget: float = 0,
    ) -> Loader:
        """Return the whole graph, or neighbourhoods of at most `size` seeds."""
        if size is None:
            return sharded_loader(encoding.to_device(self.packed, device), None, shard)
        host = encoding.on_host(self.graph, device).keeping_features(_FEATURES_SHARE * budget)
        return NodeLoader(host, size, fanouts or (), shard)

    def excerpt(
        self, encoder: Encoder, encoding: InputEncoding, width: int, placement: Placement
    ) -> GraphBatch:
        """Return the samples with as much of their surroundings as the budget holds."""
        size = GraphSize.of(self.graph)
        if size.piece_size(encoder, width, size.n_nodes, placement.budget) is None:
            return encoding.to_device(self.packed, placement.device)
        return encoding.on_host(self.graph, placement.device).around(self.positions, (8,), 0)

    def embed(
        self, encoder: Encoder, encoded: Encoded, width: int, placement: Placement
    ) -> np.ndarray:
        """Return the row of each sample, from an encoder of about this width."""
        size = GraphSize.of(self.graph).piece_size(encoder, width, len(self), placement.budget)
        if size is None:
            everyone = encoder(encoded.whole).detach()
            own = empty((len(self), everyone.shape[1]), everyone)
            places = to_device(self.positions, everyone.device, torch.int64)
            return torch.index_select(everyone, 0, places, out=own).cpu().numpy()
        distinct, order = np.unique(self.positions, return_inverse=True)
        rows = embed_in_pieces(encoder, encoded.host, distinct, size)
        return rows if np.array_equal(distinct, self.positions) else rows[order]


@dataclass(frozen=True, eq=False)
class GraphSamples(Samples):
    """The graphs of a collection."""

    kind = "graphs"

    def __len__(self) -> int:
        return self.packed.n_graphs

    def take(self, chosen: np.ndarray) -> Self:
        features = self.features and self.features.take(chosen, False)
        return type(self)(cut(self.packed, chosen), features=features)

    def identities(self) -> np.ndarray:
        return np.arange(len(self))[:, None]

    def embeddable(self) -> Self:
        return self

    def for_training(self, transductive: bool) -> Self:
        if len(self) < 2:
            raise ValueError(
                "X is a collection of 1 graph, which is 1 sample, and training needs at least 2. "
                "To embed its nodes, pass the graph itself, as in dataset[0]."
            )
        return self

    def members(self) -> sp.csr_array:
        """Return a row for each sample that marks the graph's nodes."""
        nodes = np.arange(self.graph.n_nodes)
        return sp.csr_array((np.ones(len(nodes), np.float32), nodes, self.packed.boundaries))

    def loader(
        self,
        encoding: InputEncoding,
        device: torch.device,
        size: int | None,
        fanouts: Fanouts,
        shard: Shard,
        budget: float = 0,
    ) -> Loader:
        """Return batches of at most `size` graphs."""
        return sharded_loader(encoding.to_device(self.packed, device), size, shard)

    def excerpt(
        self, encoder: Encoder, encoding: InputEncoding, width: int, placement: Placement
    ) -> GraphBatch:
        """Return all the graphs, which have no surroundings."""
        return encoding.to_device(self.packed, placement.device)

    def embed(
        self, encoder: Encoder, encoded: Encoded, width: int, placement: Placement
    ) -> np.ndarray:
        """Return the pooled row of each graph."""
        batches = GraphLoader(encoded.whole, _GRAPHS_PER_BATCH, shuffle=False)
        return torch.cat([encoder.embed_graphs(batch) for batch in batches]).cpu().numpy()


@dataclass(frozen=True, eq=False)
class PairSamples(Samples):
    """Some pairs of one graph's nodes. A fit on them is one on their ends."""

    kind = "pairs"

    ends: np.ndarray
    """The sources' and the targets' positions, of shape (2, n_pairs)."""

    @classmethod
    def of(cls, pairs: Pairs[Graph]) -> Self:
        """Check that there are any."""
        require_some(pairs)
        packed = PackedGraphs.of_one(record_of(pairs.graph))
        return cls(packed, pairs.positions.T, named=pairs, times=times_of(pairs.sources))

    def __len__(self) -> int:
        return self.ends.shape[1]

    def take(self, chosen: np.ndarray) -> Self:
        return type(self)(self.packed, self.ends[:, chosen], times=self._times_of(chosen))

    def identities(self) -> np.ndarray:
        return self.ends.T

    def embeddable(self) -> NodeSamples:
        nodes = np.unique(self.ends)
        times = None if self.times is None else np.full(len(nodes), self.times.max())
        return NodeSamples(self.packed, nodes, times=times)

    def oriented(self, is_directed: bool, types: Sequence[str]) -> np.ndarray:
        """Return the ends. Where their order says nothing, the earlier of the types comes first."""
        if is_directed:
            return self.ends
        ranks = pd.Index(types).get_indexer(self.graph.node_types)[self.graph.type_codes[self.ends]]
        return np.where(ranks[0] > ranks[1], self.ends[::-1], self.ends)

    def by_fold(self, by: FoldBy) -> dict[int, np.ndarray]:
        """Return the positions of the samples in each fold of the graph's pairs that has any."""
        folds = fold_of(self.graph, self.ends, by)
        return {int(fold): np.flatnonzero(folds == fold) for fold in np.unique(folds)}


# The samples that an encoder gives rows for.
Embeddable: TypeAlias = NodeSamples | GraphSamples
