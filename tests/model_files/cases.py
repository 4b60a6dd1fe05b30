"""The models behind the committed files, which every later version has to open.

`python -m tests.model_files.cases` writes the files that are missing, and never replaces any.
"""

import warnings
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from scipy.stats import randint
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.pipeline import make_pipeline

from skgcl import (
    GCL,
    GRACE,
    MVGRL,
    FeaturePropagation,
    FineTunedClassifier,
    FineTunedRegressor,
    Graph,
    GraphCL,
    GraphMAE,
    LinkPredictor,
    SpectralFeatures,
    WeisfeilerLehman,
    save,
)
from skgcl._columns._table import Table
from skgcl._storage import MODEL_FILE
from skgcl.augment import Compose, EdgeRemoving, Views
from skgcl.evaluation import ForwardSplit, Splits
from skgcl.mining import Ring
from skgcl.nn import GAT
from skgcl.objectives import InfoNCELoss
from skgcl.preprocessing import SmilesToGraph
from tests.helpers import payments, people, ring, shop_tables

FOLDER = Path(__file__).parent
TINY = {"n_components": 3, "max_epochs": 2, "random_state": 0}


def numbers(n_rows, n_columns):
    return np.sin(np.arange(n_rows * n_columns) ** 2).reshape(n_rows, n_columns)


