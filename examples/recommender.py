"""Recommend products to a shop's customers, and to one who arrives after the fit."""

import numpy as np
import pandas as pd

from skgcl import GCL, Graph, LinkPredictor
from skgcl.evaluation import link_evaluation, split_edges

# Generated orders. Each customer keeps to one of ten departments, and to its best sellers.
rng = np.random.default_rng(0)
customers = rng.integers(500, size=5000)
products = 100 * (customers % 10) + rng.geometric(0.06, size=5000) % 100
orders = pd.DataFrame({"customer": customers, "product": products, "day": rng.random(5000) * 365})
orders = orders.drop_duplicates(["customer", "product"])


def read(orders: pd.DataFrame) -> Graph:
    return Graph.from_pandas(orders, bipartite=True, time="day")


model = LinkPredictor(GCL(n_components=32, max_epochs=30), max_epochs=5, random_state=0)
print(link_evaluation(model, split_edges(read(orders), by="time", valid_size=0), k=10).round(3))

model.fit(read(orders))
first_order = pd.DataFrame({"customer": 500, "product": [301, 305], "day": 365})
newcomer = read(pd.concat([orders, first_order])).nodes.of_type("customer").loc[[500]]
print(model.recommend(newcomer, k=3))
