"""BGRL."""

from functools import partial
from numbers import Real

from torch.optim import AdamW

from skgcl._estimators._base import ContrastiveEstimator
from skgcl._estimators._parameters import AUTO, COUNT, NORM, parameter, preset
from skgcl._estimators._recipe import Recipe, heads_for
from skgcl._sklearn_compat import Interval
from skgcl._training._train import Method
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
    momentum : float, default=0.99
        The share of its weights that the target keeps at the first step. It rises to 1 along a
        cosine.
    predictor_dim : int, default=128
        The predictor's inner width. The paper's 512 nearly doubles the time of a step.
    predictor_norm : {"batch", "layer", None}, default="batch"
        The normalisation inside the predictor.
    projector_norm : {"batch", "layer", None, "auto"}, default="auto"
        ``"auto"`` has no projector, as in the paper. Any other value adds one with that
        normalisation to both branches.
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
    Thakoor et al., "Large-Scale Representation Learning on Graphs via Bootstrapping", ICLR 2022.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgcl import BGRL
    >>> BGRL(n_components=16, max_epochs=10).fit_transform(nx.les_miserables_graph()).shape
    (77, 16)
    """

    momentum: float = parameter(0.99, Interval(Real, 0, 1, closed="both"))
    predictor_dim: int = parameter(128, COUNT)
    predictor_norm: str | None = parameter("batch", *NORM)
    projector_norm: str | None = parameter("auto", *NORM, AUTO)

    _for_nodes = {
        "encoder_norm": "batch",
        "augmentation": "ER(0.5)+FM(0.5)",
    }
    _for_graphs = {"augmentation": "ND(0.1)"}

    def _build(self, recipe: Recipe) -> Method:
        predictor = MLPHead(
            recipe.n_components,
            hidden_dim=self.predictor_dim,
            activation="prelu",
            norm=self.predictor_norm,
        )
        projector = partial(MLPHead, recipe.n_components, norm=self.projector_norm)
        heads = {} if self.projector_norm == "auto" else heads_for(recipe.sample_mode, projector)
        model = BootstrapContrast(
            recipe.new_encoder(),
            BootstrapLoss(),
            predictor=predictor,
            mode=recipe.sample_mode,
            momentum=self.momentum,
            **heads,
        )
        return Method(model, recipe.views, AdamW, cosine_schedule=True)
