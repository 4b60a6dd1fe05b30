"""Edges and their weights, as an encoder gets them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from skgcl._features._relations import Relations
from skgcl._graph import GraphRecord, memoized, reweighted
from skgcl._storage import record


@record
@dataclass(eq=False)
class WeightScaling:
    """Divides by the median weight, and compresses what lies above or below it by a logarithm."""

    median: float

    @classmethod
    def learn(cls, graph: GraphRecord) -> Self:
        """Learn from the training graph."""
        if not graph.is_weighted or not (weights := graph.edge_weight[graph.edge_weight > 0]).size:
            return cls(1.0)
        return cls(float(np.median(weights.astype(np.float64))))

    def transform(self, graph: GraphRecord) -> GraphRecord:
        """Return the graph with its weights r times the median at ``1 + log r``, or its inverse."""
        if self.median == 1 and not graph.is_weighted:
            return graph
        return reweighted(graph, self._scaled(graph), ("scaled weights", self.median))

    @memoized(lambda self: self.median)
    def _scaled(self, graph: GraphRecord) -> np.ndarray:
        with np.errstate(divide="ignore"):  # A weight of 0 stays 0.
            logs = np.log(graph.edge_weight.astype(np.float64) / self.median)
        return ((1 + np.abs(logs)) ** np.sign(logs)).astype(np.float32)


@record
@dataclass(frozen=True, eq=False)
class EdgeWeighting:
    """Keeps any kinds of edge apart, and then rescales the weights."""

    relations: Relations | None = None
    scaling: WeightScaling | None = None

    @classmethod
    def learn(cls, graph: GraphRecord, edge_scaling: str | None, relations: bool) -> Self:
        """Learn from the training graph."""
        unscaled = cls(Relations.learn(graph) if relations else None)
        scaling = WeightScaling.learn(unscaled.transform(graph)) if edge_scaling else None
        return replace(unscaled, scaling=scaling)

    def transform(self, graph: GraphRecord) -> GraphRecord:
        """Return the graph that messages pass along."""
        if self.relations is not None:
            graph = self.relations.transform(graph)
        elif graph.is_signed:
            graph = reweighted(graph, np.abs(graph.edge_weight), "absolute")
        return graph if self.scaling is None else self.scaling.transform(graph)

    @property
    def kept_apart(self) -> Relations:
        """The relations, for the blocks that cannot do without."""
        if self.relations is None:
            raise ValueError("Summaries of events need the relations that they were learnt with.")
        return self.relations

    def edge_scales(self, graph: GraphRecord) -> tuple[np.ndarray, np.ndarray] | None:
        """Return rows of scales, and the row of each edge of :meth:`transform`, if kinds differ."""
        return None if self.relations is None else self.relations.edge_scales(graph)
