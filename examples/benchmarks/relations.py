"""Accuracy on types, events and text, beside simple baselines, and the cost of types.

    python examples/benchmarks/relations.py DIR [CASE ...]

DIR is a data home with acm, aminer, cora_text and facebook under csv/.
"""

import argparse
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from harness.isolation import run_isolated
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.preprocessing import FunctionTransformer, scale

from skgcl import GCL, FeaturePropagation, Graph, SpectralFeatures
from skgcl.evaluation import Split, linear_evaluation

MODELS = {
    "SpectralFeatures": SpectralFeatures(),
    "FeaturePropagation": FeaturePropagation(n_components=256, random_state=0),
    "untrained": GCL(max_epochs=0, random_state=0),
    "GCL": GCL(random_state=0),
}


def compare(X: Any, y: Any, models: dict[str, Any] = MODELS, **protocol: Any) -> Iterator[str]:
    for name, model in models.items():
        start = time.perf_counter()
        rows = model.fit_transform(X)
        seconds = time.perf_counter() - start
        score = linear_evaluation(rows, y, **protocol).iloc[0, 0]
        yield f"{name} {100 * score:.1f} ({seconds:.0f} s)"


def papers(name: str, others: list[str], home: Path) -> Iterator[str]:
    tables = {kind: home / "csv" / name / f"paper_{kind}.csv.gz" for kind in [*others, "words"]}
    graph = Graph.from_tables(
        {("paper", "has", kind): tables[kind] for kind in others},
        {"paper": home / "csv" / name / "papers.csv.gz"},
        label=["label", "split"],
        sparse_features={"paper": tables["words"]} if tables["words"].exists() else None,
    )
    labels = graph.labels.loc["paper"]
    split = Split(*(np.flatnonzero(labels["split"] == part) for part in Split._fields))
    yield from compare(
        graph.nodes.of_type("paper"), labels["label"], splits=split, metrics="macro_f1"
    )


def cora_text(home: Path, models: dict[str, Any] = MODELS) -> Iterator[str]:
    folder = home / "csv/cora_text"
    graph = Graph.from_csv(folder / "edges.csv.gz", folder / "papers.csv.gz", label="topic")
    is_labelled = graph.labels.notna().to_numpy()
    yield from compare(graph.nodes[is_labelled], graph.labels[is_labelled].astype(str), models)


def sentences(home: Path) -> Iterator[str]:
    from sentence_transformers import SentenceTransformer

    encoder = FunctionTransformer(
        SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2").encode
    )
    names = ["FeaturePropagation", "GCL"]
    yield from cora_text(home, {n: MODELS[n].set_params(text_encoder=encoder) for n in names})


def facebook(home: Path) -> Iterator[str]:
    """Use the pages' names, and a generated column of 2,000 cities that each lean to a class."""
    pages = pd.read_csv(home / "csv/facebook" / "target.csv").drop(columns="facebook_id")
    rng, classes = np.random.default_rng(0), pd.factorize(pages["page_type"])[0]
    leaning = np.where(rng.random(len(pages)) < 0.5, classes, rng.integers(4, size=len(pages)))
    pages["city"] = [f"city{each}" for each in 500 * leaning + rng.integers(500, size=len(pages))]
    graph = Graph.from_csv(home / "csv/facebook" / "edges.csv", pages, label="page_type")
    yield from compare(graph.nodes, graph.labels.astype(str))


def planted(seed: int, size: int = 3000) -> tuple[pd.DataFrame, np.ndarray]:
    """Return payments, and which accounts fan out, pay in a burst, or mostly refund."""
    rng = np.random.default_rng(seed)
    activity = rng.lognormal(size=size)
    ends = rng.choice(size, (8 * size, 2), p=activity / activity.sum())
    fans, bursts, refunds = flagged = rng.permutation(size)[:240].reshape(3, 80)
    spread = np.column_stack([fans.repeat(25), rng.integers(size, size=80 * 25)])
    senders, receivers = np.vstack([ends, rng.choice(ends, 2 * size), spread]).T
    days, is_burst = rng.uniform(0, 180, len(senders)), np.isin(senders, bursts)
    days[is_burst] = rng.uniform(0, 178, size)[senders[is_burst]] + days[is_burst] / 90
    is_refund = rng.random(len(senders)) < np.where(np.isin(senders, refunds), 0.6, 0.03)
    amounts = rng.lognormal(3, 1, len(senders)) * np.where(is_refund, -1, 1)
    table = pd.DataFrame({"sender": senders, "receiver": receivers, "amount": amounts, "day": days})
    return table, np.isin(np.arange(size), flagged)


def transactions(home: Path) -> Iterator[str]:
    scores: dict[str, list[float]] = {}
    for seed in (10, 11, 12):
        table, y = planted(seed)
        summaries = {
            "n": ("day", "size"),
            "s": ("day", "std"),
            "r": ("refund", "mean"),
            "m": ("amount", "mean"),
        }
        groups = (
            table.assign(refund=table["amount"] < 0).groupby(end) for end in ("sender", "receiver")
        )
        by_hand = pd.concat([each.agg(**summaries) for each in groups], axis=1).reindex(
            range(len(y))
        )
        by_hand["n"] = np.log1p(by_hand["n"].fillna(0))
        rows = {"groupby": scale(by_hand.fillna(by_hand.median()).to_numpy())}
        accounts = pd.DataFrame({"id": range(len(y))})
        graph = Graph.from_pandas(table, accounts, weight="amount", time="day", directed=True)
        rows |= {name: model.fit_transform(graph) for name, model in MODELS.items()}
        for name, each in rows.items():
            folds = StratifiedKFold(3, shuffle=True, random_state=0)
            probe = LogisticRegression(max_iter=1000)
            scores.setdefault(name, []).append(
                cross_val_score(probe, each, y, cv=folds, scoring="roc_auc")
            )
    yield from (f"{name} {100 * np.mean(values):.1f}" for name, values in scores.items())


def fit_a_million(is_typed: bool) -> dict[str, float]:
    """Ten million random edges from half a million users to as many items and tags."""
    rng, size = np.random.default_rng(0), 250_000
    ends = [rng.integers([2 * size, size], size=(20 * size, 2)) for _ in range(2)]
    if is_typed:
        tables = map(partial(pd.DataFrame, columns=["from", "to"]), ends)
        graph = Graph.from_tables(
            dict(zip([("user", "buys", "item"), ("user", "uses", "tag")], tables, strict=True))
        )
    else:
        graph = Graph(np.vstack([ends[0] + [0, 2 * size], ends[1] + [0, 3 * size]]).T)
    del ends
    start = time.perf_counter()
    GCL(n_components=128, random_state=0).fit_transform(graph)
    return {"seconds": round(time.perf_counter() - start)}


def million(home: Path) -> Iterator[str]:
    for is_typed in (False, True):
        yield f"typed={is_typed} {run_isolated(partial(fit_a_million, is_typed), 12, 900)}"


CASES = {
    "acm": partial(papers, "acm", ["author", "subject"]),
    "aminer": partial(papers, "aminer", ["author", "reference"]),
    **{case.__name__: case for case in (cora_text, facebook, transactions, million, sentences)},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("home", type=Path, metavar="DIR")
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    arguments = parser.parse_args()
    for name in arguments.cases or list(CASES)[:-1]:
        for line in CASES[name](arguments.home):
            print(f"{name}: {line}", flush=True)


if __name__ == "__main__":
    main()
