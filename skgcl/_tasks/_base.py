"""What the estimators that build on an embedder share."""

import copy
import os
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Self

from sklearn.base import BaseEstimator, clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils.validation import check_is_fitted

from skgcl._estimators import Embedder, GraphTransformer, embedder_of, is_fitted
from skgcl._storage import save
from skgcl._utils.sklearn_compat import copy_configuration


@dataclass(eq=False, repr=False)
class TaskEstimator(BaseEstimator):
    """Fits its `estimator` or takes it as it is, and then uses only its :class:`Embedder`."""

    estimator: Any = None

    def save(self, path: str | os.PathLike[str], *, trusted: Collection[str] = ()) -> None:
        """Write the fitted model to one file, which :func:`skgcl.load` opens.

        Parameters
        ----------
        path : str or path
            Where to write.
        trusted : list of str, default=()
            As for :func:`skgcl.save`.
        """
        save(self, path, trusted=trusted)

    @property
    def _embedder(self) -> Embedder:
        check_is_fitted(self)
        return embedder_of(self.estimator_)

    def _fit_estimator(self, default: GraphTransformer, X: object) -> None:
        """Set `estimator_`: a copy of one that is fitted already, or else a clone fitted on X."""
        is_frozen = isinstance(self.estimator, FrozenEstimator)
        own = self.estimator.estimator if is_frozen else self.estimator or default
        if not isinstance(own, GraphTransformer):
            raise ValueError(
                f"estimator={self.estimator!r} is none of skgcl's embedders. Pass one, such as "
                "GCL(), and put any other steps before this estimator in a pipeline."
            )
        if is_frozen:
            check_is_fitted(own)
        if is_fitted(own):
            self.estimator_ = copy.deepcopy(own)
        else:
            own = clone(own)
            seed = self.random_state if own.random_state is None else own.random_state
            self.estimator_ = own.set_params(random_state=seed).fit(X)

    def __sklearn_clone__(self) -> Self:
        params = {
            name: clone(each, safe=False) for name, each in self.get_params(deep=False).items()
        }
        if is_fitted(self.estimator):  # It stays the start, also in the folds of a search.
            params["estimator"] = FrozenEstimator(self.estimator)
        copy_configuration(self, twin := type(self)(**params))
        return twin
