"""Text that stays text when a spreadsheet opens the CSV file that holds it."""

import re

# A handle, a telephone number and a negative number begin like formulas, but call nothing.
_HARMLESS = r"@[\w.-]*(@[\w.-]+)?|\+[\d ()./-]*|[-+][\d.,]*([eE][-+]?\d+)?"
_FORMULA = re.compile(rf"'*\s*(?!({_HARMLESS})\Z)[-=+@]")


def escaped(text: str) -> str:
    """Put an apostrophe before what could compute."""
    return f"'{text}" if _FORMULA.match(text) else text


def unescaped(text: str) -> str:
    """Undo :func:`escaped`."""
    return text.removeprefix("'") if _FORMULA.match(text) else text


def escaped_header(text: str) -> str:
    """Escape a column's name. Some spreadsheets split it at semicolons."""
    return ";".join(map(escaped, text.split(";")))
