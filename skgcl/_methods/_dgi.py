"""DGI."""

from skgcl.base import ContrastiveEstimator, Defaults, Method, Recipe, preset
from skgcl.contrast import SingleBranchContrast
from skgcl.objectives import JSDLoss


@preset
class DGI(ContrastiveEstimator):
    """Deep Graph Infomax: tell a graph's own nodes from false ones (Veličković et al., 2019).

    A bilinear score compares nodes with the graph's summary. On one graph the false nodes have
    shuffled features, and on a collection they are the other graphs' nodes. There is one view,
    which an `augmentation` changes before the shuffle.

    References
    ----------
    Veličković et al., "Deep Graph Infomax", ICLR 2019.
    """

    n_components: int = 512
    weight_decay: float = 0.0
    patience: int | None = 20

    for_nodes = Defaults(n_layers=1, max_epochs=300, max_steps=300, batch_size=1024)
    n_views = 1

    def build(self, recipe: Recipe) -> Method:
        summary = recipe.bilinear_head()
        model = SingleBranchContrast(recipe.new_encoder(), JSDLoss(), graph_head=summary)
        return Method(model, recipe.views)
