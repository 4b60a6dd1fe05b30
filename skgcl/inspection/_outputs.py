"""The one number of a model's answer that is explained."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.base import is_clusterer
from sklearn.pipeline import Pipeline

from skgcl._estimators import unwrapped
from skgcl._tasks import LinkPredictor
from skgcl._utils.messages import abridged

_NUMBER, _EMBEDDING, _LINK = "prediction", "embedding", "log odds of a link"
_SCORE, _VOTE, _NEARNESS = "score of", "vote for", "nearness to cluster"


@dataclass(frozen=True)
class Output:
    """A model's answer for each sample, beside which those for altered input are measured."""

    respond: Callable[[Any], np.ndarray]
    """Gives a row for each sample."""
    before: np.ndarray
    columns: np.ndarray | None
    """The column that counts for each sample, or None for the distance between two rows."""
    names: list[str]
    """What that number is, for each sample."""
    is_two_sided: bool = False
    """Whether a rise explains as much as a fall."""

    @classmethod
    def of(cls, model: Any, X: Any, label: Any, task: Any) -> Self:
        """Ask the model, and settle what is explained."""
        last = _last_step(model)
        method, noun = _method_of(model, last)
        first = getattr(model, method)(X)
        n_tasks = len(first) if isinstance(first, list) else 1
        n_tasks = np.size(first) // len(first) if method == "predict" else n_tasks
        place = _task_place(last, task, n_tasks)
        classes = getattr(last, "classes_", np.unique(first) if noun == _VOTE else None)
        classes = classes[place] if isinstance(classes, list) else classes

        def respond(X: Any) -> np.ndarray:
            return _as_rows(getattr(model, method)(X), noun, place, classes)

        before = _as_rows(first, noun, place, classes)
        if noun in (_NUMBER, _EMBEDDING, _LINK):
            if label is not None:
                raise ValueError(
                    f"label={label!r} chooses a class, but what is explained here is the {noun}. "
                    "Leave it out."
                )
            columns = None if noun == _EMBEDDING else np.zeros(len(before), int)
            return cls(respond, before, columns, [noun] * len(before), noun == _NUMBER)
        names = list(range(before.shape[1])) if classes is None else np.asarray(classes).tolist()
        if label is not None and label not in names:
            raise ValueError(f"The model has no class {label!r}. Choose from {abridged(names)}.")
        chosen = before.argmax(axis=1)
        if label is not None:
            chosen[:] = names.index(label)
        elif classes is not None and hasattr(model, "predict"):
            # With a threshold of its own, a model may not predict its most probable class.
            guesses = np.reshape(model.predict(X), (len(before), -1))
            if guesses.shape[1] == n_tasks:
                chosen = np.array([names.index(each) for each in guesses[:, place].tolist()])
        return cls(respond, before, chosen, [f"{noun} {names[each]}" for each in chosen])

    def fall(self, X: Any, samples: np.ndarray) -> np.ndarray:
        """Return by how much the output for X is below that of these samples."""
        change = self.before[samples] - self.respond(X)
        if self.columns is None:
            return np.linalg.norm(change, axis=1)
        return change[np.arange(len(samples)), self.columns[samples]]

    def merit(self, effects: Any) -> Any:
        """Return what the effects are ranked by."""
        return np.abs(effects) if self.is_two_sided else effects


def _as_rows(answer: Any, noun: str, task: int, classes: Any) -> np.ndarray:
    """Return one task's answer with a row for each sample, and any classes as columns."""
    answer = answer[task] if isinstance(answer, list) else answer
    rows = np.asarray(answer.toarray() if sp.issparse(answer) else answer)
    rows = rows.reshape(len(rows), -1)
    if noun == _VOTE:
        return 1.0 * (rows[:, [task]] == classes)
    if noun == _SCORE and rows.shape[1] == 1:
        return rows * [-1.0, 1.0]
    rows = rows[:, [task]] if noun == _NUMBER else rows
    return rows.astype(float) * (-1 if noun == _NEARNESS else 1)


def _last_step(model: Any) -> Any:
    model = unwrapped(model)
    return _last_step(model[-1]) if isinstance(model, Pipeline) else model


def _method_of(model: Any, last: Any) -> tuple[str, str]:
    """Return the finest answer that a model gives, and its name."""
    if isinstance(last, LinkPredictor):
        return "decision_function", _LINK
    is_pairwise = getattr(last, "decision_function_shape", None) == "ovo" and len(last.classes_) > 2
    if is_pairwise and not hasattr(model, "predict_proba"):
        raise ValueError(
            "decision_function_shape='ovo' scores pairs of classes, so no class has a score to "
            "explain. Set it to 'ovr', which needs no new fit."
        )
    methods = {
        "predict_proba": "probability of",
        "decision_function": _SCORE,
        **({"transform": _NEARNESS} if is_clusterer(last) else {}),
        "predict": _VOTE if hasattr(last, "classes_") or is_clusterer(last) else _NUMBER,
    }
    for method, noun in (*methods.items(), ("transform", _EMBEDDING)):
        if hasattr(model, method):
            return method, noun
    raise TypeError(
        f"{type(last).__name__} can neither predict nor transform, so there is no answer to "
        "explain. Pass a pipeline that ends in a classifier, a regressor or KMeans."
    )


def _task_place(last: Any, task: Any, n_tasks: int) -> int:
    names = [*(getattr(last, "target_names_", None) or range(n_tasks))]
    if task is None and n_tasks == 1:
        return 0
    if task is not None and task in names:
        return names.index(task)
    if pd.api.types.is_integer(task) and 0 <= task < n_tasks:
        return int(task)
    cause = f"predicts {n_tasks} labels" if task is None else f"has no task {task!r}"
    raise ValueError(f"The model {cause}. Choose one of {abridged(names)} with task=.")
