"""GRACE in a plain torch loop, from the public parts."""

import torch
from sklearn.datasets import load_digits

from skgcl.augment import Views
from skgcl.contrast import DualBranchContrast
from skgcl.data import GraphBatch
from skgcl.evaluation import linear_evaluation
from skgcl.nn import GCN, MLPHead
from skgcl.objectives import InfoNCELoss
from skgcl.preprocessing import KNNGraph

torch.manual_seed(0)
pixels, y = load_digits(return_X_y=True)
nodes = KNNGraph().fit_transform(pixels / 16)
graph = GraphBatch.from_graphs(nodes.graph)

views = Views("ER(0.2)+FM(0.3)", "ER(0.4)+FM(0.4)")
encoder = GCN(graph.n_features, 64, hidden_dim=128)
objective = InfoNCELoss(tau=0.4, intra_view=True)
model = DualBranchContrast(encoder, objective, node_head=MLPHead(64, activation="elu"))
optimizer = torch.optim.Adam(model.parameters(), lr=1e-3, weight_decay=1e-5)

for _ in range(50):
    optimizer.zero_grad()
    model(*views(graph)).backward()
    optimizer.step()

with torch.no_grad():
    embedding = encoder.eval()(graph)[nodes.positions.tolist()]
print(linear_evaluation(embedding, y).round(3))
