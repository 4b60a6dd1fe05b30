"""What every method that trains shares."""

import os
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, ClassVar

from sklearn.utils.validation import check_is_fitted
from torch import nn

from skgcl._estimators._callbacks import FitTask
from skgcl._estimators._facts import Facts
from skgcl._estimators._job import Job
from skgcl._estimators._keys import obstacle_to_reuse
from skgcl._estimators._parameters import Auto, parameter, preset
from skgcl._estimators._recipe import Method, Recipe
from skgcl._estimators._request import Request, Training, WarmStart
from skgcl._estimators._settings import Settings
from skgcl._estimators._transformer import GraphTransformer
from skgcl._output import FittedModel
from skgcl._runtime import PRECISIONS, is_available, resolve_device
from skgcl._samples import find_memory_hog
from skgcl._storage import as_skorch
from skgcl._utils.imports import import_pyg
from skgcl._utils.messages import warn
from skgcl._utils.sklearn_compat import HasMethods, Interval
from skgcl.augment import Augmentor, EdgeAdding, EdgeFlipping, EdgeRemoving, Views
from skgcl.augment._internal import Diffusion, as_augmentor, split_views, walk
from skgcl.exceptions import CollapseWarning
from skgcl.nn import Encoder
from skgcl.nn._internal import ACTIVATIONS, ENCODERS, carried_encoding

_IN_OLDER_MODELS = {
    **dict.fromkeys(["recency_weight", "input_weight", "kernel_weight"], 0.0),
    **dict.fromkeys(["descriptor_weight", "graph_feature_weight"], 0.0),
    "half_lives": None,
    "subtree_kernel": "linear",
}


@preset
class ContrastiveEstimator(GraphTransformer):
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

    max_epochs: float | Auto = parameter("auto", "non-negative")
    max_steps: int | Auto | None = parameter("auto", "count", None)
    batch_size: int | Auto | None = parameter(
        "auto", Interval(Integral, 2, None, closed="left"), None
    )
    fanout: int | Sequence[int | None] | Auto | None = parameter("auto", "count", list, tuple, None)
    data_parallel: bool = parameter(False, "boolean")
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
    recency_weight: float | Auto = parameter("auto", "non-negative")
    input_weight: float | Auto = parameter("auto", "non-negative")
    kernel_weight: float | Auto = parameter("auto", "non-negative")
    descriptor_weight: float | Auto = parameter("auto", "non-negative")
    graph_feature_weight: float | Auto = parameter("auto", "non-negative")
    subtree_kernel: str = parameter("auto", {"linear", "minmax", "weighted"})
    half_lives: Sequence[Any] | Auto = parameter("auto", list, tuple)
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
        history: Any = self._fitted.history
        return as_skorch(history)

    @property
    def n_iter_(self) -> int:
        """The number of epochs that ran."""
        check_is_fitted(self)
        return len(self._fitted.history or ())

    @property
    def _is_warm(self) -> bool:
        return self.warm_start and hasattr(self, "_fitted")

    def _request(self, budget: float) -> Request:
        start = None
        if self._is_warm:
            known = {"n_components": self._fitted.width, **_IN_OLDER_MODELS}
            start = WarmStart(self._fitted.kind, known | self.settings_)
        return replace(
            super()._request(budget),
            training=Training(self.n_views, self._views, start),
            drops_constant_features=isinstance(self.encoder, str),  # A module is built for them.
        )

    def _views(self, augmentation: str | Augmentor | Views | None) -> Sequence[Augmentor]:
        """Return each view's augmentor, with whatever the method adds to it."""
        return split_views(augmentation)[: self.n_views]

    def _memory_advice(self, job: Job) -> str:
        settings = job.settings
        if hog := find_memory_hog(job.samples.packed, settings.hidden_dim or settings.n_components):
            return hog
        if settings.batch_size is None:
            return "Set batch_size, to 1024 for instance, to train in mini-batches."
        others = f"fanout (now {settings.fanout})" if settings.fanout else "n_components"
        return f"Lower batch_size (now {settings.batch_size}) or {others}."

    def _unused_parameters(self, settings: Settings) -> dict[str, str]:
        unused = {}
        if settings.n_layers == 1 and not settings.concatenate:
            unused["hidden_dim"] = "an encoder with n_layers=1 has no inner layer"
        if not settings.structure_weight:
            unused["subtree_kernel"] = "structure_weight is 0"
        if not settings.relations:
            unused["profile_weight"] = "no types, directions, signs or events are kept apart"
        if settings.half_lives is None:
            unused["half_lives"] = "it takes times, relations and a recency_weight above 0"
            if settings.recency_weight:
                unused["recency_weight"] = "X has no times, or relations is False"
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
        if carried_encoding(self.encoder) is not None:
            names = ["feature_scaling", "edge_scaling", "structure", "relations", "text_encoder"]
            unused |= dict.fromkeys(
                names, "the encoder brings the encoding that it was fitted with"
            )
        if obstacle := obstacle_to_reuse(self, self.memory):
            unused["memory"] = f"a fit is not reused when {obstacle}"
        return unused

    def _inapplicable(self, facts: Facts) -> dict[str, str]:
        lacks = {
            "input_weight": (facts.kind != "nodes", "X is a collection"),
            "kernel_weight": (facts.kind != "nodes", "X is a collection"),
            "subtree_kernel": (facts.kind == "nodes", "X is one graph"),
            "descriptor_weight": (not facts.are_molecules, "it takes molecules, and rdkit"),
            "graph_feature_weight": (not facts.has_graph_features, "X's graphs have no features"),
        }
        return {name: why for name, (is_so, why) in lacks.items() if is_so and getattr(self, name)}

    def _learn(self, job: Job, task: FitTask) -> FittedModel:
        import_pyg()  # Before skorch does. Both take seconds, so they wait until now.
        from skgcl._estimators._run import Run

        if self._is_warm:
            self._fitted.check(job.samples.graph, type(self).__name__)
            self._fitted.check_features(job.samples, type(self).__name__)
        fitted = Run(self, job, task, self._fitted if self._is_warm else None).result()
        encoding = fitted.encoding
        if (
            job.samples.has_edge_attr
            and encoding.edges is None
            and "profiles" not in encoding.slices
        ):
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


def views_of(estimator: ContrastiveEstimator) -> Sequence[Augmentor]:
    """Return the augmentor of each view that a fitted estimator was trained on."""
    return estimator._views(estimator.settings_["augmentation"])
