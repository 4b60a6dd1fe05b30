"""The keys of a fit: all that determines it, and when that cannot be known."""

from __future__ import annotations

import inspect
import os
import re
from collections.abc import Sequence
from dataclasses import fields
from functools import cache, cached_property
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

import joblib
import numpy as np
import sklearn
import torch

from skgcl._estimators._job import Job
from skgcl._estimators._settings import Defaults, Settings
from skgcl._features import is_profiled_as_released
from skgcl._graph import has_text
from skgcl._output import FittedModel
from skgcl._reuse import StoreKey
from skgcl._samples import Embeddable, NodeSamples
from skgcl._storage import graph_hash, model_hash
from skgcl._utils.part import Part, is_built_in
from skgcl._utils.sklearn_compat import has_active_callbacks
from skgcl._version import __version__

if TYPE_CHECKING:
    from skgcl._estimators._contrastive import ContrastiveEstimator

# These change how a fit is shown or stored, or are keyed by what they resolve to.
_NOT_IN_KEY = ("verbose", "memory", "checkpoint", "device", "memory_budget", "warm_start")
_ONLY_IN_THE_OUTPUT = (
    *("recency_weight", "profile_weight", "hop_weight", "structure_weight", "input_weight"),
    *("kernel_weight", "descriptor_weight", "graph_feature_weight", "subtree_kernel"),
)
# The oldest release whose checkpoints resume. Raise it if equal settings come to train otherwise.
_CHECKPOINTS_SINCE = "0.1.0"


def obstacle_to_reuse(estimator: ContrastiveEstimator, memory: Any) -> str | None:
    """Say why a fit from `memory`, or else from this process, could differ from a fresh one."""
    if not isinstance(estimator.random_state, Integral):
        return "random_state is not an integer"
    if estimator.callbacks or has_active_callbacks(estimator):
        return "callbacks have to run"
    if estimator.data_parallel:
        return "several processes train it together"
    if estimator._is_warm:
        return "warm_start continues an earlier fit"
    if not estimator.transductive:
        return "transductive is False"
    # Within a process, changed code is another object. On disk, nothing tells it from the old.
    code = _own_code(estimator)
    is_known = not code or (memory is None and all(map(inspect.isfunction, code)))
    if not is_known or not _has_plain_parts(estimator):
        return "it would not notice a change to your own classes"
    return None


def runs_own_code(estimator: ContrastiveEstimator) -> bool:
    """Tell whether a user's methods, parts or modules take part in a fit."""
    return bool(_own_code(estimator)) or not _has_plain_parts(estimator)


def _has_plain_parts(estimator: ContrastiveEstimator) -> bool:
    defaults = [*vars(estimator.for_nodes).values(), *vars(estimator.for_graphs).values()]
    return _is_plain([*_parameters(estimator).values(), *defaults])


