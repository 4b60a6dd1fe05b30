"""GRACE."""

from skgcl._estimators import Auto
from skgcl.augment import Views
from skgcl.base import ContrastiveEstimator, Defaults, Method, Recipe, parameter, preset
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
    tau : float
        The temperature.
    n_negatives : int, None or "auto"
        How many other nodes a node meets in each view. Each step contrasts a fresh sample of this
        many nodes plus one. ``"auto"`` is 1023, and None takes all pairs, as the paper does.
    projector_norm : {"batch", "layer", None}
        The normalisation inside the projector.

    References
    ----------
    Zhu et al., "Deep Graph Contrastive Representation Learning", 2020.
    """

    tau: float = parameter(0.7, "positive")
    n_negatives: int | Auto | None = parameter("auto", "count", None)
    projector_norm: str | None = parameter(None, "norm")

    for_nodes = Defaults(
        activation="relu",
        encoder_norm="batch",
        augmentation=Views("ER(0.2)+FM(0.3)", "ER(0.4)+FM(0.4)"),
        max_epochs=100,
    )
    for_graphs = Defaults.on_collection(augmentation="ER(0.2)+FM(0.1)")

    def build(self, recipe: Recipe) -> Method:
        model = DualBranchContrast(
            recipe.new_encoder(),
            InfoNCELoss(self.tau, intra_view=True),
            node_head=MLPHead(recipe.n_components, activation="elu", norm=self.projector_norm),
            n_negatives=recipe.n_negatives,
        )
        return Method(model, recipe.views)
