"""Train once: a fit is stored under a key of all that determines it."""

import os
import pickle
import re
from collections.abc import Callable
from contextlib import nullcontext
from numbers import Integral
from pathlib import Path
from typing import Any, TypeVar

import joblib
import numpy as np
import sklearn
import torch
from filelock import FileLock
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_memory

from skgcl._estimators._input import Samples
from skgcl._part import Part, is_built_in
from skgcl._training._train import steering_callbacks
from skgcl._version import __version__

T = TypeVar("T")

# These change how a fit is shown or stored, or are keyed by what they resolve to.
_NOT_IN_KEY = ("verbose", "memory", "checkpoint", "device")


def obstacle_to_reuse(estimator: BaseEstimator) -> str | None:
    """Say why a stored fit could differ from a fresh one, if it could."""
    params = estimator.get_params(deep=False)
    if not isinstance(params["random_state"], Integral):
        return "random_state is not an integer"
    if params["callbacks"]:
        return "callbacks have to run"
    if params["data_parallel"]:
        return "several processes train it together"
    if not params["transductive"]:
        return "transductive is False"
    settings = [value for name, value in params.items() if name not in _NOT_IN_KEY]
    if not is_built_in(estimator) or not _is_plain(settings):
        return "it would not notice a change to your own classes"
    return None


def reuse_or_train(
    estimator: BaseEstimator, samples: Samples, device: torch.device, train: Callable[[], T]
) -> T:
    """Look in the graph's cache, then in the estimator's `memory`, and only then train."""
    key, graph = _settings_key(estimator, device), samples.packed.graph

    # Kept as bytes: every reuse gets objects of its own, and the size is known.
    def from_graph() -> bytes:
        return graph._cache.get(key, lambda: pickle.dumps(train()), len)

    if (memory := estimator.memory) is None:
        return pickle.loads(from_graph())
    if isinstance(memory, os.PathLike):
        memory = os.fspath(memory)
    return pickle.loads(_once(check_memory(memory), key, _data_key(samples), from_graph))


def _once(memory: Any, settings_key: str, data_key: str, compute: Callable[[], bytes]) -> bytes:
    """Compute an entry, or wait for the process that does. A lock dies with its holder."""
    if getattr(memory, "location", None) is None:
        return memory.cache(_stored_fit, ignore=["compute"])(settings_key, data_key, compute)
    (locks := Path(memory.location, "skgcl-locks")).mkdir(parents=True, exist_ok=True)
    # joblib notes the function's code at first use, and clears all entries if it reads half a note.
    with FileLock(locks / "start.lock"):
        stored_fit = memory.cache(_stored_fit, ignore=["compute"])
        is_stored = stored_fit.check_call_in_cache(settings_key, data_key, compute)
    with nullcontext() if is_stored else FileLock(locks / f"{settings_key}-{data_key}.lock"):
        return stored_fit(settings_key, data_key, compute)


def checkpoint_path(
    estimator: BaseEstimator, samples: Samples, device: torch.device
) -> Path | None:
    """Name a file for this very fit, so that no other resumes from it or overwrites it."""
    if estimator.checkpoint is None:
        return None
    if (folder := Path(estimator.checkpoint)).is_file():
        raise ValueError(f"checkpoint={str(folder)!r} is a file, but must name a folder.")
    return folder / f"{type(estimator).__name__}-{fit_key(estimator, samples, device)}.safetensors"


def fit_key(estimator: BaseEstimator, samples: Samples, device: torch.device) -> str:
    """Return a hash of all that is known to determine a fit."""
    return joblib.hash((_settings_key(estimator, device), _data_key(samples)))


def _settings_key(estimator: BaseEstimator, device: torch.device) -> str:
    params = estimator.get_params(deep=False)
    settings = {name: value for name, value in params.items() if name not in _NOT_IN_KEY}
    settings["callbacks"] = steering_callbacks(settings["callbacks"] or [])
    settings["memory_budget"] = estimator._budget(device)
    versions = (__version__, str(torch.__version__), sklearn.__version__)
    return joblib.hash((type(estimator).__name__, _describe(settings), device.type, versions))


def _data_key(samples: Samples) -> str:
    return joblib.hash((samples.packed.graph._fingerprint(), samples.packed.boundaries.tobytes()))


def _stored_fit(settings_key: str, data_key: str, compute: Callable[[], bytes]) -> bytes:
    return compute()


def _is_plain(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_is_plain, value))
    if isinstance(value, Part):
        return is_built_in(value) and _is_plain(list(value.get_params(deep=False).values()))
    return value is None or isinstance(value, str | int | float | np.generic)


def _describe(value: Any) -> Any:
    """Reduce settings to built-in values, so that equal ones hash alike."""
    if isinstance(value, dict):
        return {name: _describe(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_describe(item) for item in value]
    if hasattr(value, "get_params"):
        return [type(value).__name__, _describe(value.get_params(deep=False))]
    # An object's address differs from run to run.
    return re.sub(r" at 0x\w+", "", repr(value.item() if isinstance(value, np.generic) else value))
