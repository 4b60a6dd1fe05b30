"""scikit-learn's own estimators in a model file, without pickle."""

import copy
import io
import pickle
import re
from collections.abc import Callable, Collection
from typing import Any

import numpy as np
from sklearn.preprocessing import FunctionTransformer

_SLOT = "skgcl part"
# Beyond skops' own list: what scikit-learn's fitted estimators keep their numbers in.
_ALSO_TRUSTED = re.compile(
    r"numpy\.dtype|skgcl\.evaluation\._logistic\.TorchLogisticRegression"
    r"|sklearn\.(?!datasets|externals|utils\.parallel)[\w.]*\._?[A-Z]\w+"
    r"|_loss\.Cy\w+"  # scikit-learn 1.6 leaves its own name out of these.
)


class OwnCode(ValueError):
    """Something that only a user's own code can rebuild."""


def to_skops(estimator: Any, trusted: Collection[str]) -> tuple[np.ndarray, list[Any]]:
    """Return an estimator's bytes, and the objects of skgcl's in it, which leave a slot each."""
    import skops.io

    def is_ours(value: Any) -> bool:
        modules = (cls.__module__ for cls in type(value).__mro__)
        is_plain = _ALSO_TRUSTED.fullmatch(f"{type(value).__module__}.{type(value).__name__}")
        return not is_plain and any(module.startswith("skgcl.") for module in modules)

    parts = _find(estimator, is_ours)
    slots = {id(each): FunctionTransformer(kw_args={_SLOT: n}) for n, each in enumerate(parts)}
    try:
        content = skops.io.dumps(copy.deepcopy(estimator, slots))
    except (TypeError, skops.io.exceptions.UnsupportedTypeException) as error:
        raise OwnCode(f"{type(estimator).__name__} ({error})") from None
    if untrusted := [name for name in _needed(content) if not _is_trusted(name, trusted)]:
        raise OwnCode(untrusted[0])
    return np.frombuffer(content, np.uint8), parts


def from_skops(content: np.ndarray, parts: list[Any], trusted: Collection[str] = ()) -> Any:
    """Rebuild an estimator, of none but trusted types."""
    import skops.io

    needed = _needed(content.tobytes())
    if untrusted := [name for name in needed if not _is_trusted(name, trusted)]:
        raise OwnCode(untrusted[0])
    estimator = skops.io.loads(content.tobytes(), trusted=needed)
    slots = _find(
        estimator, lambda each: type(each) is FunctionTransformer and _SLOT in (each.kw_args or ())
    )
    return copy.deepcopy(estimator, {id(slot): parts[slot.kw_args[_SLOT]] for slot in slots})


def _needed(content: bytes) -> list[str]:
    import skops.io

    return skops.io.get_untrusted_types(data=content)


def _is_trusted(name: str, trusted: Collection[str]) -> bool:
    return name in trusted or _ALSO_TRUSTED.fullmatch(name) is not None


def _find(root: Any, is_wanted: Callable[[Any], bool]) -> list[Any]:
    """Walk through all that an object holds. The pickler only does the walking."""
    found = {}

    class Walker(pickle.Pickler):
        def persistent_id(self, value: Any) -> int | None:
            if is_wanted(value):
                found[id(value)] = value
            return 0 if id(value) in found else None

        def reducer_override(self, value: Any) -> Any:
            # A class or function that has no importable name must not end the walk.
            is_local = "<" in getattr(value, "__qualname__", "")
            return (type, (0,)) if is_local else NotImplemented

    Walker(io.BytesIO()).dump(root)
    return list(found.values())
