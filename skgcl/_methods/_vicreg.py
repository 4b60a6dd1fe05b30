"""VICReg."""

from functools import partial

from torch.optim import AdamW

from skgcl.base import ContrastiveEstimator, Defaults, Method, Recipe, parameter, preset
from skgcl.contrast import WithinEmbedContrast
from skgcl.nn import MLPHead
from skgcl.objectives import VICRegLoss


@preset
class VICReg(ContrastiveEstimator):
    """Keep two views close, with spread-out and uncorrelated columns (Bardes et al., 2022).

    The loss has an invariance, a variance and a covariance term, on projected embeddings. The
    paper is about images, so the encoder, optimiser and schedule are those of :class:`BGRL`, and
    the projector has two layers. On a collection, pooled graphs take the place of nodes.

    Parameters
    ----------
    invariance_weight : float
        The weight of the views' mean squared difference.
    variance_weight : float
        The weight of each view's shortfall from a standard deviation of 1.
    covariance_weight : float
        The weight of each view's squared covariances.
    projector_norm : {"batch", "layer", None}
        The normalisation inside the projector.

    References
    ----------
    Bardes et al., "VICReg: Variance-Invariance-Covariance Regularization for Self-Supervised
    Learning", ICLR 2022.
    """

    invariance_weight: float = parameter(25.0, "non-negative")
    variance_weight: float = parameter(25.0, "non-negative")
    covariance_weight: float = parameter(1.0, "non-negative")
    projector_norm: str | None = parameter("batch", "norm")

    for_nodes = Defaults(encoder_norm="batch", augmentation="ER(0.5)+FM(0.4)", max_epochs=100)
    for_graphs = Defaults.on_collection(augmentation="ND(0.1)")

    def build(self, recipe: Recipe) -> Method:
        objective = VICRegLoss(
            invariance_weight=self.invariance_weight,
            variance_weight=self.variance_weight,
            covariance_weight=self.covariance_weight,
        )
        projector = partial(MLPHead, recipe.n_components, norm=self.projector_norm)
        model = WithinEmbedContrast(
            recipe.new_encoder(),
            objective,
            mode=recipe.mode,
            **recipe.heads(projector),
        )
        return Method(model, recipe.views, AdamW, cosine_schedule=True)
