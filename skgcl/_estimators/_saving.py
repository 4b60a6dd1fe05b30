"""A fitted estimator as the calls that rebuild it.

The names of classes, arguments and fields written here are the model file's format. Renaming one
takes a higher format number, and a builder for the old form.
"""

import dataclasses
import os
from collections.abc import Collection
from contextvars import ContextVar
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from sklearn.base import BaseEstimator
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_is_fitted
from torch import nn

from skgcl._archive import Archive, Call
from skgcl._estimators._parameters import Parameters
from skgcl._history import pack_history
from skgcl._skops import OwnCode, to_skops
from skgcl._utils.imports import is_a
from skgcl._utils.messages import warn
from skgcl._utils.part import Part, is_built_in
from skgcl._utils.sklearn_compat import fitted_rows, output_choice
from skgcl.exceptions import StorageWarning
from skgcl.preprocessing import KNNGraph, SmilesToGraph

MODEL_FILE = Archive("model", format=3)

# These say how one run was watched or cached, and are no part of the model.
_NOT_STORED = ("callbacks", "checkpoint", "memory")
# A subclass that keeps more than this would come back without it.
_FITTED_STATE = ["_fitted", "_table", "_n_features_out", "settings_"]
_FITTED_STATE += ["device_", "n_features_in_", "feature_names_in_"]
_TRUSTED: ContextVar[Collection[str]] = ContextVar("trusted", default=())


def save(estimator: Any, path: str | os.PathLike[str], *, trusted: Collection[str] = ()) -> None:
    """Write a fitted estimator, or a pipeline or search around one, to one file without pickle.

    An existing file is replaced only once the new one is whole. :func:`skgcl.load` opens it.

    Parameters
    ----------
    estimator : estimator
        Any of skgcl's, or one of scikit-learn's that holds some.
    path : str or path
        Where to write.
    trusted : list of str, default=()
        The full names of other classes and functions that the file may refer to. Opening it then
        takes the same list.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import networkx as nx
    >>> import skgcl
    >>> from sklearn.cluster import KMeans
    >>> from sklearn.pipeline import make_pipeline
    >>> pipe = make_pipeline(skgcl.SpectralFeatures(), KMeans(2)).fit(nx.les_miserables_graph())
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     skgcl.save(pipe, path := pathlib.Path(folder, "model.skgcl"))
    ...     skgcl.load(path)[-1]
    KMeans(n_clusters=2)
    """
    if not isinstance(estimator, BaseEstimator):
        raise TypeError(f"Got a {type(estimator).__name__} to save. Call save(estimator, path).")
    check_is_fitted(estimator)
    token = _TRUSTED.set(trusted)
    try:
        content = _describe(estimator) if _is_ours(estimator) else _with_skops(estimator)
    except OwnCode as error:
        raise ValueError(
            f"A model file holds no code, so it cannot rebuild your own class {error}. Store this "
            "estimator with joblib.dump or, for a step of a pipeline, name it in trusted=."
        ) from None
    finally:
        _TRUSTED.reset(token)
    MODEL_FILE.write(path, content)


def _is_ours(estimator: BaseEstimator) -> bool:
    homes = ("skgcl._estimators", "skgcl._links", "skgcl._tuning")
    return any(cls.__module__.startswith(homes) for cls in type(estimator).__mro__)


def _with_skops(estimator: BaseEstimator) -> Call:
    content, parts = to_skops(estimator, _TRUSTED.get())
    return Call("Skops", {"content": content, "parts": _describe(parts)})


def _describe_estimator(estimator: Any) -> Call:
    """Describe one of skgcl's, or a user's subclass, fitted or not."""
    cls, params = type(estimator), estimator.get_params(deep=False)
    state = {
        n: v for n, v in vars(estimator).items() if n not in params and not n.startswith("_sk")
    }
    state.pop("_parent_callback_ctx", None)
    is_embedder = isinstance(estimator, Parameters)
    is_plain = is_embedder and state.keys() <= {*_FITTED_STATE, *estimator.__dataclass_fields__}
    if not is_built_in(estimator) and not is_plain:
        raise OwnCode(cls.__name__)
    fitted = _describe(state.get("_fitted"))
    params = _describe_settings(params, estimator)
    own_class = {"module": cls.__module__, "name": cls.__qualname__, "params": params}
    bare = Call(cls.__name__, params) if is_built_in(estimator) else Call("Subclass", own_class)
    if fitted is None:
        state, output = {} if is_embedder else _describe(state), output_choice(estimator)
        return Call("Restored", {"estimator": bare, "state": state, "output": output})
    names = getattr(estimator, "feature_names_in_", None)
    content = {
        "estimator": bare,
        "fitted": fitted,
        "table": _describe(estimator._table),
        "settings": _describe_settings(estimator.settings_),
        "n_features_in": estimator.n_features_in_,
        "feature_names_in": None if names is None else names.tolist(),
        "output": output_choice(estimator),
    }
    return Call("Model", content)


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
        case np.ndarray() if value.dtype.kind in "OUS":
            return Call("Labels", {"values": _describe(value.tolist()), "dtype": value.dtype.str})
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
        case KNNGraph() if not hasattr(value, "graph_"):
            return Call("KNNGraph", _describe(value.get_params()))
        case BaseEstimator() if _is_ours(value) or isinstance(value, SmilesToGraph):
            return _describe_estimator(value)
        case BaseEstimator() if not isinstance(value, StandardScaler | SimpleImputer | KNNGraph):
            return _with_skops(value)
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
            rows = sp.csr_array(rows) if sp.issparse(rows) else rows
            return value.get_params() | {
                "rows": rows,
                "names": getattr(value, "feature_names_in_", None),
            }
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
