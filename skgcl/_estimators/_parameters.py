"""How an estimator declares each parameter once: name, type, default and valid values."""

import inspect
import itertools
import re
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any, ClassVar, Literal, Self, TypeVar, dataclass_transform

from sklearn.base import BaseEstimator

from skgcl._estimators._docs import complete_docstring, group_parameters
from skgcl._estimators._settings import Defaults, Settings
from skgcl._utils.part import Part
from skgcl._utils.sklearn_compat import Interval, StrOptions
from skgcl.exceptions import PairingError
from skgcl.nn._internal import NORMS

Auto = Literal["auto"]
P = TypeVar("P", bound="Parameters")

_RANGES = {
    "count": [Interval(Integral, 1, None, closed="left")],
    "count or 0": [Interval(Integral, 0, None, closed="left")],
    "positive": [Interval(Real, 0, None, closed="neither")],
    "non-negative": [Interval(Real, 0, None, closed="left")],
    "share": [Interval(Real, 0, 1, closed="both")],
    "norm": [{name for name in NORMS if name}, None],
}


def parameter(default: Any, *valid: Any) -> Any:
    """Declare a parameter in the body of a class under :func:`preset`.

    Parameters
    ----------
    default : object
        A number, a string or None. If it is ``"auto"``, that is a valid value.
    *valid
        What ``fit`` admits: a class, None, a set of strings, or one of "count", "count or 0",
        "positive", "non-negative", "share" (from 0 to 1), "norm" and "boolean". By default, all.
    """
    ranges = (_RANGES.get(each, [each]) if isinstance(each, str) else [each] for each in valid)
    kinds = [
        *itertools.chain(*ranges),
        {"auto"} if default == "auto" and str not in valid else set(),
    ]
    names = {name for kind in kinds if isinstance(kind, set) for name in kind}
    constraints = [StrOptions(names)] * bool(names) + [k for k in kinds if not isinstance(k, set)]
    return field(default=default, metadata={"valid": constraints} if valid else {})


@dataclass_transform(kw_only_default=True, eq_default=False)
def preset(cls: type[P]) -> type[P]:
    """Write an estimator's constructor, and add the inherited parameters to its docstring.

    Parameters
    ----------
    cls : type
        A subclass of an estimator, whose annotated attributes become its parameters.
    """
    docstring = cls.__doc__ or cls.__name__
    dataclass(kw_only=True, eq=False, repr=False)(cls)
    own = {each.name: each.metadata["valid"] for each in fields(cls) if "valid" in each.metadata}
    cls._parameter_constraints = cls._parameter_constraints | own
    groups = group_parameters([each.name for each in fields(cls)])
    signature = inspect.signature(cls.__init__)
    ordered = [signature.parameters[name] for name in itertools.chain(["self"], *groups.values())]
    cls.__init__.__signature__ = signature.replace(parameters=ordered)  # type: ignore[attr-defined]
    cls.__doc__ = complete_docstring(cls, docstring, groups)
    return cls


@dataclass(kw_only=True, eq=False, repr=False)
class Parameters(BaseEstimator):
    """The base of classes under :func:`preset`."""

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {}
    # The parameters that take a part by name, and how to make the part.
    _part_makers: ClassVar[dict[str, Callable[[Any], Part]]] = {}
    for_nodes: ClassVar[Defaults] = Defaults()
    for_graphs: ClassVar[Defaults] = Defaults.on_collection()

    def set_params(self, **params: Any) -> Self:
        """Set parameters. Reaching into a part that is given by name turns it into an object.

        Parameters
        ----------
        **params : dict
            The new values, as in ``tau=0.2`` or ``augmentation__p=0.3``.
        """
        for key in [key for key in params if "__" in key]:
            name = key.partition("__")[0]
            part = params.get(name, getattr(self, name, self))
            if name in self._part_makers and part in (None, "auto"):
                raise PairingError(f"Cannot set {key} while {name}={part!r}. Name a part first.")
            if name in self._part_makers and isinstance(part, str):
                params[name] = self._part_makers[name](part)
            elif not hasattr(part, "set_params"):
                raise ValueError(f"{key} reaches into a parameter that has no parts.")
        return super().set_params(**params)

    def _choices(self, settings: Settings) -> dict[str, Any]:
        """Return what the parameters that default to "auto" have come to."""
        names = (each.name for each in fields(self) if each.default == "auto")
        chosen = {name: getattr(settings, name) for name in names if hasattr(settings, name)}
        unset = [name for name in ("fanout", "half_lives") if chosen.get(name) is None]
        return {name: value for name, value in chosen.items() if name not in unset}

    def _is_default(self, name: str) -> bool:
        return getattr(self, name) == self.__dataclass_fields__[name].default

    @classmethod
    def _own_members(cls) -> dict[str, Any]:
        """Return what a user's classes add to skgcl's, apart from a constructor."""
        ours = next(each for each in cls.__mro__ if each.__module__.startswith("skgcl."))
        classes = (each for each in cls.__mro__[::-1] if each not in ours.__mro__)
        members = {name: value for each in classes for name, value in vars(each).items()}
        added_for_them = r"__\w+__|_abc_impl|_parameter_\w+|_sklearn_\w+|set_\w+_request"
        return {name: members[name] for name in members if not re.fullmatch(added_for_them, name)}
