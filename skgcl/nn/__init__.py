"""Graph encoders and heads, as plain torch modules."""

from skgcl.nn._base import Encoder
from skgcl.nn._encoders import GAT, GCN, GIN, GINE, MLP, GraphSAGE
from skgcl.nn._heads import MLPHead
from skgcl.nn._pyg import PyGEncoder

__all__ = [
    "GAT",
    "GCN",
    "GIN",
    "GINE",
    "MLP",
    "Encoder",
    "GraphSAGE",
    "MLPHead",
    "PyGEncoder",
]
