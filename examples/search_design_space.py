"""Search augmentation, mode, objective and mining together, with GridSearchCV.

It takes a few hundred handwritten digits, or a benchmark:

python examples/search_design_space.py --dataset Cora --dimensions 128 --max-epochs 50
"""

import argparse

import pandas as pd
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from skgcl import GCL
from skgcl.datasets import load_dataset
from skgcl.evaluation import random_split, valid_grid
from skgcl.preprocessing import KNNGraph

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("--dataset", help="a node benchmark, from $SKGCL_DATA or else downloaded")
parser.add_argument("--dimensions", type=int, default=32)
parser.add_argument("--max-epochs", type=int, default=10)
arguments = parser.parse_args()

if arguments.dataset:
    benchmark = load_dataset(arguments.dataset)
    X, y = benchmark.X, benchmark.y
else:
    pixels, y = load_digits(return_X_y=True)
    X, y = KNNGraph().fit_transform(pixels[:500]), y[:500]
train, valid, test = random_split(X)[0]
labelled = [*train, *valid]

gcl = GCL(n_components=arguments.dimensions, max_epochs=arguments.max_epochs, random_state=0)
pipe = make_pipeline(gcl, LogisticRegression())
grid = {
    "gcl__augmentation": ["ER(0.5)+FM(0.4)", "PPR+ND(0.1)"],
    "gcl__mode": ["local-local", "global-local", "global-global"],
    "gcl__objective": ["infonce", "jsd", "barlow-twins"],
    "gcl__mining": [None, "debiased"],
}
# Of the 36 cells, 18 make sense on one graph. Each is trained once, and reused for every fold.
search = GridSearchCV(pipe, valid_grid(pipe, grid, X), cv=3).fit(X[labelled], y[labelled])

results = pd.DataFrame(search.cv_results_["params"]).fillna("none")
results["accuracy"] = search.cv_results_["mean_test_score"]
print(results.sort_values("accuracy", ascending=False).to_string(index=False, float_format="%.3f"))
print(f"\nThe best, on the test nodes: {search.score(X[test], y[test]):.3f}")
