"""The built-in encoders."""

import math
from typing import Any

from torch import nn

from skgcl._tensors import Features, HostGraph, Step
from skgcl._utils.part import check_count
from skgcl.nn import _convolutions as layers
from skgcl.nn._base import LayerStack


class GCN(LayerStack):
    r"""Graph convolutional network (Kipf and Welling, 2017).

    .. math:: H' = \sigma(\mathrm{norm}(D^{-1/2} (A + I) D^{-1/2} H W + b))

    As in PyG, a node that has a loop keeps its weight and gets no second one.

    {parameters}

    Examples
    --------
    >>> import networkx as nx
    >>> from skgcl.data import GraphBatch
    >>> from skgcl.nn import GCN
    >>> GCN(1, 8)(GraphBatch.from_graphs(nx.path_graph(5))).shape
    torch.Size([5, 8])
    """

    def _convolution(self, in_dim: int, out_dim: int, activation: str) -> nn.Module:
        return layers.GCNConvolution(in_dim, out_dim)

    def _steps(self, depth: int, graph: HostGraph) -> list[Step]:
        layer: Any = self.convolutions[depth]
        in_dim, out_dim = layer.linear.weight.shape
        if graph.scales is not None:
            if out_dim % graph.scales[0].shape[1]:
                return super()._steps(depth, graph)
            add = (lambda sums: self.finishes[depth](sums.to_dense().add_(layer.bias))), "by kind"
            return [(layer.linear, 0), add]
        # The narrower side of the linear map is the one that is spread.
        before, after = Features.to_dense, layer.linear
        if in_dim > out_dim:
            before, after = after, before
        finish = (lambda sums: self.finishes[depth](after(sums).add_(layer.bias))), "normalized"
        return [finish] if depth and in_dim <= out_dim else [(before, 0), finish]


class GIN(LayerStack):
    r"""Graph isomorphism network (Xu et al., 2019).

    .. math:: H' = \mathrm{norm}(\sigma(\mathrm{MLP}((A + I) H)))

    The norm follows the activation, as in GraphCL.

    {parameters}

    Examples
    --------
    >>> import networkx as nx
    >>> from skgcl.data import GraphBatch
    >>> from skgcl.nn import GIN
    >>> graphs = GraphBatch.from_graphs([nx.path_graph(5), nx.star_graph(3)])
    >>> GIN(1, 96, n_layers=3, concatenate=True).embed_graphs(graphs).shape
    torch.Size([2, 96])
    """

    _norm_first = False

    def _convolution(self, in_dim: int, out_dim: int, activation: str) -> nn.Module:
        return layers.GINConvolution(in_dim, out_dim, activation)


class GINE(LayerStack):
    r"""GIN with edge attributes (Hu et al., 2020).

    .. math:: h_i' = \mathrm{norm}(\sigma(\mathrm{MLP}(h_i
              + \sum_j w_{ij} \mathrm{ReLU}(h_j + e_{ij} W))))

    Features are first mapped to the layers' width. On one-hot categories, that map and :math:`W`
    are embedding tables.

    Parameters
    ----------
    in_dim : int
        The number of node features.
    out_dim : int
        The width of the embedding.
    edge_dim : int
        The number of edge attributes.
    **options
        The further parameters of :class:`GIN`.
    """

    _norm_first = False
    _embeds_input = True

    def __init__(self, in_dim: int, out_dim: int, *, edge_dim: int, **options: Any) -> None:
        check_count("edge_dim", edge_dim)
        self.edge_dim = edge_dim
        super().__init__(in_dim, out_dim, **options)
        self._arguments["edge_dim"] = edge_dim

    def _convolution(self, in_dim: int, out_dim: int, activation: str) -> nn.Module:
        return layers.GINEConvolution(in_dim, out_dim, activation, self.edge_dim)


class GraphSAGE(LayerStack):
    r"""GraphSAGE with the mean aggregator (Hamilton et al., 2017).

    .. math:: H' = \sigma(\mathrm{norm}(D^{-1} A H W + H V + b))

    {parameters}
    """

    def _convolution(self, in_dim: int, out_dim: int, activation: str) -> nn.Module:
        return layers.SAGEConvolution(in_dim, out_dim)


class GAT(LayerStack):
    """Graph attention network (Veličković et al., 2018).

    A layer has 4 heads side by side, or 2 or 1 if its width does not divide by 4. An edge's weight
    multiplies its attention before that is normalised.

    {parameters}
    """

    def _convolution(self, in_dim: int, out_dim: int, activation: str) -> nn.Module:
        return layers.GATConvolution(in_dim, out_dim, n_heads=math.gcd(out_dim, 4))


class MLP(LayerStack):
    """An encoder that reads each node's own features, and no edges.

    {parameters}
    """

    def _convolution(self, in_dim: int, out_dim: int, activation: str) -> nn.Module:
        return layers.NodeLinear(in_dim, out_dim)

    def _steps(self, depth: int, graph: HostGraph) -> list[Step]:
        layer: Any = self.convolutions[depth]
        return [(lambda rows: self.finishes[depth](layer(rows, None, len(rows))), 0)]


ENCODERS: dict[str, type[LayerStack]] = {
    "gcn": GCN,
    "gin": GIN,
    "gine": GINE,
    "sage": GraphSAGE,
    "gat": GAT,
    "mlp": MLP,
}
