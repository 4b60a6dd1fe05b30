"""What warm_start keeps and costs, after a graph has grown by a twentieth.

    python examples/benchmarks/growth.py Cora PubMed --data-home DIR

Accuracy is that of LogisticRegression() on a tenth of the nodes, as a mean over ten random splits.
"""

import argparse
import time

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import ShuffleSplit, cross_val_score
from sklearn.preprocessing import normalize

from skgcl import GCL, Graph
from skgcl.datasets import load_dataset


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("datasets", nargs="+", help="NAME, or NAME:edges to drop its features")
    parser.add_argument("--data-home", help="by default $SKGCL_DATA, or a cache folder")
    arguments = parser.parse_args()
    GCL(max_epochs=1).fit(Graph([[0, 1], [1, 2]]))  # The first fit imports the trainer.
    for name in arguments.datasets:
        data = load_dataset(name.removesuffix(":edges"), arguments.data_home)
        whole, order = data.X.graph, np.random.default_rng(0).permutation(len(data.y))

        def state(nodes: np.ndarray, name: str = name, whole: Graph = whole) -> Graph:
            features = None if name.endswith(":edges") else whole.features[nodes]
            return Graph.from_scipy(whole.adjacency[nodes][:, nodes], features)

        warm = GCL(warm_start=True, random_state=0)
        before = normalize(warm.fit_transform(state(order[: round(len(order) / 1.05)])))
        for label, model in [("fresh", GCL(random_state=0)), ("warm", warm)]:
            later, start = state(order), time.perf_counter()
            model.fit(later)
            seconds, Z = time.perf_counter() - start, model.transform(later)
            cosine = (before * normalize(Z[: len(before)])).sum(axis=1).mean()
            splits = ShuffleSplit(10, train_size=0.1, random_state=0)
            accuracy = cross_val_score(
                LogisticRegression(max_iter=300), Z, data.y[order], cv=splits
            )
            print(f"{name}, {label}: cosine {cosine:.3f}, {seconds:.1f} s, {accuracy.mean():.1%}")


if __name__ == "__main__":
    main()
