"""Transformers that turn other data into graphs."""

from skgcl.preprocessing._knn import KNNGraph
from skgcl.preprocessing._smiles import SmilesToGraph

__all__ = ["KNNGraph", "SmilesToGraph"]
