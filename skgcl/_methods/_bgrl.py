"""BGRL."""

from functools import partial

from torch.optim import AdamW

from skgcl.base import ContrastiveEstimator, Defaults, Method, Recipe, parameter, preset
from skgcl.contrast import BootstrapContrast
from skgcl.nn import MLPHead
from skgcl.objectives import BootstrapLoss


@preset
class BGRL(ContrastiveEstimator):
    """Bootstrapped graph latents: predict one view from the other (Thakoor et al., 2022).

    A predictor on the encoder follows a target encoder, which is a moving average of it. There
    are no negatives and no projector. AdamW's rate warms up for a tenth of the steps and then
    falls along a cosine. On a collection, pooled graphs take the place of nodes.

    A low loss can mean collapse here, so `patience` is a poor guide.

    Parameters
    ----------
    momentum : float
        The share of its weights that the target keeps at the first step. It rises to 1 along a
        cosine.
    predictor_dim : int
        The predictor's inner width. The paper's 512 nearly doubles the time of a step.
    predictor_norm : {"batch", "layer", None}
        The normalisation inside the predictor.
    projector_norm : {"batch", "layer", None, "auto"}
        ``"auto"`` has no projector, as in the paper. Any other value adds one with that
        normalisation to both branches.

    References
    ----------
    Thakoor et al., "Large-Scale Representation Learning on Graphs via Bootstrapping", ICLR 2022.
    """

    momentum: float = parameter(0.99, "share")
    predictor_dim: int = parameter(128, "count")
    predictor_norm: str | None = parameter("batch", "norm")
    projector_norm: str | None = parameter("auto", "norm")

    for_nodes = Defaults(encoder_norm="batch", augmentation="ER(0.5)+FM(0.5)")
    for_graphs = Defaults.on_collection(augmentation="ND(0.1)")

    def build(self, recipe: Recipe) -> Method:
        predictor = MLPHead(
            recipe.n_components,
            hidden_dim=self.predictor_dim,
            activation="prelu",
            norm=self.predictor_norm,
        )
        projector = partial(MLPHead, recipe.n_components, norm=self.projector_norm)
        heads = {} if self.projector_norm == "auto" else recipe.heads(projector)
        model = BootstrapContrast(
            recipe.new_encoder(),
            BootstrapLoss(),
            predictor=predictor,
            mode=recipe.mode,
            momentum=self.momentum,
            **heads,
        )
        return Method(model, recipe.views, AdamW, cosine_schedule=True)
