"""Labelled samples of each kind: their batches, and their rows from a network."""

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import numpy as np
import torch

from skgcl._estimators import Embedder
from skgcl._graph import FoldBy, GraphRecord, as_of, memoized, without_fold
from skgcl._output import FittedModel
from skgcl._samples import GraphSamples, GraphSize, NodeSamples, PairSamples, Placement, Samples
from skgcl._tasks.tuning._network import WIDTH, Labelled, ResidualEncoder
from skgcl._tensors import ALONE
from skgcl._utils.random import randint
from skgcl.data import GraphBatch
from skgcl.nn import Encoder
from skgcl.nn._internal import reach

_GRAPHS_PER_STEP = 64
_NODES_PER_STEP = 256
_LAYERS_ON_NODES = 6
_FANOUTS = (8, 3, 2)


def rows_of(body: Encoder, samples: Samples, embedder: Embedder) -> np.ndarray:
    """Return the rows of each sample's ends, of shape (n_ends, n_samples, width)."""
    model, placement = embedder.model, embedder.placement
    if isinstance(samples, GraphSamples):
        pooled = model.source(samples, placement).run(body)
        return np.hstack([pooled, graph_features(samples, embedder)])[None]
    ends, rows = _ends(samples, model), None
    for graph, members in _seen_by(samples, model):
        nodes = NodeSamples.on(graph(), ends[:, members].ravel())
        own = model.source(nodes, placement).run(body)
        rows = np.empty((*ends.shape, own.shape[1]), own.dtype) if rows is None else rows
        rows[:, members] = own.reshape(len(ends), -1, own.shape[1])
    return np.asarray(rows)


def graph_features(samples: Samples, embedder: Embedder) -> np.ndarray:
    """Return whole graphs' own columns as numbers, or no column."""
    if (block := embedder.model.graph_features) is None or not isinstance(samples, GraphSamples):
        return np.zeros((len(samples), 0), np.float32)
    return block.scaled(block.rows(embedder.model.source(samples, embedder.placement)))


def _ends(samples: Samples, model: FittedModel) -> np.ndarray:
    return model.ends_of(samples) if isinstance(samples, PairSamples) else samples.identities().T


def _seen_by(
    samples: Samples, model: FittedModel
) -> Iterator[tuple[Callable[[], GraphRecord], np.ndarray]]:
    """Yield what makes each graph that some samples may see, and the positions of those."""
    for time, members in samples.dates():
        if not isinstance(samples, PairSamples) or model.is_dated:
            yield partial(_at, samples.graph, time), members
            continue
        for fold, chosen in samples.take(members).by_fold(model.fold_by).items():
            yield partial(_at, samples.graph, time, fold, model.fold_by), members[chosen]


def _at(graph: GraphRecord, time: float | None, *fold: Any) -> GraphRecord:
    graph = graph if time is None else as_of(graph, time)
    return _fold(graph, *fold) if fold else graph


@memoized(size_of=lambda part: 16 * part.n_edges + 512 * part.n_nodes)
def _fold(graph: GraphRecord, fold: int, by: FoldBy) -> GraphRecord:
    return without_fold(graph, fold, by)


class Batches(ABC):
    """A loader for the trainer."""

    def __init__(self, codes: np.ndarray, weights: np.ndarray, placement: Placement) -> None:
        self.device = placement.device
        self._labels = [
            torch.tensor(each, dtype=torch.float32, device=placement.device)
            for each in (codes, weights / weights.mean())
        ]

    def _labelled(
        self, graph: GraphBatch, ends: np.ndarray | None, samples: np.ndarray | torch.Tensor
    ) -> Labelled:
        rows = None if ends is None else torch.tensor(ends, device=self.device)
        codes, weights = (each[samples] for each in self._labels)
        return Labelled(graph, rows, codes, weights)

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def __iter__(self) -> Iterator[Labelled]: ...


