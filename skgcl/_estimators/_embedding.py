"""Running a trained encoder on clean graphs."""

import copy

import numpy as np
import torch

from skgcl.data import GraphBatch, GraphLoader
from skgcl.nn import Encoder

_GRAPHS_PER_BATCH = 256


@torch.no_grad()
def embed(encoder: Encoder, graphs: GraphBatch, per_graph: bool) -> np.ndarray:
    """Return a row for each graph or each node, computed in evaluation mode."""
    # A copy, so that concurrent calls and the user's own changes of mode do not interfere.
    encoder = copy.deepcopy(encoder).to(graphs.device, graphs.edge_weight.dtype).eval()
    if not per_graph:
        return encoder(graphs).cpu().numpy()
    batches = GraphLoader(graphs, _GRAPHS_PER_BATCH, shuffle=False)
    return torch.cat([encoder.embed_graphs(batch) for batch in batches]).cpu().numpy()
