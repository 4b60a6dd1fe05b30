"""What the estimators that build on an embedder share."""

import copy
import os
from collections.abc import Collection
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

from sklearn.base import BaseEstimator, clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils.validation import check_is_fitted

from skgcl._estimators import Embedder, GraphTransformer, embedder_of, is_fitted
from skgcl._storage import save
from skgcl._utils.messages import warn
from skgcl._utils.sklearn_compat import copy_configuration
from skgcl.exceptions import ParameterWarning

# A fit may come to other values of these than were given, so they do not show a later change.
_ADJUSTED = (
    *("max_epochs", "max_steps", "learning_rate", "batch_size", "fanout", "n_negatives"),
    *("architecture", "mode", "structure", "relations", "feature_scaling", "memory_budget"),
)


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

    def set_params(self, **params: Any) -> Self:
        """Set parameters. Changing one of a fitted `estimator` puts an unfitted clone in its place.

        Parameters
        ----------
        **params : dict
            The new values, as in ``max_epochs=5`` or ``estimator__n_components=64``.
        """
        start = params.get("estimator", self.estimator)
        fitted = start.get_params() if is_fitted(start) else None
        for key, new in params.items():
            owner, _, name = key.partition("__")
            # The memory budget also applies after a fit.
            if fitted is None or owner != "estimator" or name in ("", "memory_budget"):
                continue
            if name not in fitted or new != fitted[name]:
                warn(
                    f"{key}={new!r} differs from what this {type(start).__name__} was "
                    "fitted with, so an unfitted clone takes its place and is trained anew.",
                    ParameterWarning,
                )
                return super().set_params(**params | {"estimator": clone(start)})
        return super().set_params(**params)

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
            _check_unchanged(own)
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


def _check_unchanged(start: GraphTransformer) -> None:
    """Refuse a fitted start whose parameters no longer describe it."""
    params, settings = start.get_params(deep=False), start.settings_
    if params.get("n_components") is not None:
        settings = settings | {"n_components": embedder_of(start).model.width}
    for name, fitted in settings.items():
        value = params.get(name, "auto")
        are_plain = all(isinstance(each, str | Real | None) for each in (value, fitted))
        if are_plain and name not in _ADJUSTED and value not in ("auto", fitted):
            raise ValueError(
                f"{name}={value!r} would have no effect, since this {type(start).__name__} was "
                f"fitted with {fitted!r}, and is taken as it is. Set it back, or pass "
                "clone(estimator) to have it trained anew."
            )
