"""What every encoder is: a graph in, a row per node out."""

from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from skgcl._part import check_count
from skgcl.data import GraphBatch
from skgcl.data._batch import check_batch
from skgcl.nn._layers import Projection, make_activation, make_norm
from skgcl.nn._readout import Readout

# Narrower layers would starve the ones above them. Model files rely on this value.
_MIN_DEFAULT_WIDTH = 32


class Encoder(nn.Module):
    """The base of all encoders: :meth:`forward` embeds nodes, and a readout pools them.

    Parameters
    ----------
    readout : {"sum", "mean", "max"}, default="sum"
        How a graph's nodes are pooled.
    """

    def __init__(self, readout: str = "sum") -> None:
        super().__init__()
        self.readout = Readout(readout)

    def forward(self, graph: GraphBatch) -> Tensor:
        """Return a row per node."""
        raise NotImplementedError(f"{type(self).__name__} must define forward(graph).")

    def embed_graphs(self, graph: GraphBatch) -> Tensor:
        """Return a row per graph."""
        return self.readout(self(graph), graph)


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
        widths = _layer_widths(out_dim, hidden_dim, n_layers, concatenate)
        check_count("in_dim", in_dim)
        self._arguments: dict[str, Any] = {  # What a model file rebuilds this from.
            "in_dim": in_dim,
            "out_dim": out_dim,
            "hidden_dim": hidden_dim,
            "n_layers": n_layers,
            "activation": activation,
            "norm": norm,
            "readout": readout,
            "concatenate": concatenate,
            "linear_output": linear_output,
        }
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
        check_batch(graph, self)
        if graph.n_features != self.in_dim:
            raise ValueError(
                f"The graph has {graph.n_features} features, but this {type(self).__name__} was "
                f"built with in_dim={self.in_dim}."
            )
        outputs: list[Tensor] = []
        for convolution, finish in zip(self.convolutions, self.finishes, strict=True):
            below = outputs[-1] if outputs else self.input(graph._features)
            outputs.append(finish(convolution(below, graph)))
        return self.output(torch.cat(outputs, dim=1)) if self.concatenate else outputs[-1]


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
