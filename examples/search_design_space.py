"""Search augmentation, mode, objective and mining on Cora, with GridSearchCV.

python examples/search_design_space.py --data-home DIR
"""

import argparse

import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from skgcl import GCL
from skgcl.datasets import load_dataset
from skgcl.evaluation import random_split, valid_grid

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("--data-home", help="by default $SKGCL_DATA, or a cache folder")
parser.add_argument("--max-epochs", type=int, default=50)
arguments = parser.parse_args()

cora = load_dataset("Cora", arguments.data_home)
X, y = cora.X, cora.y
train, valid, test = random_split(X)[0]
labelled = [*train, *valid]

gcl = GCL(n_components=128, max_epochs=arguments.max_epochs, random_state=0)
pipe = make_pipeline(gcl, LogisticRegression())
grid = {
    "gcl__augmentation": ["ER(0.5)+FM(0.4)", "PPR+ND(0.1)"],
    "gcl__mode": ["local-local", "global-local", "global-global"],
    "gcl__objective": ["infonce", "jsd", "barlow-twins"],
    "gcl__mining": [None, "debiased"],
}
# Of the 36 cells, 18 make sense on one graph. Each is trained once, and reused for every fold.
search = GridSearchCV(pipe, valid_grid(pipe, grid, X), cv=5).fit(X[labelled], y[labelled])

results = pd.DataFrame(search.cv_results_["params"]).fillna("none")
results["accuracy"] = search.cv_results_["mean_test_score"]
print(results.sort_values("accuracy", ascending=False).to_string(index=False, float_format="%.3f"))
print(f"\nThe best, on the test nodes: {search.score(X[test], y[test]):.3f}")
