"""What the estimators that build on another share: its fit, and training further."""

import copy
import re
from contextlib import nullcontext
from typing import Any

import torch
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils.validation import check_is_fitted
from torch import nn

from skgcl._estimators._transformer import GraphTransformer
from skgcl._runtime import draw_seed, seeded, without_autocast
from skgcl._utils.imports import import_pyg
from skgcl._utils.part import is_built_in
from skgcl._utils.random import Redirected
from skgcl._utils.sklearn_compat import copy_configuration


def fit_start(estimator: Any, default: GraphTransformer, random_state: Any, X: Any) -> Any:
    """Return a copy of an estimator that is fitted already, or else a clone that is fitted on X."""
    own = estimator.estimator if isinstance(estimator, FrozenEstimator) else estimator or default
    if not isinstance(own, GraphTransformer):
        raise ValueError(
            f"estimator={estimator!r} is none of skgcl's embedders. Pass one, such as GCL(), and "
            "put any other steps before this estimator in a pipeline."
        )
    if own is not estimator and own is not default:
        check_is_fitted(own)
    if hasattr(own, "_fitted"):
        return copy.deepcopy(own)
    own = clone(own)
    return own.set_params(
        random_state=random_state if own.random_state is None else own.random_state
    ).fit(X)


def clone_with_start(owner: Any) -> Any:
    """Clone an estimator. One that is fitted stays its start, also in the folds of a search."""
    params = {
        name: clone(value, safe=False) for name, value in owner.get_params(deep=False).items()
    }
    if hasattr(owner.estimator, "_fitted") and not isinstance(owner.estimator, FrozenEstimator):
        params["estimator"] = FrozenEstimator(owner.estimator)
    twin = type(owner)(**params)
    copy_configuration(owner, twin)
    return twin


def train_further(
    model: nn.Module,
    loader: Any,
    max_epochs: int,
    learning_rate: float,
    random_state: Any,
    **options: Any,
) -> Any:
    """Lower the loss that `model` returns for each batch, and return the history."""
    import_pyg()  # Before skorch does.
    from skgcl._training import train

    settings: dict[str, Any] = {"weight_decay": 0.0, "callbacks": []} | options
    with (
        torch.inference_mode(False),
        without_autocast(loader.device),
        seeded(draw_seed(random_state), loader.device),
        nullcontext() if all(map(_draws_from_fit, model.modules())) else Redirected(),
    ):
        return train(
            model,
            [lambda batch: batch],
            loader,
            optimizer=torch.optim.AdamW,
            cosine_schedule=True,
            max_epochs=max_epochs,
            learning_rate=learning_rate,
            **settings,
        )


def _draws_from_fit(module: nn.Module) -> bool:
    is_known = is_built_in(module) or type(module).__module__.startswith("torch.nn.")
    return is_known and not re.search("Dropout|RReLU", type(module).__name__)
