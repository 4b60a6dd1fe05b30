"""Every use of scikit-learn's private names, so that a change there is mended here."""

from sklearn.base import BaseEstimator
from sklearn.utils._param_validation import HasMethods, Interval, StrOptions
from sklearn.utils._set_output import _get_output_config

__all__ = ["HasMethods", "Interval", "StrOptions", "validate_params", "wants_pandas"]


def validate_params(estimator: BaseEstimator) -> None:
    """Check an estimator's parameters against its ``_parameter_constraints``."""
    estimator._validate_params()


def wants_pandas(estimator: BaseEstimator) -> bool:
    """Tell whether ``set_output`` or the global configuration asks for pandas output."""
    return _get_output_config("transform", estimator)["dense"] == "pandas"
