"""The parameters that every contrastive estimator has."""

import os
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any, ClassVar, Literal, TypeVar, dataclass_transform

import torch
from sklearn.base import BaseEstimator

from skgcl._estimators._docs import fill_docstring
from skgcl._estimators._recipe import FOR_GRAPHS, FOR_NODES
from skgcl._sklearn_compat import HasMethods, Interval, StrOptions
from skgcl.augment import Augmentor, Views
from skgcl.nn._encoders import ENCODERS
from skgcl.nn._layers import ACTIVATIONS, NORMS
from skgcl.nn._readout import READOUTS

Auto = Literal["auto"]
AUTO = StrOptions({"auto"})
COUNT = Interval(Integral, 1, None, closed="left")
POSITIVE = Interval(Real, 0, None, closed="neither")
NON_NEGATIVE = Interval(Real, 0, None, closed="left")
NORM = [StrOptions({name for name in NORMS if name}), None]


@dataclass(kw_only=True, eq=False, repr=False)
class Parameters(BaseEstimator):
    """Declares each shared parameter, its default and its valid values."""

    n_components: int = 256
    hidden_dim: int | Auto = "auto"
    n_layers: int | Auto = "auto"
    encoder: str = "auto"
    activation: str = "auto"
    encoder_norm: str | None = "auto"
    readout: str = "auto"
    augmentation: str | Augmentor | Views | None = "auto"
    feature_scaling: str | None = "auto"
    scale_output: bool = True
    max_epochs: int | Auto = "auto"
    learning_rate: float | Auto = "auto"
    weight_decay: float = 1e-5
    batch_size: int | Auto | None = "auto"
    patience: int | None = None
    transductive: bool = True
    device: str | torch.device = "auto"
    random_state: Any = None
    memory: Any = None
    callbacks: list[Any] | None = None
    verbose: bool | int = False

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "n_components": [COUNT],
        "hidden_dim": [COUNT, AUTO],
        "n_layers": [COUNT, AUTO],
        "encoder": [StrOptions({*ENCODERS, "auto"})],
        "activation": [StrOptions({*ACTIVATIONS, "auto"})],
        "encoder_norm": [*NORM, AUTO],
        "readout": [StrOptions({*READOUTS, "auto"})],
        "augmentation": [str, Augmentor, Views, None],
        "feature_scaling": [StrOptions({"row", "standard", "auto"}), None],
        "scale_output": ["boolean"],
        "max_epochs": [Interval(Integral, 0, None, closed="left"), AUTO],
        "learning_rate": [POSITIVE, AUTO],
        "weight_decay": [NON_NEGATIVE],
        "batch_size": [Interval(Integral, 2, None, closed="left"), AUTO, None],
        "patience": [COUNT, None],
        "transductive": ["boolean"],
        "device": [str, torch.device],
        "random_state": ["random_state"],
        "memory": [str, os.PathLike, HasMethods(["cache"]), None],
        "callbacks": [list, tuple, None],
        "verbose": ["verbose"],
    }

    # What "auto" stands for on one graph and on a collection.
    _for_nodes: ClassVar[dict[str, Any]] = FOR_NODES
    _for_graphs: ClassVar[dict[str, Any]] = FOR_GRAPHS

    def _resolve_auto(self, on_collection: bool) -> dict[str, Any]:
        defaults = self._for_graphs if on_collection else self._for_nodes
        chosen = {name: getattr(self, name) for name in defaults}
        return {
            name: defaults[name] if value == "auto" else value for name, value in chosen.items()
        }

    def _is_default(self, name: str) -> bool:
        return getattr(self, name) == self.__dataclass_fields__[name].default


P = TypeVar("P", bound=Parameters)


def parameter(default: Any, *valid: Any) -> Any:
    """Declare a method's own parameter, with its default and the constraints that admit a value."""
    return field(default=default, metadata={"valid": list(valid)})


@dataclass_transform(kw_only_default=True, eq_default=False)
def preset(cls: type[P]) -> type[P]:
    """Complete a method: its constructor, constraints, "auto" tables and docstring."""
    dataclass(kw_only=True, eq=False, repr=False)(cls)
    own = {each.name: each.metadata["valid"] for each in fields(cls) if "valid" in each.metadata}
    cls._parameter_constraints = cls._parameter_constraints | own
    cls._for_nodes, cls._for_graphs = FOR_NODES | cls._for_nodes, FOR_GRAPHS | cls._for_graphs
    defaults = {each.name: each.default for each in fields(cls)}
    cls.__doc__ = fill_docstring(cls.__doc__ or "", defaults, cls._for_nodes, cls._for_graphs)
    return cls
