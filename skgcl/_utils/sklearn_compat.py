"""Every use of scikit-learn's private names, so that a change there is mended here."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils._metadata_requests import MetadataRequest, MethodMetadataRequest
from sklearn.utils._param_validation import HasMethods, Interval, StrOptions
from sklearn.utils._set_output import _get_output_config
from sklearn.utils.validation import _check_sample_weight, check_non_negative

try:
    from sklearn.callback import CallbackSupportMixin, ProgressBar
except ImportError:

    class CallbackSupportMixin:  # type: ignore[no-redef]
        """Adds nothing, since scikit-learn has callbacks only from 1.9."""


__all__ = ["CallbackSupportMixin", "HasMethods", "Interval", "StrOptions"]


def validate_params(estimator: BaseEstimator) -> None:
    """Check an estimator's parameters against its ``_parameter_constraints``."""
    estimator._validate_params()


def wants_pandas(estimator: BaseEstimator) -> bool:
    """Tell whether ``set_output`` or the global configuration asks for pandas output."""
    return _get_output_config("transform", estimator)["dense"] == "pandas"


def output_choice(estimator: BaseEstimator) -> str | None:
    """Return what ``set_output`` was last given, if it was called."""
    return getattr(estimator, "_sklearn_output_config", {}).get("transform")


def metadata_request(estimator: BaseEstimator) -> object | None:
    """Return what the ``set_..._request`` methods have noted, if any was called."""
    return vars(estimator).get("_metadata_request")


def set_metadata_request(estimator: BaseEstimator, request: object) -> None:
    """Undo :func:`metadata_request`."""
    estimator._metadata_request = request


def without_owner(value: object) -> Any:
    """Return a metadata request with the name of its estimator, since holding it is a cycle."""
    if not isinstance(value, MetadataRequest | MethodMetadataRequest):
        return value
    twin = copy.copy(value)
    vars(twin).update({name: without_owner(each) for name, each in vars(value).items()})
    twin.owner = value.owner if isinstance(value.owner, str) else type(value.owner).__name__
    return twin


def copy_configuration(source: BaseEstimator, target: BaseEstimator) -> None:
    """Carry over what ``clone`` keeps besides the parameters."""
    names = vars(source).keys() & {"_sklearn_output_config", "_metadata_request"}
    vars(target).update({name: copy.deepcopy(vars(source)[name]) for name in names})


def is_bookkeeping(name: str) -> bool:
    """Tell the attributes that scikit-learn adds to an estimator from those of a fit."""
    return name.startswith("_sk") or name in ("_metadata_request", "_parent_callback_ctx")


def boosted_trees(estimator: object) -> list[Any]:
    """Return the trees of histogram-based boosting, and of any other estimator none."""
    return [tree for step in vars(estimator).get("_predictors", ()) for tree in step]


def has_active_callbacks(estimator: BaseEstimator) -> bool:
    """Tell whether ``set_callbacks`` was given more than progress bars, which only watch."""
    return any(type(each) is not ProgressBar for each in getattr(estimator, "_skl_callbacks", []))


@contextmanager
def callback_context(estimator: BaseEstimator, n_subtasks: int) -> Iterator[Any]:
    """Set up and tear down scikit-learn's callbacks. Yield their context, or None without any."""
    if not getattr(estimator, "_skl_callbacks", None):
        yield None
        return
    from sklearn.callback._callback_support import callback_management_context

    with callback_management_context(estimator):
        yield estimator._init_callback_context(max_subtasks=n_subtasks)


def fitted_rows(search: BaseEstimator) -> Any:
    """Return the rows that a neighbour search was fitted on."""
    return search._fit_X


class SampleMaker(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """A step that returns nodes or graphs, which scikit-learn must not wrap in a table."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__(auto_wrap_output_keys=None)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Let a pipeline choose its output type; samples carry their ids on to the next step."""
        return self


def check_sample_weight(sample_weight: Any, rows: Any) -> Any:
    """Return a non-negative weight for each row."""
    weights = _check_sample_weight(sample_weight, np.empty((len(rows), 1)), dtype=np.float64)
    check_non_negative(weights, "`sample_weight`")
    return weights
