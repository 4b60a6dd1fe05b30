"""What every method that trains shares."""

import math
import os
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

from sklearn.utils.validation import check_is_fitted
from torch import nn

from skgcl._estimators._callbacks import FitTask
from skgcl._estimators._parameters import Auto, parameter, preset
from skgcl._estimators._planning import TrainingPlan
from skgcl._estimators._recipe import Method, Recipe
from skgcl._estimators._reuse import obstacle_to_reuse, reuse
from skgcl._estimators._settings import BLOCK_WEIGHTS, Defaults, Settings
from skgcl._estimators._transformer import GraphTransformer
from skgcl._output import FittedModel
from skgcl._runtime import PRECISIONS, is_available, resolve_device
from skgcl._samples import Placement, Samples
from skgcl._utils.imports import import_pyg
from skgcl._utils.messages import silenced, warn
from skgcl._utils.sklearn_compat import HasMethods
from skgcl.augment import Augmentor, EdgeAdding, EdgeFlipping, EdgeRemoving, Views
from skgcl.augment._internal import Diffusion, as_augmentor, check_edge_attr, split_views, walk
from skgcl.data import Graph
from skgcl.exceptions import CollapseWarning, PairingError
from skgcl.nn import Encoder
from skgcl.nn._internal import ACTIVATIONS, ENCODERS, reads_edge_attr

_WARM_SHARE = 10
_KEPT_WHEN_WARM: tuple[str, ...] = (
    "n_components",
    "encoder",
    "n_layers",
    "hidden_dim",
    "activation",
    "encoder_norm",
)
_KEPT_WHEN_WARM += ("readout", "structure", "edge_scaling", "relations", "n_hops", *BLOCK_WEIGHTS)
_UNSCALED = "adds a block to the embedding, and blocks are joined only once scaled"


