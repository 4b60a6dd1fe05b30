"""The baseline for a graph without features."""

import torch

from skgcl._estimators import Facts, FitTask, GraphTransformer, Job, Rules, Settings
from skgcl._features import N_COORDINATES, Communities, CommunityInput, EdgeWeighting, InputEncoding
from skgcl._output import EncoderBlock, FittedModel, Propagation
from skgcl.base import Defaults, parameter, preset


@preset
class SpectralFeatures(GraphTransformer):
    r"""Embed nodes by the leading eigenvectors of the graph, with no training.

    .. math:: S = (D + \bar d I)^{-1/2} A (D + \bar d I)^{-1/2}

    A node's coordinates are its entries in the eigenvectors of :math:`S` whose eigenvalues are
    largest in magnitude, each times that eigenvalue's square. They get length 1, are centred, and
    are propagated as in :class:`FeaturePropagation`. Edges count both ways for the coordinates.
    Features and edge attributes are not read.

    In a later state of the fitted graph, known nodes keep their coordinates, by id, and new ones
    get them from their neighbours. An unrelated graph has none.

    Parameters
    ----------
    n_hops : int
        How often the coordinates are propagated.
    n_components : int
        The number of eigenvectors. Those whose eigenvalues are under 3% of the largest are zero.
    random_state : int, RandomState or None
        Accepted for searches and studies. The solver has a fixed seed.

    References
    ----------
    Qin and Rohe, "Regularized Spectral Clustering under the Degree-Corrected Stochastic
    Blockmodel", NeurIPS 2013.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgcl import SpectralFeatures
    >>> SpectralFeatures(n_components=8).fit_transform(nx.les_miserables_graph()).shape
    (77, 8)
    """

    n_hops: int = parameter(5, "count or 0")
    n_components: int = parameter(N_COORDINATES, "count")

    for_nodes = Defaults(max_epochs=0, structure="communities")

    def _rules(self, facts: Facts) -> Rules:
        refusal = (
            "SpectralFeatures places the nodes of one graph, but X is a collection. Use "
            "WeisfeilerLehman, or pass one graph."
        )
        fixed = {"structure": "communities"}
        return Rules(self.for_nodes, fixed, refusal=None if facts.kind == "nodes" else refusal)

    def _unused_parameters(self, settings: Settings) -> dict[str, str]:
        names = [
            "feature_scaling",
            "text_encoder",
            *["structure"] * (self.structure != "communities"),
        ]
        return dict.fromkeys(names, "SpectralFeatures reads only the communities")

    def _learn(self, job: Job, task: FitTask) -> FittedModel:
        samples, settings = job.samples, job.settings
        weighting = EdgeWeighting.learn(samples.graph, settings.edge_scaling, settings.relations)
        communities = Communities.learn(weighting.transform(samples.graph), self.n_components)
        encoding = InputEncoding(weighting, (CommunityInput(communities),), ignores_features=True)
        padding = torch.eye(encoding.width, self.n_components, device="cpu")
        encoder = Propagation(self.n_hops, padding, settings.readout).eval()
        fitted = FittedModel(encoding, encoder, self.n_components, [EncoderBlock(n_hops=0)])
        job.known.update(fitted.calibrate(samples, job.placement, self.scale_output))
        return fitted
