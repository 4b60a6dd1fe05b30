"""k-means on the embedding, tuned without labels, beside Louvain.

python examples/benchmarks/clusters.py Cora CiteSeer --data-home DIR
"""

import argparse

import networkx as nx
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import normalized_mutual_info_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from skgcl import GCL
from skgcl.datasets import load_dataset
from skgcl.evaluation import modularity_scorer

GRID = {"gcl__n_hops": [0, 3, 8], "gcl__augmentation": ["ER(0.6)+FM(0.3)", "ER(0.05)"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("datasets", nargs="+", help="names that load_dataset knows")
    parser.add_argument("--data-home", help="by default $SKGCL_DATA, or a cache folder")
    arguments = parser.parse_args()
    for name in arguments.datasets:
        data = load_dataset(name, arguments.data_home)
        pipe = make_pipeline(
            GCL(random_state=0), KMeans(len(set(data.y)), n_init=10, random_state=0)
        )
        parts = nx.community.louvain_communities(nx.Graph(data.X.graph.adjacency), seed=0)
        search = GridSearchCV(pipe, GRID, scoring=modularity_scorer, cv=2).fit(data.X)
        for method, clusters in {
            "Louvain": pd.Series(
                {node: n for n, part in enumerate(parts) for node in part}
            ).sort_index(),
            "default": pipe.fit_predict(data.X),
            "tuned": search.predict(data.X),
        }.items():
            print(f"{name}, {method}: NMI {normalized_mutual_info_score(data.y, clusters):.3f}")


if __name__ == "__main__":
    main()
