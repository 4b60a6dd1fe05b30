"""The rows of an evaluation: a transformer's embeddings, and those of its baselines."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, check_array

from skgcl._columns import from_tensor
from skgcl._estimators import ContrastiveEstimator, embedder_of, our_steps
from skgcl._graph import dated_samples
from skgcl._methods import find_estimator
from skgcl._samples import NodeSamples, PairSamples
from skgcl._utils.messages import silenced, warn
from skgcl.data import Pairs
from skgcl.evaluation._baselines import BASELINES_BY_KIND, baseline, under_trees
from skgcl.evaluation._own_columns import BesideOwnColumns
from skgcl.evaluation._probes import Probe
from skgcl.evaluation._splits import Splits
from skgcl.evaluation._trees import CONSTANT, TREES, PlainColumns, constant, trees
from skgcl.evaluation._windows import WINDOWS_BASELINE, boosting, window_columns
from skgcl.exceptions import ParameterWarning

_SHARE_UNDER_TREES = 0.05


class Contender(NamedTuple):
    """A row of the table."""

    name: str
    embeddings: list[Any]
    """One for each split."""
    model: Probe | None = None
    """What takes the probe's place."""


def contenders_of(
    transformer: BaseEstimator,
    X: object,
    y: np.ndarray,
    splits: Splits,
    baselines: bool,
    for_numbers: bool,
) -> Iterator[Contender]:
    """Yield the baselines, and last the transformer."""
    ours = list(our_steps(transformer).items())  # A searched or frozen one cannot be swapped.
    if len(ours) != 1:
        if ours and baselines:
            warn(
                f"This {type(transformer).__name__} holds {len(ours)} skgcl estimators, and "
                "baselines stand in for one, so there are none. Evaluate each on its own, or pass "
                "baselines=False.",
                ParameterWarning,
            )
        last = transformer[-1] if isinstance(transformer, Pipeline) else transformer
        yield Contender(type(last).__name__, embed_for_each(transformer, X, splits)[0])
        return
    key, model = ours[0]

    def in_its_place(step: BaseEstimator) -> tuple[list[Any], Any]:
        with silenced():  # The estimator's own fit gives any due warning.
            swapped = clone(transformer).set_params(**{key: step}) if key else step
            return embed_for_each(swapped, X, splits)

    def if_accepted(name: str, step: BaseEstimator, own: Probe | None = None) -> list[Contender]:
        try:
            return [Contender(name, in_its_place(step)[0], own)]
        except ValueError as error:
            if not key:
                raise
            message = f"The baseline {name!r} is left out, as another step refuses it: {error}"
            warn(message, ParameterWarning)
            return []

    if baselines:
        params, trains = model.get_params(deep=False), isinstance(model, ContrastiveEstimator)
        if (columns := _by_hand(X)) is not None:
            yield Contender(WINDOWS_BASELINE, [columns] * len(splits), boosting(for_numbers))
        embeddings, raw = in_its_place(unchanged := _made(*baseline("raw features", params, 0)))
        # Only a fit shows what reaches the estimator inside a pipeline.
        fitted = embedder_of(our_steps(raw, lambda step: step)[key]).model
        whole: Any = BesideOwnColumns if fitted.kind == "graphs" else lambda step, *_: step
        if fitted.kind == "graphs":
            embeddings = in_its_place(whole(unchanged))[0]
        yield Contender("raw features", embeddings)
        width = fitted.width if fitted.encoding.has_features else 0
        for name in ("FeaturePropagation", *BASELINES_BY_KIND[fitted.kind]) if trains else ():
            # The spectrum would solve for the communities of every date.
            if name != "SpectralFeatures" or not fitted.is_dated:
                yield from if_accepted(name, whole(_made(*baseline(name, params, width))))
        yield Contender(CONSTANT, [np.zeros((len(y), 1))] * len(splits), constant(for_numbers))
        if columns is None:
            plain = PlainColumns(_made(*under_trees(fitted.kind, params, width)))
            yield from if_accepted(
                TREES, whole(plain, _SHARE_UNDER_TREES), trees(fitted.kind, y, for_numbers)
            )
        if trains:
            untrained = clone(model).set_params(max_epochs=0, callbacks=None, memory=None)
            yield Contender(f"untrained {type(model).__name__}", in_its_place(untrained)[0])
    yield Contender(type(model).__name__, embed_for_each(transformer, X, splits)[0])


def _made(name: str, params: dict[str, Any]) -> BaseEstimator:
    return find_estimator(name)(**params, random_state=0)


def _by_hand(X: object) -> np.ndarray | None:
    """Return the windows' columns of any dated samples, and a table's own numbers."""
    if not (found := dated_samples(X)):
        return None
    kinds = (
        PairSamples.of(each) if isinstance(each, Pairs) else NodeSamples.of(each) for each in found
    )
    others = (
        [X.select_dtypes(["number", bool]).astype(float)] if isinstance(X, pd.DataFrame) else []
    )
    return np.hstack([*map(window_columns, kinds), *others])


def embed_for_each(transformer: Any, X: object, splits: Splits) -> tuple[list[Any], Any]:
    """Return each split's embedding of all samples, and the last fit."""
    params, fitted = transformer.get_params(), clone(transformer)
    is_dated = bool(dated_samples(X))
    if not is_dated and all(params[k] for k in params if k.rpartition("__")[2] == "transductive"):
        in_one_step = hasattr(fitted, "fit_transform")
        rows = fitted.fit_transform(X) if in_one_step else fitted.fit(X, None).transform(X)
        return [as_rows(rows)] * len(splits), fitted
    embeddings = []
    for split in splits:
        fitted = clone(transformer).fit(_safe_indexing(X, split.train), None)
        embeddings.append(as_rows(fitted.transform(X)))
    return embeddings, fitted


def as_rows(embedding: Any) -> np.ndarray | sp.csr_array:
    """Check an embedding."""
    return check_array(from_tensor(embedding), accept_sparse="csr", input_name="embedding")
