"""Heads that stand between an encoder and its objective."""

from torch import Tensor, nn

from skgcl._utils.part import check_count
from skgcl.nn._layers import Linear, arguments_of, make_activation, make_norm


class MLPHead(nn.Module):
    """A projector or predictor: linear layers with a norm and an activation between them.

    Parameters
    ----------
    width : int
        The width of input and output.
    hidden_dim : int, optional
        The width in between, by default `width`.
    n_layers : int, default=2
        The number of linear layers.
    activation : str, default="relu"
        As for :class:`GCN`.
    norm : {"batch", "layer", None}, default=None
        The normalisation before each activation.
    residual : bool, default=False
        Whether a linear map of the input is added to the output.
    """

    def __init__(
        self,
        width: int,
        *,
        hidden_dim: int | None = None,
        n_layers: int = 2,
        activation: str = "relu",
        norm: str | None = None,
        residual: bool = False,
    ) -> None:
        super().__init__()
        check_count("n_layers", n_layers)
        hidden_dim = width if hidden_dim is None else hidden_dim
        self._arguments = arguments_of(locals())
        self.layers = nn.Sequential()
        in_dim = width
        for _ in range(n_layers - 1):
            # Batch norm subtracts the mean, and any bias with it.
            self.layers.append(Linear(in_dim, hidden_dim, bias=norm != "batch"))
            self.layers.append(make_norm(norm, hidden_dim))
            self.layers.append(make_activation(activation))
            in_dim = hidden_dim
        self.layers.append(Linear(in_dim, width))
        self.shortcut = Linear(width, width) if residual else None

    def forward(self, inputs: Tensor) -> Tensor:
        """Map (n_samples, width) to the same shape."""
        outputs = self.layers(inputs)
        return outputs if self.shortcut is None else outputs + self.shortcut(inputs)
