"""Dealing with libraries that are slow to import, and that most programs do not need."""

import importlib
import sys
import warnings
from types import ModuleType


def is_a(value: object, *classes: str) -> bool:
    """Test for classes by their paths. No instance can exist until their module is imported."""
    paths = (path.rpartition(".") for path in classes)
    return any(isinstance(value, getattr(sys.modules.get(at), name, ())) for at, _, name in paths)


def import_pyg(module: str = "torch_geometric") -> ModuleType:
    """Import a module of PyG, without a warning that is meant for its own developers."""
    if module not in sys.modules:
        importlib.import_module("torch")  # Outside the block, which would undo its filters.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "`torch.jit.script` is deprecated")
            importlib.import_module(module)
    return importlib.import_module(module)
