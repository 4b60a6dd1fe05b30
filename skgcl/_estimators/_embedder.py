"""A fitted estimator, as all that builds on one sees it."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np

from skgcl._columns import Matrix
from skgcl._features import FeatureInput
from skgcl._graph import GraphRecord
from skgcl._output import BlockRows, FittedModel, embed_dated_pairs, embed_pairs
from skgcl._reuse import RowCache
from skgcl._samples import (
    NodeSamples,
    PairSamples,
    Placement,
    Samples,
    as_samples,
    explaining_memory,
)
from skgcl.data import Nodes
from skgcl.preprocessing import KNNGraph

T = TypeVar("T")

MEMORY_ADVICE = "Lower memory_budget, or transform fewer samples at a time."


@dataclass(frozen=True)
class Embedder:
    """Turns X into checked samples, and samples into rows."""

    name: str
    """The estimator's, for messages."""
    model: FittedModel
    placement: Placement
    table: KNNGraph | None = None
    """What links a table's rows, if the fit was on one."""
    max_kept_bytes: float = 0
    known: BlockRows | None = None
    """In ``fit_transform``, what the fit has left of the rows of all nodes or all graphs."""

    def samples(self, X: object) -> Samples:
        """Convert X, and require it to be like the input of the fit."""
        samples = as_samples(X, self._link_rows)
        self._check(samples)
        return samples

    def embed(self, samples: Samples, may_keep: bool = False) -> np.ndarray:
        """Return a row for each sample. `may_keep` is for nodes that may be asked for again."""
        with explaining_memory(MEMORY_ADVICE):
            if samples.times is not None:
                return self._cache(samples.graph).of_dated(samples, self._embed_dated)
            if isinstance(samples, PairSamples):
                cache = self._cache(samples.graph)
                if self.model.is_dated:  # Pairs without dates are then those of today.
                    return embed_dated_pairs(samples, self.model, cache.of_some)
                return embed_pairs(samples, self.model, cache.without_fold)
            if may_keep and isinstance(samples, NodeSamples):
                return self._cache(samples.graph).of_nodes(samples.positions, self.known)
            known = self.known if samples.kind == "graphs" else None
            return self.model.embed(samples.embeddable(), self.placement, known)

    def transform(self, X: object) -> tuple[Samples, np.ndarray]:
        """Convert and embed X. Nodes whose rows are kept are looked up, and need no new check."""
        samples = as_samples(X, self._link_rows)
        if isinstance(samples, NodeSamples) and samples.times is None:
            rows = self._cache(samples.graph).recall(samples.positions)
            if rows is not None:
                return samples, rows
        self._check(samples)
        return samples, self.embed(samples, may_keep=True)

    def all_rows(self, graph: GraphRecord) -> np.ndarray:
        """Check a graph, and return all its nodes' rows, which must not be changed."""
        self.model.check(graph, self.name)
        with explaining_memory(MEMORY_ADVICE):
            return self._cache(graph).of_all()

    def columns(self, graph: GraphRecord, nodes: np.ndarray) -> Matrix | None:
        """Return some nodes' own features as the encoder gets them, if they have any."""
        encoding = self.model.encoding
        for block in encoding.blocks:
            if isinstance(block, FeatureInput):
                matrix = block.source(graph, encoding.weighting)(nodes).matrix
                is_used = abs(matrix).sum(axis=0) > 0  # Other types' columns are not.
                return matrix[:, is_used].astype(np.float32) if is_used.any() else None
        return None

    def kept(
        self, graph: GraphRecord, key: Hashable, compute: Callable[[], T], is_shared: bool = True
    ) -> T:
        """Keep a result for this model's next answer, and if it `is_shared` for other models."""
        shared = partial(graph.cache.get, key, compute)
        return self._cache(graph).kept(key, shared if is_shared else compute)

    def _check(self, samples: Samples) -> None:
        self.model.check(samples.latest().graph, self.name)
        self.model.check_dates(samples, self.name)
        self.model.check_features(samples, self.name)

    def _embed_dated(self, samples: Samples) -> np.ndarray:
        rows = np.empty((len(samples), self.model.width), np.float32)
        for chosen, own in samples.by_date():
            # At an early date, most nodes have no event yet.
            rows[chosen] = self.embed(own.trimmed() if isinstance(own, NodeSamples) else own)
        return rows

    def _cache(self, graph: GraphRecord) -> RowCache:
        return RowCache(self.model, graph, self.placement, self.max_kept_bytes)

    def _link_rows(self, table: object) -> Nodes:
        if self.table is None:
            raise ValueError(
                f"{self.name} was fitted on graphs, but X is a {type(table).__name__}, which has "
                "no edges. Pass Nodes, a graph or a sequence of graphs."
            )
        return self.table.transform(table)
