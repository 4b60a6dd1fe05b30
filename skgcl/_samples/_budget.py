"""How much memory a graph takes to work on, and what to say when there is too little."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, Self

import numpy as np
import scipy.sparse as sp
import torch
from torch import nn

from skgcl._arrays import MAX_PER_COLUMN, Table, Values
from skgcl.data import Graph
from skgcl.exceptions import OutOfMemoryError
from skgcl.nn import _makes_edge_rows

# Not a share of this machine's memory, so that a fit is the same on every machine.
_CPU_BUDGET = 2e9
# Indices, weights and their transposes, for each edge of a view.
_BYTES_PER_EDGE = 100
# Below this size, cutting out a neighbourhood saves no time.
_SMALL = 2**27


class Place(NamedTuple):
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
            return cls(device, torch.cuda.get_device_properties(device).total_memory / 2)
        return cls(device, _CPU_BUDGET)


def bytes_to_train_whole(
    graph: Graph, encoder: str | nn.Module, width: int, n_layers: int
) -> float:
    """Estimate the working memory of a step on all of a graph."""
    n_kept = 2 * (4 * n_layers + 4)  # Matrices that two views keep for gradients.
    return _bytes_for(graph, width, n_kept, 2, _makes_edge_rows(encoder))


def piece_size(
    encoder: nn.Module, graph: Graph, width: int, n_wanted: int, budget: float
) -> int | None:
    """Return how many nodes and edges to embed at a time, or None to embed the whole graph."""
    needs = _bytes_for(graph, width, 5, 1, _makes_edge_rows(encoder))
    # A twentieth of the nodes is within two hops of most others.
    if needs <= min(budget, _SMALL if 20 * n_wanted < graph.n_nodes else budget):
        return None
    row_bytes = max(4 * width, 4 * _edge_width(graph), _feature_bytes(graph) / graph.n_nodes)
    return max(int(budget / (64 * row_bytes)), 1)


def is_out_of_memory(error: Exception) -> bool:
    """Tell a failed allocation, which torch reports on the CPU as a plain RuntimeError."""
    is_refused = isinstance(error, RuntimeError) and "allocate memory" in str(error)
    return is_refused or isinstance(error, MemoryError | torch.OutOfMemoryError)


@contextmanager
def explaining_memory(advice: str) -> Iterator[None]:
    """Turn each library's way of running out of memory into an error that gives advice."""
    try:
        yield
    except OutOfMemoryError:
        raise
    except (MemoryError, RuntimeError) as error:
        if not is_out_of_memory(error):
            raise
        raise OutOfMemoryError(f"Out of memory. {advice}") from error


def _bytes_for(graph: Graph, width: int, n_kept: int, n_views: int, has_edge_rows: bool) -> float:
    n_rows = graph.n_nodes + (graph.n_edges / 2 if has_edge_rows else 0)
    edge_bytes = (n_views * _BYTES_PER_EDGE + 8 * _edge_width(graph)) * graph.n_edges
    return 4 * width * n_kept * n_rows + edge_bytes + 2 * _feature_bytes(graph)


def _feature_bytes(graph: Graph) -> float:
    values = graph._node_values
    if isinstance(values, Table):
        return 12 * (values.cells.size + values.sparse.nnz)
    if isinstance(values, sp.csr_array):
        return 16 * values.nnz
    return 4 * graph.n_nodes * graph.n_features


def _edge_width(graph: Graph) -> int:
    return encoded_width(graph._edge_values, graph.categorical_edge_attr)


def encoded_width(values: Values | None, is_categorical: bool) -> int:
    """Return about how many columns features or edge attributes become, categories expanded."""
    if values is None:
        return 0
    counts: Any = map(len, values.categories.values()) if isinstance(values, Table) else []
    if is_categorical:
        counts = np.asarray(values).max(axis=0, initial=0).astype(int)
    return values.shape[1] + sum(min(count, MAX_PER_COLUMN) for count in counts)
