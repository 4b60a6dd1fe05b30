"""What users of a release have stored, which every later version has to open.

`python -m tests.released.cases` writes this version's folder, if there is none. A case stays as it
is once a folder holds it.
"""

import contextlib
import copy
import json
import pickle
import shutil
import warnings
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import sklearn
import torch
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from skorch.callbacks import Callback
from threadpoolctl import threadpool_limits

import skgcl
from skgcl import (
    BGRL,
    GCL,
    GRACE,
    MVGRL,
    FeaturePropagation,
    FineTunedClassifier,
    FineTunedRegressor,
    Graph,
    GraphCL,
    Graphs,
    LinkPredictor,
    SpectralFeatures,
    WeisfeilerLehman,
)
from skgcl._cli import main
from skgcl._training import _checkpoint
from skgcl.augment import Compose, EdgeRemoving, Views
from skgcl.exceptions import SkgclWarning
from skgcl.nn import GAT
from skgcl.objectives import InfoNCELoss
from skgcl.preprocessing import KNNGraph, SmilesToGraph
from tests.helpers import ESTIMATORS, METHODS, people, ring
from tests.model_files.cases import TINY, dated, mixed, molecules, numbers, wheel
from tests.released import steps
from tests.released.inputs import (
    bags,
    bare,
    chiral,
    codes,
    dated_pairs,
    events,
    held_out,
    nodes,
    notes,
    pairs,
    purchases,
    shop,
    smiles,
    table,
    users,
    weighted,
    wires,
)

FOLDER = Path(__file__).parent
NARROW = TINY | {"hidden_dim": 4, "n_layers": 2}


