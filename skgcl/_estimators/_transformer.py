"""scikit-learn's interface, shared by every estimator whether or not it trains."""

import copy
import os
from abc import ABCMeta, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.fixes import parse_version
from sklearn.utils.validation import check_is_fitted

from skgcl._estimators._callbacks import FitTask, fit_task
from skgcl._estimators._parameters import Auto, Parameters, parameter, preset
from skgcl._estimators._settings import Settings
from skgcl._features import STRUCTURES, has_relations
from skgcl._graph import edge_checksum, has_constant_features, has_text, how_read
from skgcl._output import FittedModel, embed_and_keep, made_up_tasks, rated, recall, skill
from skgcl._runtime import resolve_device, with_float64, without_autocast
from skgcl._samples import NodeSamples, Placement, Samples, as_samples, explaining_memory
from skgcl._storage import Choices, OwnCode, allow_subclasses, save
from skgcl._utils.messages import each_once, warn
from skgcl._utils.part import is_built_in
from skgcl._utils.sklearn_compat import (
    CallbackSupportMixin,
    HasMethods,
    is_bookkeeping,
    validate_params,
    wants_pandas,
)
from skgcl._version import __version__
from skgcl.data import Graph, Nodes
from skgcl.exceptions import PairingError, ParameterWarning, StorageWarning
from skgcl.nn import Encoder
from skgcl.nn._internal import READOUTS, Carried
from skgcl.preprocessing import KNNGraph

_USUAL_WIDTH = 512
_FITTED_STATE = ["_fitted", "_table", "_n_features_out", "settings_"]
_FITTED_STATE += ["device_", "n_features_in_", "feature_names_in_"]
_TRANSFORM_ADVICE = "Lower memory_budget, or transform fewer samples at a time."


