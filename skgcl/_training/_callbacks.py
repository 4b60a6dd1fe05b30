"""The trainer's own callbacks."""

import copy
import math
from collections.abc import Callable
from typing import Any

from skorch.callbacks import Callback
from tqdm.auto import tqdm

from skgcl._training._net import Net

_WARMUP_SHARE = 0.1


class CosineSchedule(Callback):
    """Raise the learning rate over the first tenth of the steps, then lower it along a cosine."""

    def on_batch_begin(self, net: Net, *args: object, **kwargs: object) -> None:
        """Set the rate for the coming step."""
        warmup = int(_WARMUP_SHARE * net.n_steps_)
        if net.step_ < warmup:
            factor = (net.step_ + 1) / warmup
        else:
            factor = (1 + math.cos(math.pi * (net.step_ - warmup) / (net.n_steps_ - warmup))) / 2
        for group in net.optimizer_.param_groups:
            group["lr"] = net.lr * factor


class KeepBest(Callback):
    """Stop when the loss has not fallen for `patience` epochs, and end on the best weights.

    skorch's own EarlyStopping takes a flat negative loss for progress.
    """

    def __init__(self, patience: int) -> None:
        self.patience = patience

    def on_epoch_begin(self, net: Net, *args: object, **kwargs: object) -> None:
        """Note the weights that an epoch of one step scores: those from before the step."""
        is_one_step = net.n_steps_ == net.max_epochs
        self.scored_weights_ = copy.deepcopy(net.module_.state_dict()) if is_one_step else None

    def on_epoch_end(self, net: Net, *args: object, **kwargs: object) -> None:
        """Remember a best epoch's weights, or count this epoch against the patience."""
        epoch = net.history[-1]
        if epoch["train_loss_best"]:
            self.best_epoch_ = epoch["epoch"]
            self.best_weights_ = self.scored_weights_ or copy.deepcopy(net.module_.state_dict())
        elif epoch["epoch"] - self.best_epoch_ >= self.patience:
            net.should_stop_ = True

    def on_train_end(self, net: Net, *args: object, **kwargs: object) -> None:
        """Restore the best weights, unless the loss was still falling."""
        if net.history and not net.history[-1]["train_loss_best"]:
            net.module_.load_state_dict(self.best_weights_)


class KeepBestAverage(Callback):
    """Average the latest tenth of the steps' weights, and keep the average that measures lowest."""

    def __init__(self, measure: Callable[[Any], float], every: int, patience: int) -> None:
        self.measure, self.every, self.patience = measure, every, patience
        self.lowest_, self.misses_, self.n_steps_ = math.inf, 0, 0

    def on_train_begin(self, net: Net, *args: object, **kwargs: object) -> None:
        """Start from the first weights."""
        self.average_ = copy.deepcopy(net.module_).eval()
        modules = self.average_, net.module_
        self.pairs_ = list(zip(*(each.state_dict().values() for each in modules), strict=True))

    def on_batch_end(self, net: Net, *args: object, **kwargs: object) -> None:
        """Move the average towards this step's weights."""
        self.n_steps_ += 1
        for average, latest in self.pairs_:
            if average.is_floating_point():
                average.lerp_(latest, 10 / (self.n_steps_ + 9))

    def on_epoch_end(self, net: Net, *args: object, **kwargs: object) -> None:
        """Record the loss, and remember the weights if it is the lowest."""
        if len(net.history) % self.every and len(net.history) < net.max_epochs:
            return
        net.history.record("valid_loss", loss := float(self.measure(self.average_)))
        self.misses_ += 1
        if loss < self.lowest_:
            self.lowest_, self.misses_ = loss, 0
            self.best_weights_ = copy.deepcopy(self.average_.state_dict())
        net.should_stop_ |= self.misses_ >= self.patience

    def on_train_end(self, net: Net, *args: object, **kwargs: object) -> None:
        """Restore the best weights."""
        if self.lowest_ < math.inf:
            net.module_.load_state_dict(self.best_weights_)


class Progress(Callback):
    """Show one bar for the whole fit, with the latest epoch's loss and the time left."""

    def __init__(self, title: str) -> None:
        self.title = title
        self.bar_: tqdm | None = None

    def on_batch_begin(self, net: Net, *args: object, **kwargs: object) -> None:
        """Open the bar at the first step."""
        if self.bar_ is None:
            self.bar_ = tqdm(total=net.n_steps_, initial=net.step_, desc=self.title, unit="step")

    def on_batch_end(self, net: Net, *args: object, **kwargs: object) -> None:
        """Advance by a step."""
        if self.bar_ is not None:
            self.bar_.update()

    def on_epoch_end(self, net: Net, *args: object, **kwargs: object) -> None:
        """Show the epoch and its loss."""
        if self.bar_ is not None:
            epoch = net.history[-1]
            self.bar_.set_postfix(epoch=epoch["epoch"], loss=epoch["train_loss"], refresh=False)

    def close(self) -> None:
        """Release the terminal, however the fit ended."""
        if self.bar_ is not None:
            self.bar_.close()

    def __getstate__(self) -> dict[str, Any]:
        # skorch's Checkpoint can pickle the whole net, and a bar holds an open stream.
        return vars(self) | {"bar_": None}
