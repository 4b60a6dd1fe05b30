"""The training workflow that every contrastive method shares."""

import os
from abc import abstractmethod
from collections.abc import Callable, Sequence
from numbers import Integral
from typing import Any, ClassVar, Self

import torch
from sklearn.utils.validation import check_is_fitted
from skorch.history import History
from torch import nn

from skgcl._estimators._fitted import Fitted
from skgcl._estimators._input import Samples
from skgcl._estimators._own_encoder import reads_edge_attr
from skgcl._estimators._parameters import (
    AUTO,
    COUNT,
    COUNT_OR_ZERO,
    NON_NEGATIVE,
    NORM,
    POSITIVE,
    Auto,
    parameter,
    preset,
)
from skgcl._estimators._planning import plan_batches, plan_epochs
from skgcl._estimators._recipe import Recipe, split_views
from skgcl._estimators._reuse import FitKey, obstacle_to_reuse, reuse_or_train
from skgcl._estimators._run import Run
from skgcl._estimators._task import Task
from skgcl._estimators._transformer import GraphTransformer
from skgcl._messages import warn
from skgcl._part import PairingError, Part
from skgcl._sklearn_compat import HasMethods, Interval, StrOptions
from skgcl._training._device import resolve_device
from skgcl._training._precision import PRECISIONS, is_available
from skgcl._training._train import Method, check_callbacks
from skgcl.augment import Augmentor, EdgeAdding, EdgeFlipping, EdgeRemoving, Views
from skgcl.augment._combine import AugmentorLike, as_augmentor, walk
from skgcl.augment._diffusion import Diffusion
from skgcl.nn import Encoder
from skgcl.nn._encoders import ENCODERS
from skgcl.nn._layers import ACTIVATIONS


