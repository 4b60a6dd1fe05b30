"""DGI and InfoGraph."""

from skgcl._estimators._base import ContrastiveEstimator
from skgcl._estimators._parameters import preset
from skgcl._estimators._recipe import Recipe, heads_for
from skgcl._training._train import Method
from skgcl.contrast import SingleBranchContrast
from skgcl.objectives import JSDLoss


@preset
class DGI(ContrastiveEstimator):
    """Deep Graph Infomax: tell a graph's own nodes from false ones (Veličković et al., 2019).

    A bilinear score compares nodes with the graph's summary. On one graph the false nodes have
    shuffled features, and on a collection they are the other graphs' nodes. There is one view,
    which an `augmentation` changes before the shuffle.

    Parameters
    ----------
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
    Veličković et al., "Deep Graph Infomax", ICLR 2019.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgcl import DGI
    >>> DGI(n_components=16, max_epochs=10).fit_transform(nx.les_miserables_graph()).shape
    (77, 16)
    """

    n_components: int = 512
    weight_decay: float = 0.0
    patience: int | None = 20

    _for_nodes = {"n_layers": 1, "max_epochs": 300, "max_steps": 300, "batch_size": 1024}
    _has_one_view = True

    def _build(self, recipe: Recipe) -> Method:
        summary = recipe.bilinear_head()
        model = SingleBranchContrast(recipe.new_encoder(), JSDLoss(), graph_head=summary)
        return Method(model, recipe.views)


@preset
class InfoGraph(ContrastiveEstimator):
    """Tell each graph's own nodes from those of other graphs (Sun et al., 2020).

    Nodes and graphs each pass a residual head, and are scored by the Jensen-Shannon loss. On one
    graph, the false nodes have shuffled features, as in :class:`DGI`. There is one view, which an
    `augmentation` changes. ``n_components=96`` gives the paper's three layers of 32.

    Parameters
    ----------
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

    _for_nodes = {"n_layers": 1, "max_epochs": 100, "max_steps": 100, "batch_size": 1024}
    _for_graphs = {"max_epochs": 20}
    _has_one_view = True

    def _build(self, recipe: Recipe) -> Method:
        heads = heads_for("global-local", recipe.residual_head)
        model = SingleBranchContrast(recipe.new_encoder(), JSDLoss(), **heads)
        return Method(model, recipe.views)
