"""Graph encoders, readouts and heads, as plain torch modules."""

from skgcl.nn._encoders import GCN, GIN, Encoder
from skgcl.nn._heads import MLPHead
from skgcl.nn._readout import Readout

__all__ = ["GCN", "GIN", "Encoder", "MLPHead", "Readout"]
