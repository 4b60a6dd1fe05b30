"""Barlow Twins, VICReg and CCA-SSG."""

from functools import partial

from torch.optim import AdamW

from skgcl._estimators._base import ContrastiveEstimator
from skgcl._estimators._parameters import NON_NEGATIVE, NORM, parameter, preset
from skgcl._estimators._recipe import Recipe, heads_for
from skgcl._training._train import Method
from skgcl.contrast import WithinEmbedContrast
from skgcl.nn import MLPHead
from skgcl.objectives import BarlowTwinsLoss, CCALoss, VICRegLoss


@preset
class BarlowTwins(ContrastiveEstimator):
    """Make two views' columns agree, and different columns differ (Bielak et al., 2022).

    The loss brings the views' cross-correlation matrix close to the identity. There are no
    negatives and no projector, and the encoder's last layer is linear. AdamW's rate warms up for
    a tenth of the steps and then falls along a cosine. On a collection, pooled graphs take the
    place of nodes. ``BT`` is another name for this class.

    Parameters
    ----------
    redundancy_weight : float or None, default=None
        The weight of the off-diagonal terms; None for ``1 / n_components``.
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
    Bielak et al., "Graph Barlow Twins: A self-supervised representation learning framework for
    graphs", Knowledge-Based Systems, 2022.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgcl import BarlowTwins
    >>> BarlowTwins(n_components=16, max_epochs=10).fit_transform(nx.les_miserables_graph()).shape
    (77, 16)
    """

    redundancy_weight: float | None = parameter(None, NON_NEGATIVE, None)

    _for_nodes = {"encoder_norm": "batch", "augmentation": "ER(0.5)+FM(0.4)", "max_epochs": 100}
    _for_graphs = {"augmentation": "ND(0.1)"}

    def _build(self, recipe: Recipe) -> Method:
        encoder = recipe.new_encoder(linear_output=True)
        objective = BarlowTwinsLoss(self.redundancy_weight)
        model = WithinEmbedContrast(encoder, objective, mode=recipe.sample_mode)
        return Method(model, recipe.views, AdamW, cosine_schedule=True)


@preset
class VICReg(ContrastiveEstimator):
    """Keep two views close, with spread-out and uncorrelated columns (Bardes et al., 2022).

    The loss has an invariance, a variance and a covariance term, on projected embeddings. The
    paper is about images, so the encoder, optimiser and schedule are those of :class:`BGRL`, and
    the projector has two layers. On a collection, pooled graphs take the place of nodes.

    Parameters
    ----------
    invariance_weight : float, default=25.0
        The weight of the views' mean squared difference.
    variance_weight : float, default=25.0
        The weight of each view's shortfall from a standard deviation of 1.
    covariance_weight : float, default=1.0
        The weight of each view's squared covariances.
    projector_norm : {"batch", "layer", None}, default="batch"
        The normalisation inside the projector.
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
    Bardes et al., "VICReg: Variance-Invariance-Covariance Regularization for Self-Supervised
    Learning", ICLR 2022.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgcl import VICReg
    >>> VICReg(n_components=16, max_epochs=10).fit_transform(nx.les_miserables_graph()).shape
    (77, 16)
    """

    invariance_weight: float = parameter(25.0, NON_NEGATIVE)
    variance_weight: float = parameter(25.0, NON_NEGATIVE)
    covariance_weight: float = parameter(1.0, NON_NEGATIVE)
    projector_norm: str | None = parameter("batch", *NORM)

    _for_nodes = {"encoder_norm": "batch", "augmentation": "ER(0.5)+FM(0.4)", "max_epochs": 100}
    _for_graphs = {"augmentation": "ND(0.1)"}

    def _build(self, recipe: Recipe) -> Method:
        objective = VICRegLoss(
            invariance_weight=self.invariance_weight,
            variance_weight=self.variance_weight,
            covariance_weight=self.covariance_weight,
        )
        projector = partial(MLPHead, recipe.n_components, norm=self.projector_norm)
        model = WithinEmbedContrast(
            recipe.new_encoder(),
            objective,
            mode=recipe.sample_mode,
            **heads_for(recipe.sample_mode, projector),
        )
        return Method(model, recipe.views, AdamW, cosine_schedule=True)


@preset
class CCASSG(ContrastiveEstimator):
    """Correlate two views and decorrelate their columns, as CCA does (Zhang et al., 2021).

    There are no negatives and no projector, and the encoder's last layer is linear. On a
    collection, pooled graphs take the place of nodes.

    Parameters
    ----------
    redundancy_weight : float, default=1e-3
        The weight of each view's distance from uncorrelated columns.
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
    Zhang et al., "From Canonical Correlation Analysis to Self-supervised Graph Neural Networks",
    NeurIPS 2021.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgcl import CCASSG
    >>> CCASSG(n_components=16, max_epochs=10).fit_transform(nx.les_miserables_graph()).shape
    (77, 16)
    """

    redundancy_weight: float = parameter(1e-3, NON_NEGATIVE)
    n_components: int = 512
    weight_decay: float = 0.0

    _for_nodes = {"activation": "relu", "augmentation": "ER(0.4)+FM(0.1)", "max_epochs": 50}
    _for_graphs = {"augmentation": "ND(0.1)"}

    def _build(self, recipe: Recipe) -> Method:
        encoder = recipe.new_encoder(linear_output=True)
        objective = CCALoss(self.redundancy_weight)
        return Method(
            WithinEmbedContrast(encoder, objective, mode=recipe.sample_mode), recipe.views
        )