def pipeline(*first):
    return make_pipeline(*first, Ridge())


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
    "types": (pipeline(GCL(**TINY)), users),
    "events": (pipeline(GCL(**TINY)), lambda size: events(size).nodes),
    "text": (pipeline(GCL(**NARROW)), lambda size: notes(size).nodes),
    "pairs": (pipeline(GCL(**TINY | {"n_components": 12})), pairs),
    "dated": (pipeline(GCL(n_components=3, random_state=0)), dated),
    "dated-pairs": (pipeline(GCL(n_components=24, random_state=0)), dated_pairs),
    "chiral": (pipeline(SmilesToGraph(), WeisfeilerLehman(n_components=3)), chiral),
}
MODELS = {
    "sparse": (GCL(**TINY), bags),
    "categorical": (GCL(**TINY), codes),
    "no-features": (GCL(**TINY), wheel),
    "weighted": (GCL(**TINY), weighted),
    "unscaled": (GRACE(**NARROW, n_hops=1, scale_output=False), nodes),
    "types": (GCL(**TINY), shop),
    "events": (GCL(**TINY), events),
    "text": (GCL(**NARROW), notes),
    "own-text": (GCL(**TINY, text_encoder=TfidfVectorizer()), notes),
    "pairs": (GCL(**TINY | {"n_components": 12}), purchases),
    "spectral": (SpectralFeatures(n_components=3), events),
    "constant": (GCL(**TINY), lambda size: Graph(bare(size).edge_index, np.ones(size))),
}
UNTRAINED = TINY | {"max_epochs": 0}
BRIEFLY = {"max_epochs": 2, "random_state": 0}
# These are kept as a model file and with joblib. Their steps start from an untrained encoder.
# As the upgrade note says.
BY_FOLDS = BRIEFLY | {"horizon": None, "filters": False}
TASKS = {
    "links": (LinkPredictor(GCL(**UNTRAINED), **BY_FOLDS), pairs),
    "typed-links": (LinkPredictor(GCL(**UNTRAINED), **BY_FOLDS), purchases),
    "relation-links": (LinkPredictor(GCL(**UNTRAINED), **BY_FOLDS), wires),
    "tuned-graphs": (
        FineTunedClassifier(GCL(**NARROW | UNTRAINED), **BRIEFLY),
        lambda size: molecules(size + 3),
    ),
    "tuned-pairs": (FineTunedRegressor(GCL(**UNTRAINED), **BRIEFLY), pairs),
    "tuned-table": (FineTunedRegressor(GCL(**UNTRAINED), max_epochs=0, random_state=0), table),
    "tuned-smiles": (
        make_pipeline(SmilesToGraph(), FineTunedClassifier(GCL(**NARROW), max_epochs=0)),
        smiles,
    ),
}
SAMPLES = {
    "graph": lambda: mixed(12),
    "nodes": lambda: Graph(ring(6), numbers(6, 2), node_ids=list("abcdef")).nodes[[4, 1]],
    "column": lambda: pd.Series(list(nodes(6))),
    "graphs": lambda: Graphs(molecules(8), ids=list("abcde"))[[3, 0]],
    "types": lambda: users(12),
    "events": lambda: events(12),
    "text": lambda: notes(18),
    "pairs": lambda: purchases(12),
    "dated": lambda: dated(12),
    "dated-column": lambda: pd.Series(np.asarray(dated_pairs(12))),
    "held-out": lambda: held_out(12),
    "chiral": lambda: SmilesToGraph().transform(chiral(6))[1:],
}
KILLED = {
    "nodes": (GRACE(**NARROW | {"max_epochs": 4}, encoder_norm=None), lambda: people(12)),
    "batches": (GCL(**TINY | {"max_epochs": 4}, batch_size=6), lambda: nodes(12)),
    "types": (GCL(**TINY | {"max_epochs": 4}, encoder_norm=None), lambda: shop(12)),
    "events": (GCL(**TINY | {"max_epochs": 4}, encoder_norm=None), lambda: events(12)),
    "dated": (GCL(**TINY | {"max_epochs": 4}, encoder_norm=None), lambda: dated(12)),
    "text": (GCL(**TINY | {"max_epochs": 4}, encoder_norm=None), lambda: notes(18)),
}
# These stored models are killed while they continue on their larger input.
KILLED_WARM = ["types", "text", "no-features"]
SEEDED = {
    "nodes": (lambda: nodes(18), {}),
    "batches": (lambda: bags(18), {"batch_size": 6}),
    "no-features": (lambda: wheel(18), {}),
    "graphs": (lambda: molecules(14), {"batch_size": 4}),
}
# One for each row of GCL's recipe, and for the baselines that those above leave out.
RECIPES = {
    "many": (GCL, lambda: Graph(bare(18).edge_index, numbers(18, 40))),
    "few": (GCL, lambda: pairs(18).graph),
    "none": (GCL, lambda: bare(18)),
    "types": (GCL, lambda: users(18)),
    "events": (GCL, lambda: events(18)),
    "text": (GCL, lambda: notes(18)),
    "pairs": (GCL, lambda: pairs(18)),
    "dated": (GCL, lambda: dated(18)),
    "graphs": (GCL, lambda: molecules(14)),
    "spectral": (SpectralFeatures, lambda: bare(18)),
    "subtrees": (WeisfeilerLehman, lambda: molecules(14)),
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
    """Return the model, its rows and its steps."""
    make, settings = SEEDED[name]
    settings = params | settings | {"max_epochs": 2} if cls in METHODS else params
    model = cls(n_components=4, random_state=0, device="cpu", **settings)
    with steps.recording() as taken:
        return model, model.fit_transform(make()), taken


def fit_recipe(name, max_epochs):
    cls, make = RECIPES[name]
    length = {"max_epochs": max_epochs} if cls is GCL else {}
    model = cls(n_components=4, random_state=0, device="cpu", **length)
    with steps.recording() as taken:
        return model, model.fit_transform(make()), taken


def fit_task(name, size):
    model, make = TASKS[name]
    return clone(model).fit(X := make(size), np.arange(len(X)) % 2)


def steps_of_task(name):
    # A small graph's links are factorised exactly, which leaves scores on the kink of a ReLU.
    with steps.recording() as taken:
        fit_task(name, 400 if "links" in name else 12)
    return taken


def predictions(model, name):
    return getattr(model, "predict_proba", model.predict)(TASKS[name][1](18))


def warm(folder, name, **params):
    model = skgcl.load(folder / f"{name}.safetensors")
    return model.set_params(warm_start=True, max_epochs=40, **params), MODELS[name][1](18)


def write(folder):
    rows, first_steps, settings = {}, {}, {}
    for name, (unfitted, make) in PIPELINES.items():
        fitted = clone(unfitted).fit(X := make(12), np.arange(len(X)))
        joblib.dump(fitted, folder / f"{name}.joblib", compress=3)
        rows[f"pipeline {name}"] = fitted[:-1].transform(make(18))
        rows[f"predictions {name}"] = fitted.predict(make(18))
    for name, (model, make) in MODELS.items():
        model.fit(make(12)).save(folder / f"{name}.safetensors")
        rows[f"model {name}"] = model.transform(make(18))
    for name in TASKS:
        model = fit_task(name, 12)
        if getattr(model, "max_epochs", 0):
            first_steps[f"task {name}"] = steps.pinned(steps_of_task(name))
            if hasattr(model, "_tuned"):
                model._tuned.share = 0.5  # So few labels would leave the network unused.
        skgcl.save(model, folder / f"{name}.safetensors")
        joblib.dump(model, folder / f"{name}.joblib", compress=9)
        rows[f"task {name}"] = predictions(model, name)
    for name, make in SAMPLES.items():
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(make()))
        rows[f"samples {name}"] = FeaturePropagation(scale_output=False).fit_transform(make())
    killed = {name: (model, make()) for name, (model, make) in KILLED.items()}
    killed |= {f"warm-{name}": warm(folder, name) for name in KILLED_WARM}
    for name, (model, X) in killed.items():
        with steps.recording() as taken:
            rows[f"unbroken {name}"] = copy.deepcopy(model).fit_transform(copy.deepcopy(X))
        first_steps[f"resumed {name}"] = steps.pinned(taken[len(taken) // 2 :])
        with contextlib.suppress(KeyboardInterrupt):
            model.set_params(checkpoint=folder / f"killed-{name}", callbacks=[Kill()]).fit(X)
    for cls in ESTIMATORS:
        for name in SEEDED:
            case = f"{cls.__name__} {name}"
            model, rows[f"seeded {case}"], taken = fit_seeded(cls, name, structure="degree")
            if cls in METHODS:
                rows[f"loss {case}"] = model.history_[0, "batches", 0, "train_loss"]
                first_steps[f"seeded {case}"] = steps.pinned(taken)
    for name in RECIPES:
        rows[f"untrained {name}"] = fit_recipe(name, 0)[1]
        model, _, taken = fit_recipe(name, 2)
        settings[name] = model.settings_
        first_steps |= {f"recipe {name}": steps.pinned(taken)} if taken else {}
    (folder / "settings.json").write_text(json.dumps(settings, indent=1) + "\n")
    np.savez_compressed(folder / "steps.npz", **first_steps)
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
    warnings.simplefilter("ignore", SkgclWarning)
    _checkpoint._WORK_PER_WRITE = 0  # After every epoch.
    torch.set_num_threads(1)
    (folder := FOLDER / skgcl.__version__).mkdir()
    try:
        with threadpool_limits(1):
            write(folder)
    except BaseException:
        shutil.rmtree(folder)
        raise
