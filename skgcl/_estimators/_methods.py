"""Every built-in estimator."""

from skgcl._estimators._bgrl import BGRL
from skgcl._estimators._dgi import DGI, InfoGraph
from skgcl._estimators._gcl import GCL
from skgcl._estimators._grace import GCA, GRACE
from skgcl._estimators._graphcl import GraphCL
from skgcl._estimators._mvgrl import MVGRL
from skgcl._estimators._propagation import FeaturePropagation
from skgcl._estimators._transformer import GraphTransformer
from skgcl._estimators._within import CCASSG, BarlowTwins, VICReg

ESTIMATORS: tuple[type[GraphTransformer], ...] = (
    BGRL,
    CCASSG,
    DGI,
    GCA,
    GCL,
    GRACE,
    MVGRL,
    BarlowTwins,
    FeaturePropagation,
    GraphCL,
    InfoGraph,
    VICReg,
)
