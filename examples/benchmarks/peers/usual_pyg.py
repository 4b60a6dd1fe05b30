"""What PyG's users train for labels and for links: two GCN layers, for 200 epochs of Adam."""

import numpy as np
import scipy.sparse as sp
import torch
from torch.nn import functional as F
from torch_geometric.nn import GAE, GCN

from skgcl import Graph

N_EPOCHS, WIDTH, LEARNING_RATE = 200, 64, 0.01


def tensors(graph: Graph) -> tuple[torch.Tensor, torch.Tensor]:
    torch.manual_seed(0)
    features = graph.features.toarray() if sp.issparse(graph.features) else graph.features
    return torch.tensor(features), torch.tensor(graph.edge_index, dtype=torch.int64)


def gcn(graph: Graph, train: np.ndarray, y: np.ndarray, test: np.ndarray) -> np.ndarray:
    (x, edges), labels = tensors(graph), torch.tensor(y, dtype=torch.int64)
    model = GCN(x.shape[1], WIDTH, 2, int(y.max()) + 1, dropout=0.5, cached=True)
    optimizer = torch.optim.Adam(model.parameters(), LEARNING_RATE, weight_decay=5e-4)
    for _ in range(N_EPOCHS):
        optimizer.zero_grad()
        F.cross_entropy(model(x, edges)[train], labels).backward()
        optimizer.step()
    return model.eval()(x, edges)[test].argmax(dim=1).numpy()


def autoencoder(graph: Graph, pairs: np.ndarray) -> np.ndarray:
    x, edges = tensors(graph)
    model = GAE(GCN(x.shape[1], WIDTH, 2, WIDTH // 2, cached=True))
    optimizer = torch.optim.Adam(model.parameters(), LEARNING_RATE)
    once = edges[:, edges[0] < edges[1]]
    for _ in range(N_EPOCHS):
        optimizer.zero_grad()
        # Plain random pairs, since PyG's own sampler would take most of the time.
        others = torch.randint_like(once, len(x))
        model.recon_loss(model.encode(x, edges), once, others).backward()
        optimizer.step()
    with torch.no_grad():
        return model.decode(model.encode(x, edges), torch.tensor(pairs), sigmoid=False).numpy()