@preset
class ContrastiveEstimator(GraphTransformer):
    """Trains an encoder, or reuses an equal fit; a method writes `_build`."""

    n_components: int = parameter(256, COUNT)
    hidden_dim: int | Auto = parameter("auto", COUNT, AUTO)
    n_layers: int | Auto = parameter("auto", COUNT, AUTO)
    encoder: str | nn.Module = parameter("auto", StrOptions({*ENCODERS, "auto"}), nn.Module)
    activation: str = parameter("auto", StrOptions({*ACTIVATIONS, "auto"}))
    encoder_norm: str | None = parameter("auto", *NORM, AUTO)
    augmentation: str | Augmentor | Views | None = parameter("auto", str, Augmentor, Views, None)
    n_hops: int | Auto = parameter("auto", COUNT_OR_ZERO, AUTO)
    own_weight: float | Auto = parameter("auto", NON_NEGATIVE, AUTO)
    feature_weight: float | Auto = parameter("auto", NON_NEGATIVE, AUTO)
    max_epochs: int | Auto = parameter("auto", COUNT_OR_ZERO, AUTO)
    max_steps: int | Auto | None = parameter("auto", COUNT, AUTO, None)
    learning_rate: float | Auto = parameter("auto", POSITIVE, AUTO)
    weight_decay: float = parameter(1e-5, NON_NEGATIVE)
    batch_size: int | Auto | None = parameter(
        "auto", Interval(Integral, 2, None, closed="left"), AUTO, None
    )
    fanout: int | Sequence[int | None] | Auto | None = parameter(
        "auto", COUNT, list, tuple, AUTO, None
    )
    patience: int | None = parameter(None, COUNT, None)
    precision: str = parameter("float32", StrOptions(set(PRECISIONS)))
    data_parallel: bool = parameter(False, "boolean")
    memory: Any = parameter(None, str, os.PathLike, HasMethods(["cache"]), None)
    checkpoint: str | os.PathLike[str] | None = parameter(None, str, os.PathLike, None)
    callbacks: list[Any] | None = parameter(None, list, tuple, None)
    verbose: bool | int = parameter(False, "verbose")

    _for_nodes = {
        "encoder": "gcn",
        "hidden_dim": None,
        "n_layers": 2,
        "activation": "prelu",
        "encoder_norm": None,
        "augmentation": None,
        "n_hops": 0,
        "own_weight": 0.0,
        "feature_weight": 0.0,
        "max_epochs": 200,
        "max_steps": None,
        "learning_rate": 1e-3,
        "batch_size": None,
    }
    _for_graphs = _for_nodes | {
        "encoder": "gin",
        "n_layers": 3,
        "activation": "relu",
        "encoder_norm": "batch",
        "max_epochs": 10,
        "batch_size": 128,
    }
    _has_one_view: ClassVar[bool] = False
    # The parameters that take a part by name, and how to make the part.
    _part_makers: ClassVar[dict[str, Callable[[Any], Part]]] = {"augmentation": as_augmentor}

    @abstractmethod
    def _build(self, recipe: Recipe) -> Method:
        """Assemble the untrained model and its views."""

    @property
    def history_(self) -> History:
        """A dict for each epoch."""
        check_is_fitted(self)
        return self._fitted.history

    @property
    def n_iter_(self) -> int:
        """The number of epochs that ran."""
        return len(self.history_)

    def set_params(self, **params: Any) -> Self:
        """Set parameters. Reaching into a part that is given by name turns it into an object.

        Parameters
        ----------
        **params : dict
            The new values, as in ``tau=0.2`` or ``augmentation__p=0.3``.

        Returns
        -------
        self
        """
        for key in list(params):
            name, _, inner = key.partition("__")
            if inner and name in self._part_makers:
                part = params.get(name, getattr(self, name))
                if part in (None, "auto"):
                    raise PairingError(
                        f"Cannot set {key} while {name}={part!r}. Name a part first."
                    )
                if isinstance(part, str):
                    params[name] = self._part_makers[name](part)
        return super().set_params(**params)

    def _settings(self, on_collection: bool, has_edge_attr: bool) -> dict[str, Any]:
        settings = super()._settings(on_collection, has_edge_attr)
        if has_edge_attr and self.encoder == "auto":
            settings["encoder"] = "gine"
        for name in () if self.scale_output else ("own_weight", "feature_weight"):
            if settings[name] and not self._is_default(name):
                raise PairingError(
                    f"{name}={settings[name]} adds a part to the embedding, and parts are joined "
                    "only once scaled. Set it to 0, or leave scale_output at True."
                )
            settings[name] = 0.0
        encoder, augmentation = settings["encoder"], settings["augmentation"]
        if encoder == "gine" and not has_edge_attr:
            raise PairingError("encoder='gine' needs edge attributes, and X has none. Use 'gin'.")
        if self._has_one_view and isinstance(augmentation, Views):
            raise PairingError(
                f"This {type(self).__name__} has one view, but got {augmentation}. Pass one "
                "augmentation."
            )
        for view in self._views(augmentation):
            view._follow_edge_attr(has_edge_attr and reads_edge_attr(encoder))
        return settings

    def _views(self, augmentation: AugmentorLike | Views) -> Sequence[Augmentor]:
        """Return each view's augmentor, with whatever the method adds to it."""
        return split_views(augmentation)[: 1 if self._has_one_view else 2]

    def _plan(self, samples: Samples, settings: dict[str, Any], budget: float) -> dict[str, Any]:
        given, plan = self.get_params(deep=False), {}
        if not samples.are_graphs:
            views = self._views(settings["augmentation"])
            plan = plan_batches(samples.packed.graph, given, settings, views, budget)
        return plan | plan_epochs(samples, given, settings | plan)

    def _memory_advice(self, samples: Samples, settings: dict[str, Any]) -> str:
        if (batch_size := settings["batch_size"]) is None:
            return "Set batch_size, to 1024 for instance, to train in mini-batches."
        others = "n_components" if samples.are_graphs else f"fanout (now {settings['fanout']})"
        return f"Lower batch_size (now {batch_size}) or {others}."

    def _idle_parameters(self, samples: Samples, settings: dict[str, Any]) -> dict[str, str]:
        idle = {}
        if not samples.are_graphs and settings["n_layers"] == 1:
            idle["hidden_dim"] = "an encoder with n_layers=1 has no inner layer"
        if not settings.get("fanout"):
            idle["fanout"] = "neighbours are sampled only for mini-batches of one graph's nodes"
        if not is_available(self.precision, resolve_device(self.device)):
            idle["precision"] = "only a CUDA device has it"
        steps = walk(*self._views(settings["augmentation"]))
        on_edges = EdgeAdding | EdgeFlipping | EdgeRemoving | Diffusion
        if self.encoder == "mlp" and all(isinstance(step, on_edges) for step in steps):
            idle["augmentation"] = "it changes only edges, which encoder='mlp' does not read"
        if isinstance(self.encoder, nn.Module):
            names = ["hidden_dim", "n_layers", "activation", "encoder_norm"]
            names += ["readout"] if isinstance(self.encoder, Encoder) else []
            idle |= dict.fromkeys(names, "the encoder is a module of your own")
        if obstacle := obstacle_to_reuse(self):
            idle["memory"] = f"a fit is not reused when {obstacle}"
        return idle

    def _learn(
        self, samples: Samples, settings: dict[str, Any], device: torch.device, task: Task
    ) -> Fitted:
        check_callbacks(self.callbacks or [])
        params, budget = self.get_params(deep=False) | settings, self._budget(device)
        key = FitKey(type(self).__name__, params, samples, device)
        run = Run(samples, params, self._views(settings["augmentation"]), device, budget, key)

        reuse = obstacle_to_reuse(self) is None

        def fit() -> Fitted:
            return run.fit(self._build, self._draw_seed(), task, reuse)

        fitted = reuse_or_train(key, self.memory, budget, fit) if reuse else fit()
        for message in fitted.concerns(samples):
            warn(message)
        return fitted
