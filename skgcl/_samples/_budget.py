"""How much memory a graph takes to work on, and what to say when there is too little."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, Self

import numpy as np
import scipy.sparse as sp
import torch
from torch import nn

from skgcl._columns import MAX_PER_COLUMN, ByType, Table, Values, split_fallback
from skgcl._graph import advice_on_ids
from skgcl._runtime import share_of_memory
from skgcl.data import Graph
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


def bytes_to_train_whole(
    graph: Graph, encoder: str | nn.Module, width: int, n_layers: int
) -> float:
    """Estimate the working memory of a step on all of a graph."""
    n_kept = 2 * (4 * n_layers + 4)  # Matrices that two views keep for gradients.
    return _bytes_for(graph, width, n_kept, 2, makes_edge_rows(encoder))


def piece_size(
    encoder: nn.Module, graph: Graph, width: int, n_wanted: int, budget: float
) -> int | None:
    """Return how many nodes and edges to embed at a time, or None to embed the whole graph."""
    needs = _bytes_for(graph, width, 5, 1, makes_edge_rows(encoder))
    # A twentieth of the nodes is within two hops of most others.
    if needs <= min(budget, _SMALL if 20 * n_wanted < graph.n_nodes else budget):
        return None
    row_bytes = max(4 * width, 4 * _edge_width(graph), _feature_bytes(graph) / graph.n_nodes)
    return max(int(budget / (64 * row_bytes)), 1)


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


def find_memory_hog(graph: Graph, boundaries: np.ndarray, width: int) -> str | None:
    """Name what takes the memory, and what to do, if it is nothing that smaller batches help."""
    n_columns = encoded_width(graph._node_values, graph.categorical_features)
    sizes = np.diff(boundaries) + np.diff(graph._incoming.indptr[boundaries])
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


def _bytes_for(graph: Graph, width: int, n_kept: int, n_views: int, has_edge_rows: bool) -> float:
    n_rows = graph.n_nodes + (graph.n_edges / 2 if has_edge_rows else 0)
    edge_bytes = (n_views * _BYTES_PER_EDGE + 8 * _edge_width(graph)) * graph.n_edges
    return 4 * width * n_kept * n_rows + edge_bytes + 2 * _feature_bytes(graph)


def _feature_bytes(graph: Graph) -> float:
    parts = graph._by_type.parts if graph._by_type else [graph._node_values]
    return sum(_bytes_of(split_fallback(part)[0]) for part in parts if part is not None)


def _bytes_of(values: Values) -> float:
    if isinstance(values, Table):
        return 12 * (values.cells.size + values.sparse.nnz + 64 * len(values) * len(values.texts))
    return 16 * values.nnz if isinstance(values, sp.csr_array) else 4 * values.size


def _edge_width(graph: Graph) -> int:
    return encoded_width(graph._edge_values, graph.categorical_edge_attr)


def encoded_width(values: Any, is_categorical: bool) -> int:
    """Return about how many columns features or edge attributes become, categories expanded."""
    if values is None:
        return 0
    if isinstance(values, ByType):
        return sum(encoded_width(split_fallback(part)[0], False) for part in values.parts)
    counts: Any = map(len, values.categories.values()) if isinstance(values, Table) else []
    if is_categorical:
        counts = np.asarray(values).max(axis=0, initial=0).astype(int)
    return values.shape[1] + sum(min(count, MAX_PER_COLUMN) for count in counts)
