"""Mini-batches of one graph's nodes, each with a sample of its neighbourhood."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

import numpy as np

from skgcl._tensors._batch import GraphBatch
from skgcl._tensors._host import HostGraph
from skgcl._tensors._loader import ALONE, GraphLoader, Shard, count_batches
from skgcl._utils.random import randint

_BATCHES_AHEAD = 3


class NodeLoader:
    """Makes each node a seed once in a pass. A batch's edges depend on no other batch's."""

    def __init__(
        self,
        graph: HostGraph,
        batch_size: int,
        fanouts: tuple[int | None, ...],
        shard: Shard = ALONE,
    ) -> None:
        self.graph = graph
        self.batch_size = batch_size
        self.fanouts = fanouts
        self.shard = shard
        self.device = graph.device
        # On the CPU, a sampling thread would only take a core from training.
        self.prefetch = graph.device.type != "cpu"

    def __len__(self) -> int:
        return count_batches(self.graph.n_nodes, self.batch_size, self.shard)

    def __iter__(self) -> Iterator[GraphBatch]:
        rank, n_processes = self.shard
        pass_seed = randint(2**62, 1, device="cpu").numpy()[0]
        order = np.random.default_rng(pass_seed).permutation(self.graph.n_nodes)
        draws = [
            partial(
                self.graph.around,
                np.sort(np.array_split(seeds, n_processes)[rank]),
                self.fanouts,
                (pass_seed, number, rank),
            )
            for number, seeds in enumerate(np.array_split(order, len(self)))
        ]
        return _prefetched(draws) if self.prefetch else (draw() for draw in draws)


def _prefetched(draws: Sequence[Callable[[], GraphBatch]]) -> Iterator[GraphBatch]:
    with ThreadPoolExecutor(_BATCHES_AHEAD) as threads:
        pending: deque[Future[GraphBatch]] = deque()
        for draw in draws:
            pending.append(threads.submit(draw))
            if len(pending) > _BATCHES_AHEAD:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


Loader = GraphLoader | NodeLoader
