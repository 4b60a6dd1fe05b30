"""Graph encoders and heads, as plain torch modules."""

from skgcl.nn._base import Carried as _Carried, Encoder
from skgcl.nn._encoders import ENCODERS as _ENCODERS, GAT, GCN, GIN, GINE, MLP, GraphSAGE
from skgcl.nn._heads import MLPHead
from skgcl.nn._layers import (
    ACTIVATIONS as _ACTIVATIONS,
    NORMS as _NORMS,
    Projection as _Projection,
    arguments_of as _arguments_of,
)
from skgcl.nn._own import (
    Resized as _Resized,
    adopt as _adopt,
    makes_edge_rows as _makes_edge_rows,
    reach as _reach,
    reads_edge_attr as _reads_edge_attr,
)
from skgcl.nn._pyg import PyGEncoder
from skgcl.nn._readout import READOUTS as _READOUTS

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
