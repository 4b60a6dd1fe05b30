"""How an estimator declares each parameter once: name, type, default and valid values."""

from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any, ClassVar, Literal, TypeVar, dataclass_transform

from sklearn.base import BaseEstimator

from skgcl._estimators._docs import fill_docstring
from skgcl._sklearn_compat import Interval, StrOptions
from skgcl.nn._layers import NORMS

Auto = Literal["auto"]
AUTO = StrOptions({"auto"})
COUNT = Interval(Integral, 1, None, closed="left")
COUNT_OR_ZERO = Interval(Integral, 0, None, closed="left")
POSITIVE = Interval(Real, 0, None, closed="neither")
NON_NEGATIVE = Interval(Real, 0, None, closed="left")
NORM = [StrOptions({name for name in NORMS if name}), None]


P = TypeVar("P", bound="Parameters")


def parameter(default: Any, *valid: Any) -> Any:
    """Declare a parameter, with its default and the constraints that admit a value."""
    return field(default=default, metadata={"valid": list(valid)})


@dataclass_transform(kw_only_default=True, eq_default=False)
def preset(cls: type[P]) -> type[P]:
    """Complete an estimator: its constructor, constraints, "auto" tables and docstring."""
    dataclass(kw_only=True, eq=False, repr=False)(cls)
    own = {each.name: each.metadata["valid"] for each in fields(cls) if "valid" in each.metadata}
    cls._parameter_constraints = cls._parameter_constraints | own
    parent: Any = super(cls, cls)
    cls._for_nodes = parent._for_nodes | cls._for_nodes
    cls._for_graphs = parent._for_graphs | cls._for_graphs
    defaults = {each.name: each.default for each in fields(cls)}
    cls.__doc__ = fill_docstring(cls.__doc__ or "", defaults, cls._for_nodes, cls._for_graphs)
    return cls


@dataclass(kw_only=True, eq=False, repr=False)
class Parameters(BaseEstimator):
    """The base of classes under :func:`preset`."""

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {}
    # What "auto" stands for on one graph and on a collection. Subclasses list only their changes.
    _for_nodes: ClassVar[dict[str, Any]] = {}
    _for_graphs: ClassVar[dict[str, Any]] = {}

    def _resolve_auto(self, on_collection: bool) -> dict[str, Any]:
        defaults = self._for_graphs if on_collection else self._for_nodes
        chosen = {name: getattr(self, name) for name in defaults}
        return {
            name: defaults[name] if value == "auto" else value for name, value in chosen.items()
        }

    def _is_default(self, name: str) -> bool:
        return getattr(self, name) == self.__dataclass_fields__[name].default
