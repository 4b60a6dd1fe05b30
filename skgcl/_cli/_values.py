"""Reading the values of flags. This imports nothing slow."""

import ast
import re
from argparse import ArgumentTypeError
from collections.abc import Callable
from typing import Any

_OUTER_COMMA = re.compile(r",(?![^(\[]*[)\]])")
_WORDS = {"true": True, "false": False, "none": None}


def comma_separated(text: str) -> list[str]:
    """Read a list of names."""
    return [name.strip() for name in text.split(",")]


def yes_or_no(text: str) -> bool:
    """Read a boolean."""
    if text.lower() not in ("yes", "no"):
        raise ArgumentTypeError(f"{text!r} is neither yes nor no")
    return text.lower() == "yes"


def for_table(convert: Callable[[str], Any]) -> Callable[[str], tuple[str | None, Any]]:
    """Return what reads a value that may name its table, as in ``edges=no``."""

    def parse(text: str) -> tuple[str | None, Any]:
        table, _, value = text.partition("=")
        if value and table[:1].isalpha():  # A separator may be "=>".
            return table.replace("-", "_"), convert(value)
        return None, convert(text)

    return parse


def assignment(text: str) -> tuple[str, Any]:
    """Read ``KEY=VALUE``, where the value is a Python literal, a list, or else a string."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not key or not equals:
        raise ArgumentTypeError(f"{text!r} is not of the form KEY=VALUE")
    return key, _value(value)


def _value(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError):
        if text.startswith("[") and text.endswith("]"):  # A shell may have taken the quotes.
            return [_value(item.strip()) for item in _OUTER_COMMA.split(text[1:-1])]
        return _WORDS.get(text.lower(), text)
