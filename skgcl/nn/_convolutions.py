"""Message-passing layers, each one sparse product in place of a gather and a scatter.

A layer takes the rows of a graph's first nodes, and returns those of the first `n_rows`. On a
sampled neighbourhood, each layer thus sheds the hop that no later one needs.
"""

import operator
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from skgcl._tensors import Features, SparseMatrix, edges_of, for_sums, hop_sizes_of
from skgcl._utils.imports import import_pyg
from skgcl.data import GraphBatch
from skgcl.nn._layers import Linear, Projection, first_rows, glorot, make_activation

# The time of a multiply-add in a sparse product, relative to one in a dense product.
_SPARSE_COST = 6


class Convolution(nn.Module):
    """A linear map and a bias around a propagation that subclasses supply."""

    def __init__(self, in_dim: int, out_dim: int) -> None:
        super().__init__()
        self.linear = Projection(in_dim, out_dim)
        self.bias = nn.Parameter(torch.zeros(out_dim))

    def reset_parameters(self) -> None:
        """Clear the bias; submodules reset themselves."""
        nn.init.zeros_(self.bias)

    def _propagate(
        self, matrix: SparseMatrix, nodes: Tensor | Features, graph: GraphBatch, n_rows: int
    ) -> Tensor:
        """Return ``matrix @ nodes @ W + b``, multiplied in the cheaper order."""
        kinds = [each.corner(n_rows, len(nodes)) for each in edges_of(graph).by_kind(matrix)]
        in_dim, out_dim = self.linear.weight.shape
        if not _sums_first(kinds[0], nodes, in_dim, out_dim, len(kinds)):
            # A whole graph's features keep their transpose from step to step, which saves more.
            if self.training and isinstance(nodes, Features) and hop_sizes_of(graph):
                nodes = nodes.read_by(matrix.corner(n_rows, len(nodes)))
            return _by_groups(kinds, self.linear(nodes)).add_(self.bias)
        sums = (
            each @ nodes if isinstance(nodes, Tensor) else nodes.summed_by(each) for each in kinds
        )
        if len(kinds) == 1:
            return self.linear(next(sums)).add_(self.bias)
        weights = self.linear.weight.tensor_split(len(kinds), dim=1)
        return torch.cat([*map(operator.matmul, sums, weights)], dim=1).add_(self.bias)


def _by_groups(kinds: list[SparseMatrix], rows: Tensor) -> Tensor:
    """Propagate each group of columns with its own matrix."""
    if len(kinds) == 1:
        return kinds[0] @ rows
    groups = zip(kinds, rows.tensor_split(len(kinds), dim=1), strict=True)
    return torch.cat([matrix @ columns for matrix, columns in groups if columns.shape[1]], dim=1)


def _sums_first(
    matrix: SparseMatrix, nodes: Tensor | Features, in_dim: int, out_dim: int, n_groups: int
) -> bool:
    base = nodes if isinstance(nodes, Tensor) else nodes.table
    if not isinstance(base, Tensor):
        return False  # Sparse features would fill up.
    n_rows = len(nodes) if isinstance(nodes, Tensor) else nodes.stored.shape[0]
    n_passes = 2 if base.requires_grad else 1
    sparse, dense = _SPARSE_COST * len(matrix.values), (n_passes + 1) * in_dim * out_dim
    return sparse * in_dim * n_passes * n_groups + dense * matrix.shape[0] < (
        sparse * out_dim * 2 + dense * n_rows
    )


class GCNConvolution(Convolution):
    """Equal to PyG's ``GCNConv``."""

    def forward(self, nodes: Tensor | Features, graph: GraphBatch, n_rows: int) -> Tensor:
        """Return ``D^-1/2 (A + I) D^-1/2 X W + b``."""
        return self._propagate(edges_of(graph).normalized, nodes, graph, n_rows)


