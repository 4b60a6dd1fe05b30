"""What an estimator asks for: its parameters, and its method's rules for "auto"."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from skgcl._estimators._facts import Facts
from skgcl._estimators._settings import Defaults
from skgcl.augment import Augmentor, Views


@dataclass(frozen=True)
class Rules:
    """A method's answer to the facts of an input."""

    defaults: Defaults
    """What "auto" stands for."""
    fixed: Mapping[str, Any] = field(default_factory=dict)
    """Settings that hold whatever the parameters say."""
    unbatched: Mapping[str, Any] = field(default_factory=dict)
    """Settings that hold if each step takes all samples."""
    sampled_batch_size: int | None = None
    """If the batches and the length of training are left to the method: the nodes in a mini-batch.
    It then takes exactly its `max_steps`, or more for the first epoch of a large graph."""
    refusal: str | None = None
    """Why the method cannot take this kind of input."""


class WarmStart(NamedTuple):
    """The fitted model that training continues from."""

    kind: str
    settings: Mapping[str, Any]


class Training(NamedTuple):
    """What only a method that trains has."""

    n_views: int
    views: Callable[[str | Augmentor | Views | None], Sequence[Augmentor]]
    """Makes each view's augmentor of an augmentation."""
    start: WarmStart | None = None


@dataclass(frozen=True, kw_only=True)
class Request:
    """All that settings depend on, besides the facts of the input."""

    name: str
    params: Mapping[str, Any]
    rules: Callable[[Facts], Rules]
    budget: float
    """The bytes that a step may take."""
    drops_constant_features: bool = True
    training: Training | None = None

    def is_auto(self, name: str) -> bool:
        """Tell whether a parameter is left open. One that the method lacks is."""
        return isinstance(value := self.params.get(name, "auto"), str) and value == "auto"
