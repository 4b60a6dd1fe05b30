"""Message-passing layers, each one sparse product in place of a gather and a scatter."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch_geometric.nn.inits import glorot
from torch_geometric.utils import softmax

from skgcl.data import GraphBatch
from skgcl.data._features import Features
from skgcl.data._sparse import SparseMatrix
from skgcl.nn._layers import Projection, make_activation


class Convolution(nn.Module):
    """A linear map and a bias around a propagation that subclasses supply."""

    def __init__(self, in_dim: int, out_dim: int) -> None:
        super().__init__()
        self.linear = Projection(in_dim, out_dim)
        self.bias = nn.Parameter(torch.zeros(out_dim))

    def reset_parameters(self) -> None:
        """Clear the bias; submodules reset themselves."""
        nn.init.zeros_(self.bias)


class GCNConvolution(Convolution):
    """Equal to PyG's ``GCNConv``."""

    def forward(self, nodes: Tensor | Features, graph: GraphBatch) -> Tensor:
        """Return ``D^-1/2 (A + I) D^-1/2 X W + b``."""
        return (graph._edges.normalized @ self.linear(nodes)).add_(self.bias)


class GINConvolution(Convolution):
    """Equal to PyG's ``GINConv`` around a two-layer network, with edges weighted."""

    def __init__(self, in_dim: int, out_dim: int, activation: str) -> None:
        super().__init__(in_dim, out_dim)
        self.activation = make_activation(activation)
        self.output = nn.Linear(out_dim, out_dim)

    def forward(self, nodes: Tensor | Features, graph: GraphBatch) -> Tensor:
        """Return ``MLP((A + I) X)``."""
        # The first linear map commutes with the sum, so sparse features need not be expanded.
        summed = (graph._edges.plus_identity @ self.linear(nodes)).add_(self.bias)
        return self.output(self.activation(summed))


class GINEConvolution(GINConvolution):
    """Equal to PyG's ``GINEConv`` around a two-layer network, with edges weighted."""

    def __init__(self, in_dim: int, out_dim: int, activation: str, edge_dim: int) -> None:
        super().__init__(in_dim, out_dim, activation)
        self.edge_linear = Projection(edge_dim, in_dim)

    def forward(self, nodes: Tensor, graph: GraphBatch) -> Tensor:  # type: ignore[override]
        """Return ``MLP(x_i + sum_j w_ij relu(x_j + e_ij W))``."""
        edges = graph._edges
        pattern = edges.matrix.pattern
        messages = nodes.index_select(0, pattern.columns)
        if edges.attributes is not None:  # Edges made by a diffusion have none.
            messages = messages + self.edge_linear(edges.attributes)
        summed = SparseMatrix(pattern.by_entry, edges.matrix.values) @ messages.relu_()
        return self.output(self.activation(self.linear(nodes + summed).add_(self.bias)))


class SAGEConvolution(Convolution):
    """Equal to PyG's ``SAGEConv``, with a weighted mean."""

    def __init__(self, in_dim: int, out_dim: int) -> None:
        super().__init__(in_dim, out_dim)
        self.own_linear = Projection(in_dim, out_dim)

    def forward(self, nodes: Tensor | Features, graph: GraphBatch) -> Tensor:
        """Return ``D^-1 A X W + X V + b``."""
        return graph._edges.averaging @ self.linear(nodes) + self.own_linear(nodes) + self.bias


class GATConvolution(Convolution):
    """Equal to PyG's ``GATConv``, with each edge's attention multiplied by its weight."""

    def __init__(self, in_dim: int, out_dim: int, n_heads: int) -> None:
        super().__init__(in_dim, out_dim)
        # One vector for sources and one for targets, in each head.
        self.attention = nn.Parameter(torch.empty(2, n_heads, out_dim // n_heads))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Clear the bias and draw new attention vectors."""
        super().reset_parameters()
        glorot(self.attention)

    def forward(self, nodes: Tensor | Features, graph: GraphBatch) -> Tensor:
        """Return each head's attention-weighted mean of the neighbours, side by side."""
        looped = graph._edges.looped
        pattern = looped.pattern
        heads = self.linear(nodes).unflatten(1, self.attention.shape[1:])
        as_source, as_target = torch.einsum("nhc,rhc->rnh", heads, self.attention)
        logits = as_source.index_select(0, pattern.columns) + as_target.index_select(
            0, pattern.rows
        )
        logits = F.leaky_relu(logits, 0.2) + looped.values.log()[:, None]
        attention = softmax(logits, pattern.rows, num_nodes=graph.n_nodes)
        outputs = [
            SparseMatrix(pattern, weights.contiguous()) @ head
            for weights, head in zip(attention.unbind(1), heads.unbind(1), strict=True)
        ]
        return torch.cat(outputs, dim=1) + self.bias


class NodeLinear(Convolution):
    """A layer that passes no messages."""

    def forward(self, nodes: Tensor | Features, graph: GraphBatch) -> Tensor:
        """Return ``X W + b``."""
        return self.linear(nodes) + self.bias
