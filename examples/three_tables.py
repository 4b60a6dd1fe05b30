"""From a shop's three tables to a tuned and stored model of its customers."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline

import skgcl
from skgcl import GCL, Graph

# Generated. Gardeners mostly buy garden things, and only a product's title says what it is.
rng = np.random.default_rng(0)
is_gardener = rng.random(400) < 0.5
words = np.array([["pan", "whisk", "steel", "oven"], ["rake", "seeds", "steel", "hose"]])
titles = [f"{' '.join(rng.choice(words[number % 2], 2))} no. {number}" for number in range(600)]
products = pd.DataFrame({"product": range(600), "title": titles})
buyers = rng.integers(400, size=2400)
is_for_garden = is_gardener[buyers] ^ (rng.random(2400) < 0.15)
orders = pd.DataFrame(
    {"customer": buyers, "product": 2 * rng.integers(300, size=2400) + is_for_garden}
)
customers = pd.DataFrame({"customer": range(400), "age": rng.integers(18, 80, 400)})


def read(orders: pd.DataFrame) -> Graph:
    nodes = {"customer": customers, "product": products}
    return Graph.from_tables({("customer", "buys", "product"): orders}, nodes, text="title")


X = read(orders).nodes.of_type("customer")
X_train, X_test, y_train, y_test = train_test_split(X, is_gardener, train_size=60, random_state=0)
pipe = make_pipeline(GCL(n_components=32, max_epochs=20, random_state=0), LogisticRegression())
search = GridSearchCV(pipe, {"gcl__n_hops": [0, 2, 6]}, cv=3).fit(X_train, y_train)
print(f"accuracy  {search.score(X_test, y_test):.3f}")

with tempfile.TemporaryDirectory() as folder:
    search.best_estimator_["gcl"].save(path := Path(folder, "shop.safetensors"))
    model = skgcl.load(path)

tomorrow = read(pd.concat([orders, pd.DataFrame({"customer": [7], "product": [11]})]))
print("customer 7 tomorrow:", model.transform(tomorrow.nodes.of_type("customer").loc[[7]])[0, :3])
