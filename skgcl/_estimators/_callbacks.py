"""A fit as scikit-learn's callbacks see it: a task, with a subtask for each epoch."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from sklearn.base import BaseEstimator

from skgcl._output import FittedModel
from skgcl._utils.sklearn_compat import callback_context


@dataclass(frozen=True)
class FitTask:
    """What the callbacks' hooks are called with."""

    context: Any
    """None if there are no callbacks to call."""
    estimator: BaseEstimator
    X: Any
    y: Any
    attributes_with: Callable[[FittedModel], dict[str, Any]]
    """Gives the estimator's attributes, if its fit ended with a model."""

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
    estimator: BaseEstimator,
    X: object,
    y: Any,
    n_epochs: int,
    attributes_with: Callable[[FittedModel], dict[str, Any]],
) -> Iterator[FitTask]:
    """Report a block that leaves the estimator fitted."""
    with callback_context(estimator, n_epochs) as context:
        task = FitTask(context, estimator, X, y, attributes_with)
        if context is not None:
            task.begin(context)
        yield task
        if context is not None:
            task.end(context, dict)
