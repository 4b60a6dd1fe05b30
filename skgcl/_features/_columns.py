"""The encoding of any form of features: a matrix, a table, or one of those for each type."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy.sparse as sp

from skgcl._columns import ByType, Columns, ColumnSet, Table, Values, WithFallback, split_fallback
from skgcl._features._matrix import MatrixEncoding
from skgcl._features._table import TableEncoding, side_by_side
from skgcl._storage import record
from skgcl._tensors import ColumnSource
from skgcl._utils.messages import warn
from skgcl._utils.typing import Rows, TextEncoder

_ROWS_FOR_A_LENGTH = 2**13
_DENSE_UP_TO = 512


def learn_columns(
    values: Values | ByType,
    scaling: str | None,
    categorical: bool,
    text_encoder: TextEncoder,
    may_be_wide: bool = True,
) -> "ColumnEncoding":
    """Learn from the training rows."""
    if isinstance(values, ByType):
        return TypedEncoding.learn(values, scaling, text_encoder)
    if isinstance(values, Table):
        return TableEncoding.learn(values, scaling, text_encoder, may_be_wide)
    return MatrixEncoding.learn(values, scaling, categorical)


def column_source(encoding: "ColumnEncoding", values: Any) -> ColumnSource:
    """Encode a matrix, which may be mapped, as rows are asked for, and a table all at once."""
    if isinstance(encoding, TypedEncoding):
        return encoding.source(values)
    if isinstance(values, Table) or isinstance(encoding, TableEncoding):
        matrix, groups = encoding.transform(values)
        return lambda rows: Columns(matrix if isinstance(rows, slice) else matrix[rows], groups)
    return lambda rows: encoding.transform(values if isinstance(rows, slice) else values[rows])


def typical_length(encoding: "ColumnEncoding", values: Any) -> float:
    """Return the root mean square of the encoded rows' lengths, or 1 if that is 0."""
    some = values[:: values.shape[0] // _ROWS_FOR_A_LENGTH + 1]
    square = (column_source(encoding, some)(slice(None)).matrix ** 2).sum() / some.shape[0]
    return float(np.sqrt(square or 1))


@record
@dataclass(eq=False)
class TypedEncoding:
    """Each type's columns, side by side. A node has a row of about length 1 in its own type's."""

    parts: dict[str, MatrixEncoding | TableEncoding]
    scales: dict[str, float]

    @classmethod
    def learn(cls, values: ByType, scaling: str | None, text_encoder: TextEncoder) -> Self:
        """Learn from the training rows."""
        parts: dict[str, Any] = {}
        scales = {}
        for name, _, part in sorted(values.each()):
            if (part := split_fallback(part)[0]) is not None and part.shape[1]:
                parts[name] = learn_columns(part, scaling, False, text_encoder)
                scales[name] = 1 / typical_length(parts[name], part)
        return cls(parts, scales)

    @property
    def scaling(self) -> str | None:
        """The scaling of the first type's first numbers."""
        return next((part.scaling for part in self.parts.values()), None)

    @property
    def width(self) -> int:
        """The number of columns after encoding."""
        return sum(part.width for part in self.parts.values())

    def check(self, values: object, noun: str, user: str) -> None:
        """Require each type's columns that were learnt from, and warn of any others."""
        if not isinstance(values, ByType):
            raise ValueError(
                f"X has no {noun} by type, but {user} was fitted on those of {list(self.parts)}. "
                "Give it the same tables of nodes as in fit."
            )
        for name, _, part in values.each():
            if name in self.parts:
                self.parts[name].check(part, f"{noun} of {name!r}", user)
            elif part is not None and part.shape[1]:
                warn(f"The {noun} of {name!r} are not used, since fit did not see them.")

    def source(self, values: ByType) -> ColumnSource:
        """Return the rows of any nodes."""
        own = dict(zip(values.names, values.parts, strict=True))
        present = [name for name in self.parts if own.get(name) is not None]
        sources = {name: column_source(self.parts[name], own[name]) for name in present}

        def columns(rows: Rows) -> Columns:
            codes, places = values.codes[rows], values.rows[rows]
            blocks: list[Any] = []
            for name, part in self.parts.items():
                chosen = np.flatnonzero(codes == (values.names.index(name) if name in own else -1))
                if not len(chosen):
                    empty = np.zeros if self.width <= _DENSE_UP_TO else sp.csr_array
                    blocks.append(empty((len(codes), part.width), dtype=np.float32))
                    continue
                matrix = sources[name](places[chosen]).matrix
                scales = np.full(len(chosen), self.scales[name], np.float32)
                spread = sp.csr_array(
                    (scales, (chosen, np.arange(len(chosen)))), (len(codes), len(chosen))
                )
                blocks.append(
                    spread @ (matrix if self.width <= _DENSE_UP_TO else sp.csr_array(matrix))
                )
            return Columns(side_by_side(blocks))

        return columns


ColumnEncoding = MatrixEncoding | TableEncoding | TypedEncoding


def as_learnt(encoding: ColumnEncoding | None, columns: ColumnSet) -> Any:
    """Offer an encoding the columns that say nothing today, if it may have a use for them."""
    if (fallback := columns.fallback) is None:
        return columns.values
    if isinstance(encoding, MatrixEncoding):
        return fallback if fallback.shape[1] == encoding.n_columns else columns.values
    return WithFallback(columns.values, fallback)
