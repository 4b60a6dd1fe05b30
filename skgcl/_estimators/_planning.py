"""The batches, fanouts and epochs that the parameters of training come to."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

from torch import nn

from skgcl._estimators._facts import Facts
from skgcl._estimators._request import Request, Rules
from skgcl._estimators._settings import Settings, bytes_of_a_whole_step
from skgcl._tensors import ALONE, count_batches
from skgcl._utils.part import is_built_in
from skgcl.augment._internal import Diffusion, walk
from skgcl.nn import Encoder
from skgcl.nn._internal import reach

_AUTO_BATCH_SIZE = 1024
# A mini-batch's step is noisier than a step on the whole graph, so "auto" takes more of them.
_STEPS_PER_WHOLE_STEP = 3
# With each hop, a mini-batch costs as much as a whole graph this many times larger.
_WHOLE_UP_TO = 4
_LONGEST_SINGLE_EPOCH = 500  # In steps. More add nothing, however many nodes are left.
_AUTO_NODES_PER_SEED = 200
_AUTO_MAX_FANOUT = 32


def plan(request: Request, facts: Facts, rules: Rules, settings: Settings) -> Settings:
    """Fit the batches and the length of training to the size of the input."""
    settings = replace(settings, fanout=None)
    if facts.kind == "nodes":
        settings = _with_neighborhoods(request, facts, settings)
    if settings.batch_size is None:
        settings = replace(settings, **rules.unbatched)
    batch_size, n_epochs = settings.batch_size or facts.n_samples, settings.max_epochs
    has_epochs, has_steps = not request.is_auto("max_epochs"), not request.is_auto("max_steps")
    n_steps = None if has_epochs and not has_steps else settings.max_steps
    is_free = request.is_auto("batch_size") and not has_epochs and not has_steps
    if is_free and settings.fanout is not None and rules.sampled_batch_size and n_steps:
        size = min(rules.sampled_batch_size, batch_size)
        n_batches = count_batches(facts.n_samples, size, ALONE)
        n_steps = max(n_steps, min(n_batches, _LONGEST_SINGLE_EPOCH))
        enough = float(f"{n_steps / n_batches:.4g}")
        settings = replace(settings, batch_size=size, n_negatives=size - 1)
        n_epochs = min(enough, n_epochs)
    elif n_steps is not None:
        enough = math.ceil(n_steps / count_batches(facts.n_samples, batch_size, ALONE))
        n_epochs = enough if has_steps and not has_epochs else min(enough, n_epochs)
    elif not has_epochs and settings.fanout is not None:
        share = min(_STEPS_PER_WHOLE_STEP * batch_size / facts.n_samples, 1)
        n_epochs = math.ceil(n_epochs * share)
    return replace(settings, max_epochs=n_epochs, max_steps=n_steps)


def compromises(request: Request, facts: Facts, settings: Settings) -> Iterator[str]:
    """Say where mini-batches fall short of what the parameters ask for."""
    size, encoder, n_nodes = settings.batch_size, settings.encoder, facts.size.n_nodes
    if settings.fanout is None or size is None:
        return
    if (
        isinstance(encoder, nn.Module)
        and not is_built_in(encoder)
        and facts.size.piece_size(encoder, settings.n_components, n_nodes, request.budget)
    ):
        yield (
            f"{type(encoder).__name__} trains in mini-batches, but embeds the whole graph at once, "
            "which may exceed memory_budget. Use a built-in encoder if it runs out of memory."
        )
    if request.is_auto("batch_size") and _wants_more_negatives(request) and size < n_nodes:
        yield (
            f"n_negatives={request.params['n_negatives']} is cut to the {size - 1} other nodes of "
            "a mini-batch, as the whole graph exceeds memory_budget. Raise that, or set batch_size."
        )


def _with_neighborhoods(request: Request, facts: Facts, settings: Settings) -> Settings:
    """Decide whether one graph is trained whole or in mini-batches."""
    size, n_nodes, is_parallel = (
        settings.batch_size,
        facts.size.n_nodes,
        request.params["data_parallel"],
    )
    if request.is_auto("batch_size"):
        is_forced = bytes_of_a_whole_step(settings, facts.size) > request.budget or is_parallel
        is_faster = not _wants_more_negatives(request) and _is_worth_sampling(n_nodes, settings)
        size = _AUTO_BATCH_SIZE if is_forced or is_faster else None
    if not is_parallel and (size or math.inf) >= n_nodes:
        return replace(settings, batch_size=None)
    fanouts = _fanouts(request.params["fanout"], settings)
    return replace(settings, batch_size=size or n_nodes, fanout=fanouts)


def _wants_more_negatives(request: Request) -> bool:
    if request.is_auto("n_negatives"):
        return False
    return (request.params["n_negatives"] or math.inf) >= _AUTO_BATCH_SIZE


def _is_worth_sampling(n_nodes: int, settings: Settings) -> bool:
    """Tell whether a mini-batch's step is the cheaper one, and these settings allow it."""
    if settings.batch_size is None or isinstance(settings.encoder, nn.Module):
        return False
    # In mini-batches, a diffusion cannot follow another change of the graph.
    if any(isinstance(step, Diffusion) for view in settings.views for step in [*walk(view)][1:]):
        return False
    return n_nodes > _AUTO_BATCH_SIZE * _WHOLE_UP_TO**settings.n_layers


def _fanouts(fanout: Any, settings: Settings) -> tuple[int | None, ...]:
    """Return a fanout for each hop that the encoder reaches."""
    encoder = settings.encoder
    n_hops = 0 if encoder == "mlp" else settings.n_layers
    if isinstance(encoder, nn.Module):
        n_hops = sum(map(reach, encoder.modules())) or n_hops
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
