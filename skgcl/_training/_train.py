"""From a model and its settings to a trained one."""

import inspect
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from skorch.callbacks import (
    BatchScoring,
    Callback,
    EarlyStopping,
    EpochScoring,
    GradientNormClipping,
    LRScheduler,
    PrintLog,
)
from skorch.history import History
from torch import nn

from skgcl._tensors import Shard
from skgcl._training._callbacks import CosineSchedule, KeepBest, Progress
from skgcl._training._checkpoint import Resume
from skgcl._training._net import Net
from skgcl._training._optimizers import for_device
from skgcl._training._parallel import SameOrder


def train(
    model: nn.Module,
    augmentors: Sequence[Callable[[Any], Any]],
    loader: Any,
    *,
    optimizer: type[torch.optim.Optimizer],
    cosine_schedule: bool,
    max_epochs: float,
    learning_rate: float,
    weight_decay: float,
    callbacks: Sequence[Any],
    patience: int | None = None,
    progress_title: str | None = None,
    checkpoint: Path | None = None,
    precision: str = "float32",
    shard: Shard | None = None,
) -> History:
    """Lower the loss that `model` returns for a view from each augmentor, in place."""
    own: list[Callback] = [] if shard is None else [SameOrder()]
    is_first = shard is None or shard.rank == 0
    if cosine_schedule and not _of_type(LRScheduler, callbacks):
        own.append(CosineSchedule())
    if patience is not None:
        own.append(KeepBest(patience))
    progress = Progress(progress_title) if progress_title and is_first else None
    if progress is not None:
        own.append(progress)
    can_fuse = "fused" in inspect.signature(optimizer).parameters
    fused: dict[str, Any] = {"optimizer__fused": True} if can_fuse else {}
    net = Net(
        model,
        augmentors,
        watched=bool(callbacks) or patience is not None or progress is not None,
        data_parallel=shard is not None,
        precision=precision,
        optimizer=for_device(optimizer, loader.device),
        optimizer__weight_decay=weight_decay,
        **fused,
        lr=learning_rate,
        max_epochs=math.ceil(max_epochs),
        max_steps=count_steps(max_epochs, len(loader)),
        callbacks=[*own, *callbacks, *([Resume(checkpoint, is_first)] if checkpoint else [])],
        device=loader.device,
        verbose=int(progress is not None or bool(_of_type(PrintLog, callbacks))),
    )
    try:
        net.fit(loader)
    finally:
        if progress is not None:
            progress.close()
        for scheduler in _of_type(LRScheduler, callbacks):
            scheduler.initialize()  # Lets go of the optimiser, whose tensors may be on a GPU.
    model.zero_grad()
    return net.history


def count_steps(n_epochs: float, n_batches: int) -> int:
    """Return the steps of so many epochs. One that is begun has at least one."""
    n_whole, share = divmod(n_epochs, 1)
    return int(n_whole) * n_batches + (max(round(share * n_batches), 1) if share else 0)


def check_callbacks(callbacks: Sequence[Any]) -> None:
    """Refuse what is no skorch callback, or waits for a validation score that never comes."""
    for entry in callbacks:
        callback = _unnamed(entry)
        if not hasattr(callback, "on_epoch_end") or not hasattr(callback, "initialize"):
            raise ValueError(
                f"callbacks must hold skorch callbacks or (name, callback) pairs, got {entry!r}. "
                "Subclass skorch.callbacks.Callback."
            )
        is_scoring = isinstance(callback, EpochScoring | BatchScoring)
        if is_scoring and (callback.use_caching or not callback.on_train):
            raise ValueError(
                f"{type(callback).__name__} expects predictions or a validation split, and there "
                "are neither. Pass a function of (net, X, y) with on_train=True, use_caching=False."
            )
        monitor = getattr(callback, "monitor", None)
        if isinstance(monitor, str) and monitor in ("valid_loss", "valid_loss_best"):
            raise ValueError(
                f"{type(callback).__name__} monitors {monitor!r}, but training has no validation "
                f"split. Pass monitor={monitor.replace('valid', 'train')!r}."
            )


def steering_callbacks(callbacks: Sequence[Any]) -> list[Any]:
    """Return the callbacks that are known to decide where training ends up."""
    return _of_type(LRScheduler | EarlyStopping | GradientNormClipping, callbacks)


def _unnamed(entry: object) -> Any:
    return entry[1] if isinstance(entry, tuple | list) and len(entry) == 2 else entry


def _of_type(cls: Any, callbacks: Sequence[Any]) -> list[Any]:
    return [callback for callback in map(_unnamed, callbacks) if isinstance(callback, cls)]
