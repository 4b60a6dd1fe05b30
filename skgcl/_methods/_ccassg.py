"""CCA-SSG."""

from skgcl.base import ContrastiveEstimator, Defaults, Method, Recipe, parameter, preset
from skgcl.contrast import WithinEmbedContrast
from skgcl.objectives import CCALoss


@preset
class CCASSG(ContrastiveEstimator):
    """Correlate two views and decorrelate their columns, as CCA does (Zhang et al., 2021).

    There are no negatives and no projector, and the encoder's last layer is linear. On a
    collection, pooled graphs take the place of nodes.

    Parameters
    ----------
    redundancy_weight : float
        The weight of each view's distance from uncorrelated columns.

    References
    ----------
    Zhang et al., "From Canonical Correlation Analysis to Self-supervised Graph Neural Networks",
    NeurIPS 2021.
    """

    redundancy_weight: float = parameter(1e-3, "non-negative")
    n_components: int = 512
    weight_decay: float = 0.0

    for_nodes = Defaults(activation="relu", augmentation="ER(0.4)+FM(0.1)", max_epochs=50)
    for_graphs = Defaults.on_collection(augmentation="ND(0.1)")

    def build(self, recipe: Recipe) -> Method:
        encoder = recipe.new_encoder(linear_output=True)
        objective = CCALoss(self.redundancy_weight)
        return Method(WithinEmbedContrast(encoder, objective, mode=recipe.mode), recipe.views)
