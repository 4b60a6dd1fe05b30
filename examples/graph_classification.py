"""Classify whole graphs, by which of three random models made each one."""

import networkx as nx
import numpy as np

from skgcl import GCL, Graphs
from skgcl.evaluation import linear_evaluation, random_split


def make_graph(model: int, n_nodes: int, seed: int) -> nx.Graph:
    """Give every model about two edges for each node, so that size tells nothing."""
    if model == 0:
        return nx.gnm_random_graph(n_nodes, 2 * n_nodes, seed=seed)
    if model == 1:
        return nx.watts_strogatz_graph(n_nodes, 4, 0.8, seed=seed)
    return nx.barabasi_albert_graph(n_nodes, 2, seed=seed)


y = np.arange(240) % 3
sizes = np.random.default_rng(0).integers(12, 30, len(y)).tolist()
# The graphs have no features, so the estimator derives some from the degrees.
graphs = Graphs([make_graph(y[row], size, seed=row) for row, size in enumerate(sizes)])

model = GCL(n_components=48, max_epochs=10, random_state=0)
splits = random_split(graphs, 3, train_size=0.3, test_size=0.5)
print(linear_evaluation(model, graphs, y, splits=splits, metrics="accuracy").round(3))
