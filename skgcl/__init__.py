"""Graph contrastive learning as scikit-learn estimators."""

from skgcl._estimators._bgrl import BGRL
from skgcl._estimators._dgi import DGI
from skgcl._estimators._grace import GRACE
from skgcl._estimators._graphcl import GraphCL
from skgcl._estimators._mvgrl import MVGRL
from skgcl._estimators._within import BarlowTwins, VICReg
from skgcl._version import __version__
from skgcl.data import Graph, Nodes

BT = BarlowTwins

__all__ = [
    "BGRL",
    "BT",
    "DGI",
    "GRACE",
    "MVGRL",
    "BarlowTwins",
    "Graph",
    "GraphCL",
    "Nodes",
    "VICReg",
    "__version__",
]
