"""Opening a model file, through the registry of what it may build."""

import os
from collections.abc import Collection
from functools import partial
from typing import Any

import numpy as np
import torch
from sklearn.base import BaseEstimator
from torch import Tensor, nn

from skgcl._runtime import resolve_device
from skgcl._storage._archive import Builders
from skgcl._storage._distributions import distribution
from skgcl._storage._graph_file import GRAPH_FILE, load_graph
from skgcl._storage._history import unpack_history
from skgcl._storage._migrations import builders_until_format_3
from skgcl._storage._pandas import from_fields
from skgcl._storage._records import all_records, find_subclass
from skgcl._storage._save import MODEL_FILE, NOT_STORED
from skgcl._storage._skops import from_skops
from skgcl._storage._trust import Untrusted, as_names
from skgcl._utils.sklearn_compat import set_metadata_request
from skgcl.exceptions import UnreadableFileError


def load(
    path: str | os.PathLike[str],
    *,
    device: str | torch.device | None = None,
    trusted: Collection[str] = (),
) -> Any:
    """Open a model or a graph that :func:`save` or an estimator's ``save`` wrote.

    The file can name only a fixed set of classes and functions, and holds no code.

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
    estimator or Graph
        Fitted, and of the class that was saved. Define or import a class of your own first.

    Raises
    ------
    skgcl.exceptions.UnreadableFileError
        If the file is cut short, damaged, no model, from a newer skgcl, or names what is not
        trusted.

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

    def steps(content: np.ndarray, parts: list[Any]) -> Any:
        try:
            return from_skops(content, parts, names)
        except Untrusted as error:
            raise UnreadableFileError(
                f"{path} refers to the untrusted {error}. If you trust the file, open it with "
                f"skgcl.load(path, trusted={error.needed})."
            ) from None

    def builders(number: int) -> Builders:
        current = {name: each.build for name, each in all_records().items()} | _FORMS
        current |= {"Estimator": partial(_estimator, chosen), "Skops": steps}
        return current if number > 3 else builders_until_format_3(current)

    if GRAPH_FILE.is_kind_of(path):
        if device is not None or trusted:
            raise ValueError(
                f"{path} holds a graph, which takes no device= or trusted=. Leave it out."
            )
        return load_graph(path)
    names = as_names(trusted)
    chosen = None if device is None else str(resolve_device(device))
    return MODEL_FILE.read(path, builders, BaseEstimator)


def _estimator(
    device: str | None, estimator: Any, state: dict[str, Any], output: str | None, request: Any
) -> BaseEstimator:
    params = estimator.get_params(deep=False)
    # A folder of stored fits holds pickles, which a later fit would open.
    if given := [name for name in NOT_STORED if params.get(name) is not None]:
        raise ValueError(f"a model file never sets {given[0]}")
    if state:
        if device is not None and "device" in params:
            estimator.device = device
        estimator.__skgcl_restore__(**state)
    if request is not None:
        set_metadata_request(estimator, request)
    return estimator if output is None else estimator.set_output(transform=output)


def _with_weights(module: nn.Module, state: dict[str, Tensor]) -> nn.Module:
    module.load_state_dict(state, assign=True)
    return module.eval()


# The calls that stand for a form of value, not for one class.
_FORMS: dict[str, Any] = {
    "Distribution": distribution,
    "History": unpack_history,
    "Labels": lambda values, dtype: np.array(values, dtype),
    "Pandas": from_fields,
    "Subclass": lambda module, name, params: find_subclass(module, name)(**params),
    "Weights": _with_weights,
}
