"""The index arithmetic that takes some graphs out of packed arrays."""

from typing import NamedTuple

import numpy as np
from torch import Tensor

from skgcl.data._sparse import Pattern, SparseMatrix


class Cut(NamedTuple):
    """Some graphs' node ranges on the host, and the same nodes one by one on the device.

    Sizes come from the host's copy, so that cutting never waits for the device.
    """

    starts: np.ndarray
    stops: np.ndarray
    nodes: Tensor

    def rows_of(self, matrix: SparseMatrix) -> tuple[Pattern, Tensor]:
        """Return the pattern of these nodes' rows, and where their entries lie in `matrix`."""
        pointers = matrix.host.indptr
        n_entries = int((pointers[self.stops] - pointers[self.starts]).sum())
        return matrix.pattern.take_rows(self.nodes, n_entries)
