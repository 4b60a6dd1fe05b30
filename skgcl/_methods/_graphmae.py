"""GraphMAE."""

from numbers import Real

from skgcl._utils.sklearn_compat import Interval
from skgcl.augment import Identity
from skgcl.base import ContrastiveEstimator, Defaults, Method, Recipe, parameter, preset
from skgcl.contrast._internal import MaskedReconstruction
from skgcl.nn import GAT, GIN
from skgcl.objectives import ScaledCosineLoss


@preset
class GraphMAE(ContrastiveEstimator):
    """Hide some nodes' features, and reconstruct them from their neighbours (Hou et al., 2022).

    A learnt token takes the place of the hidden features. After the encoder, the same nodes are
    masked again, and one layer of GAT, or of GIN after a GIN, decodes them. The loss is the scaled
    cosine error. There is one view, whose `augmentation` stands for the paper's dropout.

    Parameters
    ----------
    mask_rate : float
        The share of the nodes that is hidden.
    replace_rate : float
        The share of those that gets another node's features in place of the token.
    gamma : float
        The exponent of the cosine error, at least 1.

    References
    ----------
    Hou et al., "GraphMAE: Self-Supervised Masked Graph Autoencoders", KDD 2022.
    """

    mask_rate: float = parameter(0.5, Interval(Real, 0, 1, closed="neither"))
    replace_rate: float = parameter(0.05, "share")
    gamma: float = parameter(2.0, Interval(Real, 1, None, closed="left"))
    n_components: int = 512
    weight_decay: float = 0.0

    for_nodes = Defaults(
        encoder="gat", encoder_norm="batch", augmentation="FD(0.2)", max_epochs=100
    )
    for_graphs = Defaults.on_collection(activation="prelu", batch_size=64)
    n_views = 1

    def build(self, recipe: Recipe) -> Method:
        width, kind = recipe.n_components, GIN if recipe.encoder in ("gin", "gine") else GAT
        model = MaskedReconstruction(
            recipe.new_encoder(),
            ScaledCosineLoss(self.gamma),
            decoder=kind(width, width, n_layers=1, linear_output=True),
            widths=(recipe.in_dim, width),
            mask_rate=self.mask_rate,
            replace_rate=self.replace_rate,
        )
        return Method(model, [Identity(), *recipe.views], cosine_schedule=True)
