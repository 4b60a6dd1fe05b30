"""MVGRL."""

from collections.abc import Sequence
from numbers import Real

import numpy as np
from torch import Tensor, nn

from skgcl._storage import network_record
from skgcl._tensors import HostGraph
from skgcl._utils.sklearn_compat import Interval
from skgcl.augment import Augmentor, Compose, PPRDiffusion, Views
from skgcl.augment._internal import PPRDiffusionOrderless, diffuse
from skgcl.base import ContrastiveEstimator, Defaults, Method, Recipe, parameter, preset
from skgcl.contrast import DualBranchContrast
from skgcl.data import GraphBatch
from skgcl.nn import Encoder
from skgcl.nn._internal import arguments_of, embed_in_pieces
from skgcl.objectives import JSDLoss


@network_record
class DiffusionPair(Encoder):
    """The sum of one encoder on a graph and another on its diffusion."""

    def __init__(
        self, near: Encoder, far: Encoder, diffusion: PPRDiffusion, graph_head: nn.Module
    ) -> None:
        super().__init__(near.readout.reduce)
        self.near, self.far, self.diffusion, self.graph_head = near, far, diffusion, graph_head
        self._arguments = arguments_of(locals())

    def forward(self, graph: GraphBatch) -> Tensor:
        """Return a row per node."""
        return self.near(graph) + self.far(self.diffusion(graph))

    def _embed_in_pieces(self, graph: HostGraph, nodes: np.ndarray, piece_size: int) -> np.ndarray:
        diffused = diffuse(self.diffusion, graph)
        rows = embed_in_pieces(self.near, graph, nodes, piece_size)
        rows += embed_in_pieces(self.far, diffused, nodes, piece_size)
        return rows

    def embed_graphs(self, graph: GraphBatch) -> Tensor:
        """Return a row per graph."""
        near, far = self.near.embed_graphs(graph), self.far.embed_graphs(self.diffusion(graph))
        return self.graph_head(near) + self.graph_head(far)


@preset
class MVGRL(ContrastiveEstimator):
    """Contrast a graph with its diffusion, across scales (Hassani and Khasahmadi, 2020).

    One encoder reads the edges and another their personalised PageRank weights. Each one's nodes
    are scored against the other's summary, and the embedding is the sum of both. The diffusion is
    sparse, and mini-batches take the place of the paper's crops. An `augmentation` comes on top of
    each view.

    Parameters
    ----------
    alpha : float
        The diffusion's probability of returning to its start.
    n_neighbors : int or None
        How many of its strongest diffusion edges each node keeps; None for all.
    tol : float
        The diffusion's accuracy. Lower it if most nodes have about 100 neighbours or more.

    References
    ----------
    Hassani and Khasahmadi, "Contrastive Multi-View Representation Learning on Graphs", ICML 2020.
    """

    alpha: float = parameter(0.2, Interval(Real, 0, 1, closed="right"))
    n_neighbors: int | None = parameter(32, "count", None)
    tol: float = parameter(1e-4, Interval(Real, 0, 1, closed="neither"))
    n_components: int = 512
    weight_decay: float = 0.0
    patience: int | None = 20

    for_nodes = Defaults(projector_layers=0, n_layers=1, max_steps=200, batch_size=1024)
    for_graphs = Defaults.on_collection(
        projector_layers=3,
        encoder="gcn",
        n_layers=4,
        activation="prelu",
        encoder_norm=None,
        max_epochs=5,
    )

    def _diffusion(self) -> PPRDiffusion:
        return PPRDiffusionOrderless(self.alpha, n_neighbors=self.n_neighbors, tol=self.tol)

    def _views(self, augmentation: str | Augmentor | Views | None) -> Sequence[Augmentor]:
        first, second = super()._views(augmentation)
        return first, Compose([self._diffusion(), second])

    def build(self, recipe: Recipe) -> Method:
        near, far = recipe.new_encoder(), recipe.new_encoder()
        node_head = recipe.residual_head() if recipe.projector_layers else None
        graph_head = recipe.residual_head() if recipe.projector_layers else recipe.bilinear_head()
        model = DualBranchContrast(
            near,
            JSDLoss(),
            mode="global-local",
            second_encoder=far,
            node_head=node_head,
            graph_head=graph_head,
        )
        # The paper embeds graphs after the projector, and nodes without one.
        projector = graph_head if recipe.projector_layers else nn.Identity()
        embedder = DiffusionPair(near, far, self._diffusion(), projector)
        return Method(model, recipe.views, embedder=embedder)
