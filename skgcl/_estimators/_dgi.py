"""DGI."""

from torch import nn

from skgcl._estimators._base import ContrastiveEstimator
from skgcl._estimators._parameters import preset
from skgcl._estimators._recipe import Recipe
from skgcl._training._train import Method
from skgcl.augment import Views
from skgcl.contrast import SingleBranchContrast
from skgcl.objectives import JSDLoss


def bilinear_summary(width: int) -> nn.Module:
    """Return the head that turns an inner product into DGI's score ``h' W sigmoid(s)``."""
    bilinear = nn.Linear(width, width, bias=False)
    nn.init.xavier_uniform_(bilinear.weight)
    return nn.Sequential(nn.Sigmoid(), bilinear)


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

    _for_nodes = {"n_layers": 1, "max_epochs": 300}

    def _build(self, recipe: Recipe) -> Method:
        if isinstance(recipe.augmentation, Views):
            raise ValueError(
                f"DGI has one view, but got {recipe.augmentation}. Pass one augmentation."
            )
        summary = bilinear_summary(recipe.n_components)
        model = SingleBranchContrast(recipe.new_encoder(), JSDLoss(), graph_head=summary)
        return Method(model, recipe.views()[:1])
