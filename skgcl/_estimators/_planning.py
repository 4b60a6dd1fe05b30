"""The parameters of training, and the batches, fanouts and epochs that they come to."""

import math
from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

from torch import nn

from skgcl._estimators._parameters import Auto, Parameters, parameter, preset
from skgcl._estimators._settings import Settings
from skgcl._samples import NodeSamples, Samples, piece_size
from skgcl._tensors import ALONE, count_batches
from skgcl._utils.messages import warn
from skgcl._utils.part import is_built_in
from skgcl._utils.sklearn_compat import Interval
from skgcl.augment._internal import Diffusion, walk
from skgcl.data import Graph
from skgcl.exceptions import ParameterWarning
from skgcl.nn import Encoder
from skgcl.nn._internal import reach

_AUTO_BATCH_SIZE = 1024
# A mini-batch's step is noisier than a step on the whole graph, so "auto" takes more of them.
_STEPS_PER_WHOLE_STEP = 3
# With each hop, a mini-batch costs as much as a whole graph this many times larger.
_WHOLE_UP_TO = 4
_AUTO_NODES_PER_SEED = 200
_AUTO_MAX_FANOUT = 32


@preset
class TrainingPlan(Parameters):
    """Fits the length of training and its batches to the size of the input."""

    max_epochs: int | Auto = parameter("auto", "count or 0")
    max_steps: int | Auto | None = parameter("auto", "count", None)
    batch_size: int | Auto | None = parameter(
        "auto", Interval(Integral, 2, None, closed="left"), None
    )
    fanout: int | Sequence[int | None] | Auto | None = parameter("auto", "count", list, tuple, None)
    data_parallel: bool = parameter(False, "boolean")

    def _plan(self, samples: Samples, settings: Settings, budget: float) -> Settings:
        settings = replace(settings, fanout=None)
        if isinstance(samples, NodeSamples):
            settings = self._plan_neighborhoods(samples.graph, settings, budget)
        batch_size, n_epochs = settings.batch_size or len(samples), settings.max_epochs
        is_open = self.max_epochs == "auto"
        n_steps = None if not is_open and self.max_steps == "auto" else settings.max_steps
        if n_steps is not None:
            enough = math.ceil(n_steps / count_batches(len(samples), batch_size, ALONE))
            n_epochs = enough if is_open and self.max_steps != "auto" else min(enough, n_epochs)
        elif is_open and settings.fanout is not None:
            share = min(_STEPS_PER_WHOLE_STEP * batch_size / len(samples), 1)
            n_epochs = math.ceil(n_epochs * share)
        return replace(settings, max_epochs=n_epochs, max_steps=n_steps)

    def _plan_neighborhoods(self, graph: Graph, settings: Settings, budget: float) -> Settings:
        """Decide whether one graph is trained whole or in mini-batches."""
        size, encoder, is_open = settings.batch_size, settings.encoder, self.batch_size == "auto"
        count: Any = getattr(self, "n_negatives", "auto")
        wants_more = count != "auto" and (count is None or count >= _AUTO_BATCH_SIZE)
        if is_open:
            is_forced = settings.bytes_to_train_whole(graph) > budget or self.data_parallel
            is_wanted = is_forced or (not wants_more and _is_worth_sampling(graph, settings))
            size = _AUTO_BATCH_SIZE if is_wanted else None
        if not self.data_parallel and (size or math.inf) >= graph.n_nodes:
            return replace(settings, batch_size=None)
        size = size or graph.n_nodes
        if (
            isinstance(encoder, nn.Module)
            and not is_built_in(encoder)
            and piece_size(encoder, graph, settings.n_components, graph.n_nodes, budget)
        ):
            warn(
                f"{type(encoder).__name__} trains in mini-batches, but embeds the whole graph at "
                "once, which may exceed memory_budget. Use a built-in encoder if it runs out of "
                "memory.",
                ParameterWarning,
            )
        if is_open and wants_more and size < graph.n_nodes:
            warn(
                f"n_negatives={count} is cut to the {size - 1} other nodes of a mini-batch, as "
                "the whole graph exceeds memory_budget. Raise that, or set batch_size.",
                ParameterWarning,
            )
        return replace(settings, batch_size=size, fanout=_fanouts(self.fanout, settings))


def _is_worth_sampling(graph: Graph, settings: Settings) -> bool:
    """Tell whether a mini-batch's step is the cheaper one, and these settings allow it."""
    if settings.batch_size is None or isinstance(settings.encoder, nn.Module):
        return False
    # In mini-batches, a diffusion cannot follow another change of the graph.
    if any(isinstance(step, Diffusion) for view in settings.views for step in [*walk(view)][1:]):
        return False
    return graph.n_nodes > _AUTO_BATCH_SIZE * _WHOLE_UP_TO**settings.n_layers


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
