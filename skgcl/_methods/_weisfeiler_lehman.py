"""The baseline for collections."""

from dataclasses import replace

from skgcl._estimators import Facts, FitTask, GraphTransformer, Job, Rules, Settings
from skgcl._output import FittedModel, Propagation, SubstructureBlock
from skgcl._utils.messages import warn
from skgcl.base import Defaults, parameter, preset


@preset
class WeisfeilerLehman(GraphTransformer):
    """Count the subtrees in each graph, with no training (Shervashidze et al., 2011).

    A subtree is a node's label, its neighbours' and edges' labels, theirs, and so on. A graph's
    embedding is the principal components of its log counts of each subtree. For a node, its own
    subtrees and its neighbours' are counted. Subtrees that :meth:`fit` saw in fewer than two
    samples are left out. Do not standardise the columns: that raises the rarest to the commonest.

    A node's label is its first feature that is set, such as an atom's element, and a second count
    of one hop uses all features. Columns with over 64 values give no label. Edge weights count by
    their nearest power of two, after `edge_scaling`.

    Parameters
    ----------
    n_hops : int
        The depth of the subtrees.
    n_components : int
        The width of the embedding. Columns beyond the rank of the counts are zero.
    random_state : int, RandomState or None
        Accepted for searches and studies. The solver has a fixed seed.

    References
    ----------
    Shervashidze et al., "Weisfeiler-Lehman Graph Kernels", JMLR 2011.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgcl import WeisfeilerLehman
    >>> graphs = [make(size) for make in (nx.path_graph, nx.wheel_graph) for size in range(5, 15)]
    >>> WeisfeilerLehman(n_components=8).fit_transform(graphs).shape
    (20, 8)
    """

    n_hops: int = parameter(5, "count or 0")
    n_components: int = parameter(512, "count")

    for_nodes = Defaults(max_epochs=0, readout="sum", structure="degree")
    for_graphs = Defaults.on_collection(max_epochs=0, structure="degree")

    def _rules(self, facts: Facts) -> Rules:
        return replace(super()._rules(facts), fixed={"structure": "degree"})

    def _unused_parameters(self, settings: Settings) -> dict[str, str]:
        names = ["structure"] * (self.structure != "degree") + ["readout"] * (self.readout != "sum")
        return dict.fromkeys(names, "WeisfeilerLehman adds up colours, which it finds itself")

    def _learn(self, job: Job, task: FitTask) -> FittedModel:
        samples, settings = job.samples, job.settings
        encoding = settings.learn_encoding(samples.graph, samples.has_edge_attr)
        block = SubstructureBlock(n_hops=self.n_hops, keeps_size=True)
        fitted = FittedModel(
            encoding, Propagation(0, None, "sum").eval(), self.n_components, [block]
        )
        job.known.update(fitted.calibrate(samples, job.placement, self.scale_output))
        for palette, noun in zip(block.palettes, ["features", "edge attributes"], strict=True):
            if palette is not None and not palette.columns.size:
                warn(
                    f"The {noun} are not used, since each takes too many values to be counted. "
                    "Cut them into a few bins, or use GCL, which reads numbers."
                )
        return fitted
