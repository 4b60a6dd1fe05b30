"""The graphs behind the committed files, which every later version has to open.

`python -m tests.graph_files.cases` writes the files that are missing, and never replaces any.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from skgcl import Graph, save
from skgcl._storage import GRAPH_FILE
from tests.helpers import ring
from tests.model_files.cases import mixed, numbers
from tests.released import inputs

FOLDER = Path(__file__).parent


def orders(size):
    ids = np.arange(size)
    days = pd.date_range("2024-03-20", periods=size, tz="Europe/Berlin")
    columns = {"day": days, "price": ids**2 % 7 + 0.5, "shop": "main"}
    return pd.DataFrame({"customer": ids % 5, "product": [f"p{n}" for n in ids // 2]} | columns)


def shop(size):
    customers = {"customer": range(5), "town": [*"abcab"], "left": pd.array([1, 0, None, 1, 0])}
    options = {"bipartite": True, "time": "day", "label": ["left"], "edge_attr": ["price", "shop"]}
    return Graph.from_pandas(orders(size), pd.DataFrame(customers), **options)


def friendships(size):
    return pd.DataFrame({"source": [0, 1, 2, 3, 2, 0][:size], "target": [1, 0, 1, 2, 3, 1][:size]})


CASES = {
    "arrays": lambda: Graph(ring(6), numbers(6, 2), edge_attr=numbers(6, 1), labels=[*"aabbcc"]),
    "tuples": lambda: Graph(ring(3), node_ids=[(0, "a"), 1.5, "x"], directed=True),
    "sparse": lambda: inputs.bags(12),
    "codes": lambda: inputs.codes(12),
    "mixed-columns": lambda: mixed(12),
    "text": lambda: inputs.notes(18),
    "types": lambda: inputs.shop(12),
    "events": lambda: inputs.events(12),
    "held-out": lambda: inputs.held_out(12).graph,
    "shop": lambda: shop(12),
    "past": lambda: shop(12).as_of("2024-03-25"),
    "friends": lambda: Graph.from_pandas(friendships(4)),
}

if __name__ == "__main__":
    (folder := FOLDER / f"format-{GRAPH_FILE.format}").mkdir(exist_ok=True)
    for name, make in CASES.items():
        if not (path := folder / f"{name}.safetensors").exists():
            save(make(), path)
