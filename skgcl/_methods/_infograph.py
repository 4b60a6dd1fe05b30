"""InfoGraph."""

from skgcl.base import ContrastiveEstimator, Defaults, Method, Recipe, preset
from skgcl.contrast import SingleBranchContrast
from skgcl.objectives import JSDLoss


@preset
class InfoGraph(ContrastiveEstimator):
    """Tell each graph's own nodes from those of other graphs (Sun et al., 2020).

    Nodes and graphs each pass a residual head, and are scored by the Jensen-Shannon loss. On one
    graph, the false nodes have shuffled features, as in :class:`DGI`. There is one view, which an
    `augmentation` changes. ``n_components=96`` gives the paper's three layers of 32.

    References
    ----------
    Sun et al., "InfoGraph: Unsupervised and Semi-supervised Graph-Level Representation Learning
    via Mutual Information Maximization", ICLR 2020.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgcl import InfoGraph
    >>> graphs = [make(size) for make in (nx.path_graph, nx.wheel_graph) for size in range(5, 15)]
    >>> InfoGraph(n_components=96).fit_transform(graphs).shape
    (20, 96)
    """

    weight_decay: float = 0.0

    for_nodes = Defaults(
        mode="global-local", n_layers=1, max_epochs=100, max_steps=100, batch_size=1024
    )
    for_graphs = Defaults.on_collection(mode="global-local", max_epochs=20)
    n_views = 1

    def build(self, recipe: Recipe) -> Method:
        heads = recipe.heads(recipe.residual_head)
        model = SingleBranchContrast(recipe.new_encoder(), JSDLoss(), **heads)
        return Method(model, recipe.views)
