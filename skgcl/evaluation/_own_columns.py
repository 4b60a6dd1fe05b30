"""Whole graphs' own columns for the baselines, which have no block for them."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin, clone

from skgcl._columns import to_dense
from skgcl._features import column_source, learn_columns
from skgcl._graph import features_of_graphs
from skgcl._samples import as_input


class BesideOwnColumns(TransformerMixin, BaseEstimator):
    """A baseline's rows for a collection, and after them any columns of its graphs.

    Trees try a random few columns at each split, and would seldom meet one among thousands. For
    them, the columns are repeated until they are `least_share` of the baseline's.
    """

    def __init__(self, baseline: Any, least_share: float = 0) -> None:
        self.baseline, self.least_share = baseline, least_share

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit the baseline, and learn the columns' encoding."""
        self.baseline_, self.encoding_ = clone(self.baseline).fit(X), None
        if (values := _values(X)) is not None:
            self.encoding_ = learn_columns(values, "auto", False, "tfidf", False)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Return both side by side."""
        parts = [np.asarray(self.baseline_.transform(X))]
        if self.encoding_ is not None:
            own = to_dense(column_source(self.encoding_, _values(X))(slice(None)).matrix)
            parts += [own] * max(int(self.least_share * parts[0].shape[1] / own.shape[1]), 1)
        self.width_ = sum(each.shape[1] for each in parts)
        return np.hstack(parts)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the columns, for a pipeline with pandas output."""
        return np.array([f"baseline{each}" for each in range(self.width_)], object)


def _values(X: Any) -> Any:
    graphs: Any = as_input(X)
    return getattr(features_of_graphs(graphs), "values", None)
