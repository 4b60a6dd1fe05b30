"""Running a trained encoder on clean graphs."""

import copy

import numpy as np
import torch

from skgcl.data import GraphBatch, GraphLoader
from skgcl.data._host import HostGraph
from skgcl.nn import Encoder

_GRAPHS_PER_BATCH = 256


@torch.no_grad()
def embed_graphs(encoder: Encoder, graphs: GraphBatch) -> np.ndarray:
    """Return a row for each graph."""
    encoder = _for_inference(encoder, graphs.device, graphs.edge_weight.dtype)
    batches = GraphLoader(graphs, _GRAPHS_PER_BATCH, shuffle=False)
    return torch.cat([encoder.embed_graphs(batch) for batch in batches]).cpu().numpy()


@torch.no_grad()
def embed_nodes(
    encoder: Encoder, graph: HostGraph, nodes: np.ndarray, piece_size: int | None
) -> np.ndarray:
    """Return a row for each of these nodes, from the whole graph at once or from pieces."""
    encoder = _for_inference(encoder, graph.device, graph.dtype)
    if piece_size is None:
        return encoder(graph.whole()).cpu().numpy()[nodes]
    distinct, places = np.unique(nodes, return_inverse=True)
    rows = encoder._embed_in_pieces(graph, distinct, piece_size)
    return rows if np.array_equal(distinct, nodes) else rows[places]


def _for_inference(encoder: Encoder, device: torch.device, dtype: torch.dtype) -> Encoder:
    # A copy, so that concurrent calls and the user's own changes of mode do not interfere.
    return copy.deepcopy(encoder).to(device, dtype).eval()
