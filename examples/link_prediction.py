"""Predict missing edges, with the test edges held out of the graph that the encoder sees."""

import networkx as nx
import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import normalize

from skgcl import GCL, FeaturePropagation, Graph

# Generated people, linked if their tastes are close. The features are noisy views of the tastes.
rng = np.random.default_rng(0)
tastes = rng.uniform(-1, 1, size=(500, 4))
network = nx.random_geometric_graph(500, 0.55, pos=dict(enumerate(tastes)))
features = tastes @ rng.normal(size=(4, 32)) + rng.normal(scale=3, size=(500, 32))

# networkx lists an undirected edge once, so a held-out edge is gone in both directions.
known, held_out = train_test_split(list(network.edges), test_size=0.3, random_state=0)
graph = Graph(np.transpose(known), features)
unlinked = rng.choice(list(nx.non_edges(network)), len(held_out), replace=False)
first, second = np.vstack([held_out, unlinked]).T
is_edge = np.repeat([True, False], len(held_out))

scores = {"common neighbours": (graph.adjacency @ graph.adjacency)[first, second]}
embedders = {
    "raw features": FeaturePropagation(n_hops=0),
    "FeaturePropagation": FeaturePropagation(),
    "GCL": GCL(n_components=32, random_state=0),
}
for name, embedder in embedders.items():
    Z = normalize(embedder.fit_transform(graph))
    scores[name] = (Z[first] * Z[second]).sum(axis=1)

print(f"ROC-AUC on {len(held_out)} held-out edges and as many unlinked pairs")
for name, score in scores.items():
    print(f"{name:20}{roc_auc_score(is_edge, score):.3f}")
