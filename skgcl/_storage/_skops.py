"""scikit-learn's own objects in a model file, without pickle."""

import copy
import io
import json
import zipfile
from collections.abc import Callable, Collection
from functools import partial
from typing import Any

import numpy as np
from sklearn.preprocessing import FunctionTransformer

from skgcl._storage._records import OwnCode
from skgcl._storage._soundness import check_soundness
from skgcl._storage._trust import audit
from skgcl._utils.sklearn_compat import without_owner

_SLOT = "skgcl part"


def to_skops(
    value: object, needs_slot: Callable[[object], bool], trusted: Collection[str]
) -> tuple[np.ndarray, list[Any]]:
    """Return an object's bytes, and the parts of it that leave a slot each."""
    import skops.io

    parts: list[Any] = []

    def stand_in(each: object) -> object:
        if not needs_slot(each):
            return without_owner(each)
        parts.append(each)
        return FunctionTransformer(kw_args={_SLOT: len(parts) - 1})

    try:
        content = skops.io.dumps(_replaced(value, stand_in))
        audit(_schema(content), trusted)
    except (RecursionError, TypeError, skops.io.exceptions.UnsupportedTypeException) as error:
        raise OwnCode(f"in this {type(value).__name__} ({error})") from None
    return np.frombuffer(content, np.uint8), parts


def from_skops(content: np.ndarray, parts: list[Any], trusted: Collection[str]) -> Any:
    """Rebuild an object, of none but trusted types."""
    import skops.io

    def part(each: object) -> object:
        match each:
            case FunctionTransformer(kw_args=dict(arguments)) if _SLOT in arguments:
                return parts[arguments[_SLOT]]
        return each

    audit(_schema(stored := content.tobytes()), trusted)
    # The audit is stricter than skops' own, so what skops still doubts has passed it.
    value = skops.io.loads(stored, trusted=skops.io.get_untrusted_types(data=stored))
    check_soundness(value)
    return _replaced(value, part)


def _schema(content: bytes) -> dict[str, Any]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return json.loads(archive.read("schema.json"))


def _replaced(root: object, replace: Callable[[Any], object]) -> Any:
    """Swap values anywhere in an object, copying only what holds one that is swapped."""
    done: dict[int, tuple[object, object]] = {}

    def visit(value: object) -> Any:
        if id(value) not in done:
            done[id(value)] = value, value  # Keeps the id taken, and ends any cycle.
            new = replace(value)
            done[id(value)] = value, _with_items(value, visit) if new is value else new
        return done[id(value)][1]

    return visit(root)


def _with_items(value: Any, visit: Callable[[Any], Any]) -> Any:
    if isinstance(value, dict):
        items = dict(value)
    elif isinstance(value, list | tuple):
        items = dict(enumerate(value))
    elif isinstance(value, np.ndarray):
        items = dict(np.ndenumerate(np.asarray(value))) if value.dtype == object else {}
    elif isinstance(value, partial):
        items = {"args": value.args, "keywords": value.keywords}
    else:
        items = {} if isinstance(value, type) else dict(getattr(value, "__dict__", {}))
    changed = {key: new for key, item in items.items() if (new := visit(item)) is not item}
    if not changed:
        return value
    items |= changed
    if isinstance(value, tuple):
        return getattr(type(value), "_make", tuple)(items.values())
    if isinstance(value, partial):
        return partial(value.func, *items["args"], **items["keywords"])
    cells: Any
    if isinstance(value, np.ndarray):
        cells = np.asarray(twin := value.copy())
    else:
        twin = copy.copy(value)
        cells = twin if isinstance(twin, dict | list) else vars(twin)
    for key, new in changed.items():
        cells[key] = new
    return twin
