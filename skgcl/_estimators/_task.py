"""A fit as scikit-learn's callbacks see it: a task, with a subtask for each epoch."""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from sklearn.base import BaseEstimator
from skorch.callbacks import Callback
from skorch.history import History

from skgcl._estimators._fitted import Fitted
from skgcl._sklearn_compat import callback_context


@dataclass(frozen=True)
class Task:
    """What the callbacks' hooks are called with."""

    context: Any
    """None if there are no callbacks to call."""
    estimator: BaseEstimator
    X: Any
    y: Any
    adopt: Callable[[Any, Fitted], None]
    """Makes an estimator a fitted one."""

    def epoch_hooks(self, so_far: Callable[[History], Fitted]) -> list[Callback]:
        """Return what the trainer needs to report its epochs, given a way to end a fit early."""
        return [] if self.context is None else [_Epochs(self, so_far)]

    def begin(self, context: Any) -> None:
        """Announce the fit or one of its epochs."""
        context.call_on_fit_task_begin(estimator=self.estimator, X=self.X, y=self.y)

    def end(self, context: Any, attributes: Callable[[], dict[str, Any]]) -> bool:
        """Close it, and tell whether a callback asks to stop. Few ask for the `attributes`."""
        return context.call_on_fit_task_end(
            estimator=self.estimator, X=self.X, y=self.y, reconstruction_attributes=attributes
        )


@contextmanager
def fit_task(
    estimator: BaseEstimator, X: Any, y: Any, n_epochs: int, adopt: Callable[[Any, Fitted], None]
) -> Iterator[Task]:
    """Report a block that leaves the estimator fitted."""
    with callback_context(estimator, n_epochs) as context:
        task = Task(context, estimator, X, y, adopt)
        if context is not None:
            task.begin(context)
        yield task
        if context is not None:
            task.end(context, dict)


class _Epochs(Callback):
    def __init__(self, task: Task, so_far: Callable[[History], Fitted]) -> None:
        self.task = task
        self.so_far = so_far

    def on_epoch_begin(self, net: Any, *args: Any, **kwargs: Any) -> None:
        self.context_ = self.task.context.subcontext(task_name="epoch")
        self.task.begin(self.context_)

    def on_epoch_end(self, net: Any, *args: Any, **kwargs: Any) -> None:
        def attributes() -> dict[str, Any]:
            twin = copy.copy(self.task.estimator)
            self.task.adopt(twin, self.so_far(net.history))
            return vars(twin)

        net.should_stop_ |= self.task.end(self.context_, attributes)

    def __getstate__(self) -> dict[str, Any]:
        # skorch's Checkpoint can pickle the whole net, and a task holds closures.
        return {}
