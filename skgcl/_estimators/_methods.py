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
from skgcl.data._reading._names import plain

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


def find_estimator(name: str) -> type[GraphTransformer]:
    """Look an estimator up by its name, in any case."""
    known = {plain(cls.__name__): cls for cls in ESTIMATORS} | {"bt": BarlowTwins}
    if plain(name) not in known:
        names = sorted(cls.__name__ for cls in ESTIMATORS)
        raise ValueError(f"No estimator is called {name!r}. Choose from {names}.")
    return known[plain(name)]
