"""Fitting any module into an estimator, and finding out what it reads."""

import copy

import numpy as np
import torch
from torch import Tensor, nn

from skgcl._tensors import HostGraph
from skgcl._utils.imports import is_a
from skgcl.data import Graph, GraphBatch
from skgcl.nn._base import Encoder, LayerStack
from skgcl.nn._convolutions import Convolution, NodeLinear
from skgcl.nn._encoders import GINE
from skgcl.nn._pyg import PyGEncoder, takes

_PYG_LAYER = "torch_geometric.nn.MessagePassing"


class Resized(Encoder):
    """An encoder followed by a linear map to another width."""

    def __init__(self, encoder: Encoder, in_dim: int, out_dim: int) -> None:
        super().__init__(encoder.readout.reduce)
        self.encoder = encoder
        self.output = nn.Linear(in_dim, out_dim)
        self._arguments = {"encoder": encoder, "in_dim": in_dim, "out_dim": out_dim}

    def forward(self, graph: GraphBatch) -> Tensor:
        """Return a row per node."""
        return self.output(self.encoder(graph))

    def _embed_seeds(self, graph: GraphBatch, chosen: Tensor | None = None) -> Tensor:
        return self.output(self.encoder._embed_seeds(graph, chosen))

    def _embed_in_pieces(self, graph: HostGraph, nodes: np.ndarray, piece_size: int) -> np.ndarray:
        rows = self.encoder._embed_in_pieces(graph, nodes, piece_size)
        return graph.map_rows(self.output, rows, piece_size)


def reads_edge_attr(encoder: str | nn.Module) -> bool:
    """Tell whether the value of an ``encoder`` parameter may use edge attributes."""
    if isinstance(encoder, str):
        return encoder == "gine"
    if isinstance(encoder, Encoder):
        return isinstance(encoder, GINE) or not isinstance(encoder, LayerStack)
    return takes(encoder, "edge_attr")


def adopt(
    module: nn.Module, in_dim: int, edge_dim: int | None, out_dim: int, readout: str
) -> Encoder:
    """Return a trainable copy of `module` whose output has exactly `out_dim` columns."""
    module = copy.deepcopy(module).cpu().float()
    vars(module).pop("_carried", None)
    encoder = module if isinstance(module, Encoder) else PyGEncoder(module, readout=readout)
    attributes = None if edge_dim is None else np.ones((2, edge_dim))
    trial = Graph([[0, 1], [1, 2]], np.ones((3, in_dim)), edge_attr=attributes)
    # A trial run finds the width, and gives lazy layers their weights before the optimiser looks.
    try:
        with torch.no_grad():
            nodes = encoder.eval()(GraphBatch.from_graphs(trial))
    except (RuntimeError, TypeError, ValueError) as error:
        raise ValueError(
            f"The encoder {type(module).__name__} failed on {in_dim} node features and "
            f"{edge_dim or 0} edge attributes, counted after categories became one-hot columns: "
            f"{error}. Build it for these widths, or with in_channels=-1."
        ) from error
    if not isinstance(nodes, Tensor) or nodes.ndim != 2 or len(nodes) != trial.n_nodes:
        raise ValueError(
            f"The encoder {type(module).__name__} must return a tensor with a row for each node. "
            "Leave pooling to the readout parameter."
        )
    return encoder if nodes.shape[1] == out_dim else Resized(encoder, nodes.shape[1], out_dim)


def makes_edge_rows(encoder: str | nn.Module) -> bool:
    """Tell whether an encoder makes a row for each edge, as PyG's layers and GINE do."""
    if isinstance(encoder, str):
        return reads_edge_attr(encoder)
    return any(is_a(each, _PYG_LAYER) or hasattr(each, "edge_dim") for each in encoder.modules())


def reach(layer: nn.Module) -> int:
    """Return over how many hops a layer passes messages."""
    if is_a(layer, "torch_geometric.nn.ChebConv"):
        return len([*layer.get_submodule("lins").children()]) - 1
    if is_a(layer, _PYG_LAYER):
        return getattr(layer, "K", 1)
    return isinstance(layer, Convolution) and not isinstance(layer, NodeLinear)
