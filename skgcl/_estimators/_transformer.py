"""scikit-learn's interface, shared by every estimator whether or not it trains."""

import copy
import os
import secrets
from abc import ABCMeta, abstractmethod
from collections.abc import Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skgcl._estimators._budget import budget_in_bytes, explaining_memory
from skgcl._estimators._fitted import Fitted
from skgcl._estimators._input import Samples, as_samples, is_table
from skgcl._estimators._parameters import AUTO, POSITIVE, Auto, Parameters, parameter, preset
from skgcl._estimators._rank import effective_rank
from skgcl._estimators._saving import save
from skgcl._estimators._task import Task, fit_task
from skgcl._messages import warn
from skgcl._sklearn_compat import CallbackSupportMixin, StrOptions, validate_params, wants_pandas
from skgcl._training._device import resolve_device
from skgcl._version import __version__
from skgcl.nn import Encoder
from skgcl.nn._readout import READOUTS
from skgcl.preprocessing import KNNGraph

_TRANSFORM_ADVICE = "Lower memory_budget, or transform fewer samples at a time."


@preset
class GraphTransformer(
    CallbackSupportMixin,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
    Parameters,
    metaclass=ABCMeta,
):
    """Owns the way from X to samples and from an encoder to rows; a subclass writes `_learn`."""

    readout: str = parameter("auto", StrOptions({*READOUTS, "auto"}))
    feature_scaling: str | None = parameter("auto", StrOptions({"row", "standard", "auto"}), None)
    scale_output: bool = parameter(True, "boolean")
    transductive: bool = parameter(True, "boolean")
    device: str | torch.device = parameter("auto", str, torch.device)
    memory_budget: float | Auto = parameter("auto", POSITIVE, AUTO)
    random_state: Any = parameter(None, "random_state")

    _for_nodes = {"readout": "mean"}
    _for_graphs = {"readout": "sum"}

    @abstractmethod
    def _learn(
        self, samples: Samples, settings: dict[str, Any], device: torch.device, task: Task
    ) -> Fitted:
        """Return all that a fit on these samples learns."""

    def _settings(self, on_collection: bool, has_edge_attr: bool) -> dict[str, Any]:
        """Resolve "auto" for this kind of input, and refuse settings that make no sense on it."""
        return self._resolve_auto(on_collection)

    def _plan(self, samples: Samples, settings: dict[str, Any], budget: float) -> dict[str, Any]:
        """Return the settings that depend on the size of the input."""
        return {}

    def _memory_advice(self, samples: Samples, settings: dict[str, Any]) -> str:
        """Say what to change if a fit runs out of memory."""
        return "Lower memory_budget, or set n_components."

    def _idle_parameters(self, samples: Samples, settings: dict[str, Any]) -> dict[str, str]:
        """Return the parameters that can have no effect on this fit, each with the reason."""
        return {}

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the embedding, without labels. If this fails, the estimator stays as it was.

        Parameters
        ----------
        X : Nodes, graph, sequence of graphs, or table
            Nodes or one graph (``Graph``, PyG ``Data``, networkx) have a sample for each node, a
            sequence has one for each graph, and a table's rows become a neighbour graph.
        y : ignored
            Accepted for pipelines.

        Returns
        -------
        self
        """
        self._fit(X, y)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Learn the embedding and apply it to X, converting X only once.

        Parameters
        ----------
        X : Nodes, graph, sequence of graphs, or table
            As for :meth:`fit`.
        y : ignored
            Accepted for pipelines.

        Returns
        -------
        ndarray of float32, shape (n_samples, n_components)
        """
        return self._embed(self._fit(X, y))

    def transform(self, X: Any) -> Any:
        """Embed nodes or graphs, whether or not :meth:`fit` saw them.

        Parameters
        ----------
        X : Nodes, graph, sequence of graphs, or table
            Nodes are embedded on the graph that they carry. A table needs a fit on a table.

        Returns
        -------
        ndarray of float32, shape (n_samples, n_components)
        """
        return self._embed(self._as_fitted_samples(X))

    def score(self, X: Any, y: Any = None) -> float:
        """Rate the embedding of X without labels, by its effective rank (RankMe).

        This is the exponential of the entropy of the singular values, taken on the encoder's own
        centred output: about the number of directions in use. It exposes collapse, but is a poor
        guide to accuracy: wider, noisier and untrained encoders all score high.

        Parameters
        ----------
        X : Nodes, graph, sequence of graphs, or table
            As for :meth:`transform`.
        y : ignored
            Accepted for pipelines.

        Returns
        -------
        float
            From 0, for equal rows, up to the smaller of the numbers of rows and columns.
        """
        samples = self._as_fitted_samples(X)
        device = torch.device(self.device_)
        with explaining_memory(_TRANSFORM_ADVICE):
            rows = self._fitted.encode(samples, device, self._budget(device), torch.float32)
            return effective_rank(rows)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the embedding's columns.

        Parameters
        ----------
        input_features : array-like of str, optional
            Only checked: the features' names, or that of one column of nodes or graphs.

        Returns
        -------
        ndarray of str, shape (n_components,)
        """
        check_is_fitted(self)
        # A ColumnTransformer names the column that held the samples, which is not a feature.
        is_column = self._table is None and np.shape(input_features) == (1,)
        return super().get_feature_names_out(None if is_column else input_features)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model to one safetensors file, which :func:`skgcl.load` opens.

        The file holds the parameters, the learnt encoding of features and the weights, and no
        pickle. An existing file is replaced only once the new one is whole.

        Parameters
        ----------
        path : str or path
            Where to write, as in ``"model.safetensors"``.
        """
        check_is_fitted(self)
        save(self, path)

    @property
    def encoder_(self) -> Encoder:
        """The fitted encoder."""
        check_is_fitted(self)
        return self._fitted.encoder

    def _fit(self, X: Any, y: Any) -> Samples:
        validate_params(self)
        device = resolve_device(self.device)
        table = self._link_rows(X) if is_table(X) else None
        samples = as_samples(X if table is None else table.transform(X))
        training = samples.for_training(self.transductive)
        settings = self._settings(training.are_graphs, training.has_edge_attr)
        settings |= self._plan(training, settings, self._budget(device))
        for name, reason in self._idle_parameters(training, settings).items():
            if not self._is_default(name):
                warn(f"{name}={getattr(self, name)!r} has no effect: {reason}.")
        graph = training.packed.graph
        names = getattr(table, "feature_names_in_", graph.feature_names)

        def adopt(estimator: GraphTransformer, fitted: Fitted) -> None:
            used = copy.deepcopy(settings) | {"feature_scaling": fitted.encoding.nodes.scaling}
            estimator._take(fitted, table, used, graph.n_features, names, str(device))

        with fit_task(self, X, y, settings.get("max_epochs", 0), adopt) as task:
            # The caller may have turned gradients off; leaving inference mode turns them on.
            with (
                torch.inference_mode(False),
                explaining_memory(self._memory_advice(training, settings)),
            ):
                fitted = self._learn(training, settings, device, task)
                fitted.encoder.to(device)
            adopt(self, fitted)
        return samples

    def _take(
        self,
        fitted: Fitted,
        table: KNNGraph | None,
        settings: dict[str, Any],
        n_features: int,
        feature_names: Sequence[str] | None,
        device: str,
    ) -> None:
        """Become fitted. Nothing here can fail, so the estimator is never half fitted."""
        self._fitted, self._table = fitted, table
        self._n_features_out = fitted.width
        self.n_features_in_ = n_features
        self.settings_ = settings
        self.device_ = device
        self.__dict__.pop("feature_names_in_", None)
        if feature_names is not None:
            self.feature_names_in_ = np.asarray(feature_names, dtype=object)

    def _move_to(self, device: str | torch.device) -> None:
        try:
            self.device_ = str(resolve_device(device))
        except ValueError:  # Trained on a GPU that this machine lacks.
            self.device_ = "cpu"
        self._fitted.encoder.to(self.device_)

    def _link_rows(self, X: Any) -> KNNGraph:
        table = KNNGraph().fit(X)
        warn(
            f"X is a table, so {type(self).__name__} links each row to its {table.n_neighbors} "
            "nearest neighbours. Put skgcl.preprocessing.KNNGraph before it to choose the graph "
            "and silence this warning. For an adjacency matrix, use Graph.from_scipy."
        )
        return table

    def _as_fitted_samples(self, X: Any) -> Samples:
        check_is_fitted(self)
        name = type(self).__name__
        if is_table(X):
            if self._table is None:
                raise ValueError(
                    f"{name} was fitted on graphs, but X is a {type(X).__name__}, which has no "
                    "edges. Pass Nodes, a graph or a sequence of graphs."
                )
            X = self._table.transform(X)
        samples = as_samples(X)
        self._fitted.encoding.check(samples.packed.graph, name)
        return samples

    def _embed(self, samples: Samples) -> Any:
        # In float32, a product's last bits depend on the other rows, and a table's must not.
        dtype = torch.float32 if self._table is None else torch.float64
        device = torch.device(self.device_)
        with explaining_memory(_TRANSFORM_ADVICE):
            embedding = self._fitted.embed(samples, device, self._budget(device), dtype)
        if samples.ids is not None and wants_pandas(self):
            return pd.DataFrame(embedding, samples.ids, self.get_feature_names_out())
        return embedding

    def __getstate__(self) -> dict[str, Any]:
        # scikit-learn stamps only its own classes.
        return super().__getstate__() | {"_skgcl_version": __version__}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if (version := state.pop("_skgcl_version", __version__)) != __version__:
            warn(
                f"This {type(self).__name__} was pickled by skgcl {version}, and may not work in "
                f"{__version__}. Files from its save method open in every later version."
            )
        super().__setstate__(state)
        if "_fitted" in state:
            self._move_to(self.device_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def _budget(self, device: torch.device) -> float:
        return budget_in_bytes(self.memory_budget, device)

    def _draw_seed(self) -> int:
        if self.random_state is None:
            return secrets.randbits(32)  # Not from numpy's global generator, which must not move.
        if isinstance(self.random_state, Integral):
            return int(self.random_state)
        return int(self.random_state.randint(2**31))
