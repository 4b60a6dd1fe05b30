"""scikit-learn's own objects in a model file, without pickle."""

import copy
import importlib
import inspect
import io
import json
import sys
import zipfile
from collections.abc import Callable, Collection
from functools import partial
from typing import Any

import numpy as np
from sklearn.preprocessing import FunctionTransformer

from skgcl._storage._records import OwnCode, Unstorable
from skgcl._storage._soundness import check_soundness
from skgcl._storage._trust import audit
from skgcl._utils.sklearn_compat import without_owner

_SLOT = "skgcl part"


def to_skops(
    value: object, needs_slot: Callable[[object], bool], trusted: Collection[str]
) -> tuple[np.ndarray, list[Any]]:
    """Return an object's bytes, and the parts of it that leave a slot each."""
    import skops.io

    parts: list[object] = []
    nameless: set[str] = set()

    def stand_in(each: object) -> object:
        if inspect.isgenerator(each):
            raise Unstorable("a generator. For cv=, pass the splitter or a list of its splits")
        if not needs_slot(each):
            nameless.update(_false_names(each))
            return without_owner(each)
        parts.append(each)
        return FunctionTransformer(kw_args={_SLOT: len(parts) - 1})

    try:
        content = skops.io.dumps(_replaced(value, stand_in))
        vouched = audit(_schema(content), [*trusted, *nameless])
        if lost := nameless.intersection(map(".".join, vouched)):
            raise Unstorable(
                f"{min(lost)}, which cannot be found again by that name. Define it with def or "
                "class at the top of a module"
            )
        if vouched:  # Of a user's classes, skops may write only half.
            _loads(content)
    except OwnCode:
        raise
    except Exception as error:
        cause = "something in it refers to itself" if isinstance(error, RecursionError) else error
        raise Unstorable(
            f"this {type(value).__name__} ({cause}). Store it with joblib.dump"
        ) from error
    return np.frombuffer(content, np.uint8), parts


def from_skops(content: np.ndarray, parts: list[Any], trusted: Collection[str]) -> Any:
    """Rebuild an object, of none but trusted types."""

    def part(each: object) -> object:
        match each:
            case FunctionTransformer(kw_args=dict(arguments)) if _SLOT in arguments:
                return parts[arguments[_SLOT]]
        return each

    for module, name in audit(_schema(content.tobytes()), trusted):
        try:
            getattr(importlib.import_module(module), name)
        except (AttributeError, ImportError) as error:
            raise ImportError(
                f"This model needs {module}.{name}, which cannot be found here ({error}). Define "
                "or install it before load."
            ) from None
    check_soundness(value := _loads(content.tobytes()))
    return _replaced(value, part)


def _loads(audited: bytes) -> object:
    import skops.io

    # The audit is stricter than skops' own, so what skops still doubts has passed it.
    return skops.io.loads(audited, trusted=skops.io.get_untrusted_types(data=audited))


def _false_names(value: object) -> list[str]:
    """Return the name that skops would store, if it stands for something else or for nothing."""
    named = value if inspect.isfunction(value) or inspect.isclass(value) else type(value)
    # Compiled classes are often not under their names, and skops knows those that it takes.
    if not inspect.isfunction(named) and named.__qualname__ == named.__name__:
        return []
    found = getattr(sys.modules.get(named.__module__), named.__name__, None)
    return [] if found is named else [f"{named.__module__}.{named.__name__}"]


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
        items = {"func": value.func, "args": value.args, "keywords": value.keywords}
    else:
        items = {} if isinstance(value, type) else dict(getattr(value, "__dict__", {}))
    changed = {key: new for key, item in items.items() if (new := visit(item)) is not item}
    if not changed:
        return value
    items |= changed
    if isinstance(value, tuple):
        return getattr(type(value), "_make", tuple)(items.values())
    if isinstance(value, partial):
        return partial(items["func"], *items["args"], **items["keywords"])
    cells: Any
    if isinstance(value, np.ndarray):
        cells = np.asarray(twin := value.copy())
    else:
        twin = copy.copy(value)
        cells = twin if isinstance(twin, dict | list) else vars(twin)
    for key, new in changed.items():
        cells[key] = new
    return twin
