"""Mini-batches of graphs, cut from packed tensors."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch

from skgcl._tensors._batch import GraphBatch
from skgcl._utils.part import check_count
from skgcl._utils.random import randperm


class Shard(NamedTuple):
    """Which part of every batch this process takes."""

    rank: int
    n_processes: int


ALONE = Shard(0, 1)


def count_batches(n_samples: int, batch_size: int | None, shard: Shard) -> int:
    """Return into how many batches to cut the samples, leaving each process at least 2 of each."""
    most = n_samples // (2 * shard.n_processes)
    if shard.n_processes > 1 and not most:
        raise ValueError(
            f"{n_samples} samples are too few for {shard.n_processes} processes, which need 2 "
            "each. Start fewer processes."
        )
    return max(1, min(math.ceil(n_samples / (batch_size or n_samples)), most))


class GraphLoader:
    """Iterate over a collection in batches that are cut on its device.

    Batches are of nearly equal size, and none holds one graph alone unless there is only one: a
    lone graph has no negatives and no batch statistics.

    Parameters
    ----------
    graphs : GraphBatch
        The whole collection.
    batch_size : int or None, default=128
        The most graphs in a batch, at least 2; None for all. With 2 and an odd number of graphs,
        one batch holds 3.
    shuffle : bool, default=True
        Whether each pass draws a new order from torch's random generator.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgcl.data import GraphBatch, GraphLoader
    >>> graphs = GraphBatch.from_graphs([nx.path_graph(3)] * 33)
    >>> [batch.n_graphs for batch in GraphLoader(graphs, batch_size=32)]
    [17, 16]
    """

    def __init__(
        self, graphs: GraphBatch, batch_size: int | None = 128, *, shuffle: bool = True
    ) -> None:
        if batch_size is not None:
            check_count("batch_size", batch_size, minimum=2)
        self.graphs = graphs
        self.batch_size = batch_size
        self.shuffle = shuffle
        self._shard = ALONE

    @property
    def device(self) -> torch.device:
        """Where the batches live."""
        return self.graphs.device

    def __len__(self) -> int:
        return count_batches(self.graphs.n_graphs, self.batch_size, self._shard)

    def __iter__(self) -> Iterator[GraphBatch]:
        rank, n_processes = self._shard
        if len(self) == n_processes == 1:
            yield self.graphs
            return
        count = self.graphs.n_graphs
        order = randperm(count, "cpu") if self.shuffle else torch.arange(count, device="cpu")
        on_host = np.array_split(order.numpy(), len(self))
        on_device = order.to(self.graphs.device).tensor_split(len(self))
        for host_graphs, graphs in zip(on_host, on_device, strict=True):
            own = np.array_split(host_graphs, n_processes)[rank]
            yield self.graphs._select(own, graphs.tensor_split(n_processes)[rank])


def sharded_loader(graphs: GraphBatch, batch_size: int | None, shard: Shard) -> GraphLoader:
    """Return a loader of one process's part of each batch."""
    loader = GraphLoader(graphs, batch_size)
    loader._shard = shard
    return loader
