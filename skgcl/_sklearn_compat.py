"""Every use of scikit-learn's private names, so that a change there is mended here."""

from typing import Any

from sklearn.base import BaseEstimator
from sklearn.neighbors import NearestNeighbors
from sklearn.utils._param_validation import HasMethods, Interval, StrOptions
from sklearn.utils._set_output import _get_output_config

__all__ = ["HasMethods", "Interval", "StrOptions"]


def validate_params(estimator: BaseEstimator) -> None:
    """Check an estimator's parameters against its ``_parameter_constraints``."""
    estimator._validate_params()


def wants_pandas(estimator: BaseEstimator) -> bool:
    """Tell whether ``set_output`` or the global configuration asks for pandas output."""
    return _get_output_config("transform", estimator)["dense"] == "pandas"


def output_choice(estimator: BaseEstimator) -> str | None:
    """Return what ``set_output`` was last given, if it was called."""
    return getattr(estimator, "_sklearn_output_config", {}).get("transform")


def fitted_rows(search: NearestNeighbors) -> Any:
    """Return the rows that a neighbour search was fitted on."""
    return search._fit_X
