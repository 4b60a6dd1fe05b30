"""How far removing the nodes that `explain` names moves an output, beside random ones.

    python examples/benchmarks/explanations.py DIR [CASE ...]

DIR is a data home with Cora and ESOL, and lastfm under csv/. The nodes are removed here, and not by
skgcl.inspection: a neighbour's edges are left out of a new graph, and RDKit deletes an atom.
"""

import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from harness.cases import chosen_cases
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.pipeline import make_pipeline

from skgcl import GCL, Graph, LinkPredictor
from skgcl.datasets import load_dataset
from skgcl.inspection import explain
from skgcl.preprocessing import SmilesToGraph

COUNTS, N_DRAWS = (1, 3), 3

Figures = dict[str, float]
# One sample, the nodes that it has, and what gives its output without some of them.
Case = tuple[Any, Any, Callable[[Any], float]]


def compared(model: Any, cases: Iterable[Case]) -> Figures:
    """Return the output's mean absolute changes, for each number of removed nodes."""
    random, rows = np.random.default_rng(0), []
    for X, nodes, output_without in cases:
        start = time.perf_counter()
        ranked = explain(model, X, progress=False)["node"]
        row, whole = {"seconds": time.perf_counter() - start}, output_without([])
        for count in COUNTS:
            draws = [random.choice(nodes, count, replace=False) for _ in range(N_DRAWS)]
            row[f"top {count}"] = abs(whole - output_without(ranked[:count]))
            row[f"random {count}"] = np.mean([abs(whole - output_without(e)) for e in draws])
        rows.append(row)
    table = pd.DataFrame(rows)
    return {**table.mean(), "slowest_s": table["seconds"].max(), "samples": len(table)}


def _cora(home: Path) -> tuple[Any, Any, np.ndarray]:
    data = load_dataset("Cora", home)
    order = np.random.default_rng(0).permutation(len(data.y))
    model = make_pipeline(GCL(random_state=0), LogisticRegression())
    return model.fit(data.X[order[:271]], data.y[order[:271]]), data.X, order[271:]


def cora(home: Path) -> Figures:
    model, X, others = _cora(home)
    links, edges = X.graph.adjacency, X.graph.edge_index

    def case(node: int) -> Case:
        predicted = model.predict_proba(X[[node]])[0].argmax()

        def output_without(gone: Any) -> float:
            graph = Graph(edges[:, ~np.isin(edges, gone).any(axis=0)], X.graph.features)
            return model.predict_proba(graph.nodes[[node]])[0, predicted]

        return X[[node]], links[[node]].indices, output_without

    return compared(model, map(case, others[np.diff(links.indptr)[others] >= 5][:50]))


def hubs(home: Path) -> Figures:
    """Return the share of the ten largest effects' sum that the bounded search finds."""
    (model, X, _), rows = _cora(home), []
    for node in np.argsort(-np.diff(X.graph.adjacency.indptr))[:6]:
        start = time.perf_counter()
        found, seconds = explain(model, X[[node]])["effect"], time.perf_counter() - start
        best = explain(model, X[[node]], None, progress=False)["effect"].head(10)
        rows.append((found.sum() / best.sum(), seconds))
    shares, times = np.array(rows).T
    return {"found": shares.mean(), "least": shares.min(), "slowest_s": times.max()}


def esol(home: Path) -> Figures:
    from rdkit import Chem

    data = load_dataset("ESOL", home)
    smiles, order = np.array(data.smiles), np.random.default_rng(0).permutation(len(data.y))
    model = make_pipeline(SmilesToGraph(), GCL(random_state=0), RidgeCV())
    model.fit(smiles[order[:900]], data.y[order[:900]])

    def case(text: str) -> Case:
        molecule = Chem.MolFromSmiles(text)
        Chem.Kekulize(molecule, clearAromaticFlags=True)

        def output_without(gone: Any) -> float:
            rest = Chem.RWMol(molecule)
            for atom in sorted(map(int, gone), reverse=True):
                rest.RemoveAtom(atom)
            return model.predict([Chem.MolToSmiles(rest)])[0]

        return [text], molecule.GetNumAtoms(), output_without

    large = [e.strip() for e in smiles[order[900:]] if Chem.MolFromSmiles(e).GetNumAtoms() >= 8]
    return compared(model, map(case, large[:100]))


def lastfm(home: Path) -> Figures:
    rows = pd.read_csv(home / "csv/lastfm/train.csv.gz")[["user", "artist"]]
    nodes = {name: rows[[name]].drop_duplicates() for name in rows}
    graph = Graph.from_pandas(rows, nodes, bipartite=True)
    model, counts = LinkPredictor(random_state=0).fit(graph), rows["user"].value_counts()

    def case(user: int) -> Case:
        offer = model.recommend(graph.nodes.of_type("user").loc[[user]], 1)["target"]

        def output_without(gone: Any) -> float:
            rest = Graph.from_pandas(rows[~rows["artist"].isin(gone)], nodes, bipartite=True)
            return model.decision_function(rest.pairs([user], offer))[0]

        return graph.pairs([user], offer), rows["artist"][rows["user"] == user], output_without

    return compared(model, map(case, counts.index[counts.between(8, 14)].sort_values()[:6]))


CASES = {each.__name__: each for each in (cora, hubs, esol, lastfm)}


def main() -> None:
    home, names = chosen_cases(__doc__, CASES)
    for name in names:
        print(name, {key: round(float(e), 3) for key, e in CASES[name](home).items()}, flush=True)


if __name__ == "__main__":
    main()
