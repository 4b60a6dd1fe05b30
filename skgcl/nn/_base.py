"""What every encoder is: a graph in, a row per node out."""

from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from skgcl._graph import as_packed
from skgcl._tensors import (
    Features,
    HostGraph,
    Step,
    check_batch,
    count_seeds,
    features_of,
    has_one_hot_columns,
    hop_sizes_of,
    source_of,
)
from skgcl._utils.part import check_count, is_built_in
from skgcl.data import GraphBatch
from skgcl.nn._chosen import finish_chosen
from skgcl.nn._layers import (
    Hookable,
    Projection,
    arguments_of,
    first_rows,
    is_as_built,
    make_activation,
    make_norm,
)
from skgcl.nn._readout import Readout

# Narrower layers would starve the ones above them. Model files rely on this value.
_MIN_DEFAULT_WIDTH = 32


@dataclass(frozen=True, eq=False)
class Carried:
    """Holds an encoding, which copies of an encoder share."""

    encoding: Any

    def __deepcopy__(self, memo: dict[int, Any]) -> "Carried":
        return self


class Encoder(Hookable):
    """The base of all encoders: :meth:`forward` embeds nodes, and a readout pools them.

    Parameters
    ----------
    readout : {"sum", "mean", "max"}, default="sum"
        How a graph's nodes are pooled.
    """

    # What an estimator has learnt of the columns that these weights are for.
    _carried: "Carried | None" = None

    def __init__(self, readout: str = "sum") -> None:
        super().__init__()
        self.readout = Readout(readout)

    def forward(self, graph: GraphBatch) -> Tensor:
        """Return a row per node."""
        raise NotImplementedError(f"{type(self).__name__} must define forward(graph).")

    def __call__(self, graph: GraphBatch) -> Tensor:
        """Return a row per node. An estimator's ``encoder_`` also encodes raw graphs."""
        return super().__call__(self._encoded(graph))

    def embed_graphs(self, graph: GraphBatch) -> Tensor:
        """Return a row per graph."""
        graph = self._encoded(graph)
        return self.readout(self(graph), graph)

    def _encoded(self, graph: Any) -> GraphBatch:
        if self._carried is None:
            return graph
        encoding, weights = self._carried.encoding, next(self.parameters(), torch.empty(0))
        if not isinstance(graph, GraphBatch):
            packed = as_packed(graph)
        # A batch's own one-hot columns are not those of the fit. Its numbers are taken as scaled.
        elif (source := source_of(graph)) is None:
            return graph
        elif has_one_hot_columns(graph) or graph.n_features != encoding.width:
            packed = source
        else:
            return graph
        encoding.check(packed.graph, "the encoder")
        return encoding.to_device(packed, weights.device, weights.dtype)

    def _embed_seeds(self, graph: GraphBatch, chosen: Tensor | None = None) -> Tensor:
        """Return a row for each seed of a sampled neighbourhood or each node, or for some."""
        rows = first_rows(self(graph), count_seeds(graph))
        return rows if chosen is None else rows.index_select(0, chosen)

    def _embed_in_pieces(self, graph: HostGraph, nodes: np.ndarray, piece_size: int) -> np.ndarray:
        """Return the exact rows of sorted, distinct nodes. An unknown network needs all others."""
        return self(graph.whole()).cpu().numpy()[nodes]


_STACK_PARAMETERS = """
    Parameters
    ----------
    in_dim : int
        The number of node features.
    out_dim : int
        The width of the embedding.
    hidden_dim : int, optional
        The width of the inner layers. By default `out_dim`, or with `concatenate` an equal share
        of it, and at least 32.
    n_layers : int, default=2
        The number of convolutions.
    activation : str, default="relu"
        One of "relu", "prelu", "rrelu", "leaky_relu", "elu", "gelu", "silu", "tanh", "identity".
    norm : {"batch", "layer", None}, default=None
        The normalisation in each layer.
    readout : {"sum", "mean", "max"}, default="sum"
        How a graph's nodes are pooled.
    concatenate : bool, default=False
        Whether the embedding is all layers' outputs side by side, instead of the last one's. If
        their widths do not add up to `out_dim`, a linear map follows.
    linear_output : bool, default=False
        Whether the last layer goes without norm and activation.
    """


