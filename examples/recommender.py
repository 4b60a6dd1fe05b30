"""Go from a shop's orders to a tested, stored and served recommender."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import skgcl
from skgcl import GCL, Graph, LinkPredictor
from skgcl.evaluation import link_evaluation

# Generated orders. Every two months a customer moves on to another room, and to its best sellers.
rng, rooms = np.random.default_rng(0), ["garden", "kitchen", "office", "nursery", "cellar"]
customers, days = rng.integers(300, size=9000), rng.integers(300, size=9000)
room = rng.integers(len(rooms), size=(300, 6))[customers, (days + customers % 60) // 60]
orders = pd.DataFrame(
    {"customer": customers, "product": 100 * room + rng.geometric(0.06, 9000) % 80}
)
orders["date"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D")
products = pd.DataFrame({"product": [100 * r + n for r in range(len(rooms)) for n in range(80)]})
products["title"] = [f"a thing for the {rooms[each // 100]}" for each in products["product"]]
graph = Graph.from_pandas(orders, {"product": products}, bipartite=True, time="date", text="title")

# Test on the last three weeks, repeats included.
model = LinkPredictor(GCL(n_components=32, max_epochs=10), max_epochs=3, random_state=0)
later = orders[orders["date"] >= "2024-10-06"]
bought = graph.pairs(later["customer"], later["product"]).as_of("2024-10-06")
print(link_evaluation(model, bought, k=10, exclude_known=False)["recall@10"].round(3).to_string())

with TemporaryDirectory() as folder:
    skgcl.save(model.fit(graph), Path(folder, "model.skgcl"))
    skgcl.save(graph, Path(folder, "graph.skgcl"))
    model, graph = (skgcl.load(Path(folder, f"{name}.skgcl")) for name in ("model", "graph"))

# The next day brings a new customer and a new product, and needs no new fit.
graph = graph.extend(
    pd.DataFrame({"customer": 300, "product": [301, 305], "date": pd.Timestamp("2024-10-27")}),
    nodes={"product": pd.DataFrame({"product": [199], "title": "a new thing for the kitchen"})},
)
shelf, in_stock = graph.nodes.of_type("product"), products["product"][::2]
print(model.recommend(graph.nodes.of_type("customer").loc[[300]], k=3, candidates=in_stock))
print(model.recommend_for(shelf.loc[[2, 7]], k=3))
print(model.similar(shelf.loc[[199]], k=3))
