"""The estimators that learn from labels."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from skgcl._columns import to_dense
from skgcl._estimators import Auto, ContrastiveEstimator, GraphTransformer
from skgcl._graph import whole_collection
from skgcl._methods import GCL
from skgcl._samples import as_input, explaining_memory, warn_if_labels_are_features
from skgcl._storage import History, as_skorch
from skgcl._tasks._base import TaskEstimator
from skgcl._tasks.tuning._batches import graph_features
from skgcl._tasks.tuning._labels import Labels
from skgcl._tasks.tuning._model import Options, TunedModel, joined_by, tune
from skgcl._tasks.tuning._names import (
    in_order_of,
    labelled_types,
    warn_if_misaligned,
    warn_of_other_types,
)
from skgcl._tasks.tuning._targets import Targets, as_columns
from skgcl._tasks.tuning._weighing import weighed_axes
from skgcl._utils.atomic import atomic_update
from skgcl._utils.messages import each_once
from skgcl._utils.sklearn_compat import (
    HasMethods,
    Interval,
    StrOptions,
    check_sample_weight,
    validate_params,
)
from skgcl._utils.typing import Seed
from skgcl.data import Graphs
from skgcl.preprocessing._internal import (
    as_labels,
    copies_among,
    known,
    narrowed,
    row_keys,
    task_names,
)


@dataclass(eq=False, repr=False)
class FineTuned(TaskEstimator):
    """Pre-trains, fits a probe, fine-tunes, and blends the two. A subclass reads the labels."""

    _: KW_ONLY
    max_epochs: int | Auto = "auto"
    learning_rate: float | Auto = "auto"
    validation_fraction: float = 0.15
    weigh_blocks: bool = True
    calibrate: bool = True
    random_state: Seed = None

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "estimator": [HasMethods(["fit", "transform"]), None],
        "max_epochs": [Interval(Integral, 0, None, closed="left"), StrOptions({"auto"})],
        "learning_rate": [Interval(Real, 0, None, closed="neither"), StrOptions({"auto"})],
        "validation_fraction": [Interval(Real, 0, 1, closed="neither")],
        "weigh_blocks": ["boolean"],
        "calibrate": ["boolean"],
        "random_state": ["random_state"],
    }

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Pre-train on all that X carries, and then learn from the labels.

        Parameters
        ----------
        X : Nodes, Pairs, graph, sequence of graphs, or table
            Nodes and pairs bring their graph to the pre-training, and a selection from ``Graphs``
            its whole collection, unless the estimator has ``transductive=False``.
        y : array-like of shape (n_samples,) or (n_samples, n_tasks)
            NaN or None is a missing label. A sample without any only joins the pre-training.
        sample_weight : array-like of shape (n_samples,), optional
            Each sample's weight.
        """
        validate_params(self)
        with atomic_update(self), each_once():
            columns = as_columns(y, type(self).__name__)
            if (is_empty := pd.isna(columns).all(axis=0)).any():
                raise ValueError(
                    f"Input y contains NaN throughout its column {is_empty.argmax()}. Label some "
                    "samples."
                )
            self._is_flat = columns.shape[1] == 1 and as_labels(y).ndim == 1
            X, columns, weights = self._in_order(X, columns, sample_weight)
            warn_if_misaligned(X, y)
            targets = self._learn_targets(y, columns, weights)
            self._fit_estimator(GCL(), self._for_pretraining(X))
            start, embedder = self.estimator_, self._embedder
            if not isinstance(start, ContrastiveEstimator):
                raise ValueError(
                    f"{type(start).__name__} has no weights to fine-tune. Pass one that trains, "
                    "such as GCL(), or put a classifier after it in a pipeline."
                )
            self.n_features_in_ = start.n_features_in_
            samples, codes = embedder.samples(self._with_names(X)), targets.encode(columns)
            warn_if_labels_are_features(samples, columns)
            identities = samples.identities()
            if samples.kind == "graphs":
                identities = copies_among(samples.packed)[:, None]
            dates = [] if samples.times is None else [samples.times[:, None]]
            own = graph_features(samples, embedder)  # A copy under other conditions is no repeat.
            keys = np.hstack([identities, *dates, own])
            kept, weights = _merged(keys, codes, weights)
            groups = np.unique(identities[kept], axis=0, return_inverse=True)[1].ravel()
            samples, codes = samples.take(kept), codes[kept]
            weights = (
                weights[:, None] * self._label_weights(targets, codes, weights) * ~np.isnan(codes)
            )
            options = Options(
                self.max_epochs,
                self.learning_rate,
                self.validation_fraction,
                self.random_state,
                self.calibrate,
            )
            with explaining_memory("Lower the estimator's memory_budget or n_components."):
                axes = None
                if self.weigh_blocks:
                    axes = weighed_axes(samples, codes, weights, keys[kept], targets, embedder)
                rows = joined_by(embedder, axes).embed(samples)
                self._tuned = tune(
                    Labels(samples, rows, codes, weights, groups), targets, embedder, options
                )
            self._tuned.axes = axes
            self._tuned.tasks = task_names(y)
            self._tuned.node_types = labelled_types(samples, codes)
        return self

    @property
    def network_share_(self) -> float:
        """The fine-tuned network's share of the outputs."""
        check_is_fitted(self)
        return self._tuned.share

    @property
    def target_names_(self) -> list[str] | None:
        """The names of y's columns, if it had any."""
        check_is_fitted(self)
        return self._tuned.tasks

    @property
    def labelled_types_(self) -> list[list[str]] | None:
        """For each task, the types of the nodes that had labels, if the graph had several."""
        check_is_fitted(self)
        return self._tuned.node_types

    @property
    def history_(self) -> History | None:
        """A dict for each epoch of fine-tuning."""
        check_is_fitted(self)
        return None if self._tuned.history is None else as_skorch(self._tuned.history)

    def _learn_targets(self, y: Any, columns: np.ndarray, weights: np.ndarray) -> Targets:
        raise NotImplementedError

    def _label_weights(
        self, targets: Any, codes: np.ndarray, weights: np.ndarray
    ) -> np.ndarray | float:
        return 1.0

    def _in_order(
        self, X: object, y: np.ndarray, sample_weight: Any
    ) -> tuple[Any, np.ndarray, np.ndarray]:
        """Convert X once. A table's rows are sorted, so that their order does not matter."""
        samples = as_input(X)
        X = (
            validate_data(self, X, accept_sparse="csr", dtype=np.float64)
            if samples is None
            else samples
        )
        if (size := X.shape[0]) != len(y):
            raise ValueError(
                f"Found input variables with inconsistent numbers of samples: X has {size} and y "
                f"{len(y)}. Give an unlabelled sample NaN."
            )
        weights = check_sample_weight(sample_weight, y)
        if not weights[~pd.isna(y).all(axis=1)].any():
            raise ValueError("All sample weights of the labelled samples are zero. Raise some.")
        if samples is not None:
            return samples, y, weights
        order = np.flatnonzero(weights)[row_keys(X[weights > 0]).argsort(kind="stable")]
        return X[order], y[order], weights[order]

    def _for_pretraining(self, X: object) -> Any:
        is_transductive = getattr(self.estimator, "transductive", True)
        return whole_collection(X) if isinstance(X, Graphs) and is_transductive else X

    def _with_names(self, X: Any) -> Any:
        """Give a checked table its names back, for a start that has its own to compare them to."""
        names = getattr(self, "feature_names_in_", None)
        if names is None or as_input(X) is not None:
            return X
        has_own = hasattr(self._embedder.table, "feature_names_in_")
        return pd.DataFrame(to_dense(X), columns=names) if has_own else X

    def _outputs(self, X: object) -> tuple[np.ndarray, np.ndarray]:
        """Return logits or standardised numbers, and the rows that the probe has read."""
        embedder, given = self._embedder, as_input(X)
        if given is None and embedder.table is not None:
            X = validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=False)
        samples = embedder.samples(self._with_names(X) if given is None else given)
        if samples.kind != self._tuned.kind:
            raise ValueError(
                f"{type(self).__name__} has learnt labels of {self._tuned.kind}, but X holds "
                f"{samples.kind}. Pass the same kind of sample as in fit."
            )
        warn_of_other_types(samples, self._tuned.node_types, type(self).__name__)
        rows = self._tuned.rows(samples, embedder)
        return self._tuned.outputs(samples, embedder, rows), rows

    def _mean_over_tasks(
        self, metric: Callable[..., float], X: object, y: Any, sample_weight: Any
    ) -> float:
        true, predicted = as_columns(y, type(self).__name__), self.predict(X)
        warn_if_misaligned(X, y)
        predicted = predicted.reshape(len(predicted), -1)
        true = in_order_of(self._tuned.tasks, task_names(y), true)
        if true.shape != predicted.shape or pd.isna(true).all():
            raise ValueError(
                f"y has shape {true.shape} and {pd.notna(true).sum()} labels, but the predictions "
                f"have shape {predicted.shape}. Give each sample a row, and some of them a label."
            )
        weights = check_sample_weight(sample_weight, true)
        scores = [
            metric(known(own), narrowed(guesses[is_known]), sample_weight=weights[is_known])
            for own, guesses in zip(true.T, predicted.T, strict=True)
            if (is_known := pd.notna(own)).any()
        ]
        return float(np.mean(scores))

    def __skgcl_state__(self) -> dict[str, Any]:
        if not hasattr(self, "estimator_"):
            return {}
        return {
            "estimator": self.estimator_,
            "tuned": self._tuned,
            "is_flat": self._is_flat,
            "n_features_in": self.n_features_in_,
            "feature_names_in": getattr(self, "feature_names_in_", None),
        }

    def __skgcl_restore__(
        self,
        estimator: GraphTransformer,
        tuned: TunedModel,
        is_flat: bool,
        n_features_in: int,
        feature_names_in: np.ndarray | None = None,
    ) -> None:
        self.estimator_, self._tuned, self._is_flat = estimator, tuned, is_flat
        self.n_features_in_ = n_features_in
        if feature_names_in is not None:
            self.feature_names_in_ = feature_names_in

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.target_tags.multi_output = True
        return tags


def _merged(
    identities: np.ndarray, codes: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the labelled samples, with the repeats that agree as weights."""
    kept = np.flatnonzero((weights > 0) & ~np.isnan(codes).all(axis=1))
    keys = np.hstack([identities, np.nan_to_num(codes, nan=np.inf)])[kept]
    _, first, groups = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    return kept[first], np.bincount(groups.ravel(), weights[kept])
