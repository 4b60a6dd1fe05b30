"""The workflow that every method shares."""

import copy
import secrets
import warnings
from abc import ABCMeta, abstractmethod
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted
from skorch.history import History

from skgcl._estimators._embedding import embed
from skgcl._estimators._fitted import Fitted
from skgcl._estimators._input import Samples, as_samples, is_table
from skgcl._estimators._node_features import NodeFeatures
from skgcl._estimators._output import GraphScaler, NodeScaler
from skgcl._estimators._parameters import Parameters
from skgcl._estimators._recipe import Recipe
from skgcl._estimators._reuse import obstacle_to_reuse, reuse_or_train
from skgcl._sklearn_compat import validate_params, wants_pandas
from skgcl._training._device import resolve_device
from skgcl._training._net import diverged
from skgcl._training._seed import seeded
from skgcl._training._train import Method, check_callbacks, train
from skgcl.data import GraphBatch, GraphLoader
from skgcl.nn import Encoder
from skgcl.preprocessing import KNNGraph


class ContrastiveEstimator(
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, Parameters, metaclass=ABCMeta
):
    """Owns the way from X to a fitted encoder and back to rows; a method writes `_build`."""

    @abstractmethod
    def _build(self, recipe: Recipe) -> Method:
        """Assemble the untrained model and its views."""

    def _idle_parameters(self, samples: Samples, settings: dict[str, Any]) -> dict[str, str]:
        """Return the parameters that can have no effect on this fit, each with the reason."""
        idle = {}
        if not samples.are_graphs:
            if (settings["batch_size"] or np.inf) < samples.packed.graph.n_nodes:
                idle["batch_size"] = "one graph is trained on whole"
            if settings["n_layers"] == 1:
                idle["hidden_dim"] = "an encoder with n_layers=1 has no inner layer"
        if obstacle := obstacle_to_reuse(self):
            idle["memory"] = f"a fit is not reused when {obstacle}"
        return idle

    def fit(self, X: Any, y: Any = None) -> Self:
        """Train the encoder, without labels. If this fails, the estimator stays as it was.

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
        self._fit(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Train the encoder and embed X, converting X only once.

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
        return self._embed(self._fit(X))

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
        if (width := samples.packed.graph.n_features) != self.n_features_in_:
            raise ValueError(
                f"X has {width} features, but {name} is expecting {self.n_features_in_} features "
                "as input. Give the nodes the same columns as in fit."
            )
        return self._embed(samples)

    @property
    def encoder_(self) -> Encoder:
        """The trained encoder."""
        return self._fitted_state().encoder

    @property
    def history_(self) -> History:
        """A dict for each epoch."""
        return self._fitted_state().history

    def _fitted_state(self) -> Fitted:
        check_is_fitted(self)
        return self._fitted

    def _fit(self, X: Any) -> Samples:
        validate_params(self)
        check_callbacks(self.callbacks or [])
        device = resolve_device(self.device)
        table = self._link_rows(X) if is_table(X) else None
        samples = as_samples(X if table is None else table.transform(X))
        training = samples.for_training(self.transductive)
        settings = self._resolve_auto(training.are_graphs)
        self._warn_of_unused(training, settings)

        def learn() -> Fitted:
            return self._learn(training, settings, device)

        # The caller may have turned gradients off; leaving inference mode turns them on.
        with torch.inference_mode(False):
            reusable = obstacle_to_reuse(self) is None
            fitted = reuse_or_train(self, training, device, learn) if reusable else learn()
            fitted.encoder.to(device)

        # Nothing below can fail, so the estimator is never half fitted.
        self._fitted, self._table = fitted, table
        self._n_features_out = self.n_components
        self.n_iter_ = len(fitted.history)
        self.n_features_in_ = training.packed.graph.n_features
        self.settings_ = copy.deepcopy(settings) | {"feature_scaling": fitted.node_features.scaling}
        self.device_ = str(device)
        self.__dict__.pop("feature_names_in_", None)
        if (names := getattr(table, "feature_names_in_", None)) is not None:
            self.feature_names_in_ = names
        return samples

    def _link_rows(self, X: Any) -> KNNGraph:
        table = KNNGraph().fit(X)
        warnings.warn(
            f"X is a table, so {type(self).__name__} links each row to its {table.n_neighbors} "
            "nearest neighbours. Put skgcl.preprocessing.KNNGraph before it to choose the graph "
            "and silence this warning. For an adjacency matrix, use Graph.from_scipy.",
            stacklevel=4,
        )
        return table

    def _warn_of_unused(self, samples: Samples, settings: dict[str, Any]) -> None:
        for name, reason in self._idle_parameters(samples, settings).items():
            if not self._is_default(name):
                message = f"{name}={getattr(self, name)!r} has no effect: {reason}."
                warnings.warn(message, stacklevel=4)
        if samples.packed.graph.edge_attr is not None:
            warnings.warn(
                f"The edge attributes are not used: encoder {settings['encoder']!r} reads only "
                "edge weights. Pass weights as edge_weight, or remove edge_attr.",
                stacklevel=4,
            )

    def _learn(self, samples: Samples, settings: dict[str, Any], device: torch.device) -> Fitted:
        graph = samples.packed.graph
        node_features = NodeFeatures(graph, self.feature_scaling)
        recipe = Recipe(
            on_collection=samples.are_graphs,
            in_dim=node_features.width,
            n_components=int(self.n_components),
            **settings,
        )
        graphs = GraphBatch._from_packed(samples.packed, node_features.transform(graph), device)
        with seeded(_draw_seed(self.random_state), device):
            # Built on the CPU, so that a seed gives the same initial weights on every device.
            with torch.device("cpu"):
                method = self._build(recipe)
            method.model.float()
            history = train(
                method,
                GraphLoader(graphs, recipe.batch_size),
                max_epochs=recipe.max_epochs,
                learning_rate=recipe.learning_rate,
                weight_decay=self.weight_decay,
                patience=self.patience,
                callbacks=self.callbacks or [],
                progress_title=type(self).__name__ if self.verbose else None,
            )
        encoder = (method.embedder or method.model.encoder).eval()
        embedding = embed(encoder, graphs, samples.are_graphs)
        if not np.isfinite(embedding).all():
            raise diverged("the embedding overflowed to infinity or NaN", recipe.learning_rate)
        scaler = GraphScaler if samples.are_graphs else NodeScaler
        return Fitted(
            node_features, encoder, scaler(embedding) if self.scale_output else None, history
        )

    def _embed(self, samples: Samples) -> Any:
        # In float32, a product's last bits depend on the other rows, and a table's must not.
        dtype = torch.float32 if self._table is None else torch.float64
        embedding = self._fitted.embed(samples, torch.device(self.device_), dtype)
        if samples.ids is not None and wants_pandas(self):
            return pd.DataFrame(embedding, samples.ids, self.get_feature_names_out())
        return embedding

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_fitted" in state:
            try:
                self._fitted.encoder.to(resolve_device(self.device_))
            except ValueError:  # Trained on a GPU that this machine lacks.
                self.device_ = "cpu"

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


def _draw_seed(random_state: Any) -> int:
    if random_state is None:
        return secrets.randbits(32)  # Not from numpy's global generator, which must not move.
    if isinstance(random_state, Integral):
        return int(random_state)
    return int(random_state.randint(2**31))
