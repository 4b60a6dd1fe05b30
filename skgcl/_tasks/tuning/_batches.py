"""Labelled samples of each kind: their batches, and their rows from a network."""

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from skgcl._features import InputEncoding
from skgcl._graph import fold_of, without_fold
from skgcl._output import FittedModel, Source
from skgcl._samples import NodeSamples, PairSamples, Placement, Samples, bytes_to_train_whole
from skgcl._tasks.tuning._network import WIDTH, Labelled, ResidualEncoder
from skgcl._tensors import ALONE
from skgcl._utils.random import randint
from skgcl.data import Graph, GraphBatch
from skgcl.nn import Encoder
from skgcl.nn._internal import reach

_GRAPHS_PER_STEP = 64
_NODES_PER_STEP = 256
_LAYERS_ON_NODES = 6
_FANOUTS = (8, 3, 2)


def rows_of(
    body: Encoder, samples: Samples, encoding: InputEncoding, width: int, placement: Placement
) -> np.ndarray:
    """Return the rows of each sample's ends, of shape (n_ends, n_samples, width)."""
    source = Source(samples, encoding, body, width, placement)
    if not isinstance(samples, PairSamples):
        return source.run(body)[None]
    ends, rows = _ends_of(samples), None
    folds = fold_of(ends, samples.graph.n_nodes)
    for fold in np.unique(folds):
        nodes = _fold(samples.graph, int(fold)).nodes[ends[:, folds == fold].ravel()]
        own = source._replace(samples=NodeSamples.of(nodes)).run(body)
        rows = np.empty((*ends.shape, own.shape[1]), own.dtype) if rows is None else rows
        rows[:, folds == fold] = own.reshape(2, -1, own.shape[1])
    return np.asarray(rows)


def _ends_of(samples: NodeSamples) -> np.ndarray:
    if not isinstance(samples, PairSamples):
        return samples.nodes.positions[None]
    ends = samples.pairs.positions.T
    types = samples.graph._types.of_nodes(samples.graph.n_nodes)[ends]
    is_turned = (types[0] > types[1]) & (not samples.graph._is_directed)
    return np.where(is_turned, ends[::-1], ends)


def _fold(graph: Graph, fold: int) -> Graph:
    return graph._cache.get(
        ("fold", fold),
        lambda: without_fold(graph, fold),
        lambda part: 16 * part.n_edges + 512 * part.n_nodes,
    )


class Batches(ABC):
    """A loader for the trainer."""

    def __init__(self, codes: np.ndarray, weights: np.ndarray, placement: Placement) -> None:
        self.device = placement.device
        self._labels = [
            torch.tensor(each, dtype=torch.float32, device=placement.device)
            for each in (codes, weights / weights.mean())
        ]

    def _labelled(self, graph: GraphBatch, ends: np.ndarray | None, samples: Any) -> Labelled:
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
        self,
        samples: Samples,
        fitted: FittedModel,
        codes: np.ndarray,
        weights: np.ndarray,
        placement: Placement,
    ) -> None:
        super().__init__(codes, weights, placement)
        self._loader = samples.loader(fitted.encoding, placement, _GRAPHS_PER_STEP, None, ALONE)

    def __len__(self) -> int:
        return len(self._loader)

    def __iter__(self) -> Iterator[Labelled]:
        return (self._labelled(batch, None, batch.sample_index) for batch in self._loader)


class NodeBatches(Batches):
    """Nodes or pairs, on the whole graph if the budget holds it, and else on neighbourhoods.

    Pairs go fold by fold, each on a graph that lacks their own edges.
    """

    def __init__(
        self,
        samples: NodeSamples,
        fitted: FittedModel,
        codes: np.ndarray,
        weights: np.ndarray,
        placement: Placement,
    ) -> None:
        super().__init__(codes, weights, placement)
        graph, self._ends = samples.graph, _ends_of(samples)
        folds = (
            fold_of(self._ends, graph.n_nodes)
            if len(self._ends) == 2
            else np.zeros(len(codes), int)
        )
        n_hops = sum(map(reach, fitted.encoder.modules()))
        needs = bytes_to_train_whole(graph, fitted.encoder, fitted.width, n_hops) / 2
        self._fanouts = (*_FANOUTS, *[2] * n_hops) if needs > placement.budget else None
        self._steps: list[tuple[Any, np.ndarray]] = []
        for fold in np.unique(folds):
            seen = _fold(graph, int(fold)) if len(self._ends) == 2 else graph
            on_host, members = (
                fitted.encoding.on_host(seen, placement.device),
                np.flatnonzero(folds == fold),
            )
            self._steps.append((on_host if self._fanouts else on_host.whole(), members))

    def __len__(self) -> int:
        return sum(self._count(members) for _, members in self._steps)

    def __iter__(self) -> Iterator[Labelled]:
        random = np.random.default_rng(int(randint(2**62, 1, device="cpu")))
        for graph, members in self._steps:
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


def trainable_encoder(samples: Samples, fitted: FittedModel) -> tuple[Encoder, int]:
    """Return a copy of the encoder, as it is trained on these samples, and its width."""
    encoder = copy.deepcopy(fitted.encoder).cpu()
    if not isinstance(samples, NodeSamples):
        return encoder, fitted.width
    encoding, is_read = fitted.encoding, torch.ones(fitted.encoding.width, dtype=torch.bool)
    if encoding.nodes is not None and encoding.communities is not None:
        # Coordinates tell every node apart, and the layers would memorise labels by them.
        is_read[encoding.nodes.width :][: len(encoding.communities.signs)] = False
    return ResidualEncoder(encoder, is_read, fitted.width, _LAYERS_ON_NODES), WIDTH
