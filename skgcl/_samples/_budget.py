"""How much memory a graph takes to work on, and what to say when there is too little."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, Self

import numpy as np
import scipy.sparse as sp
import torch
from torch import nn

from skgcl._columns import MAX_PER_COLUMN, ColumnSet, Table, Values, to_dense
from skgcl._graph import GraphRecord, PackedGraphs, advice_on_ids
from skgcl._runtime import share_of_memory
from skgcl.exceptions import OutOfMemoryError
from skgcl.nn._internal import makes_edge_rows

# Not a share of this machine's memory, so that a fit is the same on every machine.
_CPU_BUDGET = 2e9
# Indices, weights and their transposes, for each edge of a view.
_BYTES_PER_EDGE = 100
# Below this size, cutting out a neighbourhood saves no time.
_SMALL = 2**27
# From Unix, Windows, the CUDA runtime, cuBLAS and cuSPARSE, C++ and Metal.
_REFUSALS = re.compile(
    "allocate memory|not enough memory|out of memory|_ALLOC_FAILED|bad.alloc|Invalid buffer size"
)


class Placement(NamedTuple):
    """Where work is done, in how many bytes, and in which arithmetic."""

    device: torch.device
    budget: float
    dtype: torch.dtype = torch.float32

    @classmethod
    def on(cls, device: torch.device, memory_budget: float | str) -> Self:
        """Resolve the ``memory_budget`` parameter."""
        if not isinstance(memory_budget, str):
            return cls(device, memory_budget * 1e9)
        if device.type == "cuda":
            return cls(device, share_of_memory(device) / 2)
        return cls(device, _CPU_BUDGET)


class GraphSize(NamedTuple):
    """What the memory for working on a graph depends on."""

    n_nodes: int
    n_edges: int
    feature_bytes: float = 0
    edge_width: int = 0
    """About how many columns the edge attributes become."""

    @classmethod
    def of(cls, graph: GraphRecord) -> Self:
        """Measure a graph."""
        n_bytes = sum(map(_bytes_of, graph.node_columns.all_parts.values()))
        return cls(graph.n_nodes, graph.n_edges, n_bytes, encoded_width(graph.edge_columns))

    def bytes_to_train_whole(self, encoder: str | nn.Module, width: int, n_layers: int) -> float:
        """Estimate the working memory of a step on all of the graph."""
        n_kept = 2 * (4 * n_layers + 4)  # Matrices that two views keep for gradients.
        return self._bytes_for(width, n_kept, 2, makes_edge_rows(encoder))

    def piece_size(
        self, encoder: nn.Module, width: int, n_wanted: int, budget: float
    ) -> int | None:
        """Return how many nodes and edges to embed at a time, or None to embed the whole graph."""
        needs = self._bytes_for(width, 5, 1, makes_edge_rows(encoder))
        # A twentieth of the nodes is within two hops of most others.
        if needs <= min(budget, _SMALL if 20 * n_wanted < self.n_nodes else budget):
            return None
        row_bytes = max(4 * width, 4 * self.edge_width, self.feature_bytes / self.n_nodes)
        return max(int(budget / (64 * row_bytes)), 1)

    def _bytes_for(self, width: int, n_kept: int, n_views: int, has_edge_rows: bool) -> float:
        n_rows = self.n_nodes + (self.n_edges / 2 if has_edge_rows else 0)
        edge_bytes = (n_views * _BYTES_PER_EDGE + 8 * self.edge_width) * self.n_edges
        return 4 * width * n_kept * n_rows + edge_bytes + 2 * self.feature_bytes


def is_out_of_memory(error: Exception) -> bool:
    """Tell a failed allocation, which torch often reports as a plain RuntimeError."""
    is_refused = isinstance(error, RuntimeError) and bool(_REFUSALS.search(str(error)))
    return is_refused or isinstance(error, MemoryError | torch.OutOfMemoryError)


@contextmanager
def explaining_memory(advice: str | Callable[[], str]) -> Iterator[None]:
    """Turn each library's way of running out of memory into an error that gives advice."""
    try:
        yield
    except OutOfMemoryError:
        raise
    except (MemoryError, RuntimeError) as error:
        if not is_out_of_memory(error):
            raise
        text = advice if isinstance(advice, str) else advice()
        raise OutOfMemoryError(f"Out of memory. {text}") from error


def find_memory_hog(packed: PackedGraphs, width: int) -> str | None:
    """Name what takes the memory, and what to do, if it is nothing that smaller batches help."""
    graph, boundaries = packed
    n_columns = encoded_width(graph.node_columns)
    sizes = np.diff(boundaries) + np.diff(graph.incoming.indptr[boundaries])
    # The first layer, its gradient and Adam's two averages; or as many dense rows.
    by_columns = 16 * n_columns * (width or graph.n_nodes)
    if by_columns > max(_SMALL, 64 * width * min(graph.n_nodes, 2**16)):
        return (
            f"The {n_columns:,} feature columns take about {by_columns / 1e9:.1f} GB, whatever the "
            "batch size. Set a lower n_components, or drop or hash the columns to fewer."
        )
    if len(sizes) > 1 and sizes.max() > max(100 * np.median(sizes), 2**15):
        giant = int(sizes.argmax())
        return (
            f"Graph {giant} has {np.diff(boundaries)[giant]:,} nodes, far more than the others, "
            "and a batch holds it whole. Leave it out or split it, or set a lower n_components."
        )
    if graph.n_nodes > 100 * graph.n_edges + 2**20 and not graph.n_features:
        return advice_on_ids(graph.n_nodes, graph.n_edges)
    return None


def _bytes_of(values: Values) -> float:
    if isinstance(values, Table):
        return 12 * (values.cells.size + values.sparse.nnz + 64 * len(values) * len(values.texts))
    return 16 * values.nnz if isinstance(values, sp.csr_array) else 4 * values.size


def encoded_width(columns: ColumnSet) -> int:
    """Return about how many columns features or edge attributes become, categories expanded."""
    if columns.are_codes:
        codes: Any = columns.values
        highest = to_dense(codes.max(axis=0)).ravel() if codes.shape[0] else np.zeros(0)
        counts = highest.clip(min=0).astype(int).tolist()
    else:
        tables = columns.tables.values()
        counts = [len(categories) for table in tables for categories in table.categories.values()]
    return columns.width + sum(min(count, MAX_PER_COLUMN) for count in counts)
