"""Find missing links, with the test edges held out of the graph that the model sees."""

import networkx as nx
import numpy as np
from sklearn.model_selection import GridSearchCV

from skgcl import GCL, Graph, LinkPredictor
from skgcl.evaluation import link_evaluation, split_edges

# Generated people, linked if their tastes are close. The features are noisy views of the tastes.
rng = np.random.default_rng(0)
tastes = rng.uniform(-1, 1, size=(500, 4))
network = nx.random_geometric_graph(500, 0.5, pos=dict(enumerate(tastes)))
features = tastes @ rng.normal(size=(4, 32)) + rng.normal(scale=3, size=(500, 32))
split = split_edges(Graph(np.transpose(network.edges), features), test_size=0.2, valid_size=0.1)

# A fit takes only the graph that the pairs carry. The pairs themselves score it.
model = LinkPredictor(GCL(n_components=32, max_epochs=30), max_epochs=5, random_state=0)
search = GridSearchCV(model, {"estimator__n_hops": [1, 3]}, cv=2).fit(split.X_valid, split.y_valid)
print(link_evaluation(search.best_estimator_, split).round(3))
