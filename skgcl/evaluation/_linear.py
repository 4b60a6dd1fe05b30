"""The linear evaluation protocol."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.base import BaseEstimator, clone, is_classifier, is_regressor
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, check_array
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.parallel import Parallel, delayed
from threadpoolctl import threadpool_limits
from torch_geometric.data import Batch

from skgcl._estimators._base import ContrastiveEstimator
from skgcl._estimators._propagation import FeaturePropagation
from skgcl._estimators._transformer import GraphTransformer
from skgcl.data import Graphs
from skgcl.data._packing import as_graph, is_collection, is_graph
from skgcl.data._validation import from_tensor
from skgcl.evaluation._metrics import as_metrics
from skgcl.evaluation._probes import as_probe
from skgcl.evaluation._splits import Splits, as_splits, count_samples

_REGRESSION_METRICS = ("mae", "rmse", "r2", "explained_var", "neg_me", "neg_root_")


def linear_evaluation(
    embedding: Any,
    X: Any = None,
    y: Any = None,
    *,
    splits: Any = None,
    probe: Any = "auto",
    param_grid: Any = None,
    metrics: Any = None,
    baselines: bool = True,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Score frozen embeddings with a probe that is tuned on validation samples only.

    Call it as ``linear_evaluation(embedding, y)`` or ``linear_evaluation(estimator, X, y)``. In
    each split, the probe is fitted on the training part, its settings are chosen on the
    validation part, and that same fit is scored on the test part.

    Parameters
    ----------
    embedding : array-like of shape (n_samples, width), or transformer
        The rows to score, or what makes them. A transformer is cloned and fitted once on all of X,
        without labels; with ``transductive=False``, once on each training part. It may be a
        pipeline around an skgcl estimator. Wrap a fitted one in ``FrozenEstimator``.
    X : optional
        The transformer's input.
    y : array-like of shape (n_samples,) or (n_samples, n_tasks)
        Classes or numbers. It is a regression if the probe or the metrics say so, or else if y has
        fractions. Each of several tasks gets its own probe and may have NaN for missing targets;
        as in ogb, scores are averaged over the tasks whose test targets are not all equal.
    splits : Splits, one split or a list of them, optional
        By default :func:`random_split`'s ten of 10%, 10% and 80%.
    probe : str or estimator, default="auto"
        One of "logistic", "torch-logistic", "svm" (with an RBF kernel), "random-forest" and
        "ridge". ``"auto"`` is "logistic" for classes and "ridge" for numbers.
    param_grid : dict or list of dict, optional
        The probe's settings to choose among. A named probe has a grid of its own.
    metrics : str, scorer, or a list or dict of them, optional
        "accuracy", "micro_f1", "macro_f1", "roc_auc", "mae", "rmse", or any of scikit-learn's
        scorers. The first tunes the probe. By default accuracy and macro F1, or MAE.
    baselines : bool, default=True
        Whether an skgcl estimator is shown beside the raw features, :class:`FeaturePropagation`
        and its own untrained encoder, all with the same feature and output scaling.
    n_jobs : int, optional
        How many splits are probed at once.

    Returns
    -------
    DataFrame
        A row for each embedding. Each metric has a ``_mean`` and a ``_std`` column, over splits.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from skgcl import GRACE
    >>> from skgcl.evaluation import linear_evaluation, random_split
    >>> from skgcl.preprocessing import KNNGraph
    >>> pixels, y = load_digits(n_class=3, return_X_y=True)
    >>> nodes = KNNGraph().fit_transform(pixels)
    >>> model = GRACE(n_components=16, max_epochs=10, random_state=0)
    >>> linear_evaluation(model, nodes, y, splits=random_split(nodes, 2)).index.tolist()
    ['raw features', 'FeaturePropagation', 'untrained GRACE', 'GRACE']
    """
    is_transformer = hasattr(embedding, "fit")
    if not is_transformer and y is None:
        X, y = None, X
    if y is None or is_transformer != (X is not None):
        raise ValueError(
            "Call linear_evaluation(embedding, y) or linear_evaluation(estimator, X, y)."
        )
    X = _splittable(X, embedding) if is_transformer else _as_rows(embedding)
    y = _check_targets(y, count_samples(X))
    splits = as_splits(splits, len(y))
    is_regression = _is_regression(y, probe, metrics)
    probe, metrics = as_probe(probe, param_grid, is_regression), as_metrics(metrics, is_regression)

    contenders = _contenders(embedding, baselines) if is_transformer else {"embedding": None}
    table = {}
    for name, transformer in contenders.items():
        with warnings.catch_warnings():
            if transformer is not embedding:  # The estimator's own fit gives any due warning.
                warnings.filterwarnings("ignore", "The edge attributes are not used|X is a table")
            embeddings = _embed_for_each(transformer, X, splits)
        # A probe's products are small, and BLAS threads only slow them down.
        with threadpool_limits(1, "blas"):
            scores = Parallel(n_jobs)(
                delayed(probe.test_scores)(rows, y, split, metrics)
                for rows, split in zip(embeddings, splits, strict=True)
            )
        table[name] = {
            f"{metric}_{statistic.__name__}": statistic([each[metric] for each in scores])
            for metric in metrics
            for statistic in (np.mean, np.std)
        }
    return pd.DataFrame.from_dict(table, orient="index")


