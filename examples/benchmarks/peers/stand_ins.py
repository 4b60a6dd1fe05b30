"""Lets PyGCL be imported without the compiled packages that it names."""

import importlib
import sys
from importlib.machinery import ModuleSpec
from importlib.util import find_spec, module_from_spec
from types import ModuleType

from torch_geometric.utils import scatter

# Only scatter is ever called here, and PyG's does the same scatter_add as torch_scatter's.
_STAND_INS = {
    "dgl": {"DGLGraph": None},
    "torch_scatter": {"scatter": scatter},
    "torch_sparse": {"SparseTensor": None, "coalesce": None},
}


def import_pygcl() -> ModuleType:
    """Import PyGCL, and take the stand-ins away before anything else finds them."""
    missing = [name for name in _STAND_INS if find_spec(name) is None]
    for name in missing:
        sys.modules[name] = module_from_spec(ModuleSpec(name, None))
        vars(sys.modules[name]).update(_STAND_INS[name])
    try:
        return importlib.import_module("GCL")
    finally:
        for name in missing:
            del sys.modules[name]
