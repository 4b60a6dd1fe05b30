"""Transformers that turn other data into graphs."""

from skgcl.preprocessing._knn import KNNGraph

__all__ = ["KNNGraph"]
