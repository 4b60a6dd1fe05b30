"""The modules that released pickles name, as stand-ins that find each class where it now lives."""

import importlib
import sys
import types

_MOVED = [
    ("data", "_arrays._{}", "categories table"),
    ("data", "_graphs._{}", "graph graphs nodes packed"),
    ("data", "_tensors._{}", "batch edges features loader sparse"),
    ("data", "_utils.{}", "cache"),
    ("_estimators", "_methods", "bgrl dgi gcl grace graphcl mvgrl propagation within"),
    ("_estimators", "_embedding._{}", "fitted smoothing"),
    ("_estimators", "_embedding._scaling", "output"),
    ("_estimators", "_embedding._format_1", "blend"),
    ("_estimators", "nn._own", "own_encoder"),
]


def _stand_in(old: str, new: str) -> types.ModuleType:
    def find(name: str) -> object:
        if name.startswith("_"):  # Tools ask every module for such names, and must import nothing.
            raise AttributeError(name)
        return getattr(importlib.import_module(new), name)

    module = types.ModuleType(old)
    vars(module)["__getattr__"] = find
    return module


for _package, _home, _names in _MOVED:
    for _name in _names.split():
        _path = f"skgcl.{_package}._{_name}"
        sys.modules[_path] = _stand_in(_path, f"skgcl.{_home.format(_name)}")
sys.modules["skgcl._cache"] = _stand_in("skgcl._cache", "skgcl._utils.cache")
