"""What a graph remembers of its tables, to read further rows in the same way."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

from skgcl._columns import EdgeType


@dataclass(frozen=True)
class Header:
    """One table's columns, and the options that name them as they were settled."""

    columns: tuple[str, ...]
    roles: dict[str, Any]


@dataclass(frozen=True)
class Headers:
    """Those of all tables."""

    edges: dict[EdgeType, Header]
    nodes: dict[Hashable, Header]
    """For the types that had a table."""