def mixed(size):
    graph = people(size, cities=["Oslo", "Lima", "Quito"][: size // 6])
    return Graph(ring(size), Table.from_frame(graph.features, numbers(size, 3) > 0, "abc"))


def wheel(size):
    return Graph(np.hstack([ring(size), [[0] * (size // 2), range(size // 2)]]))


def grown(size, features=None):
    """Return a weighted graph that holds the smaller ones, with text as ids."""
    later = np.arange(1, size)
    edges = np.hstack([[later, later // 2], [later, later - 1]])
    weights, ids = 1e6 * np.tile(later, 2) ** 2, [f"n{each}" for each in range(size)]
    return Graph(edges, features, edge_weight=weights, node_ids=ids)


def molecules(size):
    return [
        Graph(
            ring(n),
            np.arange(n) % (2 + n % 3),
            edge_attr=np.arange(n) % 2,
            categorical_features=True,
            categorical_edge_attr=True,
        )
        for n in range(3, size)
    ]


def drugs(size):
    pytest.importorskip("rdkit")
    smiles = [f"{'C' * (1 + n // 3)}{('O', 'N', 'c1ccccc1')[n % 3]}" for n in range(size)]
    table = pd.DataFrame({"smiles": smiles, "kelvin": 300 + 9 * numbers(size, 1)[:, 0]})
    return SmilesToGraph(column="smiles").transform(table)


def paid(size):
    rows = pd.concat([payments(12), payments(size)[6 * 12 :]])
    return Graph.from_pandas(rows, directed=True, weight="amount", time="when")


def dated(size):
    rows = pd.concat([payments(12), payments(size)[6 * 12 :]])
    nodes = pd.DataFrame({"id": range(size), "age": np.arange(size) ** 2 % 7})
    graph = Graph.from_pandas(rows, nodes, directed=True, weight="amount", time="when")
    return graph.nodes.as_of(np.resize(payments(12)["when"].quantile([0.5, 0.75, 1]), size))


def bought(size):
    """Return pairs of a shop that has enough orders to learn from the later ones."""
    steps = np.arange(100 * size)
    orders = pd.DataFrame({"user": steps**2 % 127, "item": (steps**2 // 7) % 61, "day": steps // 9})
    titles = [f"a {'red' if n % 2 else 'blue'} thing of series{n // 4}" for n in range(64)]
    items = {"item": pd.DataFrame({"item": range(64), "title": titles})}
    graph = Graph.from_pandas(orders, items, bipartite=True, time="day", text=["title"])
    return graph.pairs([0, 1, 4, 9] * 2, range(56, 64))


def ring_of_numbers(size):
    return Graph(ring(size), numbers(size, 5))


def linked(size):
    return grown(size).pairs([f"n{each}" for each in range(8)], ["n11"] * 8)


# Each is fitted on its input of size 12, and applied to that of size 18.
CASES = {
    "mixed-columns": (
        GCL(
            **TINY,
            hidden_dim=4,
            n_layers=2,
            objective=InfoNCELoss(0.3, mining=Ring()),
            augmentation=Views(Compose([EdgeRemoving(0.1), "FM"]), None),
        ),
        mixed,
    ),
    "parts-of-nodes": (GCL(**TINY), ring_of_numbers),
    "parts-of-graphs": (GCL(**TINY, hidden_dim=4, n_layers=2), molecules),
    "no-features": (MVGRL(**TINY), wheel),
    "molecules": (GraphCL(**TINY, hidden_dim=4, n_layers=2), molecules),
    "own-width": (
        GRACE(**TINY, encoder=GAT(5, 4, hidden_dim=4)),
        lambda size: Graph(ring(size), sp.csr_array(numbers(size, 5))),
    ),
    "communities": (GCL(**TINY), grown),
    "weights": (GCL(**TINY), lambda size: grown(size, numbers(size, 2))),
    "spectral": (SpectralFeatures(n_components=3), grown),
    "subtrees": (WeisfeilerLehman(n_components=3), molecules),
    "hops": (FeaturePropagation(side_by_side=True), mixed),
    "masked": (GraphMAE(**TINY, hidden_dim=4, n_layers=2), molecules),
    "types": (GCL(**TINY), lambda size: Graph.from_tables(*shop_tables(size))),
    "events": (GCL(**TINY), paid),
    "dated": (GCL(n_components=3, structure_weight=1, random_state=0), dated),
    "table": (
        FeaturePropagation(n_components=2, random_state=0),
        lambda size: pd.DataFrame(numbers(size, 3), columns=list("abc")),
    ),
}

# These learn from a few labels too, and are also kept as pickles.
DEPLOYED = {
    "links": (LinkPredictor(GCL(**TINY), max_epochs=1, random_state=0), linked),
    "next-links": (LinkPredictor(GCL(**TINY), max_epochs=1, random_state=0), bought),
    "filtered-links": (
        LinkPredictor(GCL(**TINY), horizon=None, max_epochs=1, random_state=0),
        bought,
    ),
    "classifier": (
        FineTunedClassifier(GCL(**TINY), max_epochs=2),
        lambda size: molecules(size + 3),
    ),
    "regressor": (FineTunedRegressor(GCL(**TINY), max_epochs=2), ring_of_numbers),
    "intervals": (FineTunedRegressor(GCL(**TINY), max_epochs=2), lambda size: drugs(3 * size)),
    "search": (
        RandomizedSearchCV(
            make_pipeline(GCL(**TINY), SelectKBest(k=2), RandomForestClassifier(2)),
            {"gcl__augmentation": [EdgeRemoving(0.1)], "gcl__n_hops": randint(0, 2)},
            n_iter=1,
            scoring="roc_auc",
            cv=Splits([(range(6), range(6, 10), range(10, 12))], 12),
        ),
        lambda size: ring_of_numbers(size).nodes,
    ),
    "dated-classifier": (FineTunedClassifier(GCL(**TINY), max_epochs=2), dated),
    "back-test": (
        GridSearchCV(
            make_pipeline(GCL(n_components=3, random_state=0), LogisticRegression()),
            {"gcl__half_lives": [["2D", "30D"]]},
            cv=ForwardSplit(1, "1D"),
        ),
        dated,
    ),
    "pipeline": (make_pipeline(GCL(**TINY), LogisticRegression()), lambda size: paid(size).nodes),
}


def outputs(model, name):
    X = (CASES | DEPLOYED)[name][1](18)
    if name == "intervals":
        return model.predict_interval(X)
    methods = ("predict_proba", "predict", "transform")
    return getattr(model, next(each for each in methods if hasattr(model, each)))(X)


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "X is a table")
    (folder := FOLDER / f"format-{MODEL_FILE.format}").mkdir(exist_ok=True)
    for name, (model, make) in (CASES | DEPLOYED).items():
        if (folder / f"{name}.safetensors").exists():
            continue
        X = make(12)
        model.fit(X, np.arange(getattr(X, "n_nodes", None) or len(X)) % 2)
        if hasattr(model, "_tuned"):
            model._tuned.share = 0.5  # So few labels would leave the network unused.
        save(model, folder / f"{name}.safetensors")
        np.savetxt(folder / f"{name}.txt", outputs(model, name), fmt="%.6f")
        if name in DEPLOYED.keys() - {"search", "back-test"}:  # Their pickles are others'.
            joblib.dump((model, make(18)), folder / f"{name}.joblib", compress=9)
