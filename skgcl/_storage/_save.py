"""A fitted estimator as the calls that rebuild it."""

import os
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted
from torch import nn

from skgcl._graph import Graph
from skgcl._storage._archive import Archive, Call
from skgcl._storage._distributions import distribution_fields, is_distribution
from skgcl._storage._graph_file import save_graph
from skgcl._storage._history import StoredHistory, pack_history
from skgcl._storage._pandas import is_pandas, pandas_fields
from skgcl._storage._records import (
    Choices,
    OwnCode,
    Unstorable,
    all_records,
    is_allowed_subclass,
    name_of,
)
from skgcl._storage._skops import to_skops
from skgcl._storage._trust import Untrusted, as_names, is_trusted
from skgcl._utils.imports import is_a
from skgcl._utils.messages import warn
from skgcl._utils.part import Part
from skgcl._utils.sklearn_compat import metadata_request, output_choice
from skgcl.exceptions import StorageWarning

MODEL_FILE = Archive("model", format=10, typed_since=4)

# These say how one run was watched or cached, and are no part of the model.
NOT_STORED = ("callbacks", "checkpoint", "memory")


def save(estimator: Any, path: str | os.PathLike[str], *, trusted: Collection[str] = ()) -> None:
    """Write a fitted estimator, a pipeline or search around one, or a graph, without pickle.

    An existing file is replaced only once the new one is whole. :func:`skgcl.load` opens it.

    Parameters
    ----------
    estimator : estimator or Graph
        Any of skgcl's estimators, one of scikit-learn's that holds some, or a graph.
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
    if isinstance(estimator, Graph):
        if trusted:
            raise ValueError(
                "trusted= has no effect on a graph, which holds no code. Leave it out."
            )
        return save_graph(estimator, path)
    if not isinstance(estimator, BaseEstimator):
        raise TypeError(
            f"Got a {type(estimator).__name__} to save. Call save(estimator, path) or save(graph, "
            "path), and store samples and collections with joblib.dump."
        )
    check_is_fitted(estimator)
    writer = _Writer(as_names(trusted))
    try:
        content = (
            writer.describe(estimator) if _is_ours(estimator) else writer.with_skops(estimator)
        )
    except Untrusted as error:
        raise ValueError(
            f"This estimator holds {error}, which load would not trust. Pass "
            f"trusted={error.needed} to both save and load, or store it with joblib.dump."
        ) from None
    except Unstorable as error:
        raise ValueError(f"A model file cannot hold {error}.") from None
    except OwnCode as error:
        raise ValueError(
            f"A model file holds no code, so it cannot rebuild your own class {error}. Store this "
            "estimator with joblib.dump."
        ) from None
    MODEL_FILE.write(path, content)


@dataclass
class _Writer:
    """Reduces values to what an archive holds."""

    trusted: Collection[str]

    def __post_init__(self) -> None:
        self.records = all_records()

    def describe(self, value: object) -> Any:
        match value:
            case np.ndarray() if value.dtype.kind in "OUS":
                labels = {"values": self.describe(value.tolist()), "dtype": value.dtype.str}
                return Call("Labels", labels)
            case None | int() | float() | str() | np.generic() | np.ndarray() | torch.Tensor():
                return value
            case torch.device():
                return str(value)
            case BaseEstimator() if _is_ours(value):
                return self._estimator(value)
            case nn.Module() if not isinstance(value, Part):
                return Call(
                    "Weights", {"module": self._network(value), "state": value.state_dict()}
                )
            case _ if name := name_of(value):
                return Call(name, self.describe(self.records[name].fields_of(value)))
            case list() if isinstance(value, StoredHistory) or is_a(
                value, "skorch.history.History"
            ):
                return Call("History", pack_history(value))
            case list() | tuple():
                return (list if isinstance(value, list) else tuple)(map(self.describe, value))
            case Choices():
                return self._choices(value)[0]
            case dict():
                return {key: self.describe(item) for key, item in value.items()}
            case BaseEstimator():
                return self.with_skops(value)
            case _ if is_distribution(value):
                return Call("Distribution", self.describe(distribution_fields(value)))
            case _ if is_pandas(value):
                return Call("Pandas", self.describe(pandas_fields(value)))
        raise OwnCode(type(value).__name__)

    def with_skops(self, value: object) -> Call:
        content, parts = to_skops(value, _needs_a_record, self.trusted)
        return Call("Skops", {"content": content, "parts": self.describe(parts)})

    def _estimator(self, estimator: Any) -> Call:
        cls, name = type(estimator), name_of(estimator)
        if name is None and not is_allowed_subclass(estimator):
            raise OwnCode(cls.__name__)
        state = self.describe(estimator.__skgcl_state__())
        params, left_out = self._choices(estimator.get_params(deep=False))
        for key, own in left_out.items():
            warn(
                f"{key} holds your own class {own}, which a model file cannot rebuild. The "
                f"loaded model embeds the same, but set {key} again before you refit it.",
                StorageWarning,
            )
        subclass = {"module": cls.__module__, "name": cls.__qualname__, "params": params}
        request = metadata_request(estimator)
        content = {
            "estimator": Call("Subclass", subclass) if name is None else Call(name, params),
            "state": state,
            "output": output_choice(estimator),
            "request": None if request is None else self.with_skops(request),
        }
        return Call("Estimator", content)

    def _choices(self, settings: dict[str, Any]) -> tuple[dict[str, Any], dict[str, OwnCode]]:
        """Return the settings that can be stored, and why the others cannot."""
        described, left_out = {}, {}
        for name in (name for name in settings if name not in NOT_STORED):
            try:
                described[name] = self.describe(settings[name])
            except OwnCode as error:
                left_out[name] = error
        return described, left_out

    def _network(self, module: nn.Module) -> Call:
        if (name := name_of(module)) is None:
            raise OwnCode(type(getattr(module, "module", module)).__name__)
        arguments = {
            key: self._network(value) if isinstance(value, nn.Module) else self.describe(value)
            for key, value in self.records[name].fields_of(module).items()
        }
        return Call(name, arguments)


def _is_ours(estimator: BaseEstimator) -> bool:
    return hasattr(type(estimator), "__skgcl_state__")


def _needs_a_record(value: object) -> bool:
    """Tell what skops must not store, of all that one of scikit-learn's objects holds."""
    is_skgcl = any(cls.__module__.startswith("skgcl.") for cls in type(value).__mro__)
    is_instance = not isinstance(value, type) and not is_trusted(type(value))
    return (is_skgcl and is_instance) or is_distribution(value) or is_pandas(value)
