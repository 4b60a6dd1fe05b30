"""The block of recent behaviour."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.utils.extmath import randomized_svd

from skgcl._columns import Columns
from skgcl._features import (
    PARTNER_LENGTH,
    EdgeWeighting,
    FeatureInput,
    InputBlock,
    ProfileInput,
    Recency,
    RecencyInput,
)
from skgcl._graph import GraphRecord
from skgcl._output._blocks import PlainBlock, Source
from skgcl._storage import record
from skgcl._tensors import ColumnSource
from skgcl._utils.typing import Rows

_FEATURE_WIDTH = 32
# Beside the summaries, their absolute values let a linear model find risk at both extremes.
_ABSOLUTE_SCALE = np.float32(0.75)
_ROWS_TO_LEARN_FROM = 2**13


@record
@dataclass(eq=False, kw_only=True)
class RecencyBlock(PlainBlock):
    """What each node and its partners have done lately, and those partners' features."""

    half_lives: Sequence[Any]
    recency: Recency | None = None
    """None if the encoding holds it."""
    narrowing: np.ndarray | None = None
    """Maps the features, with a 1 after them, to what is averaged over partners."""

    def fit(self, source: Source) -> Self:
        graph, weighting = source.samples.graph, source.encoding.weighting
        if source.encoding.find(RecencyInput) is None:
            profiles = source.find(ProfileInput).profiles
            self.recency = Recency.learn(graph, weighting.kept_apart, profiles, self.half_lives)
        if (features := source.encoding.find(FeatureInput)) is None or not features.width:
            return self
        some = np.arange(0, graph.n_nodes, graph.n_nodes // _ROWS_TO_LEARN_FROM + 1)
        matrix = features.source(graph, weighting)(some).matrix
        axes = randomized_svd(matrix, min(_FEATURE_WIDTH, *matrix.shape), random_state=0)[2].T
        self.narrowing = np.vstack([axes, -(matrix @ axes).mean(axis=0)], dtype=np.float32)
        means = self.input(source).of_partners(graph, weighting)[some]
        self.narrowing *= PARTNER_LENGTH / max(float(np.sqrt(means.var(axis=0).sum())), 1e-3)
        return self

    def input(self, source: Source) -> "_Summaries":
        recency = self.recency or source.find(RecencyInput).recency
        return _Summaries(recency, source.encoding.find(FeatureInput), self.narrowing)


@dataclass(frozen=True, eq=False)
class _Summaries(InputBlock):
    name = "recency"

    recency: Recency
    features: FeatureInput | None
    narrowing: np.ndarray | None

    @property
    def width(self) -> int:
        n_features = 0 if self.narrowing is None else self.narrowing.shape[1]
        return self.recency.width + self.recency.own_width + self.recency.n_roles * n_features

    def of_partners(self, graph: GraphRecord, weighting: EdgeWeighting) -> np.ndarray:
        if self.features is None or self.narrowing is None:
            return np.zeros((graph.n_nodes, 0), np.float32)
        matrix = self.features.source(graph, weighting)(slice(None)).matrix
        narrowed = matrix @ self.narrowing[:-1] + self.narrowing[-1]
        return self.recency.of_partners(graph, weighting.kept_apart, narrowed)

    def source(self, graph: GraphRecord, weighting: EdgeWeighting) -> ColumnSource:
        summaries = self.recency.rows(graph, weighting.kept_apart)
        features = self.of_partners(graph, weighting)

        def columns(rows: Rows) -> Columns:
            extremes = _ABSOLUTE_SCALE * np.abs(summaries[rows, : self.recency.own_width])
            return Columns(np.hstack([summaries[rows], extremes, features[rows]], dtype=np.float32))

        return columns
