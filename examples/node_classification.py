"""Classify a graph's nodes from a few labels."""

import networkx as nx
import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline

from skgcl import GCL, FeaturePropagation, Graph

# Four generated communities of 150. The edges and the features each give a weak hint of them.
rng = np.random.default_rng(0)
network = nx.planted_partition_graph(4, 150, p_in=0.04, p_out=0.005, seed=0)
y = np.repeat(np.arange(4), 150)
features = rng.normal(size=(4, 32))[y] + rng.normal(scale=4, size=(600, 32))
graph = Graph.from_scipy(nx.adjacency_matrix(network), features)

# Either part still carries the whole graph, so the encoder sees every edge but no test label.
X_train, X_test, y_train, y_test = train_test_split(
    graph.nodes, y, train_size=40, stratify=y, random_state=0
)

embedders = {
    "raw features": FeaturePropagation(n_hops=0),
    "FeaturePropagation": FeaturePropagation(),
    "GCL": GCL(n_components=32, random_state=0),
}
print(f"Accuracy on {len(X_test)} nodes, from {len(X_train)} labels")
for name, embedder in embedders.items():
    pipe = make_pipeline(embedder, LogisticRegression()).fit(X_train, y_train)
    print(f"{name:20}{pipe.score(X_test, y_test):.3f}")
