"""Graphs as scikit-learn samples, and as tensors for the torch parts."""

from skgcl._graph import Graph, Graphs, Nodes, Pairs
from skgcl._tensors import GraphBatch, GraphLoader

__all__ = ["Graph", "GraphBatch", "GraphLoader", "Graphs", "Nodes", "Pairs"]
