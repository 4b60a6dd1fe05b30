"""scikit-learn's interface, shared by every estimator whether or not it trains."""

import copy
import math
import os
from abc import ABCMeta, abstractmethod
from collections.abc import Collection, Iterator
from dataclasses import fields, replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import torch
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skgcl._estimators._callbacks import FitTask, fit_task
from skgcl._estimators._embedder import MEMORY_ADVICE, Embedder
from skgcl._estimators._facts import Facts
from skgcl._estimators._job import Job
from skgcl._estimators._parameters import Auto, parameter, preset
from skgcl._estimators._planning import compromises
from skgcl._estimators._request import Request, Rules
from skgcl._estimators._resolve import resolve
from skgcl._estimators._settings import Settings
from skgcl._estimators._state import Stateful
from skgcl._features import STRUCTURES
from skgcl._graph import without_features
from skgcl._output import BlockRows, FittedModel, made_up_tasks, rated, skill
from skgcl._runtime import resolve_device, with_float64, without_autocast
from skgcl._samples import (
    Embeddable,
    Placement,
    Samples,
    as_samples,
    explaining_memory,
    find_memory_hog,
    warn_if_labels_are_features,
)
from skgcl._storage import allow_subclasses, save
from skgcl._utils.messages import each_once, warn
from skgcl._utils.sklearn_compat import (
    CallbackSupportMixin,
    HasMethods,
    validate_params,
    wants_pandas,
)
from skgcl._utils.typing import Seed, TextEncoder
from skgcl._utils.workplace import working_on
from skgcl.data import Nodes
from skgcl.exceptions import ParameterWarning
from skgcl.nn import Encoder
from skgcl.nn._internal import READOUTS
from skgcl.preprocessing import KNNGraph

_USUAL_WIDTH = 512