class FitKey:
    """All that is known to determine a fit. The data is hashed only on request."""

    def __init__(
        self,
        estimator: ContrastiveEstimator,
        job: Job,
        callbacks: list[Any],
        start: FittedModel | None,
    ) -> None:
        self.estimator, self.job, self.start = estimator, job, start
        self.settings, self.samples, self.placement = job.settings, job.samples, job.placement
        self.params = _parameters(estimator) | {"callbacks": callbacks}

    @cached_property
    def name(self) -> str:
        """Holds the settings and the data, and stays the same from release to release."""
        # n_negatives counts as it was given.
        chosen = {name: each for name, each in self.job.choices.items() if name != "n_negatives"}
        described = _describe(self._as_released(self.params | chosen))
        title, versions = type(self.estimator).__name__, (_CHECKPOINTS_SINCE, *_libraries())
        settings = joblib.hash((title, described, self.placement.device.type, versions))
        graph, boundaries = self.samples.packed
        data = graph_hash(graph, self.settings.relations), boundaries.tobytes()
        start = [] if self.start is None else [model_hash(self.start)]
        if self.start is None and self.settings.relations and not is_profiled_as_released(graph):
            start = [repr(graph.edge_columns.kinds)]
        return f"{title}-{joblib.hash((settings, data, *start))}"

    def _as_released(self, params: dict[str, Any]) -> dict[str, Any]:
        """Leave out the newer parameters, as long as training goes as it did without them."""
        graph, structure = self.samples.graph, self.settings.structure
        is_as_before = {
            "structure": structure == "degree" or (structure == "roles" and not graph.n_features),
            "edge_scaling": not self.settings.edge_scaling or not graph.is_weighted,
            "distance_weight": not self.settings.distance_weight,
            "relations": not self.settings.relations,
            "text_encoder": self.settings.text_encoder is None or not has_text(graph),
            "half_lives": not graph.provenance.stands_for_dates,
        } | dict.fromkeys(_ONLY_IN_THE_OUTPUT, True)
        return {name: value for name, value in params.items() if not is_as_before.get(name)}

    def for_store(self, leaving_out: Sequence[str]) -> StoreKey:
        """Return the key of the stage of a fit that does not depend on these settings."""
        stage, code = self._of_stage(leaving_out), _own_code(self.estimator)
        # Outside this process, nothing tells a user's changed code from the old.
        return StoreKey((stage, *code), None if code else lambda: f"{stage}-{self._data}")

    @cached_property
    def _data(self) -> str:
        graph, boundaries = self.samples.packed
        ids = graph.ids.tolist() if _holds_ids(self.settings, self.samples) else None
        return joblib.hash(
            (graph.fingerprint(self.settings.relations), boundaries.tobytes(), repr(ids))
        )

    def _of_stage(self, leaving_out: Sequence[str]) -> str:
        """Hash all but the data and these settings, with skgcl's own code."""
        cls = type(self.estimator)
        constants = {name: each for name, each in cls._own_members().items() if _is_plain(each)}
        given = constants | self.params | vars(self.settings)
        if (
            features := self.samples.features
        ) is not None and "graph_feature_weight" not in leaving_out:
            given["graph features"] = joblib.hash(features)
        kept = {name: value for name, value in given.items() if name not in leaving_out}
        lineage = [f"{each.__module__}.{each.__qualname__}" for each in cls.__mro__]
        # The budget changes no weight, but may change the last bits of the output's scale.
        placement = (self.placement.device.type, float(self.placement.budget))
        return joblib.hash((lineage, _describe(kept), placement, _libraries(), _source_digest()))


def checkpoint_path(checkpoint: str | os.PathLike[str] | None, key: FitKey) -> Path | None:
    """Name a file for this very fit, so that no other resumes from it or overwrites it."""
    if checkpoint is None:
        return None
    if Path(checkpoint).is_file():
        raise ValueError(f"checkpoint={str(checkpoint)!r} is a file, but must name a folder.")
    return Path(checkpoint, f"{key.name}.safetensors")


def _holds_ids(settings: Settings, samples: Embeddable) -> bool:
    """Tell whether a fit keeps the nodes' communities by id."""
    is_a_block = settings.structure_weight > 0 and isinstance(samples, NodeSamples)
    return is_a_block or settings.structure in ("communities", "both")


def _libraries() -> tuple[str, str]:
    return str(torch.__version__), sklearn.__version__


@cache
def _source_digest() -> str:
    """Hash skgcl's code, since a recipe can change between two version numbers."""
    files = sorted(Path(__file__).parents[1].rglob("*.py"))
    return joblib.hash((__version__, [path.read_bytes() for path in files]))


def _parameters(estimator: ContrastiveEstimator) -> dict[str, Any]:
    # A subclass's constructor may hide some of the fields, or add to them.
    names = {*(each.name for each in fields(estimator)), *estimator.get_params(deep=False)}
    return {name: getattr(estimator, name) for name in sorted(names.difference(_NOT_IN_KEY))}


def _own_code(estimator: ContrastiveEstimator) -> list[Any]:
    members = estimator._own_members().values()
    return [each for each in members if not _is_plain(each) and not isinstance(each, Defaults)]


def _is_plain(value: object) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_is_plain, value))
    if type(value).__module__.startswith("sklearn.") and hasattr(value, "get_params"):
        return _is_plain([*value.get_params(deep=False).values()])
    if isinstance(value, type):  # Such as a vectoriser's dtype.
        return value.__module__ == "numpy"
    if isinstance(value, Part):
        return is_built_in(value) and _is_plain(list(value.get_params(deep=False).values()))
    return value is None or isinstance(value, str | int | float | np.generic)


def _options_of(module: torch.nn.Module) -> dict[str, Any]:
    public = (name for name in vars(module) if not name.startswith("_") and name != "training")
    return {name: vars(module)[name] for name in public if _is_plain(vars(module)[name])}


def _describe(value: object) -> Any:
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
