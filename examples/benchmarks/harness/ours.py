"""skgcl's side of the benchmarks, through its estimators."""

import contextlib
import time
from collections.abc import Callable
from typing import Any

from skorch.callbacks import Callback
from torch import nn

import skgcl
from harness.clock import Clock
from harness.workloads import Workload
from skgcl.augment import Views

# A fit is ended by the clock, long before this.
_ENDLESS = 10**6


def count_weights(model: nn.Module) -> int:
    """Count what is trained, but for biases, which some layers leave out before a batch norm."""
    named = model.named_parameters()
    return sum(each.numel() for name, each in named if each.requires_grad and "bias" not in name)


def make_estimator(work: Workload, **overrides: Any) -> Any:
    """Build the estimator for a workload. Having no `random_state`, it never reuses a fit."""
    views = ["+".join(f"{name}({p})" for name, p in view.items()) or None for view in work.views]
    own = {
        "GRACE": {"tau": work.tau, "n_negatives": None},
        "GraphCL": {"tau": work.tau, "n_negatives": None},
        "BGRL": {"predictor_dim": work.predictor_dim, "momentum": work.momentum},
    }
    shared = {
        "n_components": work.width,
        "hidden_dim": work.widths[0],
        "n_layers": len(work.widths),
        "activation": work.activation,
        "encoder_norm": "batch" if work.batch_norm else None,
        "augmentation": Views(*views) if views else None,
        "batch_size": work.batch_size,
        "learning_rate": work.learning_rate,
        "weight_decay": work.weight_decay,
        "feature_scaling": None,
        "max_epochs": _ENDLESS,
        "patience": None,
        "device": "cpu",
    }
    return getattr(skgcl, work.method)(**shared | own.get(work.method, {}) | overrides)


def time_epochs(work: Workload, X: Any, clock: Clock, **overrides: Any) -> dict[str, float]:
    """Time a fit's epochs. With a callback, each one reads its loss, as the peers' do."""
    watch = _Watch(clock.lap)
    with contextlib.suppress(_Enough):
        make_estimator(work, callbacks=[watch], **overrides).fit(X)
    return clock.result | {"weights": watch.weights_}


def time_to_first_epoch(work: Workload, get_samples: Callable[[], Any]) -> float:
    """Time getting the samples, and all that a fit does with them before it trains."""
    start = time.perf_counter()
    with contextlib.suppress(_Enough):
        make_estimator(work, callbacks=[_StopAtOnce()]).fit(get_samples())
    return time.perf_counter() - start


class _Enough(Exception):
    """Leaves a fit."""


class _Watch(Callback):
    def __init__(self, is_enough: Callable[[], bool]) -> None:
        self.is_enough = is_enough

    def on_epoch_end(self, net: Any, **_: Any) -> None:
        if self.is_enough():
            self.weights_ = count_weights(net.module_)
            raise _Enough


class _StopAtOnce(Callback):
    def on_epoch_begin(self, net: Any, **_: Any) -> None:
        raise _Enough