def _contenders(transformer: BaseEstimator, baselines: bool) -> dict[str, BaseEstimator]:
    steps = transformer.steps if isinstance(transformer, Pipeline) else [("", transformer)]
    ours = [(key, step) for key, step in steps if isinstance(step, GraphTransformer)]
    key, model = (ours or steps)[-1]
    name = type(model).__name__
    if not baselines or not ours:
        return {name: transformer}
    shared = ("readout", "feature_scaling", "scale_output", "transductive", "device")
    settings = {each: getattr(model, each) for each in shared}
    others = {"raw features": FeaturePropagation(n_hops=0, **settings)}
    if isinstance(model, ContrastiveEstimator):
        others["FeaturePropagation"] = FeaturePropagation(**settings)
        untrained = clone(model).set_params(max_epochs=0, callbacks=None, memory=None)
        others[f"untrained {name}"] = untrained
    if isinstance(transformer, Pipeline):
        others = {row: clone(transformer).set_params(**{key: step}) for row, step in others.items()}
    return others | {name: transformer}


def _embed_for_each(transformer: BaseEstimator | None, X: Any, splits: Splits) -> list[Any]:
    """Return, for each split, the embedding of all samples; without a transformer, X is it."""
    if transformer is None:
        return [X] * len(splits)
    params = transformer.get_params()
    if all(params[key] for key in params if key.rpartition("__")[2] == "transductive"):
        return [_embed(transformer, X, X)] * len(splits)
    return [_embed(transformer, _safe_indexing(X, split.train), X) for split in splits]


def _embed(transformer: BaseEstimator, training: Any, X: Any) -> Any:
    transformer = clone(transformer)
    if training is X and hasattr(transformer, "fit_transform"):
        return _as_rows(transformer.fit_transform(X))
    return _as_rows(transformer.fit(training, None).transform(X))


def _splittable(X: Any, transformer: BaseEstimator) -> Any:
    if isinstance(transformer, GraphTransformer) and is_collection(X):
        return Graphs(X)  # Packed once, for all contenders and splits.
    if isinstance(X, Batch):
        return X.to_data_list()
    return as_graph(X).nodes if is_graph(X) else X


def _as_rows(embedding: Any) -> np.ndarray | sp.csr_array:
    return check_array(from_tensor(embedding), accept_sparse="csr", input_name="embedding")


def _check_targets(y: Any, n_samples: int) -> np.ndarray:
    y = np.asarray(from_tensor(y))
    if y.ndim not in (1, 2) or len(y) != n_samples or y.size == 0:
        raise ValueError(
            f"y has shape {y.shape}, but there are {n_samples} samples. Give each one target, or "
            "a row with one for each task."
        )
    if y.size > n_samples:
        y = check_array(y, dtype=np.float64, ensure_all_finite="allow-nan", input_name="y")
        if np.isin(y, (0, 1)).all() and (y.sum(axis=1) == 1).all():
            raise ValueError(
                f"y has shape {y.shape} and is one-hot, so its columns are classes and not tasks. "
                "Pass y.argmax(axis=1)."
            )
        return y
    if (missing := np.flatnonzero(pd.isna(y))).size:
        raise ValueError(
            f"y is missing for {len(missing)} samples, the first at position {missing[0]}. Pass "
            "only the labelled ones, as in graph.nodes[labelled]."
        )
    return y.ravel()


def _is_regression(y: np.ndarray, probe: Any, metrics: Any) -> bool:
    if hasattr(probe, "fit") and (is_regressor(probe) or is_classifier(probe)):
        return is_regressor(probe)
    named = metrics.values() if isinstance(metrics, dict) else np.atleast_1d(metrics)
    if any(isinstance(each, str) and each.startswith(_REGRESSION_METRICS) for each in named):
        return True
    return type_of_target(y[~pd.isna(y)]) == "continuous"
