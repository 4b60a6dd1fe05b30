"""What skgcl's other packages may use of this one, beyond its public names."""

from typing import Any

import numpy as np
from torch import Tensor, nn

from skgcl._tensors import GraphBatch, HostGraph
from skgcl.nn._base import Carried, Encoder
from skgcl.nn._encoders import ENCODERS
from skgcl.nn._layers import ACTIVATIONS, NORMS, Projection, arguments_of
from skgcl.nn._own import Resized, adopt, makes_edge_rows, reach, reads_edge_attr
from skgcl.nn._readout import READOUTS


def embed_seeds(encoder: Encoder, graph: GraphBatch, chosen: Tensor | None = None) -> Tensor:
    """Return a row for each seed of a sampled neighbourhood or each node, or for some."""
    return encoder._embed_seeds(graph, chosen)


def embed_in_pieces(
    encoder: Encoder, graph: HostGraph, nodes: np.ndarray, piece_size: int
) -> np.ndarray:
    """Return the exact rows of sorted, distinct nodes, in bounded memory."""
    return encoder._embed_in_pieces(graph, nodes, piece_size)


def constructor_arguments(module: nn.Module) -> dict[str, Any]:
    """Return what one of skgcl's modules was built with."""
    return module._arguments  # type: ignore[return-value]


def carry(encoder: Encoder, encoding: Any) -> None:
    """Let an encoder take raw graphs, through the encoding that it was trained with."""
    encoder._carried = Carried(encoding)


def carried_encoding(encoder: object) -> Any:
    """Return the encoding that a value of ``encoder`` brings along, or None."""
    carried = getattr(encoder, "_carried", None)
    return None if carried is None else carried.encoding
