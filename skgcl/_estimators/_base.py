"""The training workflow that every contrastive method shares."""

import os
from abc import abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import fields
from numbers import Integral
from typing import Any, ClassVar, Self

import torch
from sklearn.utils.validation import check_is_fitted
from skorch.history import History
from torch import nn

from skgcl._encoding._graph import GraphEncoding
from skgcl._estimators._budget import bytes_to_train_whole, plan_batches
from skgcl._estimators._fitted import Fitted, Overflow
from skgcl._estimators._input import Samples
from skgcl._estimators._own_encoder import reads_edge_attr
from skgcl._estimators._parameters import (
    AUTO,
    COUNT,
    NON_NEGATIVE,
    NORM,
    POSITIVE,
    Auto,
    parameter,
    preset,
)
from skgcl._estimators._rank import describe_collapse
from skgcl._estimators._recipe import Recipe, split_views
from skgcl._estimators._reuse import checkpoint_path, fit_key, obstacle_to_reuse, reuse_or_train
from skgcl._estimators._transformer import GraphTransformer
from skgcl._part import PairingError, Part
from skgcl._sklearn_compat import HasMethods, Interval, StrOptions
from skgcl._training._device import resolve_device
from skgcl._training._heap import keeping_freed_memory
from skgcl._training._net import Loader, diverged
from skgcl._training._parallel import join_processes
from skgcl._training._precision import PRECISIONS
from skgcl._training._seed import seeded
from skgcl._training._train import Method, check_callbacks, train
from skgcl.augment import Augmentor, EdgeAdding, EdgeFlipping, EdgeRemoving, RandomChoice, Views
from skgcl.augment._combine import AugmentorLike, as_augmentor, walk
from skgcl.augment._diffusion import Diffusion
from skgcl.augment._features import EdgeAttrAugmentor
from skgcl.data import GraphLoader
from skgcl.data._loader import ALONE, Shard
from skgcl.data._node_loader import NodeLoader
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
    max_epochs: int | Auto = parameter("auto", Interval(Integral, 0, None, closed="left"), AUTO)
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
        "max_epochs": 200,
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
        encoder, augmentation = settings["encoder"], settings["augmentation"]
        if encoder == "gine" and not has_edge_attr:
            raise PairingError("encoder='gine' needs edge attributes, and X has none. Use 'gin'.")
        if self._has_one_view and isinstance(augmentation, Views):
            raise PairingError(
                f"This {type(self).__name__} has one view, but got {augmentation}. Pass one "
                "augmentation."
            )
        for view in self._views(augmentation):
            has_attributes = has_edge_attr and reads_edge_attr(encoder)
            for step in walk(view):
                # A random choice of one step applies its diffusion or its masking, not both.
                has_attributes &= not isinstance(step, Diffusion) or isinstance(view, RandomChoice)
                if isinstance(step, EdgeAttrAugmentor) and not has_attributes:
                    raise PairingError(
                        f"augmentation={augmentation!r} masks edge attributes, so X must have "
                        "them, no diffusion may come first, and the encoder must read them, as "
                        "'gine' does. Otherwise leave EAM and EAD out."
                    )
        return settings

    def _views(self, augmentation: AugmentorLike | Views) -> tuple[Augmentor, Augmentor]:
        """Return each view's augmentor, with any step that the method adds itself."""
        return split_views(augmentation)

    def _steps(self, augmentation: AugmentorLike | Views) -> list[Augmentor]:
        """Return every single augmentor of both views."""
        return [step for view in self._views(augmentation) for step in walk(view)]

    def _plan(self, samples: Samples, settings: dict[str, Any], budget: float) -> dict[str, Any]:
        return (
            {} if samples.are_graphs else plan_batches(self, samples.packed.graph, settings, budget)
        )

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
        if self._lacks_tf32(resolve_device(self.device)):
            idle["precision"] = "only a CUDA device has it"
        steps = self._steps(settings["augmentation"])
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

    def _learn(self, samples: Samples, settings: dict[str, Any], device: torch.device) -> Fitted:
        check_callbacks(self.callbacks or [])
        if obstacle_to_reuse(self):
            return self._train(samples, settings, device)
        return reuse_or_train(self, samples, device, lambda: self._train(samples, settings, device))

    def _train(self, samples: Samples, settings: dict[str, Any], device: torch.device) -> Fitted:
        with_edge_attr = samples.has_edge_attr and reads_edge_attr(settings["encoder"])
        encoding = GraphEncoding.learn(samples.packed.graph, self.feature_scaling, with_edge_attr)
        recipe = Recipe(
            on_collection=samples.are_graphs,
            in_dim=encoding.nodes.width,
            edge_dim=None if encoding.edges is None else encoding.edges.width,
            n_components=int(self.n_components),
            **{each.name: settings[each.name] for each in fields(Recipe) if each.name in settings},
        )
        shard = (
            join_processes(device, fit_key(self, samples, device)) if self.data_parallel else None
        )
        with seeded(self._draw_seed(), device), self._allocation(samples, settings, device):
            # Built on the CPU, so that a seed gives the same initial weights on every device.
            with torch.device("cpu"):
                method = self._build(recipe)
            method.model.float()
            history = train(
                method,
                _loader(samples, encoding, settings, device, shard or ALONE),
                max_epochs=recipe.max_epochs,
                learning_rate=recipe.learning_rate,
                weight_decay=self.weight_decay,
                patience=self.patience,
                callbacks=self.callbacks or [],
                progress_title=type(self).__name__ if self.verbose else None,
                checkpoint=checkpoint_path(self, samples, device),
                precision="float32" if self._lacks_tf32(device) else self.precision,
                shard=shard,
            )
        encoder = (method.embedder or method.model.encoder).eval()
        fitted = Fitted(encoding, encoder, recipe.n_components, history)
        try:
            embedding = fitted.calibrate(samples, device, self._budget(device), self.scale_output)
        except Overflow:
            symptom = "the embedding overflowed to infinity or NaN"
            raise diverged(symptom, recipe.learning_rate) from None
        fitted.collapse = describe_collapse(embedding)
        return fitted

    def _allocation(
        self, samples: Samples, settings: dict[str, Any], device: torch.device
    ) -> AbstractContextManager[None]:
        """Trade memory for speed on the CPU, if the budget has room to spare."""
        needs = bytes_to_train_whole(samples.packed.graph, self.n_components, settings)
        has_room = settings["batch_size"] is not None or 2 * needs < self._budget(device)
        return keeping_freed_memory() if device.type == "cpu" and has_room else nullcontext()

    def _lacks_tf32(self, device: torch.device) -> bool:
        return self.precision == "tf32" and device.type != "cuda"


def _loader(
    samples: Samples,
    encoding: GraphEncoding,
    settings: dict[str, Any],
    device: torch.device,
    shard: Shard,
) -> Loader:
    if not samples.are_graphs and settings["batch_size"] is not None:
        graph = encoding.on_host(samples.packed.graph, device)
        return NodeLoader(graph, settings["batch_size"], settings["fanout"], shard)
    loader = GraphLoader(encoding.to_device(samples.packed, device), settings["batch_size"])
    loader._shard = shard
    return loader