@allow_subclasses
@preset
class GraphTransformer(
    CallbackSupportMixin,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
    Parameters,
    metaclass=ABCMeta,
):
    """Owns the way from X to samples and from an encoder to rows; a subclass writes `_learn`."""

    readout: str = parameter("auto", {*READOUTS})
    feature_scaling: str | None = parameter("auto", {"row", "standard"}, None)
    structure: str = parameter("auto", {*STRUCTURES})
    edge_scaling: str | None = parameter("auto", {"log"}, None)
    relations: bool | Auto = parameter("auto", "boolean")
    text_encoder: Any = parameter("auto", {"tfidf"}, HasMethods(["fit", "transform"]), None)
    scale_output: bool = parameter(True, "boolean")
    transductive: bool = parameter(True, "boolean")
    device: str | torch.device = parameter("auto", str, torch.device)
    memory_budget: float | Auto = parameter("auto", "positive")
    random_state: Any = parameter(None, "random_state")

    @abstractmethod
    def _learn(
        self, samples: Samples, settings: Settings, placement: Placement, task: FitTask
    ) -> FittedModel:
        """Return all that a fit on these samples learns."""

    def _settle(self, samples: Samples, placement: Placement) -> Settings:
        """Resolve the parameters for this input."""
        settings = self._resolve(self._defaults(samples), samples.has_edge_attr)
        structure = settings.structure or ("degree" if samples.graph.n_features else "both")
        if structure in ("communities", "both") and not self._has_communities(samples):
            if self.structure != "auto":
                raise PairingError(
                    f"structure={structure!r} places nodes in the one graph that a model is for, "
                    "but X is a collection or transductive is False. Use structure='roles'."
                )
            structure = "roles"
        settings = replace(
            settings, structure=structure, relations=self._keeps_apart(samples.graph)
        )
        return self._plan(samples, settings, placement.budget)

    def _keeps_apart(self, graph: Graph) -> bool:
        """Resolve `relations`."""
        return has_relations(graph) if self.relations == "auto" else bool(self.relations)

    def _may_drop(self, graph: Graph) -> bool:
        """Tell whether the features say nothing, so that the structure is to stand in."""
        return has_constant_features(graph)

    def _has_communities(self, samples: Samples) -> bool:
        """Tell whether the model may be tied to the graph that it is fitted on."""
        return isinstance(samples, NodeSamples) and self.transductive

    def _plan(self, samples: Samples, settings: Settings, budget: float) -> Settings:
        """Fill in the settings that depend on the size of the input."""
        return settings

    def _memory_advice(self, samples: Samples, settings: Settings) -> str:
        """Say what to change if a fit runs out of memory."""
        return (
            samples.memory_hog(settings.n_components) or "Lower memory_budget, or set n_components."
        )

    def _unused_parameters(self, settings: Settings) -> dict[str, str]:
        """Return the parameters that can have no effect on this fit, each with the reason."""
        return {}

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the embedding, without labels. If this fails, the estimator stays as it was.

        Parameters
        ----------
        X : Nodes, Pairs, graph, sequence of graphs, or table
            Nodes or one graph (``Graph``, PyG ``Data``, networkx) have a sample for each node, a
            sequence has one for each graph, and a table's rows become a neighbour graph.
        y : ignored
            Accepted for pipelines.
        """
        self._fit(X, y)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Learn the embedding and apply it to X, converting X only once.

        Parameters
        ----------
        X, y
            As for :meth:`fit`.

        Returns
        -------
        ndarray of float32, shape (n_samples, n_components)
        """
        samples = self._fit(X, y)
        return self._labelled(self._embed(samples, may_keep=True), samples)

    def transform(self, X: Any) -> Any:
        """Embed nodes or graphs, whether or not :meth:`fit` saw them.

        Parameters
        ----------
        X : Nodes, Pairs, graph, sequence of graphs, or table
            Nodes and pairs are embedded on their own graph. A table needs a fit on a table.

        Returns
        -------
        ndarray of float32, shape (n_samples, n_components)
        """
        check_is_fitted(self)
        samples = as_samples(X, self._link_as_in_fit)
        if (rows := recall(self._fitted, samples)) is None:
            self._fitted.check(samples.graph, type(self).__name__)
            rows = self._embed(samples, may_keep=True)
        return self._labelled(rows, samples)

    def score(self, X: Any, y: Any = None) -> float:
        """Rate the embedding of X without labels, by how well it serves made-up tasks.

        The tasks are k-means clusters of the samples' features, surroundings and structure. A
        linear probe learns each from a tenth of the rows. Scores on the same X compare.

        Parameters
        ----------
        X, y
            As for :meth:`fit`.

        Returns
        -------
        float
            The share of a blind guess's errors that the probes avoid: about 0 for useless rows.
        """
        samples, placement = rated(self._as_fitted_samples(X)), self._placement_of_rows()
        with explaining_memory(_TRANSFORM_ADVICE):
            return skill(self._fitted.embed(samples, placement), made_up_tasks(samples, placement))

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
        """The fitted encoder, which carries the learnt encoding of its columns."""
        check_is_fitted(self)
        self._fitted.encoder._carried = Carried(self._fitted.encoding)
        return self._fitted.encoder

    @each_once()
    def _fit(self, X: Any, y: Any) -> Samples:
        validate_params(self)
        placement, table = self._placement(self.device), KNNGraph()
        samples = as_samples(X, partial(self._link_rows, table))
        training = samples.for_training(self.transductive)
        n_features, names = training.graph.n_features, training.graph.feature_names
        reading, checksum = how_read(training.graph), edge_checksum(training.graph)
        if is_constant := self.structure == "auto" and self._may_drop(training.graph):
            training = training.without_features()
        with explaining_memory(lambda: training.memory_hog(_USUAL_WIDTH) or "Use a smaller graph."):
            settings = self._settle(training, placement)
        unused = self._unused_parameters(settings)
        if self.text_encoder is not None and not has_text(training.graph):
            unused.setdefault("text_encoder", "X has no column of text")
        if not training.graph.n_features and settings.structure in ("communities", "both"):
            unused["feature_scaling"] = "X has no features"
        for name, reason in unused.items():
            if not self._is_default(name):
                warn(f"{name}={getattr(self, name)!r} has no effect: {reason}.", ParameterWarning)
        linker = table if hasattr(table, "n_features_in_") else None
        names = getattr(table, "feature_names_in_", names)

        def adopt(estimator: GraphTransformer, fitted: FittedModel) -> None:
            chosen = copy.deepcopy(self._choices(settings))
            scaling = getattr(fitted.encoding.nodes, "scaling", None)
            chosen.update(feature_scaling=scaling, memory_budget=placement.budget / 1e9)
            fitted.reading, fitted.edge_checksum = reading, checksum
            fitted.encoding.ignores_features |= is_constant
            estimator._take(fitted, linker, chosen, n_features, names, str(placement.device))

        with fit_task(self, X, y, settings.max_epochs, adopt) as task:
            # The caller may have turned gradients off; leaving inference mode turns them on.
            with (
                torch.inference_mode(False),
                without_autocast(placement.device),
                explaining_memory(partial(self._memory_advice, training, settings)),
            ):
                fitted = self._learn(training, settings, placement, task)
                fitted.encoder.to(placement.device)
            adopt(self, fitted)
        return samples

    def _take(
        self,
        fitted: FittedModel,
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

    def _link_rows(self, linker: KNNGraph, table: Any) -> Nodes:
        nodes = linker.fit(table).transform(table)
        warn(
            f"X is a table, so {type(self).__name__} links each row to its {linker.n_neighbors} "
            "nearest neighbours. Put skgcl.preprocessing.KNNGraph before it to choose the graph "
            "and silence this warning. For an adjacency matrix, use Graph.from_scipy, and for "
            "rows of edges Graph.from_pandas."
        )
        return nodes

    def _link_as_in_fit(self, table: Any) -> Nodes:
        if self._table is None:
            raise ValueError(
                f"{type(self).__name__} was fitted on graphs, but X is a {type(table).__name__}, "
                "which has no edges. Pass Nodes, a graph or a sequence of graphs."
            )
        return self._table.transform(table)

    def _as_fitted_samples(self, X: Any) -> Samples:
        check_is_fitted(self)
        samples = as_samples(X, self._link_as_in_fit)
        self._fitted.check(samples.graph, type(self).__name__)
        return samples

    def _placement_of_rows(self) -> Placement:
        placement = self._placement(self.device_)
        if self._table is None:
            return placement
        # In float32, a product's last bits depend on the other rows, and a table's must not.
        return Placement(with_float64(placement.device), placement.budget, torch.float64)

    def _embed(self, samples: Samples, may_keep: bool = False) -> np.ndarray:
        room = self._placement("cpu").budget if may_keep and self._table is None else 0
        with explaining_memory(_TRANSFORM_ADVICE):
            return embed_and_keep(self._fitted, samples, self._placement_of_rows(), room)

    def _labelled(self, embedding: np.ndarray, samples: Samples) -> Any:
        if samples.ids is not None and wants_pandas(self):
            return pd.DataFrame(embedding, samples.ids, self.get_feature_names_out())
        return embedding

    def __skgcl_state__(self) -> dict[str, Any]:
        known = {*_FITTED_STATE, *self.__dataclass_fields__, *self.get_params(deep=False)}
        if not is_built_in(self) and not all(n in known or is_bookkeeping(n) for n in vars(self)):
            raise OwnCode(type(self).__name__)  # It would come back without what it has added.
        if not hasattr(self, "_fitted"):
            return {}
        names = getattr(self, "feature_names_in_", None)
        return {
            "model": self._fitted,
            "table": self._table,
            "settings": Choices(self.settings_),
            "n_features_in": self.n_features_in_,
            "feature_names_in": None if names is None else names.tolist(),
        }

    def __skgcl_restore__(
        self,
        model: FittedModel,
        table: KNNGraph | None,
        settings: dict[str, Any],
        n_features_in: int,
        feature_names_in: Sequence[str] | None,
    ) -> None:
        self._take(model, table, settings, n_features_in, feature_names_in, "cpu")
        self._move_to(self.device)

    def __getstate__(self) -> dict[str, Any]:
        # scikit-learn stamps only its own classes.
        return super().__getstate__() | {"_skgcl_version": __version__}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if parse_version(version := state.pop("_skgcl_version", "0")) > parse_version(__version__):
            warn(
                f"This {type(self).__name__} was pickled by the newer skgcl {version}, and may not "
                f"work in {__version__}. Upgrade skgcl.",
                StorageWarning,
            )
        super().__setstate__(state)
        if "_fitted" in state:
            self._move_to(self.device_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def _placement(self, device: str | torch.device) -> Placement:
        return Placement.on(resolve_device(device), self.memory_budget)
