"""skgcl's networks, layer for layer, from PyG's and torch's own modules."""

from itertools import pairwise

import torch
from harness.workloads import Workload
from torch import Tensor, nn
from torch_geometric.data import Data
from torch_geometric.nn import GCNConv, GINConv, GINEConv

_ACTIVATIONS = {"relu": nn.ReLU, "prelu": nn.PReLU}


def make_encoder(work: Workload, data: Data | list[Data]) -> nn.Module:
    """Build the encoder, which is called as graphssl calls its own."""
    return _GIN(work, data) if work.on_graphs else _GCN(work, data.num_features)


def make_head(work: Workload) -> nn.Module:
    """Build a method's projector, predictor or bilinear map."""
    width = work.width

    def around(inner: int, *middle: nn.Module) -> nn.Module:
        # Batch norm would cancel the first bias.
        first = nn.Linear(width, inner, bias=not isinstance(middle[0], nn.BatchNorm1d))
        return nn.Sequential(first, *middle, nn.Linear(inner, width))

    match work.method:
        case "GRACE":
            return around(width, nn.ELU())
        case "GraphCL":
            return around(width, nn.ReLU())
        case "VICReg":
            return around(width, nn.BatchNorm1d(width), nn.ReLU())
        case "BGRL":
            return around(work.predictor_dim, nn.BatchNorm1d(work.predictor_dim), nn.PReLU())
        case "InfoGraph":
            inner = work.widths[0]
            return _Residual(around(inner, nn.PReLU(), nn.Linear(inner, inner), nn.PReLU()), width)
        case "DGI":
            return nn.Linear(width, width, bias=False)
    return nn.Identity()


class _GCN(nn.Module):
    def __init__(self, work: Workload, n_features: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(GCNConv(*pair) for pair in pairwise((n_features, *work.widths)))
        self.finishes = nn.ModuleList(nn.Sequential(*_finish(work, each)) for each in work.widths)
        if work.method == "BarlowTwins":  # As in its paper.
            self.finishes[-1] = nn.Identity()

    def forward(self, x: Tensor, edge_index: Tensor, batch: None = None) -> Tensor:
        for layer, finish in zip(self.layers, self.finishes, strict=True):
            x = finish(layer(x, edge_index))
        return x


class _GIN(nn.Module):
    """GIN, or GINE if there are edge attributes, with the layers' outputs side by side."""

    def __init__(self, work: Workload, graphs: list[Data]) -> None:
        super().__init__()
        self.input, self.layers, self.edge_inputs = nn.Identity(), nn.ModuleList(), nn.ModuleList()
        convolution, first = GINConv, graphs[0].num_features
        if graphs[0].edge_attr is not None:
            convolution, first = GINEConv, work.widths[0]
            self.input = _embed(torch.cat([graph.x for graph in graphs]), first)
            attributes = torch.cat([graph.edge_attr for graph in graphs])
            self.edge_inputs.extend(_embed(attributes, each) for each in (first, *work.widths[:-1]))
        for below, width in pairwise((first, *work.widths)):
            steps = nn.Linear(below, width), _ACTIVATIONS[work.activation]()
            self.layers.append(convolution(nn.Sequential(*steps, nn.Linear(width, width))))
        finishes = (nn.Sequential(*reversed(_finish(work, width))) for width in work.widths)
        self.finishes = nn.ModuleList(finishes)

    def forward(
        self, x: Tensor, edge_index: Tensor, batch: Tensor, edge_attr: Tensor | None = None
    ) -> Tensor:
        outputs = [self.input(x)]
        for depth, (layer, finish) in enumerate(zip(self.layers, self.finishes, strict=True)):
            edges = [] if edge_attr is None else [self.edge_inputs[depth](edge_attr)]
            outputs.append(finish(layer(outputs[-1], edge_index, *edges)))
        return torch.cat(outputs[1:], dim=1)


class _SummedEmbeddings(nn.ModuleList):
    """A table for each column of category codes, which is how OGB embeds atoms and bonds."""

    def forward(self, codes: Tensor) -> Tensor:
        return sum(table(column) for table, column in zip(self, codes.T, strict=True))


class _Residual(nn.Module):
    def __init__(self, layers: nn.Module, width: int) -> None:
        super().__init__()
        self.layers, self.shortcut = layers, nn.Linear(width, width)

    def forward(self, inputs: Tensor) -> Tensor:
        return self.layers(inputs) + self.shortcut(inputs)


def _embed(values: Tensor, width: int) -> nn.Module:
    if values.is_floating_point():
        return nn.Linear(values.shape[1], width, bias=False)
    return _SummedEmbeddings(nn.Embedding(last + 1, width) for last in values.amax(0).tolist())


def _finish(work: Workload, width: int) -> list[nn.Module]:
    norm = nn.BatchNorm1d(width) if work.batch_norm else nn.Identity()
    return [norm, _ACTIVATIONS[work.activation]()]
