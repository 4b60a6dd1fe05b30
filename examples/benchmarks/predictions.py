"""Predictions beside trees and boosting, and how well their intervals hold.

    python examples/benchmarks/predictions.py DIR [CASE ...]

DIR is a data home with MoleculeNet, and with biogen_adme, moleculeace, us_counties and twitch_engb
under csv/.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from harness.cases import chosen_cases
from peers.with_rdkit import chemist_s_columns
from scipy.stats import spearmanr
from sklearn.ensemble import ExtraTreesRegressor, HistGradientBoostingRegressor
from sklearn.linear_model import RidgeCV
from sklearn.metrics import r2_score, root_mean_squared_error
from sklearn.model_selection import GroupShuffleSplit, ShuffleSplit

from skgcl import GCL, FineTunedRegressor, Graph
from skgcl.evaluation import scaffolds
from skgcl.preprocessing import SmilesToGraph

Task = tuple[str, pd.Series, np.ndarray, np.ndarray]  # A name, SMILES, labels, and which train.
PENALTIES = np.logspace(-2, 3, 21)


def properties(home: Path) -> Iterator[Task]:
    table = pd.read_csv(home / "csv/biogen_adme/adme.csv")
    for name in table.filter(regex="HLM|MDR1|SOLUBILITY"):
        rows = table.dropna(subset=name).sample(1000, random_state=0)
        yield name.split()[1], rows["SMILES"], rows[name].to_numpy(), np.arange(1000) < 600
    rows = pd.read_csv(home / "MoleculeNet/lipo/raw/Lipophilicity.csv").sample(1200, random_state=0)
    yield "Lipophilicity", rows["smiles"], rows["exp"].to_numpy(), np.arange(1200) < 600


def by_scaffold(home: Path) -> Iterator[Task]:
    for name, smiles, y, is_train in properties(home):
        splitter = GroupShuffleSplit(1, train_size=is_train.mean(), random_state=0)
        train, _ = next(splitter.split(y, groups=scaffolds(smiles)))
        yield name, smiles, y, np.isin(np.arange(len(y)), train)


def potency(home: Path) -> Iterator[Task]:
    for path in sorted(home.glob("csv/moleculeace/*.csv")):
        rows = pd.read_csv(path)
        yield path.stem, rows["smiles"], rows["y"].to_numpy(), rows["split"].eq("train").to_numpy()


def sureness(model: Any, X: Any, y: np.ndarray) -> dict[str, float]:
    low, high = model.predict_interval(X).T
    agreement = spearmanr(high - low, np.abs(model.predict(X) - y)).statistic
    return {"90% hold": np.mean((low <= y) & (y <= high)), "widths": agreement}


def molecules(tasks: Any, home: Path) -> Iterator[tuple[str, dict[str, float]]]:
    """Give RMSEs, and Spearman correlations with the errors. No fit sees a test molecule."""
    for name, smiles, y, train in tasks(home):
        columns, true = chemist_s_columns(smiles), y[~train]
        trees = ExtraTreesRegressor(200, max_features=1 / 3, random_state=0)
        votes = np.array([t.predict(columns[~train]) for t in trees.fit(columns[train], y[train])])
        seen, new = (SmilesToGraph().transform(smiles[each]) for each in (train, ~train))
        start = GCL(random_state=0).fit(seen)
        ridge = RidgeCV(PENALTIES).fit(start.transform(seen), y[train])
        tuned = FineTunedRegressor(start, random_state=0).fit(seen, y[train])
        guesses = {
            "constant": np.full(len(true), y[train].mean()),
            "trees": votes.mean(axis=0),
            "ridge": ridge.predict(start.transform(new)),
            "fine-tuned": tuned.predict(new),
        }
        row = {key: root_mean_squared_error(true, each) for key, each in guesses.items()}
        spread = spearmanr(votes.std(axis=0), np.abs(guesses["trees"] - true)).statistic
        yield name, row | sureness(tuned, new, true) | {"trees' spread": spread}


def counties(home: Path) -> tuple[pd.DataFrame, pd.DataFrame, np.ndarray]:
    edges, nodes = (pd.read_csv(home / f"csv/us_counties/{n}.csv.gz") for n in ("edges", "nodes"))
    return edges, nodes.drop(columns="margin"), nodes["margin"].to_numpy()


def views(home: Path) -> tuple[pd.DataFrame, pd.DataFrame, np.ndarray]:
    edges, nodes = (pd.read_csv(home / f"csv/twitch_engb/{n}.csv") for n in ("edges", "target"))
    y = np.log(nodes.pop("views").to_numpy())
    return edges, nodes.assign(id=nodes["new_id"]).drop(columns="new_id"), y


def node_table(read: Any, home: Path) -> Iterator[tuple[str, dict[str, float]]]:
    """Give the R2 on each of three random halves."""
    edges, nodes, y = read(home)
    X = (graph := Graph.from_pandas(edges, nodes)).nodes.loc[nodes["id"]]
    links = (graph.adjacency[X.positions][:, X.positions] > 0).astype(float)
    own, degrees = pd.get_dummies(nodes.drop(columns="id"), dtype=float), links.sum(axis=1)
    hops = [own.fillna(own.median()).to_numpy(float)]
    for _ in range(2):
        hops.append(links @ hops[-1] / degrees.clip(min=1)[:, None])
    start = GCL(random_state=0).fit(X)
    contenders = {
        "boosting": (HistGradientBoostingRegressor(random_state=0), np.c_[*hops, degrees]),
        "untrained": (RidgeCV(PENALTIES), GCL(max_epochs=0, random_state=0).fit_transform(X)),
        "ridge": (RidgeCV(PENALTIES), start.transform(X)),
        "fine-tuned": (tuned := FineTunedRegressor(start, random_state=0), X),
    }
    for number, (train, test) in enumerate(ShuffleSplit(3, test_size=0.5, random_state=0).split(y)):
        row = {
            name: r2_score(y[test], model.fit(rows[train], y[train]).predict(rows[test]))
            for name, (model, rows) in contenders.items()
        }
        yield f"half {number}", row | sureness(tuned, X[test], y[test])


CASES = {each.__name__: partial(molecules, each) for each in (properties, potency, by_scaffold)}
CASES |= {each.__name__: partial(node_table, each) for each in (counties, views)}


def main() -> None:
    home, names = chosen_cases(__doc__, CASES)
    for name in names:
        table = pd.DataFrame.from_dict(dict(CASES[name](home)), orient="index")
        table.loc["mean"] = table.mean()
        print(name, table.round(3).to_string(), sep="\n", flush=True)


if __name__ == "__main__":
    main()