class GINConvolution(Convolution):
    """Equal to PyG's ``GINConv`` around a two-layer network, with edges weighted."""

    def __init__(self, in_dim: int, out_dim: int, activation: str) -> None:
        super().__init__(in_dim, out_dim)
        self.activation = make_activation(activation)
        self.output = Linear(out_dim, out_dim)

    def forward(self, nodes: Tensor | Features, graph: GraphBatch, n_rows: int) -> Tensor:
        """Return ``MLP((A + I) X)``."""
        # The first linear map commutes with the sum, so sparse features need not be expanded.
        summed = self._propagate(edges_of(graph).plus_identity, nodes, graph, n_rows)
        return self.output(self.activation(summed))


class GINEConvolution(GINConvolution):
    """Equal to PyG's ``GINEConv`` around a two-layer network, with edges weighted."""

    def __init__(self, in_dim: int, out_dim: int, activation: str, edge_dim: int) -> None:
        super().__init__(in_dim, out_dim, activation)
        self.edge_linear = Projection(edge_dim, in_dim)

    def forward(self, nodes: Tensor, graph: GraphBatch, n_rows: int) -> Tensor:  # type: ignore[override]
        """Return ``MLP(x_i + sum_j w_ij relu(x_j + e_ij W))``."""
        edges, nodes = edges_of(graph), for_sums(nodes)
        kinds = [each.corner(n_rows, len(nodes)) for each in edges.by_kind(edges.matrix)]
        pattern = kinds[0].pattern
        messages = nodes.index_select(0, pattern.columns)
        if edges.attributes is not None:  # Edges made by a diffusion have none.
            messages = messages.add_(self.edge_linear(edges.attributes[: len(messages)]))
        summed = _by_groups([each.by_entry for each in kinds], messages.relu_())
        summed = summed.add_(first_rows(nodes, n_rows))
        return self.output(self.activation(self.linear(summed).add_(self.bias)))


class SAGEConvolution(Convolution):
    """Equal to PyG's ``SAGEConv``, with a weighted mean."""

    def __init__(self, in_dim: int, out_dim: int) -> None:
        super().__init__(in_dim, out_dim)
        self.own_linear = Projection(in_dim, out_dim)

    def forward(self, nodes: Tensor | Features, graph: GraphBatch, n_rows: int) -> Tensor:
        """Return ``D^-1 A X W + X V + b``."""
        own = self.own_linear(first_rows(nodes, n_rows))
        return self._propagate(edges_of(graph).averaging, nodes, graph, n_rows) + own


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

    def forward(self, nodes: Tensor | Features, graph: GraphBatch, n_rows: int) -> Tensor:
        """Return each head's attention-weighted mean of the neighbours, side by side."""
        looped = edges_of(graph).looped.corner(n_rows, len(nodes))
        pattern = looped.pattern
        heads = for_sums(self.linear(nodes)).unflatten(1, self.attention.shape[1:])
        as_source, as_target = for_sums(torch.einsum("nhc,rhc->rnh", heads, self.attention))
        logits = as_source.index_select(0, pattern.columns) + as_target.index_select(
            0, pattern.rows
        )
        logits = F.leaky_relu(logits, 0.2) + looped.values.log()[:, None]
        softmax = import_pyg("torch_geometric.utils").softmax
        attention = softmax(logits, pattern.rows, num_nodes=n_rows)
        kinds: list[Any] = [None]
        if (edges := edges_of(graph)).scales is not None:
            ones = SparseMatrix(edges.looped.pattern, torch.ones_like(edges.looped.values))
            kinds = [each.values[: len(attention)] for each in edges.by_kind(ones)]
        outputs = [
            _by_groups([SparseMatrix(pattern, _times(weights, scales)) for scales in kinds], head)
            for weights, head in zip(attention.unbind(1), heads.unbind(1), strict=True)
        ]
        return torch.cat(outputs, dim=1) + self.bias


def _times(weights: Tensor, scales: Tensor | None) -> Tensor:
    return weights.contiguous() if scales is None else weights * scales


class NodeLinear(Convolution):
    """A layer that passes no messages."""

    def forward(self, nodes: Tensor | Features, graph: GraphBatch, n_rows: int) -> Tensor:
        """Return ``X W + b``."""
        return self.linear(first_rows(nodes, n_rows)) + self.bias