class GraphBatches(Batches):
    """Whole graphs."""

    def __init__(
        self, samples: GraphSamples, embedder: Embedder, codes: np.ndarray, weights: np.ndarray
    ) -> None:
        super().__init__(codes, weights, embedder.placement)
        encoding = embedder.model.encoding
        self._loader = samples.loader(encoding, self.device, _GRAPHS_PER_STEP, None, ALONE)
        self._features = torch.tensor(graph_features(samples, embedder), device=self.device)

    def __len__(self) -> int:
        return len(self._loader)

    def __iter__(self) -> Iterator[Labelled]:
        for batch in self._loader:
            labelled = self._labelled(batch, None, batch.sample_index)
            yield labelled._replace(features=self._features[batch.sample_index])


class NodeBatches(Batches):
    """Nodes or pairs, on the whole graph if the budget holds it, and else on neighbourhoods.

    Pairs go fold by fold, on graphs that lack their own edges, and dated samples date by date.
    """

    def __init__(
        self,
        samples: NodeSamples | PairSamples,
        embedder: Embedder,
        codes: np.ndarray,
        weights: np.ndarray,
    ) -> None:
        super().__init__(codes, weights, embedder.placement)
        model = embedder.model
        self._ends, groups = _ends(samples, model), list(_seen_by(samples, model))
        graph = samples.latest().graph
        n_hops = sum(map(reach, model.encoder.modules()))
        needs = GraphSize.of(graph).bytes_to_train_whole(model.encoder, model.width, n_hops) / 2
        self._fanouts = (*_FANOUTS, *[2] * n_hops) if needs > embedder.placement.budget else None
        self._encoding, self._is_shuffled = model.encoding, samples.times is not None
        # A graph for each of many dates may be too much to hold.
        held = len(groups) * (4 * model.encoding.width * graph.n_nodes + 100 * graph.n_edges)
        prepared = self._prepared
        if samples.times is None or held <= embedder.placement.budget:
            prepared = cache(prepared)
        self._steps = [(partial(prepared, seen), members) for seen, members in groups]

    def _prepared(self, seen: Callable[[], GraphRecord]) -> Any:
        on_host = self._encoding.on_host(seen(), self.device)
        return on_host if self._fanouts else on_host.whole()

    def __len__(self) -> int:
        return sum(self._count(members) for _, members in self._steps)

    def __iter__(self) -> Iterator[Labelled]:
        random = np.random.default_rng(int(randint(2**62, 1, device="cpu")))
        count = len(self._steps)
        for step in random.permutation(count) if self._is_shuffled else range(count):
            graph, members = self._steps[step][0](), self._steps[step][1]
            for samples in np.array_split(random.permutation(members), self._count(members)):
                ends = self._ends[:, samples]
                if self._fanouts is None:
                    yield self._labelled(graph, ends, samples)
                else:
                    seeds, places = np.unique(ends, return_inverse=True)
                    around = graph.around(seeds, self._fanouts, random.integers(2**62))
                    yield self._labelled(around, places.reshape(ends.shape), samples)

    def _count(self, members: np.ndarray) -> int:
        return math.ceil(len(members) / _NODES_PER_STEP) if self._fanouts else 1


def batches_of(
    samples: Samples, embedder: Embedder, codes: np.ndarray, weights: np.ndarray
) -> Batches:
    """Return the loader for a kind of sample."""
    cls: Callable[..., Batches] = GraphBatches if samples.kind == "graphs" else NodeBatches
    return cls(samples, embedder, codes, weights)


def trainable_encoder(samples: Samples, fitted: FittedModel) -> tuple[Encoder, int]:
    """Return a copy of the encoder, as it is trained on these samples, and its width."""
    encoder = copy.deepcopy(fitted.encoder).cpu()
    if samples.kind == "graphs":
        return encoder, fitted.width
    slices, is_read = fitted.encoding.slices, torch.ones(fitted.encoding.width, dtype=torch.bool)
    if "features" in slices and "communities" in slices:
        # Coordinates tell every node apart, and the layers would memorise labels by them.
        is_read[slices["communities"]] = False
    return ResidualEncoder(encoder, is_read, fitted.width, _LAYERS_ON_NODES), WIDTH
