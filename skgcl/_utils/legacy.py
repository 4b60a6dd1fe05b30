"""The modules that released pickles name, as stand-ins that find each class where it now lives.

This runs with ``import skgcl``, so it imports nothing until a pickle asks.
"""

import importlib
import sys
import types

# A released package, where its modules' classes now are, and those modules.
_MOVED = [
    ("data", "_columns._{}", "categories table"),
    ("data", "_graph._{}", "graph graphs nodes packed"),
    ("data", "_tensors._{}", "batch edges features loader sparse"),
    ("data", "_utils.{}", "cache"),
    ("_estimators", "_methods", "bgrl dgi gcl grace graphcl mvgrl propagation within"),
    ("_estimators", "_output", "blend fitted output"),
    ("_estimators", "_output._{}", "smoothing"),
    ("_estimators", "nn._own", "own_encoder"),
    ("_arrays", "_columns", "by_type categories events spared table"),
    ("_graphs", "_graph._{}", "graph graphs nodes packed pairs"),
    ("_encoding", "_features", "colors columns communities graph matrix numbers profiles"),
    ("_encoding", "_features", "relations structure table text weights"),
    ("_embedding", "_output", "blocks fitted scaling substructures"),
    ("_embedding", "_output._{}", "smoothing"),
    ("_output", "_output", "kernels"),
    ("_links", "_tasks.links", "predictor scorer"),
    ("_tuning", "_tasks.tuning", "classifier network regressor targets tuned"),
]


def _stand_in(old: str, new: str) -> types.ModuleType:
    def find(name: str) -> type:
        if name.startswith("_"):  # Tools ask every module for such names, and must import nothing.
            raise AttributeError(name)
        return importlib.import_module("skgcl._storage").released_class(new, name)

    module = types.ModuleType(old)
    vars(module)["__getattr__"] = find
    return module


for _package, _home, _names in _MOVED:
    # Importing a module imports its package first.
    if _package not in ("data", "_estimators", "_output"):
        sys.modules[f"skgcl.{_package}"] = types.ModuleType(f"skgcl.{_package}")
        sys.modules[f"skgcl.{_package}"].__path__ = []
    for _name in _names.split():
        _path = f"skgcl.{_package}._{_name}"
        sys.modules[_path] = _stand_in(_path, f"skgcl.{_home.format(_name)}")
# cloudpickle stores a notebook's class by value, and so names what that class uses.
for _old, _new in [
    ("_cache", "_utils.cache"),
    ("_part", "_utils.part"),
    ("_loading", "_storage"),
    ("_estimators._saving", "_storage"),
]:
    sys.modules[f"skgcl.{_old}"] = _stand_in(f"skgcl.{_old}", f"skgcl.{_new}")
