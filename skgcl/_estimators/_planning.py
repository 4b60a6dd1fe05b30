"""The batches, fanouts and epochs that "auto" stands for on an input of a given size."""

import math
from collections.abc import Sequence
from numbers import Integral
from typing import Any

from torch import nn
from torch_geometric.nn import ChebConv, MessagePassing

from skgcl._estimators._budget import bytes_to_train_whole, piece_size
from skgcl._estimators._input import Samples
from skgcl._messages import warn
from skgcl._part import is_built_in
from skgcl.augment import Augmentor
from skgcl.augment._combine import walk
from skgcl.augment._diffusion import Diffusion
from skgcl.data import Graph
from skgcl.data._loader import ALONE, count_batches
from skgcl.nn import Encoder
from skgcl.nn._convolutions import Convolution, NodeLinear

_AUTO_BATCH_SIZE = 1024
# A mini-batch's step is noisier than a step on the whole graph, so "auto" takes more of them.
_STEPS_PER_WHOLE_STEP = 3
# With each hop, a mini-batch costs as much as a whole graph this many times larger.
_WHOLE_UP_TO = 4
_AUTO_NODES_PER_SEED = 200
_AUTO_MAX_FANOUT = 32


def plan_batches(
    graph: Graph,
    given: dict[str, Any],
    settings: dict[str, Any],
    views: Sequence[Augmentor],
    budget: float,
) -> dict[str, Any]:
    """Return the settings that follow from training one graph whole or in mini-batches.

    `given` holds the parameters as the user set them, and `settings` what "auto" stands for.
    """
    batch_size = given["batch_size"]
    if batch_size == "auto":
        needs = bytes_to_train_whole(graph, given["n_components"], settings)
        is_forced = needs > budget or given["data_parallel"]
        is_wanted = is_forced or _is_worth_sampling(graph, given | settings, views)
        batch_size = _AUTO_BATCH_SIZE if is_wanted else None
    if not given["data_parallel"] and (batch_size or math.inf) >= graph.n_nodes:
        return {"batch_size": None}
    encoder = settings["encoder"]
    is_own = isinstance(encoder, nn.Module) and not is_built_in(encoder)
    if is_own and piece_size(encoder, graph, given["n_components"], graph.n_nodes, budget):
        warn(
            f"{type(encoder).__name__} trains in mini-batches, but embeds the whole graph at once, "
            "which may exceed memory_budget. Use a built-in encoder if it runs out of memory."
        )
    batch_size = batch_size or graph.n_nodes
    if (
        given["batch_size"] == "auto"
        and batch_size < graph.n_nodes
        and _wants_more_negatives(given, batch_size)
    ):
        warn(
            f"n_negatives={given['n_negatives']} is cut to the {batch_size - 1} other nodes of a "
            "mini-batch, as the whole graph exceeds memory_budget. Raise that, or set batch_size."
        )
    return {"batch_size": batch_size, "fanout": _fanouts(given["fanout"], settings)}


def plan_epochs(
    samples: Samples, given: dict[str, Any], settings: dict[str, Any]
) -> dict[str, Any]:
    """Return the number of epochs, and the budget of steps that it follows from, if any."""
    n_samples = samples.packed.n_graphs if samples.are_graphs else samples.packed.graph.n_nodes
    batch_size = settings["batch_size"] or n_samples
    n_epochs, n_steps = settings["max_epochs"], settings["max_steps"]
    is_open = given["max_epochs"] == "auto"
    if not is_open and given["max_steps"] == "auto":
        n_steps = None
    if n_steps is not None:
        enough = math.ceil(n_steps / count_batches(n_samples, batch_size, ALONE))
        n_epochs = enough if is_open and given["max_steps"] != "auto" else min(enough, n_epochs)
    elif is_open and not samples.are_graphs:
        n_epochs = math.ceil(n_epochs * min(_STEPS_PER_WHOLE_STEP * batch_size / n_samples, 1))
    return {"max_epochs": n_epochs, "max_steps": n_steps}


def _is_worth_sampling(graph: Graph, settings: dict[str, Any], views: Sequence[Augmentor]) -> bool:
    """Tell whether a mini-batch's step is the cheaper one, and these settings allow it."""
    if settings["batch_size"] is None or isinstance(settings["encoder"], nn.Module):
        return False
    if _wants_more_negatives(settings, _AUTO_BATCH_SIZE):
        return False
    # In mini-batches, a diffusion cannot follow another change of the graph.
    if any(isinstance(step, Diffusion) for view in views for step in list(walk(view))[1:]):
        return False
    return graph.n_nodes > _AUTO_BATCH_SIZE * _WHOLE_UP_TO ** settings["n_layers"]


def _wants_more_negatives(params: dict[str, Any], batch_size: int) -> bool:
    count = params.get("n_negatives", "auto")
    return count != "auto" and (count is None or count >= batch_size)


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