@preset
class ContrastiveEstimator(TrainingPlan, GraphTransformer):
    """The base of all methods that train an encoder.

    A method declares its parameters with :func:`parameter`, says what ``"auto"`` stands for in the
    class attributes ``for_nodes`` and ``for_graphs``, and writes :meth:`build`. It sets
    ``n_views = 1`` if its model takes one view.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgcl.base import ContrastiveEstimator, Defaults, Method
    >>> from skgcl.contrast import DualBranchContrast
    >>> from skgcl.objectives import JSDLoss
    >>> class Pairs(ContrastiveEstimator):
    ...     for_nodes = Defaults(augmentation="ER(0.3)", max_epochs=5)
    ...
    ...     def build(self, recipe):
    ...         model = DualBranchContrast(recipe.new_encoder(), JSDLoss(), mode=recipe.mode)
    ...         return Method(model, recipe.views)
    >>> Pairs(n_components=8).fit_transform(nx.les_miserables_graph()).shape
    (77, 8)
    """

    augmentation: str | Augmentor | Views | None = parameter("auto", str, Augmentor, Views, None)
    n_components: int = parameter(256, "count")
    encoder: str | nn.Module = parameter("auto", {*ENCODERS}, nn.Module)
    n_layers: int | Auto = parameter("auto", "count")
    hidden_dim: int | Auto = parameter("auto", "count")
    activation: str = parameter("auto", {*ACTIVATIONS})
    encoder_norm: str | None = parameter("auto", "norm")
    n_hops: int | Auto = parameter("auto", "count or 0")
    own_weight: float | Auto = parameter("auto", "non-negative")
    feature_weight: float | Auto = parameter("auto", "non-negative")
    hop_weight: float | Auto = parameter("auto", "non-negative")
    structure_weight: float | Auto = parameter("auto", "non-negative")
    profile_weight: float | Auto = parameter("auto", "non-negative")
    learning_rate: float | Auto = parameter("auto", "positive")
    weight_decay: float = parameter(1e-5, "non-negative")
    patience: int | None = parameter(None, "count", None)
    precision: str = parameter("float32", {*PRECISIONS})
    warm_start: bool = parameter(False, "boolean")
    memory: Any = parameter(None, str, os.PathLike, HasMethods(["cache"]), None)
    checkpoint: str | os.PathLike[str] | None = parameter(None, str, os.PathLike, None)
    callbacks: list[Any] | None = parameter(None, list, tuple, None)
    verbose: bool | int = parameter(False, "verbose")

    n_views: ClassVar[int] = 2
    _part_makers = {"augmentation": as_augmentor}

    @abstractmethod
    def build(self, recipe: Recipe) -> Method:
        """Assemble the untrained model and its views. :meth:`fit` calls this, under its seed."""

    @property
    def history_(self) -> Any:
        """A dict for each epoch."""
        check_is_fitted(self)
        return self._fitted.history

    @property
    def n_iter_(self) -> int:
        """The number of epochs that ran."""
        return len(self.history_)

    def _resolve(self, defaults: Defaults, has_edge_attr: bool) -> Settings:
        settings = super()._resolve(defaults, has_edge_attr)
        for name in () if self.scale_output else BLOCK_WEIGHTS:
            if (weight := getattr(self, name)) not in (0, "auto"):
                raise PairingError(
                    f"{name}={weight} {_UNSCALED}. Set it to 0, or leave scale_output at True."
                )
            settings = replace(settings, **{name: 0.0})  # type: ignore[arg-type]
        encoder = "gine" if has_edge_attr and self.encoder == "auto" else settings.encoder
        if encoder == "gine" and not has_edge_attr:
            raise PairingError("encoder='gine' needs edge attributes, and X has none. Use 'gin'.")
        if self.n_views == 1 and isinstance(settings.augmentation, Views):
            raise PairingError(
                f"This {type(self).__name__} has one view, but got {settings.augmentation}. Pass "
                "one augmentation."
            )
        views = self._views(settings.augmentation)
        for view in views:
            check_edge_attr(view, has_edge_attr and reads_edge_attr(encoder))
        return replace(settings, encoder=encoder, views=views, n_components=int(self.n_components))

    def _settle(self, samples: Samples, placement: Placement) -> Settings:
        settings = super()._settle(samples, placement)
        if self._is_warm:
            return self._continued(samples, settings, placement)
        if not isinstance(self.encoder, nn.Module):
            return settings
        if (carried := getattr(self.encoder, "_carried", None)) is not None:
            learnt = carried.encoding
            return replace(settings, structure=learnt.choice, relations=learnt.profiles is not None)
        # A module is built for the features alone, unless its width says otherwise.
        structure = "degree" if self.structure == "auto" else settings.structure
        plain = replace(settings, structure=structure, relations=self.relations is True)
        with silenced():
            width = plain.learn_encoding(samples.graph, with_edge_attr=False).width
        return plain if getattr(self.encoder, "in_dim", width) == width else settings

    @property
    def _is_warm(self) -> bool:
        return self.warm_start and hasattr(self, "_fitted")

    def _continued(self, samples: Samples, settings: Settings, placement: Placement) -> Settings:
        """Keep what the fitted model is made of, and train briefly in small steps."""
        before = {"n_components": self._fitted.width} | self.settings_
        kept: dict[str, Any] = {name: before[name] for name in _KEPT_WHEN_WARM if name in before}
        for name, value in kept.items():
            if getattr(self, name) not in ("auto", value) and not isinstance(value, nn.Module):
                raise PairingError(
                    f"{name}={getattr(self, name)!r}, but warm_start continues a model that has "
                    f"{value!r}. Set it back, or set warm_start=False."
                )
        if samples.kind != self._fitted.kind:
            raise PairingError(
                f"warm_start continues a model of {self._fitted.kind}, but X holds {samples.kind}. "
                "Set warm_start=False."
            )
        self._fitted.check(samples.graph, type(self).__name__)
        settings = self._plan(samples, replace(settings, **kept), placement.budget)
        n_epochs = math.ceil(settings.max_epochs / _WARM_SHARE)
        return replace(
            settings, max_epochs=n_epochs, learning_rate=settings.learning_rate / _WARM_SHARE
        )

    def _may_drop(self, graph: Graph) -> bool:
        return isinstance(self.encoder, str) and super()._may_drop(graph)

    def _views(self, augmentation: str | Augmentor | Views | None) -> Sequence[Augmentor]:
        """Return each view's augmentor, with whatever the method adds to it."""
        return split_views(augmentation)[: self.n_views]

    def _memory_advice(self, samples: Samples, settings: Settings) -> str:
        if memory_hog := samples.memory_hog(settings.hidden_dim or settings.n_components):
            return memory_hog
        if settings.batch_size is None:
            return "Set batch_size, to 1024 for instance, to train in mini-batches."
        others = f"fanout (now {settings.fanout})" if settings.fanout else "n_components"
        return f"Lower batch_size (now {settings.batch_size}) or {others}."

    def _unused_parameters(self, settings: Settings) -> dict[str, str]:
        unused = {}
        if settings.n_layers == 1 and not settings.concatenate:
            unused["hidden_dim"] = "an encoder with n_layers=1 has no inner layer"
        if not settings.relations:
            unused["profile_weight"] = "no types, directions, signs or events are kept apart"
        if not settings.fanout:
            unused["fanout"] = "neighbours are sampled only for mini-batches of one graph's nodes"
        if not is_available(self.precision, resolve_device(self.device)):
            unused["precision"] = "the device lacks that arithmetic, as do GPUs before Ampere"
        steps, on_edges = (
            walk(*settings.views),
            EdgeAdding | EdgeFlipping | EdgeRemoving | Diffusion,
        )
        if self.encoder == "mlp" and all(isinstance(step, on_edges) for step in steps):
            unused["augmentation"] = "it changes only edges, which encoder='mlp' does not read"
        if isinstance(self.encoder, nn.Module):
            names = ["hidden_dim", "n_layers", "activation", "encoder_norm"]
            names += ["readout"] if isinstance(self.encoder, Encoder) else []
            unused |= dict.fromkeys(names, "the encoder is a module of your own")
        if getattr(self.encoder, "_carried", None):
            names = ["feature_scaling", "edge_scaling", "structure", "relations", "text_encoder"]
            unused |= dict.fromkeys(
                names, "the encoder brings the encoding that it was fitted with"
            )
        if obstacle := obstacle_to_reuse(self, self.memory):
            unused["memory"] = f"a fit is not reused when {obstacle}"
        return unused

    def _learn(
        self, samples: Samples, settings: Settings, placement: Placement, task: FitTask
    ) -> FittedModel:
        import_pyg()  # Before skorch does. Both take seconds, so they wait until now.
        from skgcl._estimators._run import Run

        run = Run(self, samples, settings, placement, task)
        fitted = reuse(run.key, run.train, run.finish)
        if samples.has_edge_attr and fitted.encoding.edges is None and not fitted.encoding.profiles:
            warn(
                "The edge attributes are not used, since this encoder reads only edge weights. "
                "Train with encoder='gine', pass weights as edge_weight, or remove edge_attr."
            )
        if fitted.collapse is not None:
            warn(
                f"The embedding has collapsed: {fitted.collapse}. Unless the samples really are "
                "that alike, lower learning_rate, weaken the augmentation, or use "
                "encoder_norm='batch'.",
                CollapseWarning,
            )
        return fitted