@allow_subclasses
@preset
class GraphTransformer(
    CallbackSupportMixin,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
    Stateful,
    metaclass=ABCMeta,
):
    """Owns the way from X to samples and from an encoder to rows; a subclass writes `_learn`."""

    readout: str = parameter("auto", {*READOUTS})
    feature_scaling: str | None = parameter("auto", {"row", "standard"}, None)
    structure: str = parameter("auto", {*STRUCTURES})
    edge_scaling: str | None = parameter("auto", {"log"}, None)
    relations: bool | Auto = parameter("auto", "boolean")
    text_encoder: TextEncoder = parameter("auto", {"tfidf"}, HasMethods(["fit", "transform"]), None)
    scale_output: bool = parameter(True, "boolean")
    transductive: bool = parameter(True, "boolean")
    device: str | torch.device = parameter("auto", str, torch.device)
    memory_budget: float | Auto = parameter("auto", "positive")
    random_state: Seed = parameter(None, "random_state")

    # Whether constant features give way to the structure.
    _drops_constant_features: ClassVar[bool] = True

    @abstractmethod
    def _learn(self, job: Job, task: FitTask) -> FittedModel:
        """Return all that a fit learns."""

    def _rules(self, facts: Facts) -> Rules:
        """Say what "auto" stands for on such an input."""
        return Rules(self.for_nodes if facts.kind == "nodes" else self.for_graphs)

    def _request(self, budget: float) -> Request:
        """Gather all that the settings depend on, besides the input."""
        return Request(
            name=type(self).__name__,
            params={each.name: getattr(self, each.name) for each in fields(self)},
            rules=self._rules,
            budget=budget,
            drops_constant_features=self._drops_constant_features,
        )

    def _memory_advice(self, job: Job) -> str:
        """Say what to change if a fit runs out of memory."""
        hog = find_memory_hog(job.samples.packed, job.settings.n_components)
        return hog or "Lower memory_budget, or set n_components."

    def _unused_parameters(self, settings: Settings) -> dict[str, str]:
        """Return the parameters that can have no effect on this fit, each with the reason."""
        return {}

    def _inapplicable(self, facts: Facts) -> dict[str, str]:
        """Return those that can have none on such an input, whatever the settings."""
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

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray | pd.DataFrame:
        """Learn the embedding and apply it to X, converting X only once.

        Parameters
        ----------
        X, y
            As for :meth:`fit`.

        Returns
        -------
        ndarray of float32, shape (n_samples, n_components)
        """
        samples, known = self._fit(X, y)
        embedder = replace(embedder_of(self), known=known)
        return self._labelled(samples, embedder.embed(samples, may_keep=True))

    def transform(self, X: Any) -> np.ndarray | pd.DataFrame:
        """Embed nodes or graphs, whether or not :meth:`fit` saw them.

        Parameters
        ----------
        X : Nodes, Pairs, graph, sequence of graphs, or table
            Nodes and pairs are embedded on their own graph. A table needs a fit on a table.

        Returns
        -------
        ndarray of float32, shape (n_samples, n_components)
        """
        return self._labelled(*embedder_of(self).transform(X))

    def score(self, X: Any, y: Any = None) -> float:
        """Rate the embedding of X without labels, by how well it serves made-up tasks.

        The tasks are k-means clusters of the samples' features, surroundings and structure. A
        linear model learns each from a tenth of the samples. Compare only scores on the same X.

        Parameters
        ----------
        X, y
            As for :meth:`fit`.

        Returns
        -------
        float
            The share of a blind guess's errors that is avoided: about 0 for a useless embedding.
        """
        embedder = embedder_of(self)
        samples = rated(embedder.samples(X))
        with explaining_memory(MEMORY_ADVICE):
            return skill(embedder.embed(samples), made_up_tasks(samples, embedder.placement))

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

    def save(self, path: str | os.PathLike[str], *, trusted: Collection[str] = ()) -> None:
        """Write the fitted model to one safetensors file, which :func:`skgcl.load` opens.

        The file holds the parameters, the learnt encoding of features and the weights, and no
        pickle. An existing file is replaced only once the new one is whole.

        Parameters
        ----------
        path : str or path
            Where to write, as in ``"model.safetensors"``.
        trusted : list of str, default=()
            As for :func:`skgcl.save`.
        """
        save(self, path, trusted=trusted)

    @property
    def encoder_(self) -> Encoder:
        """The fitted encoder, which carries the learnt encoding of its columns."""
        check_is_fitted(self)
        return self._fitted.encoder

    @each_once()
    def _fit(self, X: object, y: Any) -> tuple[Samples, BlockRows | None]:
        """Return the samples, and any blocks' rows of all that their graph holds."""
        validate_params(self)
        placement, table = self._placement(self.device), KNNGraph()
        samples = as_samples(X, partial(self._link_rows, table))
        warn_if_labels_are_features(samples, y)
        job = self._job(samples.for_training(self.transductive), placement, table)
        with fit_task(
            self, X, y, math.ceil(job.settings.max_epochs), partial(self._attributes_with, job)
        ) as task:
            # The caller may have turned gradients off; leaving inference mode turns them on.
            with (
                torch.inference_mode(False),
                without_autocast(placement.device),
                working_on(placement.device, placement.budget),
                explaining_memory(partial(self._memory_advice, job)),
            ):
                model = self._learn(job, task)
                model.encoder.to(placement.device)
                model.check_features(samples, type(self).__name__)
            self._take(job.state_with(model), str(placement.device))
        is_as_fitted = job.samples.graph is samples.graph and job.table is None
        return samples, job.known if is_as_fitted else None

    def _job(self, samples: Embeddable, placement: Placement, table: KNNGraph) -> Job:
        """Resolve the parameters for these samples, and warn of those that will not hold."""
        graph, request = samples.graph, self._request(placement.budget)
        with explaining_memory(
            lambda: find_memory_hog(samples.packed, _USUAL_WIDTH) or "Use a smaller graph."
        ):
            settings = resolve(request, facts := Facts.of(samples))
        if settings.ignores_features:
            samples = replace(
                samples, packed=samples.packed._replace(graph=without_features(graph))
            )
            facts = facts.without_features()
        for message in (*compromises(request, facts, settings), *self._unused(facts, settings)):
            warn(message, ParameterWarning)
        return Job(
            samples,
            settings,
            placement,
            self._choices(settings),
            graph.n_features,
            getattr(table, "feature_names_in_", graph.node_columns.names),
            table if hasattr(table, "n_features_in_") else None,
        )

    def _unused(self, facts: Facts, settings: Settings) -> Iterator[str]:
        reasons = self._unused_parameters(settings)
        reasons |= self._inapplicable(facts)
        if self.text_encoder is not None and not facts.has_text:
            reasons.setdefault("text_encoder", "X has no column of text")
        if not facts.feature_width and settings.structure in ("communities", "both"):
            reasons["feature_scaling"] = "X has no features"
        for name, reason in reasons.items():
            if not self._is_default(name):
                yield f"{name}={getattr(self, name)!r} has no effect: {reason}."

    def _attributes_with(self, job: Job, model: FittedModel) -> dict[str, Any]:
        twin = copy.copy(self)
        twin._take(job.state_with(model), str(job.placement.device))
        return dict(vars(twin))

    def _link_rows(self, linker: KNNGraph, table: object) -> Nodes:
        nodes = linker.fit(table).transform(table)
        warn(
            f"X is a table, so {type(self).__name__} links each row to its {linker.n_neighbors} "
            "nearest neighbours. Put skgcl.preprocessing.KNNGraph before it to choose the graph "
            "and silence this warning. For an adjacency matrix, use Graph.from_scipy, and for "
            "rows of edges Graph.from_pandas."
        )
        return nodes

    def _labelled(self, samples: Samples, embedding: np.ndarray) -> np.ndarray | pd.DataFrame:
        if wants_pandas(self) and (ids := samples.ids) is not None:
            return pd.DataFrame(embedding, ids, self.get_feature_names_out())
        return embedding

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def _placement(self, device: str | torch.device) -> Placement:
        return Placement.on(resolve_device(device), self.memory_budget)


def is_fitted(estimator: object) -> bool:
    """Tell whether a value is one of skgcl's embedders, after a fit."""
    return isinstance(estimator, GraphTransformer) and hasattr(estimator, "_fitted")


def embedder_of(estimator: GraphTransformer) -> Embedder:
    """Return the interface of a fitted estimator."""
    check_is_fitted(estimator)
    name, model, table = type(estimator).__name__, estimator._fitted, estimator._table
    placement = estimator._placement(estimator.device_)
    if table is None:
        return Embedder(name, model, placement, None, estimator._placement("cpu").budget)
    # In float32, a product's last bits depend on the other rows, and a table's must not.
    exact = Placement(with_float64(placement.device), placement.budget, torch.float64)
    return Embedder(name, model, exact, table)


def request_of(estimator: GraphTransformer, device: str | torch.device) -> Request:
    """Return what an estimator would ask of :func:`resolve` in a fit on a device."""
    return estimator._request(estimator._placement(device).budget)
