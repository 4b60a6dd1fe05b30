"""Whether a graph is worked on whole or in pieces, from estimates of the memory that takes."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from numbers import Integral
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from torch import nn
from torch_geometric.nn import ChebConv, MessagePassing

from skgcl._estimators._input import Samples
from skgcl._estimators._own_encoder import reads_edge_attr
from skgcl._messages import warn
from skgcl._part import is_built_in
from skgcl.augment._combine import walk
from skgcl.augment._diffusion import Diffusion
from skgcl.data import Graph
from skgcl.data._categories import MAX_PER_COLUMN
from skgcl.data._loader import ALONE, count_batches
from skgcl.data._table import Table
from skgcl.nn import Encoder
from skgcl.nn._convolutions import Convolution, NodeLinear

# Not a share of this machine's memory, so that a fit is the same on every machine.
_CPU_BUDGET = 2e9
_AUTO_BATCH_SIZE = 1024
# A mini-batch's step is noisier than a step on the whole graph, so "auto" takes more of them.
_STEPS_PER_WHOLE_STEP = 3
# With each hop, a mini-batch costs as much as a whole graph this many times larger.
_WHOLE_UP_TO = 4
_AUTO_NODES_PER_SEED = 200
_AUTO_MAX_FANOUT = 32
# Indices, weights and their transposes, for each edge of a view.
_BYTES_PER_EDGE = 100
# Below this size, cutting out a neighbourhood saves no time.
_SMALL = 2**27


def budget_in_bytes(memory_budget: float | str, device: torch.device) -> float:
    """Resolve the ``memory_budget`` parameter."""
    if not isinstance(memory_budget, str):
        return memory_budget * 1e9
    if device.type == "cuda":
        return torch.cuda.get_device_properties(device).total_memory / 2
    return _CPU_BUDGET


def plan_batches(estimator: Any, graph: Graph, settings: dict[str, Any], budget: float) -> dict:
    """Return the settings that follow from training one graph whole or in mini-batches."""
    batch_size = estimator.batch_size
    if batch_size == "auto":
        needs = bytes_to_train_whole(graph, estimator.n_components, settings)
        is_forced = needs > budget or estimator.data_parallel
        is_faster = settings["batch_size"] and _is_worth_sampling(estimator, graph, settings)
        batch_size = (
            (settings["batch_size"] or _AUTO_BATCH_SIZE) if is_forced or is_faster else None
        )
    if not estimator.data_parallel and (batch_size or math.inf) >= graph.n_nodes:
        return {"batch_size": None}
    encoder = settings["encoder"]
    is_own = isinstance(encoder, nn.Module) and not is_built_in(encoder)
    if is_own and piece_size(encoder, graph, estimator.n_components, graph.n_nodes, budget):
        warn(
            f"{type(encoder).__name__} trains in mini-batches, but embeds the whole graph at once, "
            "which may exceed memory_budget. Use a built-in encoder if it runs out of memory."
        )
    batch_size = batch_size or graph.n_nodes
    return {"batch_size": batch_size, "fanout": _fanouts(estimator.fanout, settings)}


def plan_epochs(estimator: Any, samples: Samples, settings: dict[str, Any]) -> dict[str, Any]:
    """Return the number of epochs, and the budget of steps that it follows from, if any."""
    n_samples = samples.packed.n_graphs if samples.are_graphs else samples.packed.graph.n_nodes
    batch_size = settings["batch_size"] or n_samples
    n_epochs, n_steps = settings["max_epochs"], settings["max_steps"]
    is_open = estimator.max_epochs == "auto"
    if not is_open and estimator.max_steps == "auto":
        n_steps = None
    if n_steps is not None:
        enough = math.ceil(n_steps / count_batches(n_samples, batch_size, ALONE))
        n_epochs = enough if is_open and estimator.max_steps != "auto" else min(enough, n_epochs)
    elif is_open and not samples.are_graphs:
        n_epochs = math.ceil(n_epochs * min(_STEPS_PER_WHOLE_STEP * batch_size / n_samples, 1))
    return {"max_epochs": n_epochs, "max_steps": n_steps}


def _is_worth_sampling(estimator: Any, graph: Graph, settings: dict[str, Any]) -> bool:
    """Tell whether a mini-batch's step is the cheaper one, and these settings allow it."""
    if isinstance(settings["encoder"], nn.Module):
        return False
    # In mini-batches, a diffusion cannot follow another change of the graph.
    later = [
        step for view in estimator._views(settings["augmentation"]) for step in list(walk(view))[1:]
    ]
    n_batches = graph.n_nodes / settings["batch_size"]
    return n_batches > _WHOLE_UP_TO ** settings["n_layers"] and not any(
        isinstance(step, Diffusion) for step in later
    )


