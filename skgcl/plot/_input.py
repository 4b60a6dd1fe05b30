"""From users' models, embeddings and labels to what the displays draw."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted

from skgcl._columns import from_tensor
from skgcl._estimators import ContrastiveEstimator, our_steps, unwrapped
from skgcl.plot._colors import MAX_CLASSES


def embed(estimator: Any, X: object) -> Any:
    """Transform X by a fitted transformer, or by all of a pipeline that precedes its predictor."""
    model = unwrapped(estimator)
    if isinstance(model, Pipeline) and not hasattr(model, "transform") and len(model) > 1:
        model = model[:-1]
    if not hasattr(model, "transform"):
        raise TypeError(
            f"{type(model).__name__} has no transform method. Pass a fitted transformer, or a "
            "pipeline or search around one. For rows of numbers, use from_embedding."
        )
    return model.transform(X)


def trained_model(estimator: Any) -> ContrastiveEstimator:
    """Return the one fitted contrastive estimator that this is, or holds."""
    steps = our_steps(estimator, unwrapped).values()
    models = [step for step in steps if isinstance(step, ContrastiveEstimator)]
    if len(models) != 1:
        raise ValueError(
            f"This {type(estimator).__name__} holds {len(models)} estimators that skgcl trains, "
            "and the plot is of exactly 1. Pass a fitted one, such as GRACE().fit(X)."
        )
    check_is_fitted(models[0])
    return models[0]


def as_rows(embedding: Any) -> Any:
    """Check an embedding, which may be sparse."""
    return check_array(
        from_tensor(embedding),
        accept_sparse="csr",
        dtype=(np.float64, np.float32),
        ensure_min_samples=2,
        input_name="embedding",
    )


def as_labels(y: Any, n_samples: int) -> pd.Series:
    """Return one label for each sample, by position, under the name that they came with."""
    if not isinstance(y, pd.Series | pd.Categorical):
        name, y = getattr(y, "name", None) or None, from_tensor(y)
        if isinstance(y, pd.DataFrame) and y.shape[1] == 1:
            return as_labels(y.iloc[:, 0], n_samples)
        # As objects, or numpy would turn the numbers among words into text.
        y = np.asarray(y, dtype=object if isinstance(y, list | tuple) else None)
        if y.ndim == 0 or y.shape[1:] not in ((), (1,)):
            raise ValueError(f"y has shape {y.shape}. Pass one column, with a value per sample.")
        y = pd.Series(y.ravel(), name=name)
    if len(y) != n_samples:
        raise ValueError(f"y has {len(y)} values for {n_samples} samples. Give one per sample.")
    return pd.Series(y).reset_index(drop=True).infer_objects()


def as_classes(y: Any, n_samples: int) -> pd.Series:
    """Return labels that have to be classes."""
    labels = as_labels(y, n_samples)
    if labels.dtype.kind == "f" and labels.nunique() > MAX_CLASSES and (labels.dropna() % 1).any():
        raise ValueError(
            f"y holds {labels.nunique():,} different numbers, but this picture is of classes. Cut "
            "them into a few, as with pd.qcut(y, 4)."
        )
    return labels
