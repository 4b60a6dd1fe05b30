"""The one general estimator."""

from functools import partial
from numbers import Real
from typing import Any

from skgcl._estimators import _design
from skgcl._estimators._base import ContrastiveEstimator
from skgcl._estimators._budget import encoded_width
from skgcl._estimators._design import Design
from skgcl._estimators._input import Samples
from skgcl._estimators._parameters import AUTO, COUNT, COUNT_OR_ZERO, NORM, Auto, parameter, preset
from skgcl._estimators._recipe import Recipe, count_negatives, heads_for
from skgcl._sklearn_compat import Interval, StrOptions
from skgcl._training._train import Method
from skgcl.contrast import (
    BootstrapContrast,
    Contrast,
    DualBranchContrast,
    SingleBranchContrast,
    WithinEmbedContrast,
)
from skgcl.contrast._modes import GLOBAL_LOCAL, LOCAL_LOCAL, MODES
from skgcl.mining import Mining
from skgcl.nn import MLPHead
from skgcl.objectives import InfoNCELoss, Objective

_FEW_FEATURES = 32


@preset
class GCL(ContrastiveEstimator):
    """Graph contrastive learning with augmentation, mode, objective and mining as parameters.

    With no arguments this is skgcl's own recipe, and the place to start. A short run of InfoNCE
    trains the encoder, and the embedding joins its rows with the propagated features and, on one
    graph, with each node's row without its edges.

    Each part is a name or an object, and either way a search can reach inside it, as in
    ``objective__tau``. Choices that make no sense together are refused before training, and
    :func:`skgcl.evaluation.valid_grid` takes them out of a grid.

    Parameters
    ----------
    mode : {"local-local", "global-local", "global-global", "auto"}, default="auto"
        Contrast nodes with nodes, graphs with nodes, or graphs with graphs. ``"auto"`` contrasts
        samples with samples, or is "global-local" with a single branch.
    objective : str or Objective, default="infonce"
        One of "infonce", "jsd", "triplet", "bootstrap", "barlow-twins" and "vicreg".
    mining : str, Mining or None, default=None
        One of "debiased", "hardness", "mixing" and "ring".
    architecture : str, default="auto"
        One of "single-branch", "dual-branch", "bootstrap" and "within-embedding". ``"auto"``
        follows the objective, and takes two branches for one with negatives.
    n_negatives : int, None or "auto", default="auto"
        With negatives at one scale, how many a sample meets in each view. Each step contrasts a
        fresh draw of this many samples plus one. ``"auto"`` is 1023, and None takes all pairs.
    projector_layers : int or "auto", default="auto"
        The number of linear layers between encoder and objective. ``"auto"`` is 2, or 0 for
        InfoNCE between the nodes of one graph without a `projector_norm`.
    projector_norm : {"batch", "layer", None}, default=None
        The normalisation inside the projector.
    predictor_norm : {"batch", "layer", None}, default="batch"
        The normalisation inside the bootstrap's two-layer predictor.
    momentum : float, default=0.99
        The share of its weights that the bootstrap's target keeps at the first step.
    {parameters}

    Attributes
    ----------
    {attributes}
    {training_attributes}

    Notes
    -----
    {recipe}

    On one graph with 1 to 31 features, the learning rate is a tenth of that.

    References
    ----------
    Zhu et al., "An Empirical Study of Graph Contrastive Learning", arXiv 2109.01116, 2021.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgcl import GCL
    >>> model = GCL(augmentation="PPR+ND(0.1)", mining="ring", n_components=16, max_epochs=10)
    >>> model.set_params(objective__tau=0.2).fit_transform(nx.les_miserables_graph()).shape
    (77, 16)
    """

    mode: str = parameter("auto", StrOptions({*MODES, "auto"}))
    objective: str | Objective = parameter(
        "infonce", StrOptions(set(_design.OBJECTIVES)), Objective
    )
    mining: str | Mining | None = parameter(None, StrOptions(set(_design.MINING)), Mining, None)
    architecture: str = parameter("auto", StrOptions({*_design.ARCHITECTURES, "auto"}))
    n_negatives: int | Auto | None = parameter("auto", COUNT, AUTO, None)
    projector_layers: int | Auto = parameter("auto", COUNT_OR_ZERO, AUTO)
    projector_norm: str | None = parameter(None, *NORM)
    predictor_norm: str | None = parameter("batch", *NORM)
    momentum: float = parameter(0.99, Interval(Real, 0, 1, closed="both"))

    n_components: int = 512

    _for_nodes = {
        "n_layers": 1,
        "encoder_norm": "batch",
        "augmentation": "ER(0.6)+FM(0.3)",
        "n_hops": 3,
        "own_weight": 0.9,
        "feature_weight": 1.25,
        "max_epochs": 100,
        "max_steps": 100,
        "learning_rate": 5e-3,
        "batch_size": 1024,
    }
    _for_graphs = {
        "augmentation": "ND(0.1)",
        "feature_weight": 1.0,
        "max_epochs": 20,
        "max_steps": 100,
    }
    _part_makers = ContrastiveEstimator._part_makers | {
        "objective": _design.as_objective,
        "mining": _design.as_mining,
    }

    def _design(self, on_collection: bool) -> Design:
        return _design.resolve(
            self.architecture, self.mode, self.objective, self.mining, on_collection
        )

    def _count_projector_layers(self, on_collection: bool) -> int:
        if not isinstance(self.projector_layers, str):
            return self.projector_layers
        _, mode, objective = self._design(on_collection)
        # A cosine between two nodes needs no head to put them on one scale or in one space.
        does_without = mode == LOCAL_LOCAL and isinstance(objective, InfoNCELoss)
        return 0 if does_without and not on_collection and self.projector_norm is None else 2

    @property
    def _has_one_view(self) -> bool:  # type: ignore[override]
        return self.architecture == "single-branch"

    def _settings(self, on_collection: bool, has_edge_attr: bool) -> dict[str, Any]:
        design = self._design(on_collection)
        resolved = {
            "mode": design.mode,
            "architecture": design.architecture,
            "projector_layers": self._count_projector_layers(on_collection),
        }
        return super()._settings(on_collection, has_edge_attr) | resolved

    def _plan(self, samples: Samples, settings: dict[str, Any], budget: float) -> dict[str, Any]:
        plan, graph = super()._plan(samples, settings, budget), samples.packed.graph
        if self.learning_rate == "auto" and not samples.are_graphs:
            width = encoded_width(graph._node_values, graph.categorical_features)
            # Few features have little redundancy to remove, and fast learning loses detail.
            if 0 < width < _FEW_FEATURES:
                plan["learning_rate"] = settings["learning_rate"] / 10
        return plan

    def _idle_parameters(self, samples: Samples, settings: dict[str, Any]) -> dict[str, str]:
        idle = super()._idle_parameters(samples, settings)
        if settings["architecture"] != "bootstrap":
            idle |= dict.fromkeys(["predictor_norm", "momentum"], "only the bootstrap has it")
        if settings["projector_layers"] < 2:
            idle["projector_norm"] = "it goes between a projector's layers"
        has_sampling = (
            settings["architecture"] == "dual-branch" and settings["mode"] != GLOBAL_LOCAL
        )
        if not has_sampling and self.n_negatives is not None:
            idle["n_negatives"] = "only an objective with negatives at one scale samples them"
        return idle

    def _build(self, recipe: Recipe) -> Method:
        architecture, mode, objective = self._design(recipe.on_collection)
        encoder, width = recipe.new_encoder(), recipe.n_components
        n_layers = self._count_projector_layers(recipe.on_collection)
        projector = partial(
            MLPHead, width, n_layers=n_layers, activation="elu", norm=self.projector_norm
        )
        heads = heads_for(mode, projector) if n_layers else {}
        model: Contrast
        match architecture:
            case "single-branch":
                model = SingleBranchContrast(encoder, objective, **heads)
            case "dual-branch":
                count = None if mode == GLOBAL_LOCAL else count_negatives(self.n_negatives)
                model = DualBranchContrast(
                    encoder, objective, mode=mode, n_negatives=count, **heads
                )
            case "bootstrap":
                predictor = MLPHead(width, activation="prelu", norm=self.predictor_norm)
                model = BootstrapContrast(
                    encoder,
                    objective,
                    mode=mode,
                    predictor=predictor,
                    momentum=self.momentum,
                    **heads,
                )
            case _:
                model = WithinEmbedContrast(encoder, objective, mode=mode, **heads)
        return Method(model, recipe.views)