def bytes_to_train_whole(graph: Graph, n_components: int, settings: dict[str, Any]) -> float:
    """Estimate the working memory of a step on all of a graph."""
    width = max(n_components, settings["hidden_dim"] or 0)
    n_kept = 2 * (4 * settings["n_layers"] + 4)  # Matrices that two views keep for gradients.
    return _bytes_for(graph, width, n_kept, 2, _has_edge_rows(settings["encoder"]))


def piece_size(
    encoder: nn.Module, graph: Graph, width: int, n_wanted: int, budget: float
) -> int | None:
    """Return how many nodes and edges to embed at a time, or None to embed the whole graph."""
    needs = _bytes_for(graph, width, 5, 1, _has_edge_rows(encoder))
    # A twentieth of the nodes is within two hops of most others.
    if needs <= min(budget, _SMALL if 20 * n_wanted < graph.n_nodes else budget):
        return None
    row_bytes = max(4 * width, 4 * _edge_width(graph), _feature_bytes(graph) / graph.n_nodes)
    return max(int(budget / (64 * row_bytes)), 1)


class OutOfMemory(MemoryError):
    """Has its advice already."""


def is_out_of_memory(error: Exception) -> bool:
    """Tell a failed allocation, which torch reports on the CPU as a plain RuntimeError."""
    is_refused = isinstance(error, RuntimeError) and "allocate memory" in str(error)
    return is_refused or isinstance(error, MemoryError | torch.OutOfMemoryError)


@contextmanager
def explaining_memory(advice: str) -> Iterator[None]:
    """Turn each library's way of running out of memory into an error that gives advice."""
    try:
        yield
    except OutOfMemory:
        raise
    except (MemoryError, RuntimeError) as error:
        if not is_out_of_memory(error):
            raise
        raise OutOfMemory(f"Out of memory. {advice}") from error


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
    """Return about how many dense columns the edge attributes become."""
    if (values := graph._edge_values) is None:
        return 0
    counts: Any = map(len, values.categories.values()) if isinstance(values, Table) else []
    if graph.categorical_edge_attr:
        counts = np.asarray(values).max(axis=0, initial=0).astype(int)
    return values.shape[1] + sum(min(count, MAX_PER_COLUMN) for count in counts)


def _has_edge_rows(encoder: str | nn.Module) -> bool:
    """Tell whether an encoder makes a row for each edge, as PyG's layers and GINE do."""
    if isinstance(encoder, str):
        return reads_edge_attr(encoder)
    parts = encoder.modules()
    return any(isinstance(part, MessagePassing) or hasattr(part, "edge_dim") for part in parts)


def _fanouts(fanout: Any, settings: dict[str, Any]) -> tuple[int | None, ...]:
    """Return a fanout for each hop that the encoder reaches."""
    encoder = settings["encoder"]
    n_hops = 0 if encoder == "mlp" else settings["n_layers"]
    if isinstance(encoder, nn.Module):
        n_hops = sum(map(_reach, encoder.modules())) or n_hops
    if isinstance(fanout, Sequence) and not isinstance(fanout, str):
        are_counts = all(
            each is None or (isinstance(each, Integral) and int(each) > 0) for each in fanout
        )
        if not are_counts or (isinstance(encoder, str) and len(fanout) != n_hops):
            raise ValueError(
                f"fanout={fanout!r} must list a positive integer or None for each of the "
                f"encoder's {n_hops} hops. Give one number to use it for all."
            )
        return tuple(fanout)
    if fanout == "auto":
        fanout = min(max(round(_AUTO_NODES_PER_SEED ** (1 / (n_hops or 1))), 2), _AUTO_MAX_FANOUT)
    # PyG's layers count degrees themselves. One edge that weighs as much as all gives the last.
    is_pyg = isinstance(encoder, nn.Module) and not isinstance(encoder, Encoder)
    return (fanout,) * n_hops + (fanout and 1,) * is_pyg


def _reach(module: nn.Module) -> int:
    if isinstance(module, ChebConv):
        return len(module.lins) - 1
    if isinstance(module, MessagePassing):
        return getattr(module, "K", 1)
    return isinstance(module, Convolution) and not isinstance(module, NodeLinear)
