"""GraphCL."""

from skgcl._estimators import Auto, Settings
from skgcl.augment import Identity, Views
from skgcl.base import ContrastiveEstimator, Defaults, Method, Recipe, parameter, preset
from skgcl.contrast import Contrast, DualBranchContrast, SingleBranchContrast
from skgcl.nn import MLPHead
from skgcl.objectives import InfoNCELoss, JSDLoss


@preset
class GraphCL(ContrastiveEstimator):
    """Contrast each graph's two views against other graphs (You et al., 2020).

    On a collection, the loss is InfoNCE on projected graphs, with the positive left out of the
    denominator; here each view serves as the anchor in turn. ``n_components=96`` gives the
    paper's three layers of 32.

    On one graph this is the authors' node-level variant: DGI, with the summaries of two augmented
    views in place of the graph's own. `tau`, `n_negatives` and `projector_norm` play no part in it.

    Parameters
    ----------
    tau : float
        The temperature.
    n_negatives : int, None or "auto"
        The most other graphs of a batch that a graph meets. ``"auto"`` is 1023, and None is all.
    projector_norm : {"batch", "layer", None}
        The normalisation inside the projector.

    References
    ----------
    You et al., "Graph Contrastive Learning with Augmentations", NeurIPS 2020.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgcl import GraphCL
    >>> graphs = [make(size) for make in (nx.path_graph, nx.wheel_graph) for size in range(5, 15)]
    >>> GraphCL(n_components=96).fit_transform(graphs).shape
    (20, 96)
    """

    tau: float = parameter(0.2, "positive")
    n_negatives: int | Auto | None = parameter("auto", "count", None)
    projector_norm: str | None = parameter(None, "norm")
    weight_decay: float = 0.0

    for_nodes = Defaults(
        mode="global-local",
        n_layers=1,
        augmentation="ER(0.2)",
        max_epochs=300,
        max_steps=300,
        batch_size=1024,
    )
    for_graphs = Defaults.on_collection(
        augmentation=Views(None, "ND(0.1)"), learning_rate=0.01, max_epochs=20
    )

    def build(self, recipe: Recipe) -> Method:
        encoder = recipe.new_encoder()
        model: Contrast
        if recipe.mode == "global-local":
            model = SingleBranchContrast(encoder, JSDLoss(), graph_head=recipe.bilinear_head())
            return Method(model, [Identity(), *recipe.views])
        model = DualBranchContrast(
            encoder,
            InfoNCELoss(self.tau, decoupled=True),
            mode="global-global",
            graph_head=MLPHead(recipe.n_components, norm=self.projector_norm),
            n_negatives=recipe.n_negatives,
        )
        return Method(model, recipe.views)

    def _unused_parameters(self, settings: Settings) -> dict[str, str]:
        names = ("tau", "n_negatives", "projector_norm") if settings.mode == "global-local" else ()
        reason = "on one graph, GraphCL uses DGI's loss. For InfoNCE on nodes, use GRACE"
        return super()._unused_parameters(settings) | dict.fromkeys(names, reason)
