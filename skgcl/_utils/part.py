"""What augmentors and objectives share: parameters that a search can read and set."""

import difflib
import inspect
import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any, Self

from skgcl.exceptions import PairingError


class Part:
    """Speaks scikit-learn's parameter protocol, for parts that do not depend on scikit-learn.

    As in an estimator, the constructor stores each argument under its own name and nothing else.
    """

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters by name and, if `deep`, those of nested parts."""
        named = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
        _, *arguments = inspect.signature(type(self).__init__).parameters.values()
        params = {each.name: getattr(self, each.name) for each in arguments if each.kind in named}
        if deep:
            for prefix, part in self._nested_parts().items():
                params[prefix] = part
                params |= {f"{prefix}__{key}": value for key, value in part.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Set parameters; ``part__name`` reaches into a nested part."""
        # Shallow keys go first, so that a part is replaced before its own parameters are set.
        for key in sorted(params, key=lambda key: key.count("__")):
            name, _, rest = key.partition("__")
            if rest and (part := self._part_named(name)) is not None:
                part.set_params(**{rest: params[key]})
            elif key in self.get_params():
                self._set_param(key, params[key])
            else:
                raise PairingError(
                    f"{self!r} has no parameter {key!r}. Choose from {sorted(self.get_params())}."
                )
        return self

    def _part_named(self, name: str) -> "Part | None":
        return self._nested_parts().get(name)

    def _set_param(self, name: str, value: object) -> None:
        setattr(self, name, value)

    def _nested_parts(self) -> dict[str, "Part"]:
        params = self.get_params(deep=False)
        return {name: value for name, value in params.items() if isinstance(value, Part)}

    def _check_params(self) -> None:
        """Raise a ValueError if a parameter is out of range."""

    def _check_range(
        self, name: str, low: float, high: float = math.inf, *, ends: str = "[]"
    ) -> None:
        check_range(f"{type(self).__name__}'s {name}", getattr(self, name), low, high, ends=ends)

    def __repr__(self) -> str:
        params = self.get_params(deep=False)
        arguments = ", ".join(f"{name}={value!r}" for name, value in params.items())
        return f"{type(self).__name__}({arguments})"


def check_params(part: Part) -> None:
    """Raise a ValueError if a part's parameter is out of range."""
    part._check_params()


def is_built_in(value: object) -> bool:
    """Tell an instance of one of skgcl's classes from one of a user's own."""
    return type(value).__module__.startswith("skgcl.")


def check_range(
    name: str, value: Any, low: float, high: float = math.inf, *, ends: str = "[]"
) -> None:
    """Require a finite number in an interval whose `ends` are written as brackets."""
    is_number = isinstance(value, Real) and math.isfinite(value)
    excluded = [end for end, bracket in zip((low, high), ends, strict=True) if bracket in "()"]
    if not is_number or not low <= value <= high or value in excluded:
        closing = ")" if high == math.inf else ends[1]
        raise ValueError(
            f"{name} must be a number in {ends[0]}{low}, {high}{closing}, got {value!r}."
        )


def check_count(name: str, value: object, minimum: int = 1) -> None:
    """Require an integer of at least `minimum`."""
    if not isinstance(value, Integral) or int(value) < minimum:
        raise ValueError(f"{name} must be an integer of at least {minimum}, got {value!r}.")


def check_choice(name: str, value: object, choices: Collection[Any]) -> None:
    """Require one of `choices`."""
    if value not in list(choices):
        raise ValueError(f"{name} must be one of {list(choices)}, got {value!r}.")


def check_keys(given: Collection[str], known: Collection[str], place: str) -> None:
    """Refuse a key that would be ignored."""
    for key in given:
        if key not in known:
            guesses = difflib.get_close_matches(key, known) or sorted(known)
            raise ValueError(f"Unknown key {key!r} in {place}. Choose from {guesses}.")
