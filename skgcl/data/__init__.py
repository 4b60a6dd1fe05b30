"""Graphs as scikit-learn samples, and as tensors for the torch parts."""

from skgcl.data._batch import GraphBatch
from skgcl.data._graph import Graph
from skgcl.data._graphs import Graphs
from skgcl.data._loader import GraphLoader
from skgcl.data._nodes import Nodes

__all__ = ["Graph", "GraphBatch", "GraphLoader", "Graphs", "Nodes"]
