"""GRACE and GCA."""

from collections.abc import Sequence
from typing import Any

from skgcl._estimators._base import ContrastiveEstimator
from skgcl._estimators._input import Samples
from skgcl._estimators._parameters import AUTO, COUNT, NORM, POSITIVE, Auto, parameter, preset
from skgcl._estimators._recipe import Recipe, count_negatives
from skgcl._sklearn_compat import StrOptions
from skgcl._training._train import Method
from skgcl.augment import Augmentor, Views
from skgcl.augment._centrality import CENTRALITIES, with_centrality
from skgcl.augment._combine import AugmentorLike, walk
from skgcl.contrast import DualBranchContrast
from skgcl.nn import MLPHead
from skgcl.objectives import InfoNCELoss


@preset
class GRACE(ContrastiveEstimator):
    """Contrast each node's two views against other nodes (Zhu et al., 2020).

    One encoder and a projector embed two views with edges removed and features masked. The loss
    is InfoNCE with negatives from both views. On a collection, the nodes of a batch are
    contrasted in the same way, and then pooled.

    Parameters
    ----------
    tau : float, default=0.7
        The temperature.
    n_negatives : int, None or "auto", default="auto"
        How many other nodes a node meets in each view. Each step contrasts a fresh sample of this
        many nodes plus one. ``"auto"`` is 1023, and None takes all pairs, as the paper does.
    projector_norm : {"batch", "layer", None}, default=None
        The normalisation inside the projector.
    {parameters}

    Attributes
    ----------
    {attributes}
    {training_attributes}

    Notes
    -----
    {recipe}

    References
    ----------
    Zhu et al., "Deep Graph Contrastive Representation Learning", 2020.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgcl import GRACE
    >>> GRACE(n_components=16, max_epochs=10).fit_transform(nx.les_miserables_graph()).shape
    (77, 16)
    """

    tau: float = parameter(0.7, POSITIVE)
    n_negatives: int | Auto | None = parameter("auto", COUNT, AUTO, None)
    projector_norm: str | None = parameter(None, *NORM)

    _for_nodes = {
        "activation": "relu",
        "encoder_norm": "batch",
        "augmentation": Views("ER(0.2)+FM(0.3)", "ER(0.4)+FM(0.4)"),
        "max_epochs": 100,
    }
    _for_graphs = {"augmentation": "ER(0.2)+FM(0.1)"}

    def _build(self, recipe: Recipe) -> Method:
        model = DualBranchContrast(
            recipe.new_encoder(),
            InfoNCELoss(self.tau, intra_view=True),
            node_head=MLPHead(recipe.n_components, activation="elu", norm=self.projector_norm),
            n_negatives=count_negatives(self.n_negatives),
        )
        return Method(model, recipe.views)


@preset
class GCA(GRACE):
    """GRACE with augmentations that spare what is central (Zhu et al., 2021).

    Edges between central nodes, and features that are large on them, are removed less often.

    Parameters
    ----------
    centrality : {"degree", "pagerank", "eigenvector"}, default="degree"
        The measure for each ER and FM in `augmentation` that names none of its own.
    tau : float, default=0.7
        The temperature.
    n_negatives : int, None or "auto", default="auto"
        As for :class:`GRACE`.
    projector_norm : {"batch", "layer", None}, default=None
        The normalisation inside the projector.
    {parameters}

    Attributes
    ----------
    {attributes}
    {training_attributes}

    Notes
    -----
    {recipe}

    References
    ----------
    Zhu et al., "Graph Contrastive Learning with Adaptive Augmentation", WWW 2021.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgcl import GCA
    >>> GCA(n_components=16, max_epochs=10).fit_transform(nx.les_miserables_graph()).shape
    (77, 16)
    """

    centrality: str = parameter("degree", StrOptions(set(CENTRALITIES)))

    # Features first, so that both steps take their rates from the original edges.
    _for_nodes = {"augmentation": Views("FM(0.3)+ER(0.2)", "FM(0.4)+ER(0.4)")}
    _for_graphs = {"augmentation": "FM(0.1)+ER(0.2)"}

    def _views(self, augmentation: AugmentorLike | Views) -> Sequence[Augmentor]:
        return [with_centrality(view, self.centrality) for view in super()._views(augmentation)]

    def _idle_parameters(self, samples: Samples, settings: dict[str, Any]) -> dict[str, str]:
        idle = super()._idle_parameters(samples, settings)
        steps = walk(*super()._views(settings["augmentation"]))
        if not any(getattr(step, "centrality", "") is None for step in steps):
            idle["centrality"] = "the augmentation has no ER or FM that leaves it open"
        return idle
