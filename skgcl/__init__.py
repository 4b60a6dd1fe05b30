"""Graph contrastive learning as scikit-learn estimators."""

from skgcl import _imports as _imports  # First, since it has to be the one that imports PyG.
from skgcl._estimators._bgrl import BGRL
from skgcl._estimators._dgi import DGI, InfoGraph
from skgcl._estimators._gcl import GCL
from skgcl._estimators._grace import GCA, GRACE
from skgcl._estimators._graphcl import GraphCL
from skgcl._estimators._loading import load
from skgcl._estimators._mvgrl import MVGRL
from skgcl._estimators._propagation import FeaturePropagation
from skgcl._estimators._within import CCASSG, BarlowTwins, VICReg
from skgcl._version import __version__
from skgcl.data import Graph, Graphs, Nodes

BT = BarlowTwins

__all__ = [
    "BGRL",
    "BT",
    "CCASSG",
    "DGI",
    "GCA",
    "GCL",
    "GRACE",
    "MVGRL",
    "BarlowTwins",
    "FeaturePropagation",
    "Graph",
    "GraphCL",
    "Graphs",
    "InfoGraph",
    "Nodes",
    "VICReg",
    "__version__",
    "load",
]
