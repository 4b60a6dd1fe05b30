"""Barlow Twins."""

from torch.optim import AdamW

from skgcl.base import ContrastiveEstimator, Defaults, Method, Recipe, parameter, preset
from skgcl.contrast import WithinEmbedContrast
from skgcl.objectives import BarlowTwinsLoss


@preset
class BarlowTwins(ContrastiveEstimator):
    """Make two views' columns agree, and different columns differ (Bielak et al., 2022).

    The loss brings the views' cross-correlation matrix close to the identity. There are no
    negatives and no projector, and the encoder's last layer is linear. AdamW's rate warms up for
    a tenth of the steps and then falls along a cosine. On a collection, pooled graphs take the
    place of nodes. ``BT`` is another name for this class.

    Parameters
    ----------
    redundancy_weight : float or None
        The weight of the off-diagonal terms; None for ``1 / n_components``.

    References
    ----------
    Bielak et al., "Graph Barlow Twins: A self-supervised representation learning framework for
    graphs", Knowledge-Based Systems, 2022.
    """

    redundancy_weight: float | None = parameter(None, "non-negative", None)

    for_nodes = Defaults(encoder_norm="batch", augmentation="ER(0.5)+FM(0.4)", max_epochs=100)
    for_graphs = Defaults.on_collection(augmentation="ND(0.1)")

    def build(self, recipe: Recipe) -> Method:
        encoder = recipe.new_encoder(linear_output=True)
        objective = BarlowTwinsLoss(self.redundancy_weight)
        model = WithinEmbedContrast(encoder, objective, mode=recipe.mode)
        return Method(model, recipe.views, AdamW, cosine_schedule=True)
