"""Opening a model file, through a fixed table of what it may build."""

import os
from collections.abc import Callable, Collection
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from sklearn.base import BaseEstimator
from sklearn.preprocessing import StandardScaler
from torch import Tensor, nn

from skgcl import _embedding, _encoding, augment, mining, objectives
from skgcl._arrays import Categories
from skgcl._embedding import Blend, Fitted, Propagation, current_fields
from skgcl._encoding import median_imputer
from skgcl._estimators import MODEL_FILE, GraphTransformer
from skgcl._history import unpack_history
from skgcl._links import LinkPredictor, LinkScorer
from skgcl._methods import ESTIMATORS, DiffusionPair
from skgcl._runtime import resolve_device
from skgcl._skops import OwnCode, from_skops
from skgcl._tuning import (
    Amounts,
    Classes,
    Deepened,
    FineTunedClassifier,
    FineTunedRegressor,
    Head,
    Tuned,
)
from skgcl._utils.part import check_range
from skgcl.exceptions import UnreadableFileError
from skgcl.nn import MLPHead
from skgcl.nn._internal import ENCODERS, Resized
from skgcl.preprocessing import KNNGraph, SmilesToGraph

_MAX_LAYERS = 1000


def load(
    path: str | os.PathLike[str],
    *,
    device: str | torch.device | None = None,
    trusted: Collection[str] = (),
) -> Any:
    """Open a model that :func:`save` or an estimator's ``save`` wrote.

    Nothing in the file is executed.

    Parameters
    ----------
    path : str or path
        The model file.
    device : str or torch.device, optional
        Where the model is to run. By default this follows its ``device`` parameter, and is the CPU
        if that names an absent GPU.
    trusted : list of str, default=()
        The full names of other classes and functions that a pipeline's steps may refer to. Name
        only what you would import and run.

    Returns
    -------
    estimator
        Fitted, and of the class that was saved. Define or import a class of your own first.

    Raises
    ------
    skgcl.exceptions.UnreadableFileError
        If the file is cut short, damaged, no model, or from a newer skgcl.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import networkx as nx
    >>> import skgcl
    >>> model = skgcl.GRACE(n_components=8, max_epochs=5).fit(nx.les_miserables_graph())
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     model.save(path := pathlib.Path(folder, "grace.safetensors"))
    ...     skgcl.load(path)
    GRACE(max_epochs=5, n_components=8)
    """

    def placed(**arguments: Any) -> GraphTransformer:
        estimator = _model(**arguments)
        estimator.device = chosen or estimator.device
        estimator._move_to(estimator.device)
        return estimator

    def steps(**arguments: Any) -> Any:
        try:
            return from_skops(**arguments, trusted=trusted)
        except OwnCode as error:
            raise UnreadableFileError(
                f"{path} refers to the untrusted type {error}. If you trust the file, pass "
                f"trusted=['{error}']."
            ) from None

    chosen = None if device is None else str(resolve_device(device))
    return MODEL_FILE.read(path, _BUILDERS | {"Model": placed, "Skops": steps}, BaseEstimator)


def _restored(estimator: Any, state: dict[str, Any], output: str | None) -> Any:
    estimator.__dict__.update(state)
    return estimator if output is None else estimator.set_output(transform=output)


def _knn_graph(rows: Any = None, names: Any = None, **params: Any) -> KNNGraph:
    linker = KNNGraph(**params) if rows is None else KNNGraph(**params).fit(rows)
    linker.__dict__.update({} if names is None else {"feature_names_in_": names})
    return linker


def _model(
    estimator: GraphTransformer,
    fitted: Fitted,
    table: KNNGraph | None,
    settings: dict[str, Any],
    n_features_in: int,
    feature_names_in: list[str] | None,
    output: str | None,
) -> GraphTransformer:
    estimator._take(fitted, table, settings, n_features_in, feature_names_in, "cpu")
    if table is not None and feature_names_in is not None:
        table.feature_names_in_ = estimator.feature_names_in_
    return estimator.set_output(transform=output)


def _subclass(module: str, name: str, params: dict[str, Any]) -> GraphTransformer:
    """Find a user's estimator among the classes that exist, importing nothing."""
    classes = [GraphTransformer]
    for cls in classes:
        classes += cls.__subclasses__()
    # A script's classes are in __main__ when it is run, and under its name when it is imported.
    named = [cls for cls in classes if cls.__qualname__ == name]
    named = [cls for cls in named if cls.__module__ == module] or named
    if not (own := [cls for cls in named if cls not in ESTIMATORS]):
        raise ImportError(f"This model is of your own class {module}.{name}. Import that first.")
    return own[-1](**params)


def _without_weights(cls: type[nn.Module]) -> Callable[..., nn.Module]:
    """Build on the meta device, so that no width in a header claims memory or random numbers."""

    def build(**arguments: Any) -> nn.Module:
        check_range("n_layers", arguments.get("n_layers", 1), 1, _MAX_LAYERS)
        with torch.device("meta"):
            return cls(**arguments)

    return build


def _with_weights(module: nn.Module, state: dict[str, Tensor]) -> nn.Module:
    module.load_state_dict(state, assign=True)
    return module.eval()


def _standard_scaler(mean: np.ndarray, scale: np.ndarray, with_mean: bool) -> StandardScaler:
    scaler = StandardScaler(with_mean=with_mean).set_output(transform="default")
    scaler.mean_, scaler.scale_, scaler.n_features_in_ = mean, scale, len(scale)
    return scaler


def _random_state(state: tuple[Any, ...]) -> np.random.RandomState:
    generator = np.random.RandomState()
    generator.set_state(state)
    return generator


_OTHERS = [
    LinkPredictor,
    SmilesToGraph,
    FineTunedClassifier,
    FineTunedRegressor,
    Tuned,
    Classes,
    Amounts,
]
_RECORDS = [Categories, *_encoding.RECORDS, *_embedding.RECORDS]
_PARTS = [getattr(each, name) for each in (augment, mining, objectives) for name in each.__all__]
_NETWORKS = [
    *ENCODERS.values(),
    DiffusionPair,
    MLPHead,
    Propagation,
    Resized,
    LinkScorer,
    Deepened,
    Head,
]

_BUILDERS: dict[str, Callable[..., Any]] = {
    **{cls.__name__: cls for cls in (*ESTIMATORS, *_OTHERS, *_RECORDS, *_PARTS)},
    **{cls.__name__: _without_weights(cls) for cls in _NETWORKS},
    "Blend": Blend,
    "Fitted": lambda **state: Fitted(**current_fields(**state)),
    "History": unpack_history,
    "KNNGraph": _knn_graph,
    "Labels": lambda values, dtype: np.array(values, dtype),
    "Restored": _restored,
    "NoLayer": nn.Identity,
    "RandomState": _random_state,
    "SimpleImputer": lambda medians: median_imputer(medians[None]),
    "StandardScaler": _standard_scaler,
    "Subclass": _subclass,
    "Weights": _with_weights,
    "csr_array": lambda arrays, shape: sp.csr_array(arrays, shape),
}
