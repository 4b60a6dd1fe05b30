"""Mini-batches of graphs, cut from packed tensors."""

import math
from collections.abc import Iterator

import numpy as np
import torch

from skgcl._part import check_count
from skgcl.data._batch import GraphBatch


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

    def __len__(self) -> int:
        n_graphs = self.graphs.n_graphs
        return max(1, min(math.ceil(n_graphs / (self.batch_size or n_graphs)), n_graphs // 2))

    def __iter__(self) -> Iterator[GraphBatch]:
        if len(self) == 1:
            yield self.graphs
            return
        order = (torch.randperm if self.shuffle else torch.arange)(
            self.graphs.n_graphs, device="cpu"
        )
        on_host = np.array_split(order.numpy(), len(self))
        on_device = order.to(self.graphs.device).tensor_split(len(self))
        for host_graphs, graphs in zip(on_host, on_device, strict=True):
            yield self.graphs._select(host_graphs, graphs)
