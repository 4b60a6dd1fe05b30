"""Finding skgcl's estimators inside scikit-learn's composites."""

from collections.abc import Callable
from typing import Any

from sklearn.utils.validation import check_is_fitted

from skgcl._estimators._transformer import GraphTransformer
from skgcl._utils.imports import is_a


def our_steps(model: Any, unwrap: Callable[[Any], Any] | None = None) -> dict[str, Any]:
    """Return each one by its prefix for ``set_params``. With `unwrap`, the fitted ones."""
    model, steps = unwrap(model) if unwrap else model, []
    if isinstance(model, GraphTransformer):
        return {"": model}
    if is_a(model, "sklearn.pipeline.Pipeline", "sklearn.pipeline.FeatureUnion"):
        steps = getattr(model, "steps", None) or model.transformer_list
    elif is_a(model, "sklearn.compose.ColumnTransformer"):
        if unwrap:
            check_is_fitted(model)
        given = [*model.transformers, ("remainder", model.remainder)]
        steps = model.transformers_ if unwrap else given
    found = ((name, our_steps(step, unwrap)) for name, step, *_ in steps)
    return {
        f"{name}__{key}".rstrip("_"): each for name, ours in found for key, each in ours.items()
    }


def unwrapped(estimator: Any) -> Any:
    """Return the fitted model inside any searches and frozen estimators."""
    if is_a(estimator, "sklearn.frozen.FrozenEstimator"):
        return unwrapped(estimator.estimator)
    if hasattr(estimator, "refit") and hasattr(estimator, "estimator"):
        if not hasattr(estimator, "best_estimator_"):
            raise ValueError(
                f"This {type(estimator).__name__} has no best_estimator_. Fit it with refit=True."
            )
        return unwrapped(estimator.best_estimator_)
    return estimator
