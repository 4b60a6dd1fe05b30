"""A graph that stays on the host, and sends pieces of itself to a device."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from skgcl._columns import Columns
from skgcl._tensors._batch import GraphBatch, Origin
from skgcl._tensors._batch_ops import count_seeds
from skgcl._tensors._edges import Edges
from skgcl._tensors._features import Features
from skgcl._tensors._placing import to_device
from skgcl._tensors._sampling import Sampler
from skgcl._tensors._spreading import ENTRIES_AT_ONCE, spreading
from skgcl._utils.cache import BoundedCache
from skgcl._utils.typing import Rows

_ROWS_IN_CACHE, _ROWS_TO_MEASURE = 2**12, 2**8
_BYTES_PER_ENTRY = 20  # On the device, and on the host, which counts a batch's entries.

# An encoder's input for some rows, or for all if given a slice.
ColumnSource: TypeAlias = Callable[[Any], Any]
Layer: TypeAlias = Callable[..., Tensor]
# A layer, and what it gets: a row for each node and nothing else (0), a neighbourhood of one hop
# and the number of its seeds too (1), or rows that a kind of matrix has spread already. That is
# one of `spreading`'s, or "by kind" for the normalized one with the edges' scales.
Step: TypeAlias = tuple[Layer, int | str]


@dataclass(frozen=True, eq=False)
class HostGraph:
    """Edges, and features that are encoded only for the rows asked for."""

    incoming: sp.csr_array
    cache: BoundedCache
    node_columns: ColumnSource
    edge_columns: ColumnSource
    device: torch.device
    dtype: torch.dtype = torch.float32
    scales: tuple[np.ndarray, np.ndarray] | None = None
    """Rows of scales, and each edge's row."""
    resident: Features | None = None
    """All nodes' encoded features, if they are kept on the device."""
    _derived: dict[Hashable, HostGraph] = field(default_factory=dict, init=False)

    @property
    def n_nodes(self) -> int:
        """The number of nodes."""
        return self.incoming.shape[0]

    @cached_property
    def sampler(self) -> Sampler:
        """Chooses the edges of each piece."""
        return Sampler(self.incoming)

    def whole(self, boundaries: np.ndarray | None = None) -> GraphBatch:
        """Copy all to the device, as one graph or as those that start at these nodes."""
        columns = self.node_columns(slice(None)), self.edge_columns(slice(None))
        boundaries = np.array([0, self.n_nodes]) if boundaries is None else boundaries
        layout = self.incoming, self.cache, boundaries
        return GraphBatch._from_host(*layout, *columns, self.device, self.dtype, self._scales(...))

    def keeping_features(self, max_bytes: float) -> HostGraph:
        """Encode all nodes once, if that takes about so many bytes at most."""
        some = self.node_columns(np.arange(0, self.n_nodes, self.n_nodes // _ROWS_TO_MEASURE + 1))
        dense = 4 * some.matrix.shape[0] * some.matrix.shape[1]
        size = min(dense, _BYTES_PER_ENTRY * some.matrix.nnz) if sp.issparse(some.matrix) else dense
        if size * self.n_nodes > max_bytes * some.matrix.shape[0]:
            return self
        everyone = Features.from_host(self.node_columns(slice(None)), self.device, self.dtype)
        return replace(self, resident=everyone)

    def around(
        self, seeds: np.ndarray, fanouts: tuple[int | None, ...], random_seed: Any = None
    ) -> GraphBatch:
        """Copy the seeds and a sample of their neighbourhood, a hop for each fanout."""
        rng = None if random_seed is None else np.random.default_rng(random_seed)
        nodes, sizes, incoming, entries, unseen = self.sampler.sample(seeds, fanouts, rng)
        columns = self._features_of(nodes), self.edge_columns(entries)
        layout = incoming, BoundedCache(), np.array([0, len(nodes)])
        batch = GraphBatch._from_host(
            *layout, *columns, self.device, self.dtype, self._scales(entries)
        )
        edges = replace(batch._edges, unseen=to_device(unseen, self.device, self.dtype))
        origin = _Draw(self, nodes, fanouts, random_seed, batch._features, edges)
        index = to_device(seeds, self.device, torch.int64)
        return replace(batch, _edges=edges, _hop_sizes=sizes, _origin=origin, _sample_index=index)

    def _features_of(self, nodes: np.ndarray) -> Columns | Features:
        if self.resident is None:
            return self.node_columns(nodes)
        return self.resident.gather(nodes, to_device(nodes, self.device, torch.int64))

    def _scales(self, entries: Any) -> np.ndarray | None:
        return None if self.scales is None else self.scales[0].take(self.scales[1][entries], axis=0)

    def derive(self, key: Hashable, compute: Callable[[sp.csr_array], sp.csr_array]) -> HostGraph:
        """Return the graph with the edges that a fixed function gives, computed only once."""
        if key not in self._derived:
            incoming = self.cache.get(key, lambda: compute(self.incoming))
            self._derived[key] = replace(
                self, incoming=incoming, cache=BoundedCache(), edge_columns=_no_columns, scales=None
            )
        return self._derived[key]

    def with_rows(self, rows: object, nodes: np.ndarray) -> HostGraph:
        """Return the graph with other features, known only for these sorted, distinct nodes."""
        graph = replace(self, node_columns=_rows_of(rows, nodes, self.n_nodes), resident=None)
        vars(graph)["sampler"] = self.sampler  # With the degrees that it knows by now.
        return graph

    def without_edges(self) -> HostGraph:
        """Return the graph with every edge at weight 0, which an encoder takes for absent."""
        return replace(self, incoming=self.incoming * 0, cache=BoundedCache(), scales=None)

    def by_layers(
        self, steps: Sequence[Step], nodes: np.ndarray, piece_size: int, below: Any = None
    ) -> np.ndarray:
        """Run layers for sorted distinct nodes. `below` may give rows to spread, and their nodes.

        A layer is finished for all the nodes that the next one needs before that one starts, so
        no row is computed twice, and only two layers' rows are held.
        """
        needed = [nodes]
        for _, reach in steps[:0:-1]:
            needed.insert(0, self.sampler.with_neighbors(needed[0]) if reach else needed[0])
        graph = self
        for (layer, reach), rows in zip(steps, needed, strict=True):
            outputs = None
            for piece, arguments in graph._inputs(reach, rows, below, piece_size):
                part = layer(*arguments).cpu().numpy()
                if outputs is None:
                    outputs = np.empty((len(rows), part.shape[1]), part.dtype)
                outputs[piece] = part
            graph, below = self.with_rows(outputs, rows), (outputs, rows)
        return np.asarray(outputs)

    def _inputs(
        self, reach: int | str, rows: np.ndarray, below: Any, piece_size: int
    ) -> Iterator[tuple[slice, tuple[Any, ...]]]:
        """Yield runs of the rows, each with a layer's arguments for it."""
        n_rows = min(piece_size, _ROWS_IN_CACHE) if self.device.type == "cpu" else piece_size
        if isinstance(reach, str):
            # On the host, where the product reads the rows below in place.
            table = torch.from_numpy(below[0])
            size = min(8 * piece_size, ENTRIES_AT_ONCE)
            scales = self.scales if reach == "by kind" else None
            kind = "normalized" if reach == "by kind" else reach
            for piece, spread in spreading(
                self.sampler, kind, rows, below[1], size, table.dtype, scales
            ):
                sums = spread @ table
                for start in range(0, len(sums), n_rows):
                    part = sums[start : start + n_rows].to(self.device)
                    first = piece.start + start
                    yield slice(first, first + len(part)), (Features(part),)
        elif reach:
            for piece in self.sampler.pieces(rows, piece_size):
                batch = self.around(rows[piece], (None,))
                yield piece, (batch._features, batch, len(rows[piece]))
        else:
            for start in range(0, len(rows), n_rows):
                columns = self.node_columns(rows[piece := slice(start, start + n_rows)])
                yield piece, (Features.from_host(columns, self.device, self.dtype),)

    def map_rows(
        self, layer: Callable[[Tensor], Tensor], rows: np.ndarray, piece_size: int
    ) -> np.ndarray:
        """Run a layer that reads no edges on the device, piece by piece."""
        pieces = np.array_split(rows, len(rows) // piece_size + 1)
        mapped = (layer(to_device(piece, self.device, self.dtype)) for piece in pieces)
        return np.concatenate([piece.cpu().numpy() for piece in mapped])


@dataclass(frozen=True, eq=False)
class _Draw(Origin):
    graph: HostGraph
    nodes: np.ndarray
    fanouts: tuple[int | None, ...]
    random_seed: Any
    features: Features
    edges: Edges

    def has_unit_weights(self) -> bool:
        return self.graph.sampler.common_weight == 1

    def redraw(self, view: GraphBatch, key: Hashable, compute: Callable) -> GraphBatch:
        features = view._features
        is_as_drawn = features.stored is self.features.stored and features.rows is None
        if view._edges is not self.edges or not is_as_drawn:
            raise ValueError(
                "In mini-batches, a diffusion is computed once for the whole graph, so only FM may "
                "come before it. Put it first, as in 'PPR+ER', or set batch_size=None."
            )
        seeds = self.nodes[: count_seeds(view)]
        drawn = self.graph.derive(key, compute).around(seeds, self.fanouts, self.random_seed)
        return replace(
            drawn, _features=replace(drawn._features, column_scale=features.column_scale)
        )

    def statistic(self, name: str, compute: Callable[[GraphBatch], Tensor]) -> Tensor:
        def on_whole_graph() -> np.ndarray:
            nothing = Columns(np.empty((self.graph.n_nodes, 0), np.float32))
            sources = (lambda rows: nothing), _no_columns
            bare = HostGraph(self.graph.incoming, BoundedCache(), *sources, torch.device("cpu"))
            return compute(bare.whole()).numpy()

        values = self.graph.cache.get(name, on_whole_graph, lambda values: values.nbytes)
        return to_device(values[self.nodes], self.graph.device, self.graph.dtype)


def _no_columns(rows: Rows) -> None:
    return None


def _rows_of(outputs: Any, nodes: np.ndarray, n_nodes: int) -> ColumnSource:
    """Look up a layer's outputs, which are for these sorted nodes, by node."""
    if len(nodes) == n_nodes:
        return lambda wanted: Columns(outputs.take(wanted, axis=0))
    return lambda wanted: Columns(outputs.take(np.searchsorted(nodes, wanted), axis=0))
