"""A user's own PyG module, as an encoder."""

import inspect

from torch import Tensor, nn

from skgcl._tensors import origin_of
from skgcl.data import GraphBatch
from skgcl.nn._base import Encoder


class PyGEncoder(Encoder):
    """Call a module as ``module(x, edge_index)``, in PyG's way.

    It also gets ``edge_weight``, ``edge_attr`` and ``batch`` if its ``forward`` names them. PyG
    needs dense features and a list of just the remaining edges, so this is slower than the
    built-in encoders, and makes the host wait for the device.

    Parameters
    ----------
    module : torch.nn.Module
        Returns a row for each node.
    readout : {"sum", "mean", "max"}, default="sum"
        How a graph's nodes are pooled.
    """

    def __init__(self, module: nn.Module, *, readout: str = "sum") -> None:
        super().__init__(readout)
        if any(getattr(layer, "cached", False) is True for layer in module.modules()):
            raise ValueError(
                f"{type(module).__name__} has a layer with cached=True, which would reuse the "
                "first view's edges for every graph. Build it with cached=False."
            )
        self.module = module

    def forward(self, graph: GraphBatch) -> Tensor:
        """Return a row per node."""
        present = graph.edge_weight > 0
        weights, attributes = graph.edge_weight[present], graph.edge_attr
        if not takes(self.module, "edge_weight") and _is_weighted(graph, weights):
            raise ValueError(
                f"The edges have weights, from the graph or from a diffusion, but "
                f"{type(self.module).__name__} takes no edge_weight. Add that argument to its "
                "forward method, or use a built-in encoder."
            )
        if attributes is not None:
            attributes = attributes[present]
        offered = {"edge_weight": weights, "edge_attr": attributes, "batch": graph.graph_index}
        arguments = {name: value for name, value in offered.items() if takes(self.module, name)}
        return self.module(graph.features, graph.edge_index[:, present], **arguments)


def _is_weighted(graph: GraphBatch, weights: Tensor) -> bool:
    # A sampled edge weighs as much as those that it stands for, which a module can do without.
    if (origin := origin_of(graph)) is not None:
        return not origin.has_unit_weights()
    return bool((weights != 1).any())


def takes(module: nn.Module, argument: str) -> bool:
    """Tell whether a module reads an argument; PyG's models name some that they then ignore."""
    is_named = argument in inspect.signature(module.forward).parameters
    return is_named and getattr(module, f"supports_{argument}", True)
