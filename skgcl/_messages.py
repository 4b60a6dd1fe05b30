"""What every layer's errors and warnings share."""

import inspect
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from skgcl.exceptions import InputWarning, SkgclWarning

_IS_HEARD = ContextVar("is_heard", default=True)


def abridged(names: list[Any], limit: int = 12) -> str:
    """Spell a list, or the start of a long one."""
    more = f" and {len(names) - limit} more" if len(names) > limit else ""
    return f"{names[:limit]}{more}"


def warn(message: str, category: type[SkgclWarning] = InputWarning) -> None:
    """Warn at the caller's own line, however deep in skgcl the cause was found."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith("skgcl."):
        frame, level = frame.f_back, level + 1
    if _IS_HEARD.get():
        warnings.warn(message, category, stacklevel=level)


@contextmanager
def unheard() -> Iterator[None]:
    """Drop skgcl's own warnings in this thread, and leave the process's filters alone."""
    token = _IS_HEARD.set(False)
    try:
        yield
    finally:
        _IS_HEARD.reset(token)
