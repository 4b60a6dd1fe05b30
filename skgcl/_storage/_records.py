"""The registry of all that a model file can hold.

A record's name and fields are the file's format. Changing one takes a higher format number, and a
builder for the old form in ``_migrations``.
"""

import dataclasses
import importlib
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import torch
from torch import nn

from skgcl._utils.part import check_range
from skgcl.nn._internal import constructor_arguments

C = TypeVar("C", bound=type)

# Importing these registers their records.
_PACKAGES = ("_storage._builtin", "_methods", "_tasks", "evaluation", "preprocessing")
_MAX_LAYERS = 1000


class OwnCode(ValueError):
    """Something that only a user's own code can rebuild."""


class Unstorable(OwnCode):
    """Something that no model file can hold, with what to do about it."""


class Choices(dict[str, Any]):
    """Settings that only training needs. Those that hold a user's own code are left out."""


class Record(NamedTuple):
    """How one class is taken apart, and built again from the same names."""

    cls: type
    fields_of: Callable[[Any], dict[str, Any]]
    build: Callable[..., Any]


_RECORDS: dict[str, Record] = {}
_NAMES: dict[type, str] = {}
_OPEN_BASES: list[type] = []


def register(
    cls: type, fields_of: Callable[[Any], dict[str, Any]], build: Callable[..., Any], name: str = ""
) -> None:
    """Let a file hold instances of exactly this class, under its name or another."""
    if (name := name or cls.__name__) in _RECORDS:
        raise RuntimeError(f"Two records are named {name}.")
    _RECORDS[name], _NAMES[cls] = Record(cls, fields_of, build), name


def record(cls: C) -> C:
    """Register a dataclass by its fields."""
    names = [field.name for field in dataclasses.fields(cls)]
    register(cls, lambda value: {name: getattr(value, name) for name in names}, cls)
    return cls


def network_record(cls: C) -> C:
    """Register a module by its constructor's arguments. Its weights are stored beside them."""

    def build(**arguments: Any) -> nn.Module:
        check_range("n_layers", arguments.get("n_layers", 1), 1, _MAX_LAYERS)
        with torch.device("meta"):  # So that no width in a header claims memory or random numbers.
            return cls(**arguments)

    register(cls, constructor_arguments, build)
    return cls


def estimator_record(cls: C) -> C:
    """Register an estimator by its parameters.

    Its ``__skgcl_state__()`` returns what a fit has learnt, or nothing before one, and
    ``__skgcl_restore__(**state)`` makes it fitted again.
    """
    register(cls, lambda estimator: estimator.get_params(deep=False), cls)
    return cls


def allow_subclasses(cls: C) -> C:
    """Let a file name a user's subclass of this estimator."""
    _OPEN_BASES.append(cls)
    return cls


def is_allowed_subclass(value: object) -> bool:
    """Tell whether an estimator is of a class that :func:`find_subclass` can find."""
    return isinstance(value, tuple(_OPEN_BASES))


def find_subclass(module: str, name: str) -> type:
    """Find a user's estimator among the classes that exist, importing nothing."""
    classes = list(_OPEN_BASES)
    for cls in classes:
        classes += cls.__subclasses__()
    own = [c for c in classes if c.__qualname__ == name and not c.__module__.startswith("skgcl.")]
    if not own:
        raise ImportError(f"This model is of your own class {module}.{name}. Import that first.")
    # A script's classes are in __main__ when it is run, and under its name when it is imported.
    return ([cls for cls in own if cls.__module__ == module] or own)[-1]


def all_records() -> dict[str, Record]:
    """Return the whole registry, by name."""
    for package in _PACKAGES:
        importlib.import_module(f"skgcl.{package}")
    return _RECORDS


def name_of(value: object) -> str | None:
    """Return the name of a value's record, if it has one."""
    return _NAMES.get(type(value))
