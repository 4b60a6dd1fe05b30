"""Transformers that turn other data into graphs."""

from skgcl.preprocessing._knn import KNNGraph, row_keys as _row_keys
from skgcl.preprocessing._molecules import read_smiles as _read_smiles
from skgcl.preprocessing._ogb import import_ogb as _import_ogb
from skgcl.preprocessing._smiles import SmilesToGraph

__all__ = ["KNNGraph", "SmilesToGraph"]
