"""One run of training, from samples and settings to all that a fit learns."""

import copy
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, fields, replace
from functools import partial
from pathlib import Path
from typing import Any

import torch
from skorch.history import History

from skgcl._encoding._graph import GraphEncoding
from skgcl._estimators._budget import bytes_to_train_whole, explaining_memory
from skgcl._estimators._fitted import Fitted, Overflow
from skgcl._estimators._input import Samples
from skgcl._estimators._own_encoder import reads_edge_attr
from skgcl._estimators._rank import describe_collapse
from skgcl._estimators._recipe import Recipe
from skgcl._estimators._reuse import FitKey, checkpoint_path, reuse_or_train
from skgcl._estimators._task import Task
from skgcl._training._checkpoint import remove_checkpoint
from skgcl._training._heap import keeping_freed_memory
from skgcl._training._net import Loader, diverged
from skgcl._training._parallel import join_processes
from skgcl._training._precision import is_available
from skgcl._training._seed import seeded
from skgcl._training._train import Method, train
from skgcl.augment import Augmentor
from skgcl.data import GraphLoader
from skgcl.data._loader import ALONE, Shard
from skgcl.data._node_loader import NodeLoader
from skgcl.nn import Encoder

_AFTER_TRAINING = {"n_hops", "own_weight", "feature_weight", "scale_output"}


@dataclass(frozen=True)
class Run:
    """What training works from."""

    samples: Samples
    params: dict[str, Any]
    """The estimator's parameters, with what "auto" stands for in their place."""
    views: Sequence[Augmentor]
    device: torch.device
    budget: float
    key: FitKey

    def fit(self, build: Callable[[Recipe], Method], seed: int, task: Task, reuse: bool) -> Fitted:
        """Train the method that `build` assembles, and learn the steps that follow its encoder.

        With `reuse`, fits on one graph that differ only in those steps share their training.
        """
        checkpoint = checkpoint_path(self.params["checkpoint"], self.key)
        shard = (
            join_processes(self.device, self.key.whole) if self.params["data_parallel"] else None
        )
        training = partial(self._train, build, seed, task, checkpoint, shard)
        if reuse:
            before = {
                key: value for key, value in self.params.items() if key not in _AFTER_TRAINING
            }
            key = FitKey(self.key.name, before, self.samples, self.device)
            training = partial(reuse_or_train, key, None, self.budget, training)
        fitted = self._finish(*training())
        if checkpoint is not None and (shard or ALONE).rank == 0:
            remove_checkpoint(checkpoint)
        return fitted

    def _train(
        self,
        build: Callable[[Recipe], Method],
        seed: int,
        task: Task,
        checkpoint: Path | None,
        shard: Shard | None,
    ) -> tuple[GraphEncoding, Encoder, History]:
        params, device, precision = self.params, self.device, self.params["precision"]
        with_edge_attr = self.samples.has_edge_attr and reads_edge_attr(params["encoder"])
        graph = self.samples.packed.graph
        encoding = GraphEncoding.learn(graph, params["feature_scaling"], with_edge_attr)
        recipe = self._recipe(encoding)
        with seeded(seed, device), self._allocation():
            # Built on the CPU, so that a seed gives the same initial weights on every device.
            with torch.device("cpu"):
                method = build(recipe)
            method.model.float()
            encoder = method.embedder or method.model.encoder
            hooks = task.epoch_hooks(
                lambda epochs: self._finish(encoding, copy.deepcopy(encoder), History(epochs))
            )
            history = train(
                method,
                self._loader(encoding, shard or ALONE),
                max_epochs=params["max_epochs"],
                learning_rate=params["learning_rate"],
                weight_decay=params["weight_decay"],
                patience=params["patience"],
                callbacks=[*(params["callbacks"] or []), *hooks],
                progress_title=self.key.name if params["verbose"] else None,
                checkpoint=checkpoint,
                precision=precision if is_available(precision, device) else "float32",
                shard=shard,
            )
        return encoding, encoder, history

    def _recipe(self, encoding: GraphEncoding) -> Recipe:
        known: dict[str, Any] = self.params | {
            "on_collection": self.samples.are_graphs,
            "views": self.views,
            "in_dim": encoding.nodes.width,
            "edge_dim": None if encoding.edges is None else encoding.edges.width,
            "n_components": int(self.params["n_components"]),
        }
        return Recipe(**{each.name: known[each.name] for each in fields(Recipe)})

    def _allocation(self) -> AbstractContextManager[None]:
        """Trade memory for speed on the CPU, if the budget has room to spare."""
        graph, params = self.samples.packed.graph, self.params
        needs = bytes_to_train_whole(graph, params["n_components"], params)
        has_room = params["batch_size"] is not None or 2 * needs < self.budget
        return keeping_freed_memory() if self.device.type == "cpu" and has_room else nullcontext()

    def _loader(self, encoding: GraphEncoding, shard: Shard) -> Loader:
        packed, batch_size = self.samples.packed, self.params["batch_size"]
        if not self.samples.are_graphs and batch_size is not None:
            graph = encoding.on_host(packed.graph, self.device)
            return NodeLoader(graph, batch_size, self.params["fanout"], shard)
        loader = GraphLoader(encoding.to_device(packed, self.device), batch_size)
        loader._shard = shard
        return loader

    def _finish(self, encoding: GraphEncoding, encoder: Encoder, history: History) -> Fitted:
        params, place = self.params, (self.samples, self.device, self.budget)
        width, n_hops = int(params["n_components"]), int(params["n_hops"])
        fitted = Fitted(encoding, encoder.eval(), width, history, n_hops=n_hops)
        weights = {"own": params["own_weight"], "features": params["feature_weight"]}
        weights = {name: float(weight) for name, weight in weights.items() if weight}
        try:
            with explaining_memory("Training has ended. Lower memory_budget to embed."):
                if weights:
                    rows = fitted.calibrate_blend(*place, {"encoder": 1.0} | weights)
                else:
                    rows = fitted.calibrate(*place, params["scale_output"])
                fitted.collapse = describe_collapse(rows)
                if fitted.collapse and weights and n_hops:
                    # Hops even out a dense graph's rows, which the other parts make up for.
                    rows = replace(fitted, n_hops=0).calibrate(*place, scale_output=False)
                    fitted.collapse = describe_collapse(rows)
        except Overflow:
            symptom = "the embedding overflowed to infinity or NaN"
            raise diverged(symptom, self.params["learning_rate"]) from None
        return fitted
