"""Edge weights in any unit."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from skgcl._storage import record
from skgcl.data import Graph


@record
@dataclass(eq=False)
class WeightScaling:
    """Divides by the median weight, and compresses what lies above or below it by a logarithm."""

    median: float

    @classmethod
    def learn(cls, graph: Graph) -> Self:
        """Learn from the training graph."""
        if _is_unweighted(graph) or not (weights := graph.edge_weight[graph.edge_weight > 0]).size:
            return cls(1.0)
        return cls(float(np.median(weights.astype(np.float64))))

    def transform(self, graph: Graph) -> Graph:
        """Return the graph with its weights r times the median at ``1 + log r``, or its inverse."""
        if self.median == 1 and _is_unweighted(graph):
            return graph
        key = ("scaled weights", self.median)

        def compute() -> np.ndarray:
            with np.errstate(divide="ignore"):  # A weight of 0 stays 0.
                logs = np.log(graph.edge_weight.astype(np.float64) / self.median)
            return ((1 + np.abs(logs)) ** np.sign(logs)).astype(np.float32)

        return graph._reweighted(graph._cache.get(key, compute, lambda each: each.nbytes), key)


def _is_unweighted(graph: Graph) -> bool:
    return graph._cache.get("unweighted", lambda: bool((graph.edge_weight == 1).all()), int)
