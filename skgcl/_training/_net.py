"""The skorch net that runs every training loop."""

import contextlib
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

import torch
from skorch import NeuralNet
from skorch.callbacks import Callback, EarlyStopping, EpochTimer
from torch import nn

from skgcl._runtime import Forward, at_precision
from skgcl._tensors import Loader
from skgcl._training._parallel import mean_over_processes, spanning_processes
from skgcl._utils.part import is_built_in
from skgcl._utils.random import Redirected
from skgcl.data import GraphBatch
from skgcl.exceptions import DivergenceError

# How many steps may pass unread when nothing watches the loss.
_STEPS_PER_READ = 32


class _EarlyStop(Exception):
    """Ends the loop over epochs. skorch uses KeyboardInterrupt, which hides a real one."""


class Net(NeuralNet):
    """Trains any module that maps views of a batch to a loss.

    Reading a loss makes the host wait for the device, so losses are read together: at the end of
    each epoch if `watched`, and otherwise only every few dozen steps.
    """

    def __init__(
        self,
        module: nn.Module,
        augmentors: Sequence[Callable[[Any], Any]],
        watched: bool,
        data_parallel: bool,
        precision: str,
        max_steps: int,
        criterion: type[nn.Module] = nn.Identity,  # The module's output is the loss.
        **settings: Any,
    ) -> None:
        super().__init__(module, criterion, **settings)
        self.augmentors = augmentors
        self.watched = watched or data_parallel  # All processes have to read at the same steps.
        self.data_parallel = data_parallel
        self.precision = precision
        self.max_steps = max_steps

    def get_default_callbacks(self) -> list[Any]:
        """Leave out PrintLog, which formats a table each epoch even when silent."""
        return [("epoch_timer", EpochTimer())]

    def get_split_datasets(self, X: Loader, y: None = None, **_: object) -> tuple[Any, None]:
        """Train on everything: there are no labels to validate on."""
        return X, None

    def get_iterator(self, dataset: Loader, training: bool = False) -> Loader:
        """Use the loader as it is."""
        return dataset

    def partial_fit(self, X: Loader, y: None = None, **_: object) -> Self:
        """Run the epochs as skorch does, but let Ctrl-C through."""
        self.step_, self.n_steps_ = 0, self.max_steps
        self.should_stop_ = False
        self.lowest_loss_ = math.inf
        self.unread_epochs_: list[dict[str, Any]] = []
        self.module_.train()
        self.notify("on_train_begin", X=X, y=y)
        with self._wrapped_module() as self.loss_of_, contextlib.suppress(_EarlyStop):
            self.fit_loop(X, y, epochs=self.max_epochs - len(self.history))
        self.read_losses()
        self.notify("on_train_end", X=X, y=y)
        return self

    @contextlib.contextmanager
    def _wrapped_module(self) -> Iterator[Forward]:
        with contextlib.ExitStack() as stack:
            module = self.module_
            if self.data_parallel:
                module = stack.enter_context(spanning_processes(module, self.device))
            yield stack.enter_context(at_precision(self.precision, module, self.device))

    def __getstate__(self) -> dict[str, Any]:
        # skorch's Checkpoint can pickle the whole net.
        return super().__getstate__() | {"loss_of_": None}

    def notify(self, method_name: str, **kwargs: Any) -> None:
        """Call the callbacks, telling a stop by skorch's EarlyStopping from Ctrl-C."""
        if method_name == "on_epoch_begin" and self.should_stop_:
            raise _EarlyStop
        getattr(self, method_name)(self, **kwargs)
        for _, callback in self.callbacks_:
            hook = getattr(callback, method_name)
            if getattr(hook, "__func__", None) is getattr(Callback, method_name):
                continue
            try:
                with self._guarding(callback):
                    hook(self, **kwargs)
            except KeyboardInterrupt:
                if not isinstance(callback, EarlyStopping) or callback.misses_ < callback.patience:
                    raise
                self.should_stop_ = True

    @contextlib.contextmanager
    def _guarding(self, callback: object) -> Iterator[None]:
        """Give another's callback the fit's generators, and undo any change of mode."""
        if is_built_in(callback) or isinstance(callback, EpochTimer):
            yield
            return
        with Redirected():
            yield
        self.module_.train()

    def train_step_single(self, batch: GraphBatch, **_: object) -> dict[str, Any]:
        """Compute the loss and its gradient."""
        loss = self.loss_of_(*(augmentor(batch) for augmentor in self.augmentors))
        loss.backward()
        return {"loss": loss.detach(), "y_pred": None}

    def run_single_epoch(
        self,
        iterator: Loader | None,
        training: bool,
        prefix: str,
        step_fn: Callable[[GraphBatch], dict[str, Any]],
        **_: object,
    ) -> None:
        """Take a step per batch, leaving the losses on the device."""
        if iterator is None:
            return
        n_batches = min(len(iterator), self.n_steps_ - self.step_)
        for batch in itertools.islice(iterator, n_batches):
            self.notify("on_batch_begin", batch=batch, training=training)
            step = step_fn(batch)
            if after_step := getattr(self.module_, "after_step", None):
                after_step(self.step_ / self.n_steps_)
            self.step_ += 1
            self.history.record_batch("train_loss", step["loss"])
            self.history.record_batch("train_batch_size", len(batch.sample_index))
            self.notify("on_batch_end", batch=batch, training=training, **step)
        self.history.record("train_batch_count", n_batches)
        self.unread_epochs_.append(self.history[-1])
        if self.watched or len(self.unread_epochs_) * len(iterator) >= _STEPS_PER_READ:
            self.read_losses()

    def read_losses(self) -> None:
        """Turn the pending epochs' losses into numbers, in one transfer."""
        epochs, self.unread_epochs_ = self.unread_epochs_, []
        if not epochs:
            return
        steps = [step for epoch in epochs for step in epoch["batches"]]
        losses = torch.stack([step["train_loss"] for step in steps])
        losses = mean_over_processes(losses) if self.data_parallel else losses
        for step, loss in zip(steps, losses.tolist(), strict=True):
            step["train_loss"] = loss
        for epoch in epochs:
            loss = sum(step["train_loss"] for step in epoch["batches"]) / len(epoch["batches"])
            if not math.isfinite(loss):
                raise diverged(f"the loss became {loss} in epoch {epoch['epoch']}", self.lr)
            epoch.update(train_loss=loss, train_loss_best=loss < self.lowest_loss_)
            self.lowest_loss_ = min(self.lowest_loss_, loss)


def diverged(symptom: str, learning_rate: float) -> DivergenceError:
    """Return the error for training that left the finite numbers."""
    return DivergenceError(
        f"Training diverged: {symptom}, which is not finite. Lower learning_rate (now "
        f"{learning_rate:g}), or scale down very large features and edge weights."
    )
