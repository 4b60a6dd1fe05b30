"""The one general estimator."""

from dataclasses import replace
from functools import partial

import torch

from skgcl._estimators import Auto, Settings
from skgcl._features import distance_counts, is_signed, kinds_of_nodes, measure_agreement
from skgcl._methods import _design
from skgcl._samples import NodeSamples, Samples, encoded_width
from skgcl.base import ContrastiveEstimator, Defaults, Method, Recipe, parameter, preset
from skgcl.contrast import Contrast
from skgcl.contrast._internal import WithTargets, modes_of
from skgcl.data import Graph
from skgcl.exceptions import PairingError
from skgcl.mining import Mining
from skgcl.nn import MLPHead
from skgcl.objectives import InfoNCELoss, Objective

_FEW_FEATURES = 32
# Correlations of the features along edges, and the weight of communities times that.
_WEAKEST, _STRONG, _COMMUNITY_GAIN = 1 / 60, 0.1, 0.025


@preset
class GCL(ContrastiveEstimator):
    """Graph contrastive learning with augmentation, mode, objective and mining as parameters.

    With no arguments this is skgcl's own recipe, and the place to start. A short run of InfoNCE
    trains the encoder, and the embedding joins its rows with blocks that need no training.

    Each part is a name or an object, and either way a search can reach inside it, as in
    ``objective__tau``. Choices that make no sense together are refused before training, and
    :func:`skgcl.evaluation.valid_grid` takes them out of a grid.

    Parameters
    ----------
    mode : {"local-local", "global-local", "global-global", "auto"}
        Contrast nodes with nodes, graphs with nodes, or graphs with graphs. ``"auto"`` contrasts
        samples with samples, or is "global-local" with a single branch.
    objective : str or Objective
        One of "infonce", "jsd", "triplet", "bootstrap", "barlow-twins" and "vicreg".
    mining : str, Mining or None
        One of "debiased", "hardness", "mixing" and "ring".
    architecture : str
        One of "single-branch", "dual-branch", "bootstrap" and "within-embedding". ``"auto"``
        follows the objective, and takes two branches for one with negatives.
    n_negatives : int, None or "auto"
        With negatives at one scale, how many a sample meets in each view. Each step contrasts a
        fresh draw of this many samples plus one. ``"auto"`` is 1023, or 511 for InfoNCE on a whole
        graph without a projector or mining. None takes all pairs.
    distance_weight : float or "auto"
        On a collection, the weight of a second loss: predicting from a graph's row how many nodes
        of each two kinds lie at each distance.
    projector_layers : int or "auto"
        The number of linear layers between encoder and objective. ``"auto"`` is 2, or 0 for
        InfoNCE between the nodes of one graph without a `projector_norm`.
    projector_norm : {"batch", "layer", None}
        The normalisation inside the projector.
    predictor_norm : {"batch", "layer", None}
        The normalisation inside the bootstrap's two-layer predictor.
    momentum : float
        The share of its weights that the bootstrap's target keeps at the first step.

    Notes
    -----
    That holds for one graph with at least 32 features, where `structure_weight` rises to 1.5 as
    their correlation along edges falls below 0.1. With fewer features or none, `structure` joins
    them, `learning_rate` is 0.01, and the blocks differ: see the manual's "Choosing a method".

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

    mode: str = parameter("auto", {*modes_of(Contrast)})
    objective: str | Objective = parameter("infonce", {*_design.OBJECTIVES}, Objective)
    mining: str | Mining | None = parameter(None, {*_design.MINING}, Mining, None)
    architecture: str = parameter("auto", {*_design.ARCHITECTURES})
    n_negatives: int | Auto | None = parameter("auto", "count", None)
    distance_weight: float | Auto = parameter("auto", "non-negative")
    projector_layers: int | Auto = parameter("auto", "count or 0")
    projector_norm: str | None = parameter(None, "norm")
    predictor_norm: str | None = parameter("batch", "norm")
    momentum: float = parameter(0.99, "share")

    n_components: int = 512

    for_nodes = Defaults(
        projector_layers=0,
        n_layers=1,
        encoder_norm="batch",
        augmentation="ER(0.6)+FM(0.3)",
        n_hops=3,
        own_weight=0.9,
        feature_weight=1.25,
        max_epochs=100,
        max_steps=100,
        learning_rate=5e-3,
        batch_size=1024,
    )
    for_graphs = Defaults.on_collection(
        augmentation="ND(0.1)",
        distance_weight=5.0,
        feature_weight=1.5,
        structure_weight=1.5,
        max_epochs=20,
        max_steps=200,
        learning_rate=3e-3,
        batch_size=64,
    )
    _part_makers = ContrastiveEstimator._part_makers | {
        "objective": _design.as_objective,
        "mining": _design.as_mining,
    }

    @property
    def n_views(self) -> int:  # type: ignore[override]
        """How many views the architecture takes."""
        return 1 if self.architecture == "single-branch" else 2

    def _resolve(self, defaults: Defaults, has_edge_attr: bool) -> Settings:
        loss = _design.make_loss(self.objective, self.mining)
        architecture, mode = _design.choose_cell(
            self.architecture, self.mode, self.objective, loss, defaults.mode
        )
        # A cosine between two nodes needs no head to put them on one scale or in one space.
        if mode != "local-local" or not isinstance(loss, InfoNCELoss) or self.projector_norm:
            defaults = replace(defaults, projector_layers=2)
        if architecture != "dual-branch" or mode == "global-local":
            defaults = replace(defaults, n_negatives=None)
        settings = super()._resolve(defaults, has_edge_attr)
        if settings.distance_weight and defaults.mode != "global-global":
            raise PairingError(
                f"distance_weight={self.distance_weight} predicts from the rows of graphs, but X "
                "is one graph. Set it to 0."
            )
        return replace(settings, architecture=architecture, mode=mode)

    def _plan(self, samples: Samples, settings: Settings, budget: float) -> Settings:
        settings = super()._plan(samples, settings, budget)
        is_plain = self.projector_layers == self.n_negatives == "auto" and self.mining is None
        if is_plain and not settings.projector_layers and settings.batch_size is None:
            # More would be the largest part of a step, and are no more accurate.
            return replace(settings, n_negatives=settings.n_negatives and 511)
        return settings

    def _defaults(self, samples: Samples) -> Defaults:
        defaults, graph = super()._defaults(samples), samples.graph
        if not isinstance(samples, NodeSamples):
            return defaults
        width = encoded_width(graph._node_values, graph.categorical_features)
        if not self._keeps_apart(graph):
            return self._by_features(defaults, graph, width)
        if len(graph.node_types) == 1:
            defaults = self._by_features(defaults, graph, width)
        elif width >= _FEW_FEATURES:  # A node's like is two hops away.
            defaults = replace(defaults, n_hops=6, feature_weight=0.75)
        else:
            defaults = self._by_features(defaults, graph, width)
            defaults = replace(defaults, structure_weight=2.0 * bool(defaults.structure_weight))
        # Amounts and times say what a node does. Mere counts say less, and least beside features.
        has_numbers = graph._events is not None and graph._events.times is not None
        has_numbers |= graph._edge_values is not None or is_signed(graph)
        by_counts = 0.7 * (
            width < _FEW_FEATURES and (graph._is_directed or len(graph.edge_types) > 1)
        )
        return replace(
            defaults,
            profile_weight=(3.0 if width < _FEW_FEATURES else 1.0) if has_numbers else by_counts,
        )

    def _by_features(self, defaults: Defaults, graph: Graph, width: int) -> Defaults:
        """Choose the blocks by how many features there are, and how they follow the edges."""
        may_place = self.transductive and self.structure in ("auto", "both", "communities")
        if width >= _FEW_FEATURES:
            if not may_place or self.structure_weight != "auto":
                return defaults
            # The less the features say about a node's neighbours, the more its communities weigh.
            correlation = measure_agreement(graph, is_few=False).correlation
            weight = round(_COMMUNITY_GAIN / max(correlation, _WEAKEST), 1)
            return replace(defaults, structure_weight=weight if correlation < _STRONG else 0.0)
        joined = replace(defaults, structure="both", learning_rate=0.01)
        if (
            width
            and self.structure != "degree"
            and graph._by_type is None
            and measure_agreement(graph, is_few=True).is_local
        ):
            return replace(joined, structure="roles", hop_weight=3.0)
        weight = 1.0 if width else 0.5
        joined = replace(joined, n_hops=6, hop_weight=weight, structure_weight=weight * may_place)
        return joined if width else replace(joined, own_weight=0.0, feature_weight=0.0)

    def _unused_parameters(self, settings: Settings) -> dict[str, str]:
        unused = super()._unused_parameters(settings)
        if settings.architecture != "bootstrap":
            unused |= dict.fromkeys(["predictor_norm", "momentum"], "only the bootstrap has it")
        if settings.projector_layers < 2:
            unused["projector_norm"] = "it goes between a projector's layers"
        has_sampling = settings.architecture == "dual-branch" and settings.mode != "global-local"
        if not has_sampling and self.n_negatives is not None:
            unused["n_negatives"] = "only an objective with negatives at one scale samples them"
        return unused

    def build(self, recipe: Recipe) -> Method:
        objective = _design.make_loss(self.objective, self.mining)
        encoder, width, n_layers = (
            recipe.new_encoder(),
            recipe.n_components,
            recipe.projector_layers,
        )
        projector = partial(
            MLPHead, width, n_layers=n_layers, activation="elu", norm=self.projector_norm
        )
        options = recipe.heads(projector) if n_layers else {}
        if recipe.architecture != "single-branch":
            options["mode"] = recipe.mode
        if recipe.architecture == "dual-branch" and recipe.mode != "global-local":
            options["n_negatives"] = recipe.n_negatives
        if recipe.architecture == "bootstrap":
            predictor = MLPHead(width, activation="prelu", norm=self.predictor_norm)
            options.update(predictor=predictor, momentum=self.momentum)
        model = _design.ARCHITECTURES[str(recipe.architecture)](encoder, objective, **options)
        if not recipe.distance_weight:
            return Method(model, recipe.views)
        kinds = kinds_of_nodes(recipe.encoding, recipe.samples.graph)
        targets = torch.from_numpy(distance_counts(recipe.samples.packed, kinds))
        return Method(WithTargets(model, width, targets, recipe.distance_weight), recipe.views)
