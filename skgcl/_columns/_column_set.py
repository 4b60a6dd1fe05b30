"""All columns of a graph's nodes, or of its edges, in whichever form they came."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from skgcl._columns._by_type import ByType
from skgcl._columns._fallback import WithFallback, split_fallback
from skgcl._columns._table import Kind, Table, Values
from skgcl._columns._validation import Matrix, check_features


class CSR(NamedTuple):
    """A sparse matrix as bare arrays.

    scipy's own can be altered in place and notes facts about itself as it is used, which would
    change a graph's hash.
    """

    data: np.ndarray
    indices: np.ndarray
    indptr: np.ndarray
    shape: tuple[int, int]

    @classmethod
    def of(cls, matrix: sp.csr_array) -> Self:
        """Share a matrix's arrays."""
        return cls(matrix.data, matrix.indices, matrix.indptr, matrix.shape)

    @property
    def matrix(self) -> sp.csr_array:
        """A new matrix on the same arrays."""
        return sp.csr_array(self[:3], shape=self.shape)


@dataclass(frozen=True, eq=False)
class ColumnSet:
    """A matrix, a table of named columns, one of those for each type of node, or nothing."""

    held: np.ndarray | CSR | Table | ByType | None = None
    fallback: Values | None = None
    """What only a fitted model may ask for: see :class:`WithFallback`."""
    are_codes: bool = False
    """Whether a matrix holds categories."""

    @classmethod
    def of(
        cls, values: Values | ByType | None, fallback: Values | None = None, are_codes: bool = False
    ) -> Self:
        """Hold values that have been checked."""
        is_matrix = isinstance(values, np.ndarray | sp.csr_array)
        if values is not None and not isinstance(values, ByType) and not values.shape[1]:
            values, is_matrix = None, False
        held = CSR.of(values) if isinstance(values, sp.csr_array) else values
        return cls(held, fallback, are_codes and is_matrix)

    @property
    def width(self) -> int:
        """The number of columns."""
        return 0 if self.held is None else self.held.shape[1]

    @property
    def values(self) -> Matrix | Table | ByType | None:
        """The columns that a new fit reads, or None if there are none."""
        if not self.width:
            return None
        return self.held.matrix if isinstance(self.held, CSR) else self.held

    @property
    def with_fallback(self) -> Matrix | Table | ByType | WithFallback | None:
        """The columns in both forms, if there are two."""
        if self.fallback is None:
            return self.values
        if self.held is None and isinstance(self.fallback, Table):
            return WithFallback(self.fallback.without(self.fallback.names), self.fallback)
        return WithFallback(self.values, self.fallback)

    @property
    def by_type(self) -> ByType | None:
        """The columns, if each type of node has its own."""
        return self.held if isinstance(self.held, ByType) else None

    @property
    def parts(self) -> dict[str, Values]:
        """The columns of each type that has any, or all of them under the name ""."""
        if not isinstance(self.held, ByType):
            return {"": self.values} if self.width else {}
        return {name: split_fallback(p)[0] for name, _, p in self.held.each() if p is not None}

    def describes(self, node_type: str) -> bool:
        """Tell whether the nodes of a type have any column."""
        values = self.parts.get(node_type, self.parts.get(""))
        return values is not None and values.shape[1] > 0

    @property
    def all_parts(self) -> dict[str, Values]:
        """As :attr:`parts`, but whole: also the rows and types that a subgraph has left out."""
        if (by_type := self.by_type) is None:
            return self.parts
        parts = zip(by_type.names, by_type.parts, strict=True)
        return {name: split_fallback(part)[0] for name, part in parts if part is not None}

    @property
    def tables(self) -> dict[str, Table]:
        """Those of :attr:`all_parts` that have named columns."""
        return {name: part for name, part in self.all_parts.items() if isinstance(part, Table)}

    @property
    def names(self) -> list[str] | None:
        """The columns' names, if they have any. Those of a type begin with its name."""
        if self.by_type is None:
            return _names_of(self.held)
        parts = self.parts.items()
        return [f"{n}: {own}" for n, p in parts for own in _names_of(p) or range(p.shape[1])]

    @property
    def kinds(self) -> dict[str, Kind]:
        """What each of a table's columns holds, by the same names."""
        return {
            f"{name}: {own}" if name else own: kind
            for name, table in self.tables.items()
            for own, kind in table.kinds.items()
        }

    def take(self, rows: np.ndarray, may_be_sparse: bool) -> ColumnSet:
        """Return some rows. If they `may_be_sparse`, mostly zeros become a sparse matrix."""
        fallback = None if self.fallback is None else self.fallback[rows]
        if self.held is None:
            return replace(self, fallback=fallback)
        taken = (self.held.matrix if isinstance(self.held, CSR) else self.held)[rows]
        if may_be_sparse and not isinstance(taken, Table | ByType):
            taken = check_features(taken)
        return self.of(taken, fallback, self.are_codes)

    def arrays(self) -> tuple[np.ndarray, ...]:
        """Return the arrays of a matrix or a table."""
        if isinstance(self.held, Table):
            return self.held.cells, *self.held.sparse_arrays
        if isinstance(self.held, CSR):
            return self.held[:3]
        return (self.held,) if isinstance(self.held, np.ndarray) else ()


def _names_of(values: object) -> list[str] | None:
    return [*values.names, *values.sparse_names] if isinstance(values, Table) else None
