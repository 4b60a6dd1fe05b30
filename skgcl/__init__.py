"""Graph contrastive learning as scikit-learn estimators."""

import importlib
import typing

from skgcl._utils import legacy as _legacy
from skgcl._utils.catalog import ESTIMATOR_NAMES as _ESTIMATOR_NAMES
from skgcl._version import __version__

if typing.TYPE_CHECKING:
    from skgcl._methods import *
    from skgcl._storage import load, save
    from skgcl._tasks import FineTunedClassifier, FineTunedRegressor, LinkPredictor
    from skgcl.data import Graph, Graphs, Nodes, Pairs

_HOMES = dict.fromkeys(["Graph", "Graphs", "Nodes", "Pairs"], "data")
_HOMES |= {"load": "_storage", "LinkPredictor": "_tasks", "save": "_storage"}
_HOMES |= dict.fromkeys(["FineTunedClassifier", "FineTunedRegressor"], "_tasks")
__all__ = [*_ESTIMATOR_NAMES, "BT", *_HOMES, "__version__"]
_MODULES = (
    "augment base contrast data datasets evaluation exceptions inspection mining nn objectives "
    "preprocessing"
)


def __getattr__(name: str) -> typing.Any:
    # On first use, so that the command line starts without torch.
    if name in _MODULES.split():
        return importlib.import_module(f"skgcl.{name}")
    if name not in __all__:
        raise AttributeError(f"module 'skgcl' has no attribute {name!r}")
    return getattr(importlib.import_module(f"skgcl.{_HOMES.get(name, '_methods')}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
