"""GRACE."""

from skgcl._estimators._base import ContrastiveEstimator
from skgcl._estimators._parameters import AUTO, COUNT, NORM, POSITIVE, Auto, parameter, preset
from skgcl._estimators._recipe import Recipe, count_negatives
from skgcl._training._train import Method
from skgcl.augment import Views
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
    tau : float, default=0.7
        The temperature.
    n_negatives : int, None or "auto", default="auto"
        How many other nodes a node meets in each view. Each step contrasts a fresh sample of this
        many nodes plus one. ``"auto"`` is 1023, and None takes all pairs, as the paper does.
    projector_norm : {"batch", "layer", None}, default=None
        The normalisation inside the projector.
    {parameters}

    Attributes
    ----------
    {attributes}

    Notes
    -----
    {recipe}

    References
    ----------
    Zhu et al., "Deep Graph Contrastive Representation Learning", 2020.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgcl import GRACE
    >>> GRACE(n_components=16, max_epochs=10).fit_transform(nx.les_miserables_graph()).shape
    (77, 16)
    """

    tau: float = parameter(0.7, POSITIVE)
    n_negatives: int | Auto | None = parameter("auto", COUNT, AUTO, None)
    projector_norm: str | None = parameter(None, *NORM)

    _for_nodes = {
        "activation": "relu",
        "augmentation": Views("ER(0.2)+FM(0.3)", "ER(0.4)+FM(0.4)"),
    }
    _for_graphs = {"augmentation": "ER(0.2)+FM(0.1)"}

    def _build(self, recipe: Recipe) -> Method:
        model = DualBranchContrast(
            recipe.new_encoder(),
            InfoNCELoss(self.tau, intra_view=True),
            node_head=MLPHead(recipe.n_components, activation="elu", norm=self.projector_norm),
            n_negatives=count_negatives(self.n_negatives),
        )
        return Method(model, recipe.views())
