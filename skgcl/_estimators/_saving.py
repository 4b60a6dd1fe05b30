"""A fitted estimator as the calls that rebuild it.

The names of classes, arguments and fields written here are the model file's format. Renaming one
takes a higher format number, and a builder for the old form.
"""

import dataclasses
import os
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from sklearn.base import BaseEstimator
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import StandardScaler
from torch import nn

from skgcl._archive import Archive, Call
from skgcl._history import pack_history
from skgcl._imports import is_a
from skgcl._messages import warn
from skgcl._part import Part, is_built_in
from skgcl._sklearn_compat import fitted_rows, output_choice
from skgcl._skops import OwnCode, to_skops
from skgcl.exceptions import StorageWarning
from skgcl.preprocessing import KNNGraph

MODEL_FILE = Archive("model", format=3)

# These say how one run was watched or cached, and are no part of the model.
_NOT_STORED = ("callbacks", "checkpoint", "memory")
# A subclass that keeps more than this would come back without it.
_FITTED_STATE = ["_fitted", "_table", "_n_features_out", "_parent_callback_ctx", "settings_"]
_FITTED_STATE += ["device_", "n_features_in_", "feature_names_in_"]


def save(estimator: Any, path: str | os.PathLike[str]) -> None:
    """Write a model file."""
    cls, own_state = type(estimator), () if is_built_in(estimator) else vars(estimator)
    try:
        known = {*_FITTED_STATE, *estimator.__dataclass_fields__, *estimator.get_params()}
        if any(name not in known and not name.startswith("_sk") for name in own_state):
            raise OwnCode(type(estimator).__name__)
        fitted = _describe(estimator._fitted)
    except OwnCode as error:
        raise ValueError(
            f"A model file holds no code, so it cannot rebuild your own class {error}. Store this "
            "estimator with joblib.dump."
        ) from None
    params = _describe_settings(estimator.get_params(deep=False), estimator)
    names = getattr(estimator, "feature_names_in_", None)
    own_class = {"module": cls.__module__, "name": cls.__qualname__, "params": params}
    content = {
        "estimator": Call("Subclass", own_class) if own_state else Call(cls.__name__, params),
        "fitted": fitted,
        "table": _describe(estimator._table),
        "settings": _describe_settings(estimator.settings_),
        "n_features_in": estimator.n_features_in_,
        "feature_names_in": None if names is None else names.tolist(),
        "output": output_choice(estimator),
    }
    MODEL_FILE.write(path, Call("Model", content))


def _describe_settings(settings: dict[str, Any], owner: BaseEstimator | None = None) -> dict:
    """Leave out the user's own parts, which only training needs, and tell their `owner` so."""
    described = {}
    for name, value in settings.items():
        try:
            if name not in _NOT_STORED:
                described[name] = _describe(value)
        except OwnCode as error:
            if owner is not None:
                warn(
                    f"{name} holds your own class {error}, which a model file cannot rebuild. The "
                    f"loaded model embeds the same, but set {name} again before you refit it.",
                    StorageWarning,
                )
    return described


def _describe(value: Any) -> Any:
    match value:
        case None | int() | float() | str() | np.generic() | np.ndarray() | torch.Tensor():
            return value
        case torch.device():
            return str(value)
        case list() if is_a(value, "skorch.history.History"):
            return Call("History", pack_history(value))
        case list() | tuple():
            return (list if isinstance(value, list) else tuple)(map(_describe, value))
        case dict():
            return {key: _describe(item) for key, item in value.items()}
        case BaseEstimator() if not isinstance(value, StandardScaler | SimpleImputer | KNNGraph):
            return Call("Skops", {"content": to_skops(value)})
        case nn.Module() if not isinstance(value, Part):
            return Call("Weights", {"module": _architecture(value), "state": value.state_dict()})
    return Call(type(value).__name__, _describe(_arguments(value)))


def _arguments(value: Any) -> dict[str, Any]:
    match value:
        case np.random.RandomState():
            return {"state": tuple(np.asarray(part).tolist() for part in value.get_state())}
        case sp.csr_array():
            return {"arrays": (value.data, value.indices, value.indptr), "shape": value.shape}
        case StandardScaler():
            return {"mean": value.mean_, "scale": value.scale_, "with_mean": value.with_mean}
        case SimpleImputer():
            return {"medians": value.statistics_}
        case KNNGraph():
            rows = fitted_rows(value._search)
            return value.get_params() | {"rows": sp.csr_array(rows) if sp.issparse(rows) else rows}
        case Part() if is_built_in(value):
            return value.get_params(deep=False)
    if not is_built_in(value) or not dataclasses.is_dataclass(value):
        raise OwnCode(type(value).__name__)
    return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}


def _architecture(module: nn.Module) -> Call:
    if type(module) is nn.Identity:
        return Call("NoLayer", {})
    if not is_built_in(module) or (arguments := getattr(module, "_arguments", None)) is None:
        raise OwnCode(type(getattr(module, "module", module)).__name__)
    described = {
        name: _architecture(value) if isinstance(value, nn.Module) else _describe(value)
        for name, value in arguments.items()
    }
    return Call(type(module).__name__, described)
