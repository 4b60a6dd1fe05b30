"""The command line of a benchmark that has named cases."""

import argparse
from collections.abc import Collection
from pathlib import Path


def chosen_cases(docstring: str, cases: Collection[str]) -> tuple[Path, list[str]]:
    """Parse ``DIR [CASE ...]``, in which no case means all."""
    parser = argparse.ArgumentParser(description=docstring.splitlines()[0])
    parser.add_argument("home", type=Path, metavar="DIR")
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(cases))
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.cases if name not in cases]:
        parser.error(f"unknown cases {unknown}")
    return arguments.home, arguments.cases or list(cases)
