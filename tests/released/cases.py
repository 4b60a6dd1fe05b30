"""What users of a release have stored, which every later version has to open.

`python -m tests.released.cases` writes this version's folder, if there is none.
"""

import contextlib
import json
import pickle
import shutil
import warnings
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import scipy.sparse as sp
import sklearn
import torch
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from skorch.callbacks import Callback
from threadpoolctl import threadpool_limits

import skgcl
from skgcl import BGRL, GCL, GRACE, MVGRL, FeaturePropagation, Graph, GraphCL, Graphs
from skgcl._cli import main
from skgcl.augment import Compose, EdgeRemoving, Views
from skgcl.nn import GAT
from skgcl.objectives import InfoNCELoss
from skgcl.preprocessing import KNNGraph, SmilesToGraph
from tests.helpers import ESTIMATORS, METHODS, people, ring
from tests.model_files.cases import TINY, mixed, molecules, numbers, wheel

FOLDER = Path(__file__).parent
NARROW = TINY | {"hidden_dim": 4, "n_layers": 2}


def nodes(size):
    return Graph(wheel(size).edge_index, numbers(size, 5)).nodes


def smiles(size):
    return [f"{'C' * (1 + n % 5)}{['O', 'N', '=O', 'c1ccccc1'][n % 4]}" for n in range(size)]


def table(size):
    return pd.DataFrame(numbers(size, 3), columns=list("abc"))


def bags(size):
    return Graph(ring(size), sp.csr_array(numbers(size, 70) > 0.97))


def codes(size):
    return Graph(wheel(size).edge_index, np.arange(size) % (size // 4), categorical_features=True)


def weighted(size):
    return Graph(ring(size), numbers(size, 5), edge_weight=10 ** (2 * numbers(size, 1)))


def pipeline(*steps):
    return make_pipeline(*steps, Ridge())


OWN_CHOICES = {"objective": InfoNCELoss(0.3), "mining": "ring"}
OWN_CHOICES["augmentation"] = Views(Compose([EdgeRemoving(0.1), "FM"]), None)

# Each is fitted on its input of size 12, and applied to that of size 18.
PIPELINES = {
    "nodes": (pipeline(GCL(**TINY, **OWN_CHOICES)), nodes),
    "smiles": (pipeline(SmilesToGraph(), GCL(**NARROW)), smiles),
    "table": (pipeline(GRACE(**NARROW)), table),
    "neighbors": (pipeline(KNNGraph(n_neighbors=3), FeaturePropagation(n_components=2)), table),
    "mixed-columns": (pipeline(BGRL(**NARROW)), lambda size: mixed(size).nodes),
    "no-features": (pipeline(MVGRL(**TINY)), lambda size: wheel(size).nodes),
    "graphs": (pipeline(GraphCL(**NARROW)), molecules),
    "own-width": (pipeline(GRACE(**TINY, encoder=GAT(5, 4, hidden_dim=4))), nodes),
}
MODELS = {
    "sparse": (GCL(**TINY), bags),
    "categorical": (GCL(**TINY), codes),
    "no-features": (GCL(**TINY), wheel),
    "weighted": (GCL(**TINY), weighted),
    "unscaled": (GRACE(**NARROW, n_hops=1, scale_output=False), nodes),
}
SAMPLES = {
    "graph": lambda: mixed(12),
    "nodes": lambda: Graph(ring(6), numbers(6, 2), node_ids=list("abcdef")).nodes[[4, 1]],
    "column": lambda: pd.Series(list(nodes(6))),
    "graphs": lambda: Graphs(molecules(8), ids=list("abcde"))[[3, 0]],
}
KILLED = {
    "nodes": (GRACE(**NARROW | {"max_epochs": 4}, encoder_norm=None), lambda: people(12)),
    "batches": (GCL(**TINY | {"max_epochs": 4}, batch_size=6), lambda: nodes(12)),
}
SEEDED = {
    "nodes": (lambda: nodes(18), {}),
    "batches": (lambda: bags(18), {"batch_size": 6}),
    "no-features": (lambda: wheel(18), {}),
    "graphs": (lambda: molecules(14), {"batch_size": 4}),
}
STUDY = """\
dataset = "ring"
estimator = "GRACE"
seeds = [0]
baselines = ["raw features", "FeaturePropagation", "untrained"]
data.ring = { edges = "edges.csv", nodes = "nodes.csv", label = "side" }
params = { n_components = 3, max_epochs = 2 }
protocol = { n_splits = 2, train_size = 0.4, test_size = 0.3 }
"""


class Kill(Callback):
    def on_epoch_begin(self, net, **kwargs):
        if len(net.history) == 3:
            raise KeyboardInterrupt


def fit_seeded(cls, name, **params):
    make, settings = SEEDED[name]
    settings = params | settings | {"max_epochs": 2} if cls in METHODS else params
    model = cls(n_components=4, random_state=0, device="cpu", **settings)
    return model, model.fit_transform(make())


def write(folder):
    rows = {}
    for name, (steps, make) in PIPELINES.items():
        fitted = clone(steps).fit(X := make(12), np.arange(len(X)))
        joblib.dump(fitted, folder / f"{name}.joblib", compress=3)
        rows[f"pipeline {name}"] = fitted[:-1].transform(make(18))
        rows[f"predictions {name}"] = fitted.predict(make(18))
    for name, (model, make) in MODELS.items():
        model.fit(make(12)).save(folder / f"{name}.safetensors")
        rows[f"model {name}"] = model.transform(make(18))
    for name, make in SAMPLES.items():
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(make()))
        rows[f"samples {name}"] = FeaturePropagation(scale_output=False).fit_transform(make())
    for name, (model, make) in KILLED.items():
        rows[f"unbroken {name}"] = model.fit_transform(make())
        with contextlib.suppress(KeyboardInterrupt):
            model.set_params(checkpoint=folder / f"killed-{name}", callbacks=[Kill()]).fit(make())
    for cls in ESTIMATORS:
        for name in SEEDED:
            model, rows[f"seeded {cls.__name__} {name}"] = fit_seeded(cls, name)
            if cls in METHODS:
                rows[f"loss {cls.__name__} {name}"] = model.history_[0, "batches", 0, "train_loss"]
    np.savez_compressed(folder / "rows.npz", **rows)
    facts = {"torch": torch.__version__, "sklearn": sklearn.__version__}
    (folder / "machine.json").write_text(json.dumps(facts) + "\n")

    (study := folder / "study").mkdir()
    pd.DataFrame(ring(20).T, columns=["from", "to"]).to_csv(study / "edges.csv", index=False)
    sides = table(20).round(3).assign(side=np.resize(["left", "right"], 20))
    sides.rename_axis("id").to_csv(study / "nodes.csv")
    (study / "ring.toml").write_text(STUDY)
    assert main(["study", str(study / "ring.toml"), "-o", str(study / "ring.csv")]) == 0


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "X is a table|The edge attributes are not used")
    torch.set_num_threads(1)
    (folder := FOLDER / skgcl.__version__).mkdir()
    try:
        with threadpool_limits(1):
            write(folder)
    except BaseException:
        shutil.rmtree(folder)
        raise
