"""Embed and classify nodes that arrive after training, with a saved model and no second fit."""

from pathlib import Path
from tempfile import TemporaryDirectory

import networkx as nx
import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split

from skgcl import GCL, FeaturePropagation, Graph, load

# Three generated communities of 200, with noisy features.
rng = np.random.default_rng(0)
network = nx.planted_partition_graph(3, 200, p_in=0.04, p_out=0.006, seed=0)
y = np.repeat(np.arange(3), 200)
features = rng.normal(size=(3, 32))[y] + rng.normal(scale=4, size=(600, 32))
nx.set_node_attributes(network, dict(enumerate(features)), "x")
old, new = train_test_split(list(network), test_size=150, random_state=0)

# Today's graph has neither the new nodes nor their edges.
today = Graph.from_networkx(network.subgraph(old), features="x").nodes.loc[old]
# Later, a new node brings its features and its edges, to old nodes and to other new ones.
arrivals = Graph.from_networkx(network, features="x").nodes.loc[new]

embedders = {
    "raw features": FeaturePropagation(n_hops=0),
    "FeaturePropagation": FeaturePropagation(),
    "GCL": GCL(n_components=32, random_state=0),
}
print(f"Accuracy on {len(arrivals)} nodes that no fit has seen")
with TemporaryDirectory() as folder:
    path = Path(folder, "model.safetensors")
    for name, embedder in embedders.items():
        classifier = LogisticRegression().fit(embedder.fit_transform(today), y[old])
        embedder.save(path)
        print(f"{name:20}{classifier.score(load(path).transform(arrivals), y[new]):.3f}")
