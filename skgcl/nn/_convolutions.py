"""Message-passing layers, each one sparse product in place of a gather and a scatter."""

import torch
from torch import Tensor, nn

from skgcl.data import GraphBatch
from skgcl.data._features import Features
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