class LayerStack(Encoder):
    """Convolutions, each followed by a norm and an activation."""

    _norm_first: ClassVar[bool] = True
    _embeds_input: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.__doc__ = (cls.__doc__ or "").replace("\n    {parameters}\n", _STACK_PARAMETERS)

    def __init__(
        self,
        in_dim: int,
        out_dim: int,
        *,
        hidden_dim: int | None = None,
        n_layers: int = 2,
        activation: str = "relu",
        norm: str | None = None,
        readout: str = "sum",
        concatenate: bool = False,
        linear_output: bool = False,
    ) -> None:
        super().__init__(readout)
        self._arguments = arguments_of(locals())
        widths = _layer_widths(out_dim, hidden_dim, n_layers, concatenate)
        check_count("in_dim", in_dim)
        self.in_dim = in_dim
        self.concatenate = concatenate
        self.input = Projection(in_dim, widths[0]) if self._embeds_input else nn.Identity()
        first_dim = widths[0] if self._embeds_input else in_dim
        self.convolutions = nn.ModuleList()
        self.finishes = nn.ModuleList()
        for below, width in zip([first_dim, *widths], widths, strict=False):
            self.convolutions.append(self._convolution(below, width, activation))
            steps = [make_norm(norm, width), make_activation(activation)]
            self.finishes.append(nn.Sequential(*(steps if self._norm_first else steps[::-1])))
        if linear_output:
            self.finishes[-1] = nn.Identity()
        needs_map = concatenate and sum(widths) != out_dim
        self.output = nn.Linear(sum(widths), out_dim) if needs_map else nn.Identity()

    def _convolution(self, in_dim: int, out_dim: int, activation: str) -> nn.Module:
        raise NotImplementedError

    def forward(self, graph: GraphBatch) -> Tensor:
        """Return a row per node, of width `out_dim`."""
        graph = self._checked(graph)
        return self._run(graph, (graph.n_nodes,))

    def embed_graphs(self, graph: GraphBatch) -> Tensor:
        """Return a row per graph."""
        is_joined_last = self.concatenate and isinstance(self.output, nn.Identity)
        if not (is_joined_last and is_as_built(self) and is_as_built(self.readout)):
            return super().embed_graphs(graph)
        # Pooling each layer on its own spares two copies of all nodes' rows.
        graph = self._checked(self._encoded(graph))
        nodes: Any = features_of(graph)
        pooled = []
        for depth in range(len(self.finishes)):
            nodes = self._layer(depth, nodes, graph, graph.n_nodes)
            pooled.append(self.readout(nodes, graph))
        return torch.cat(pooled, dim=1)

    def _checked(self, graph: GraphBatch) -> GraphBatch:
        check_batch(graph, self)
        if graph.n_features != self.in_dim:
            raise ValueError(
                f"The graph has {graph.n_features} features, but this {type(self).__name__} was "
                f"built with in_dim={self.in_dim}."
            )
        return graph

    def _embed_seeds(self, graph: GraphBatch, chosen: Tensor | None = None) -> Tensor:
        if not is_built_in(self):
            return super()._embed_seeds(graph, chosen)
        if (hop_sizes := hop_sizes_of(graph)) is not None:
            return self._run(graph, hop_sizes, chosen)
        if chosen is None or not is_as_built(self):
            return super()._embed_seeds(graph, chosen)
        return self._run(self._checked(self._encoded(graph)), (graph.n_nodes,), chosen)

    def _embed_in_pieces(self, graph: HostGraph, nodes: np.ndarray, piece_size: int) -> np.ndarray:
        if not is_built_in(self):
            return super()._embed_in_pieces(graph, nodes, piece_size)
        stacks = list(accumulate(self._steps(depth, graph) for depth in range(len(self.finishes))))
        if not self.concatenate:
            return graph.by_layers(stacks[-1], nodes, piece_size)
        parts = [graph.by_layers(steps, nodes, piece_size) for steps in stacks]
        return graph.map_rows(self.output, np.hstack(parts), piece_size)

    def _steps(self, depth: int, graph: HostGraph) -> list[Step]:
        """Return a layer in the form that runs piece by piece."""
        return [(partial(self._layer, depth), 1)]

    def _run(
        self, graph: GraphBatch, hop_sizes: tuple[int, ...], chosen: Tensor | None = None
    ) -> Tensor:
        """Run the layers, each for the nodes that are as few hops out as there are layers left."""
        nodes: Any = features_of(graph)
        outputs = []
        for depth, n_above in enumerate(reversed(range(len(self.finishes)))):
            n_rows = hop_sizes[min(n_above, len(hop_sizes) - 1)]
            wanted = None if n_above or self.concatenate else chosen
            nodes = self._layer(depth, nodes, graph, n_rows, wanted)
            if self.concatenate:
                outputs.append(first_rows(nodes, hop_sizes[0]))
        if not self.concatenate:
            return nodes
        rows = torch.cat(outputs, dim=1)
        return self.output(rows if chosen is None else rows.index_select(0, chosen))

    def _layer(
        self,
        depth: int,
        nodes: Tensor | Features,
        graph: GraphBatch,
        n_rows: int,
        chosen: Tensor | None = None,
    ) -> Tensor:
        if depth == 0:
            nodes = self.input(nodes)
        elif isinstance(nodes, Features):  # The layer below was run on its own.
            nodes = nodes.to_dense()
        rows, finish = self.convolutions[depth](nodes, graph, n_rows), self.finishes[depth]
        rows = finish(rows) if chosen is None else finish_chosen(finish, rows, chosen)
        if rows.requires_grad and self.concatenate:
            # Batch norm's backward pass is several times slower on a slice of a wider gradient.
            rows.register_hook(lambda gradient: None if gradient is None else gradient.contiguous())
        return rows


def _layer_widths(
    out_dim: int, hidden_dim: int | None, n_layers: int, concatenate: bool
) -> list[int]:
    check_count("out_dim", out_dim)
    check_count("n_layers", n_layers)
    if hidden_dim is not None:
        check_count("hidden_dim", hidden_dim)
    if not concatenate:
        return [hidden_dim or max(out_dim, _MIN_DEFAULT_WIDTH)] * (n_layers - 1) + [out_dim]
    if hidden_dim is not None:
        return [hidden_dim] * n_layers
    share, remainder = divmod(out_dim, n_layers)
    return [max(share + (layer < remainder), _MIN_DEFAULT_WIDTH) for layer in range(n_layers)]
