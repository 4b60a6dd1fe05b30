"""The one general estimator."""

from dataclasses import replace
from functools import partial

import torch

from skgcl._estimators import Auto, Facts, Rules, Settings
from skgcl._features import distance_counts, kinds_of_nodes
from skgcl._methods import _design
from skgcl._methods._gcl_recipe import recipe_for_dates, recipe_for_nodes, with_own_features
from skgcl.base import ContrastiveEstimator, Defaults, Method, Recipe, parameter, preset
from skgcl.contrast import Contrast
from skgcl.contrast._internal import WithTargets, modes_of
from skgcl.exceptions import PairingError
from skgcl.mining import Mining
from skgcl.nn import MLPHead
from skgcl.objectives import InfoNCELoss, Objective

# More would be the largest part of a step, and are no more accurate.
_NEGATIVES_ON_A_WHOLE_GRAPH = 511
_NODES_IN_A_MINI_BATCH = _NEGATIVES_ON_A_WHOLE_GRAPH + 1
_ONLY_IN_TRAINING = (
    *("augmentation", "mode", "objective", "mining", "architecture", "n_negatives"),
    *("projector_layers", "projector_norm", "predictor_norm", "momentum", "learning_rate"),
    *("weight_decay", "batch_size", "fanout", "patience", "precision"),
)


@preset
class GCL(ContrastiveEstimator):
    """Graph contrastive learning with augmentation, mode, objective and mining as parameters.

    With no arguments this is skgcl's own recipe, and the place to start. It briefly trains a graph
    network, the encoder, to give two disturbed copies of a sample similar vectors. The embedding
    joins those vectors with features that need no training, such as the neighbours' means.

    Each part is a name or an object, and either way a search can reach inside it, as in
    ``objective__tau``. Choices that make no sense together are refused before training, and
    :func:`skgcl.evaluation.valid_grid` takes them out of a grid.

    Parameters
    ----------
    mode : {"local-local", "global-local", "global-global", "auto"}
        Contrast nodes with nodes, graphs with nodes, or graphs with graphs. ``"auto"`` contrasts
        samples with samples, or is "global-local" with a single branch.
    objective : str or Objective
        The loss. One of "infonce", "jsd", "triplet", "bootstrap", "barlow-twins" and "vicreg".
    mining : str, Mining or None
        How the negatives, which a sample is pushed away from, are chosen or weighted. One of
        "debiased", "hardness", "mixing" and "ring".
    architecture : str
        One of "single-branch", "dual-branch", "bootstrap" and "within-embedding". ``"auto"``
        follows the objective, and takes two branches for one with negatives.
    n_negatives : int, None or "auto"
        With negatives at one scale, how many a sample meets in each view. Each step contrasts a
        fresh draw of this many samples plus one. ``"auto"`` is 1023, or 511 for InfoNCE on a whole
        graph without a projector or mining. None takes all pairs.
    distance_weight : float or "auto"
        On a collection, the weight of a second loss: predicting from a graph's embedding how many
        pairs of each two kinds of node lie at each distance.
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
    them, `learning_rate` is 0.01, and the blocks differ: see the manual's "The methods".
    In mini-batches, InfoNCE takes 512 nodes at a time for one epoch, but for at least 100 steps and
    at most 500, unless `batch_size`, `max_epochs`, `max_steps`, `n_negatives`, `projector_layers`
    or `mining` is set. Samples with dates are embedded by their recent events, with no training
    unless `max_epochs` is set.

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
        structure_weight=4.0,
        subtree_kernel="weighted",
        descriptor_weight=4.5,
        graph_feature_weight=3.0,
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

    def _rules(self, facts: Facts) -> Rules:
        defaults = super()._rules(facts).defaults
        loss = _design.make_loss(self.objective, self.mining)
        architecture, mode = _design.choose_cell(
            self.architecture, self.mode, self.objective, loss, defaults.mode
        )
        distance_weight = (
            defaults.distance_weight if self.distance_weight == "auto" else self.distance_weight
        )
        if distance_weight and defaults.mode != "global-global":
            raise PairingError(
                f"distance_weight={self.distance_weight} predicts from the embeddings of graphs, "
                "but X is one graph. Set it to 0."
            )
        if facts.is_dated:
            trains = self.max_epochs not in ("auto", 0) or self.max_steps not in ("auto", None)
            defaults = recipe_for_dates(defaults, facts, self.relations, trains)
        elif facts.kind == "nodes":
            asked = self.structure, self.structure_weight, self.relations, self.transductive
            defaults = recipe_for_nodes(defaults, facts, *asked)
            defaults = with_own_features(
                defaults, facts, self.own_weight, self.structure_weight, self.input_weight
            )
        elif self.feature_weight == 0:  # Whoever turns the features off wants none.
            defaults = replace(defaults, descriptor_weight=0.0)
        # A cosine between two nodes needs no head to put them on one scale or in one space.
        if mode != "local-local" or not isinstance(loss, InfoNCELoss) or self.projector_norm:
            defaults = replace(defaults, projector_layers=2)
        if architecture != "dual-branch" or mode == "global-local":
            defaults = replace(defaults, n_negatives=None)
        is_plain = self.projector_layers == self.n_negatives == "auto" and self.mining is None
        has_fewer = is_plain and not defaults.projector_layers and defaults.n_negatives
        return Rules(
            defaults,
            fixed={"architecture": architecture, "mode": mode},
            unbatched={"n_negatives": _NEGATIVES_ON_A_WHOLE_GRAPH} if has_fewer else {},
            sampled_batch_size=_NODES_IN_A_MINI_BATCH if has_fewer else None,
        )

    def _unused_parameters(self, settings: Settings) -> dict[str, str]:
        unused = super()._unused_parameters(settings)
        if not settings.max_epochs and self.max_epochs == "auto":
            reason = "dated samples need no training, so there is none unless max_epochs is set"
            unused |= dict.fromkeys(_ONLY_IN_TRAINING, reason)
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
        kinds = kinds_of_nodes(recipe.encoding, recipe.samples.packed.graph)
        targets = torch.from_numpy(distance_counts(recipe.samples.packed, kinds))
        return Method(WithTargets(model, width, targets, recipe.distance_weight), recipe.views)
