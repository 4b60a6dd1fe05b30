"""Train once: a fit is stored under a key of all that determines it."""

import os
import pickle
import re
from collections.abc import Callable
from contextlib import nullcontext
from functools import cached_property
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
from skgcl._sklearn_compat import has_active_callbacks
from skgcl._training._train import steering_callbacks
from skgcl._training._workers import taking_turns
from skgcl._version import __version__

T = TypeVar("T")

# These change how a fit is shown or stored, or are keyed by what they resolve to.
_NOT_IN_KEY = ("verbose", "memory", "checkpoint", "device", "memory_budget")


def obstacle_to_reuse(estimator: BaseEstimator) -> str | None:
    """Say why a stored fit could differ from a fresh one, if it could."""
    params = estimator.get_params(deep=False)
    if not isinstance(params["random_state"], Integral):
        return "random_state is not an integer"
    if params["callbacks"] or has_active_callbacks(estimator):
        return "callbacks have to run"
    if params["data_parallel"]:
        return "several processes train it together"
    if not params["transductive"]:
        return "transductive is False"
    settings = [value for name, value in params.items() if name not in _NOT_IN_KEY]
    if not is_built_in(estimator) or not _is_plain(settings):
        return "it would not notice a change to your own classes"
    return None


class FitKey:
    """Hashes of all that is known to determine a fit. The data is hashed only on request."""

    def __init__(
        self, name: str, params: dict[str, Any], samples: Samples, device: torch.device
    ) -> None:
        params = {key: value for key, value in params.items() if key not in _NOT_IN_KEY}
        params["callbacks"] = steering_callbacks(params["callbacks"] or [])
        versions = (__version__, str(torch.__version__), sklearn.__version__)
        self.name, self.packed = name, samples.packed
        self.of_settings = joblib.hash((self.name, _describe(params), device.type, versions))

    @cached_property
    def whole(self) -> str:
        """A name that holds the settings and the data."""
        data = (self.packed.graph._fingerprint(), self.packed.boundaries.tobytes())
        return f"{self.name}-{joblib.hash((self.of_settings, data))}"


def reuse_or_train(key: FitKey, memory: Any, budget: float, train: Callable[[], T]) -> T:
    """Look in `memory`, then in the graph's cache, and only then train."""
    # The budget changes no weight, but may change the last bits of the output's scale.
    own_key = (key.of_settings, budget)

    # Kept as bytes: every reuse gets objects of its own, and the size is known.
    def from_graph() -> bytes:
        return key.packed.graph._cache.get(own_key, lambda: pickle.dumps(train()), len)

    if memory is None:
        return pickle.loads(from_graph())
    if isinstance(memory, os.PathLike):
        memory = os.fspath(memory)
    return pickle.loads(_once(check_memory(memory), f"{key.whole}-{budget:.0f}", from_graph))


def checkpoint_path(checkpoint: str | os.PathLike[str] | None, key: FitKey) -> Path | None:
    """Name a file for this very fit, so that no other resumes from it or overwrites it."""
    if checkpoint is None:
        return None
    if Path(checkpoint).is_file():
        raise ValueError(f"checkpoint={str(checkpoint)!r} is a file, but must name a folder.")
    return Path(checkpoint, f"{key.whole}.safetensors")


def _once(memory: Any, key: str, compute: Callable[[], bytes]) -> bytes:
    """Compute an entry, or wait for the process that does. A lock dies with its holder."""
    if getattr(memory, "location", None) is None:
        return memory.cache(_stored_fit, ignore=["compute"])(key, compute)
    (locks := Path(memory.location, "skgcl-locks")).mkdir(parents=True, exist_ok=True)
    # joblib notes the function's code at first use, and clears all entries if it reads half a note.
    with FileLock(locks / "start.lock"):
        stored_fit = memory.cache(_stored_fit, ignore=["compute"])
        is_stored = stored_fit.check_call_in_cache(key, compute)
    with nullcontext() if is_stored else taking_turns(locks / f"{key}.lock"):
        return stored_fit(key, compute)


def _stored_fit(key: str, compute: Callable[[], bytes]) -> bytes:
    return compute()


def _is_plain(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_is_plain, value))
    if isinstance(value, Part):
        return is_built_in(value) and _is_plain(list(value.get_params(deep=False).values()))
    return value is None or isinstance(value, str | int | float | np.generic)


def _options_of(module: torch.nn.Module) -> dict[str, Any]:
    public = (name for name in vars(module) if not name.startswith("_") and name != "training")
    return {name: vars(module)[name] for name in public if _is_plain(vars(module)[name])}


def _describe(value: Any) -> Any:
    """Reduce settings to built-in values, so that equal ones hash alike."""
    if isinstance(value, dict):
        return {name: _describe(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_describe(item) for item in value]
    if hasattr(value, "get_params"):
        return [type(value).__name__, _describe(value.get_params(deep=False))]
    if isinstance(value, np.random.RandomState):
        return joblib.hash(value)
    if isinstance(value, torch.nn.Module):  # Not by its weights, which each run may draw anew.
        return [
            [type(part).__name__, part.extra_repr(), _describe(_options_of(part))]
            for part in value.modules()
        ]
    # An object's address differs from run to run.
    return re.sub(r" at 0x\w+", "", repr(value.item() if isinstance(value, np.generic) else value))
