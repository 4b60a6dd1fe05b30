"""One file for each method: its parameters and its parts."""

from skgcl._estimators import GraphTransformer
from skgcl._methods._barlow_twins import BarlowTwins
from skgcl._methods._bgrl import BGRL
from skgcl._methods._ccassg import CCASSG
from skgcl._methods._dgi import DGI
from skgcl._methods._gca import GCA
from skgcl._methods._gcl import GCL
from skgcl._methods._grace import GRACE
from skgcl._methods._graphcl import GraphCL
from skgcl._methods._graphmae import GraphMAE
from skgcl._methods._infograph import InfoGraph
from skgcl._methods._mvgrl import MVGRL, DiffusionPair
from skgcl._methods._propagation import FeaturePropagation
from skgcl._methods._spectral import SpectralFeatures
from skgcl._methods._vicreg import VICReg
from skgcl._methods._weisfeiler_lehman import WeisfeilerLehman
from skgcl._storage import estimator_record
from skgcl._utils.catalog import ESTIMATOR_NAMES, short_name

BT = BarlowTwins
ESTIMATORS: tuple[type[GraphTransformer], ...] = tuple(globals()[name] for name in ESTIMATOR_NAMES)
for _cls in ESTIMATORS:
    estimator_record(_cls)


def find_estimator(name: str) -> type[GraphTransformer]:
    """Look an estimator up by its name, in any case."""
    known = {cls.__name__.lower(): cls for cls in ESTIMATORS}
    if short_name(name) not in known:
        raise ValueError(f"No estimator is called {name!r}. Choose from {sorted(ESTIMATOR_NAMES)}.")
    return known[short_name(name)]
