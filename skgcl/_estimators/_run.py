"""One run of training, from samples and settings to all that a fit learns."""

from __future__ import annotations

import copy
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import torch
from skorch.callbacks import Callback
from skorch.history import History

from skgcl._estimators._blocks import blocks_of
from skgcl._estimators._callbacks import FitTask
from skgcl._estimators._job import Job
from skgcl._estimators._keys import FitKey, checkpoint_path, obstacle_to_reuse, runs_own_code
from skgcl._estimators._recipe import Recipe, TrainingSamples
from skgcl._estimators._settings import BLOCK_WEIGHTS
from skgcl._output import BlockRows, FittedModel
from skgcl._reuse import FitStore
from skgcl._runtime import draw_seed, is_available, keeping_freed_memory, seeded
from skgcl._samples import explaining_memory
from skgcl._tensors import ALONE
from skgcl._training import (
    Net,
    check_callbacks,
    diverged,
    join_processes,
    remove_checkpoint,
    steering_callbacks,
    train,
)
from skgcl._utils.random import Redirected
from skgcl.exceptions import DivergenceError
from skgcl.nn._internal import reads_edge_attr

if TYPE_CHECKING:
    from skgcl._estimators._contrastive import ContrastiveEstimator

_AFTER_TRAINING = ("n_hops", "scale_output", "subtree_kernel", *BLOCK_WEIGHTS)


class Run:
    """The two stages of a contrastive estimator's fit."""

    def __init__(
        self, estimator: ContrastiveEstimator, job: Job, task: FitTask, start: FittedModel | None
    ) -> None:
        self.callbacks = estimator.callbacks or []
        check_callbacks(self.callbacks)
        self.estimator, self.task, self.known = estimator, task, job.known
        self.samples, self.settings, self.placement = job.samples, job.settings, job.placement
        self.key = FitKey(estimator, job, steering_callbacks(self.callbacks), start)
        self.checkpoint = checkpoint_path(estimator.checkpoint, self.key)
        self.previous = None if start is None else start.grown(job.samples.graph)
        if self.previous is not None and job.settings.ignores_features:
            self.previous.encoding = replace(self.previous.encoding, ignores_features=True)
        self.shard = None
        if estimator.data_parallel:
            self.shard = join_processes(job.placement.device, self.key.name)

    def result(self) -> FittedModel:
        """Return a stored fit, or else finish a stored training, and only failing that train."""
        if obstacle_to_reuse(self.estimator, None):
            return self._finish(self._train())
        store = FitStore(self.samples.graph, self.estimator.memory)

        def finished() -> FittedModel:
            is_input = self.samples.graph.provenance.stands_for_dates
            later = _AFTER_TRAINING if is_input else (*_AFTER_TRAINING, "half_lives")
            return self._finish(store.get(self.key.for_store(later), self._train))

        return store.get(self.key.for_store(()), finished)

    def _train(self) -> FittedModel:
        """Learn the encoding, have the method build its model, and train that."""
        samples, settings, device = self.samples, self.settings, self.placement.device
        with_edge_attr = samples.has_edge_attr and reads_edge_attr(settings.encoder)
        previous = self.previous
        encoding = (
            previous.encoding
            if previous
            else settings.learn_encoding(samples.graph, with_edge_attr)
        )
        shown = TrainingSamples(samples.kind, samples.packed)
        recipe = Recipe(**vars(settings), samples=shown, encoding=encoding)
        with (
            seeded(draw_seed(self.estimator.random_state), device),
            self._allocation(),
            self._draws(),
        ):
            # Built on the CPU, so that a seed gives the same initial weights on every device.
            with torch.device("cpu"), Redirected():
                method = self.estimator.build(recipe)
            encoder, width = method.embedder or method.model.encoder, settings.n_components
            if previous is not None:
                target = getattr(getattr(method.model, "contrast", method.model), "target", None)
                for each in [encoder, *([target.encoder] if target else [])]:
                    each.load_state_dict(previous.encoder.state_dict())

            def so_far(history: History) -> FittedModel:
                return self._calibrated(
                    FittedModel(encoding, copy.deepcopy(encoder), width, [], History(history)), {}
                )

            hooks = [] if self.task.context is None else [_Epochs(self.task, so_far)]
            batches = settings.batch_size, settings.fanout, self.shard or ALONE
            precision = settings.precision
            history = train(
                method.model.float(),
                method.augmentors,
                samples.loader(encoding, device, *batches, self.placement.budget),
                optimizer=method.optimizer,
                cosine_schedule=method.cosine_schedule,
                max_epochs=settings.max_epochs,
                learning_rate=settings.learning_rate,
                weight_decay=settings.weight_decay,
                patience=settings.patience,
                callbacks=[*self.callbacks, *hooks],
                progress_title=type(self.estimator).__name__ if self.estimator.verbose else None,
                checkpoint=self.checkpoint,
                precision=precision if is_available(precision, device) else "float32",
                shard=self.shard,
            )
        return FittedModel(encoding, encoder, width, [], history)

    def _finish(self, trained: FittedModel) -> FittedModel:
        """Fit the output's blocks. Only then is the checkpoint of no more use."""
        fitted = self._calibrated(trained, self.known)
        if self.checkpoint is not None and (self.shard or ALONE).rank == 0:
            remove_checkpoint(self.checkpoint)
        return fitted

    def _calibrated(self, trained: FittedModel, known: BlockRows) -> FittedModel:
        settings = self.settings
        if self.previous is not None:
            return replace(self.previous, encoder=trained.encoder.eval(), history=trained.history)
        fitted = replace(trained, blocks=blocks_of(settings, self.samples))
        fitted.encoder.eval()
        try:
            with explaining_memory("Training has ended. Lower memory_budget to embed."):
                known |= fitted.calibrate(self.samples, self.placement, settings.scale_output)
        except DivergenceError:
            symptom = "the embedding overflowed to infinity or NaN"
            raise diverged(symptom, settings.learning_rate) from None
        return fitted

    def _draws(self) -> AbstractContextManager[object]:
        """Reach the code that draws from torch's generators. skgcl's own asks for the fit's."""
        is_ours = not runs_own_code(self.estimator)
        return nullcontext() if is_ours and self.settings.activation != "rrelu" else Redirected()

    def _allocation(self) -> AbstractContextManager[object]:
        """Trade memory for speed on the CPU, if the budget has room to spare."""
        needs = self.settings.bytes_to_train_whole(self.samples.graph)
        has_room = self.settings.batch_size is not None or 2 * needs < self.placement.budget
        is_on_cpu = self.placement.device.type == "cpu"
        return keeping_freed_memory() if is_on_cpu and has_room else nullcontext()


@dataclass(eq=False)
class _Epochs(Callback):
    """Reports each epoch to scikit-learn's callbacks."""

    task: FitTask
    so_far: Callable[[History], FittedModel]

    def on_epoch_begin(self, net: Net, *args: object, **kwargs: object) -> None:
        self.context_ = self.task.context.subcontext(task_name="epoch")
        self.task.begin(self.context_)

    def on_epoch_end(self, net: Net, *args: object, **kwargs: object) -> None:
        def attributes() -> dict[str, Any]:
            return self.task.attributes_with(self.so_far(net.history))

        net.should_stop_ |= self.task.end(self.context_, attributes)

    def __getstate__(self) -> dict[str, Any]:
        # skorch's Checkpoint can pickle the whole net, and a task holds closures.
        return {}
