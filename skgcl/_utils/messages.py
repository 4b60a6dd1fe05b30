"""What every layer's errors and warnings share."""

import inspect
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from skgcl.exceptions import InputWarning, SkgclWarning

_IS_ENABLED = ContextVar("is_enabled", default=True)
_SAID: ContextVar[set[str] | None] = ContextVar("said", default=None)


def abridged(names: list[Any], limit: int = 12) -> str:
    """Spell a list, or the start of a long one."""
    more = f" and {len(names) - limit} more" if len(names) > limit else ""
    return f"{names[:limit]}{more}"


def warn(message: str, category: type[SkgclWarning] = InputWarning) -> None:
    """Warn at the caller's own line, however deep in skgcl the cause was found."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith(("skgcl.", "contextlib")):
        frame, level = frame.f_back, level + 1
    said = _SAID.get() or set()
    if _IS_ENABLED.get() and message not in said:
        said.add(message)
        warnings.warn(message, category, stacklevel=level)


@contextmanager
def each_once() -> Iterator[None]:
    """Give no warning twice within a block, whatever the process's filters say."""
    token = _SAID.set(_SAID.get() or {""})
    try:
        yield
    finally:
        _SAID.reset(token)


@contextmanager
def silenced() -> Iterator[None]:
    """Drop skgcl's own warnings in this thread, and leave the process's filters alone."""
    token = _IS_ENABLED.set(False)
    try:
        yield
    finally:
        _IS_ENABLED.reset(token)
