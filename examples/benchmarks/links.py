"""Accuracy and time of link prediction, beside simple baselines.

    python examples/benchmarks/links.py DIR [CASE ...]

DIR is a data home with the Planetoid graphs, and with lastfm, gowalla, bitcoin_otc and
online_retail under csv/.
"""

import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from harness.cases import chosen_cases
from harness.isolation import run_isolated
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import normalize

from skgcl import GCL, FeaturePropagation, Graph, LinkPredictor, load, save
from skgcl.datasets import load_dataset
from skgcl.evaluation import link_evaluation, split_edges

ENDS = ["customer", "product"]


def citations(name: str, home: Path) -> dict[str, Any]:
    graph, tables, seconds = load_dataset(name, home).X.graph, [], 0.0
    for seed in range(3):
        split = split_edges(graph, negatives="uniform", random_state=seed)
        start = time.perf_counter()
        model = LinkPredictor(random_state=seed).fit(split.graph)
        seconds += time.perf_counter() - start
        areas = link_evaluation(model, split)["roc_auc"].to_dict()
        for label, embedder in [
            ("GCL", model),
            ("propagated", FeaturePropagation().fit(split.graph)),
        ]:
            ends = normalize(embedder.transform(split.graph))[split.X_test.positions]
            areas[f"cosine, {label}"] = roc_auc_score(split.y_test, ends.prod(axis=1).sum(axis=1))
        matched = split_edges(graph, random_state=seed)  # The same edges, and other non-edges.
        areas["default non-edges"] = model.score(matched.X_test, matched.y_test)
        tables.append(areas)
    return (100 * pd.DataFrame(tables).mean()).round(2).to_dict() | {"fit_s": round(seconds / 3)}


def recommender(name: str, home: Path) -> dict[str, Any]:
    train, test = (
        pd.read_csv(home / f"csv/{name}/{part}.csv.gz").iloc[:, :2] for part in ("train", "test")
    )
    nodes = {kind: pd.DataFrame({kind: np.union1d(train[kind], test[kind])}) for kind in train}
    graph, start = Graph.from_pandas(train, nodes, bipartite=True), time.perf_counter()
    model = LinkPredictor(random_state=0).fit(graph)
    fitted = time.perf_counter()
    model.recommend(graph.nodes.of_type("user"), k=20)
    seconds = {"fit_s": round(fitted - start), "recommend_s": round(time.perf_counter() - fitted)}
    scores = link_evaluation(model, graph.pairs(test.iloc[:, 0], test.iloc[:, 1]))
    return scores["recall@20"].round(4).to_dict() | seconds


def bitcoin_otc(home: Path) -> dict[str, Any]:
    ratings = pd.read_csv(home / "csv/bitcoin_otc/edges.csv.gz")
    train, test = train_test_split(ratings, test_size=0.2, random_state=0)
    accounts = pd.DataFrame({"id": np.union1d(ratings["source"], ratings["target"])})
    graph = Graph.from_pandas(train, accounts, weight="rating", directed=True)

    def degrees(part: pd.DataFrame) -> np.ndarray:
        """Count both ends' positive and negative ratings, given and got, without the pair's own."""
        columns = []
        for sign, role, end in np.ndindex(2, 2, 2):
            counts = train[(train["rating"] > 0) == sign].iloc[:, role].value_counts()
            is_own = ((part["rating"] > 0) == sign) & (role == end) & (part is train)
            columns.append(part.iloc[:, end].map(counts).fillna(0) - is_own)
        return np.log1p(np.column_stack(columns))

    probe, areas = LogisticRegression(max_iter=1000), {}
    for name, model, samples in [
        ("degrees", probe, degrees),
        (
            "GCL",
            make_pipeline(GCL(random_state=0), probe),
            lambda part: graph.pairs(part["source"], part["target"]),
        ),
    ]:
        scores = model.fit(samples(train), train["rating"] > 0).decision_function(samples(test))
        areas[name] = round(100 * roc_auc_score(test["rating"] > 0, scores), 2)
    return areas


def distrust(home: Path) -> dict[str, Any]:
    """Predict one relation from its own edges, and with the other as evidence."""
    ratings = pd.read_csv(home / "csv/bitcoin_otc/edges.csv.gz")
    ratings["verb"] = np.where(ratings.pop("rating") > 0, "trusts", "distrusts")
    accounts = pd.DataFrame({"id": np.union1d(ratings["source"], ratings["target"])})
    graph = Graph.from_pandas(ratings, accounts, edge_type="verb", directed=True)
    split, start = split_edges(graph, 0.2, 0, edge_type="distrusts"), time.perf_counter()
    model = LinkPredictor(random_state=0).fit(split.graph)
    results = {"fit_s": round(time.perf_counter() - start)}
    results |= link_evaluation(model, split)["recall@20"].round(3).to_dict()
    held = split.X_test[split.y_test == 1].ids
    pairs = ratings.set_index(["source", "target"]).index
    rest = ratings[
        (ratings["verb"] == "distrusts") & ~pairs.isin(held) & ~pairs.isin(held.swaplevel())
    ]
    alone = Graph.from_pandas(rest[["source", "target"]], accounts, directed=True)
    true = alone.pairs(*map(held.get_level_values, (0, 1)))
    scores = link_evaluation(LinkPredictor(random_state=0), true)
    return results | {"own edges alone": round(scores["recall@20"].iloc[-1], 3)}


def later_orders(home: Path) -> dict[str, Any]:
    """Hold out the tenth of the pairs that came last, beside each kind of non-edge."""
    orders = pd.read_csv(home / "csv/online_retail/orders.csv.gz").query("quantity > 0")
    graph = Graph.from_pandas(orders[["customer", "product", "time"]], bipartite=True, time="time")
    kinds = ("random", "hard", "uniform")
    splits = {kind: split_edges(graph, 0.1, 0, by="time", negatives=kind) for kind in kinds}
    model = LinkPredictor(random_state=0).fit(splits["random"].graph)
    return {
        kind: link_evaluation(model, split).filter(like="roc_auc").round(3).T.to_dict("list")
        for kind, split in splits.items()
    }


def _shop(home: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    orders = pd.read_csv(home / "csv/online_retail/orders.csv.gz", parse_dates=["time"])
    orders = orders.query("quantity > 0 and price > 0")[["invoice", *ENDS, "time"]]
    products = pd.read_csv(home / "csv/online_retail/products.csv.gz")
    return orders, products[products["product"].isin(orders["product"])]


def next_orders(with_text: bool, home: Path) -> dict[str, Any]:
    """Rank 28 more days of known customers and products, without repeats and with them."""
    (orders, products), results = _shop(home), {}
    for date in pd.to_datetime(["2011-07-01", "2011-10-01"]):
        past = orders.loc[orders["time"] < date, [*ENDS, "time"]]
        later = orders.loc[(orders["time"] - date).dt.days.between(0, 27), ENDS].drop_duplicates()
        later = later[later.isin(past[ENDS].to_dict("list")).all(axis=1)]
        is_new = ~later.set_index(ENDS).index.isin(past.set_index(ENDS).index)
        sold = {"product": products[products["product"].isin(past["product"])]}
        graph = Graph.from_pandas(past, sold if with_text else None, bipartite=True, time="time")
        start = time.perf_counter()
        model = LinkPredictor(random_state=0).fit(graph)
        results[f"fit_s, {date:%d %B}"] = round(time.perf_counter() - start)
        for name, true in [("new", later[is_new]), ("all", later)]:
            pairs = graph.pairs(true["customer"], true["product"]).as_of(date)
            scores = link_evaluation(model, pairs, exclude_known=name == "new")
            results[f"{name}, {date:%d %B}"] = scores["recall@20"].round(3).to_dict()
    return results


def launches(home: Path) -> dict[str, Any]:
    """List 100 known customers for each product that ten of them buy, and none before the fit."""
    orders, products = _shop(home)
    past = orders.loc[orders["time"] < "2011-10-01", [*ENDS, "time"]]
    later = orders[orders["customer"].isin(past["customer"])]
    buyers = later[~later["product"].isin(past["product"])].groupby("product")["customer"].unique()
    buyers = buyers[buyers.map(len) >= 10]
    graph = Graph.from_pandas(past, {"product": products}, bipartite=True, time="time")
    model = LinkPredictor(random_state=0).fit(graph)
    offers = model.recommend(graph.nodes.of_type("product").loc[buyers.index], k=100)
    lists = {"LinkPredictor": offers["target"].to_numpy().reshape(-1, 100)}
    bought = pd.crosstab(past["customer"], past["product"]).clip(upper=1)
    words, known = (
        TfidfVectorizer().fit_transform(products["description"]),
        pd.Index(products["product"]),
    )
    likeness = words[known.get_indexer(buyers.index)] @ words[known.get_indexer(bought.columns)].T
    for name, weights in [("TF-IDF", likeness.toarray()), ("active", np.ones(likeness.shape))]:
        lists[name] = bought.index.to_numpy()[np.argsort(-weights @ bought.T.to_numpy())[:, :100]]
    results = {
        name: np.mean([np.isin(*each).mean() for each in zip(buyers, own, strict=True)]).round(3)
        for name, own in lists.items()
    }
    top = model.recommend(graph.nodes.of_type("customer"), k=20)
    return results | {"in a top 20": buyers.index.isin(top["target"]).mean().round(2)}


def baskets(home: Path) -> dict[str, Any]:
    """Complete later invoices from three of their products, with a stored model and graph."""
    orders, products = _shop(home)
    past = orders.loc[orders["time"] < "2011-10-01", [*ENDS, "time"]]
    later = orders[(orders["time"] >= "2011-10-01") & orders["product"].isin(past["product"])]
    random = np.random.default_rng(0)
    invoices = later.groupby("invoice")["product"].unique()
    invoices = [random.permutation(each) for each in invoices if len(each) > 3][:1000]
    graph = Graph.from_pandas(past, {"product": products}, bipartite=True, time="time")
    with TemporaryDirectory() as folder:
        save(LinkPredictor(random_state=0).fit(graph), Path(folder, "model"))
        save(graph, Path(folder, "graph"))
        model, shelf = (
            load(Path(folder, "model")),
            load(Path(folder, "graph")).nodes.of_type("product"),
        )
    lists, times = [], [time.perf_counter()]
    for each in invoices:
        lists.append(model.recommend_for(shelf.loc[each[:3]], k=20)["target"])
        times.append(time.perf_counter())
    bought = pd.crosstab(past["customer"], past["product"]).clip(upper=1)
    bought = bought.div(bought.sum(axis=1) ** 0.5, axis=0) / bought.sum() ** 0.5
    together = bought.T @ bought
    plain = [together.loc[b[:3]].sum().drop(b[:3]).nlargest(20).index for b in invoices]
    results = {
        name: np.mean(
            [np.isin(b[3:], top).mean() for b, top in zip(invoices, own, strict=True)]
        ).round(3)
        for name, own in [("item-item", plain), ("LinkPredictor", lists)]
    }
    first, *others = 1000 * np.diff(times)
    return results | {
        "first, median, 99% in ms": np.round([first, *np.quantile(others, [0.5, 0.99])], 1)
    }


def catalogue(n_products: int, home: Path) -> dict[str, Any]:
    """Time a fit and answers on generated orders, two for each product, with a long tail."""
    random, size = np.random.default_rng(0), 2 * n_products
    orders = pd.DataFrame({"customer": random.integers(n_products // 10, size=size)})
    orders["product"] = (n_products * random.random(size) ** 3).astype(int)
    products = pd.DataFrame(
        {"product": range(n_products), "price": random.lognormal(size=n_products)}
    )
    orders["day"] = 365 * random.random(size)
    graph = Graph.from_pandas(orders, {"product": products}, bipartite=True, time="day")
    shelf, times = graph.nodes.of_type("product"), [time.perf_counter()]
    model = LinkPredictor(FeaturePropagation(), random_state=0).fit(graph)
    for candidates in (None, None, shelf[:1000]):
        times.append(time.perf_counter())
        model.recommend_for(shelf[[1, 2, 3]], candidates=candidates)
    seconds = np.diff([*times, time.perf_counter()]).round(2).tolist()
    return dict(zip(["fit_s", "first_s", "basket_s", "among 1000_s"], seconds, strict=True))


def generated(n_nodes: int, n_edges: int, n_relations: int, home: Path) -> dict[str, Any]:
    """Time a fit and three answers on random edges."""
    drawn = np.random.default_rng(0).integers([n_nodes, n_nodes, n_relations], size=(n_edges, 3))
    edges = pd.DataFrame(drawn, columns=["source", "target", "verb"])
    graph, times = Graph.from_pandas(edges, edge_type="verb", directed=True), [time.perf_counter()]
    model = LinkPredictor(random_state=0).fit(graph)
    for node in range(3):
        times.append(time.perf_counter())
        model.recommend(graph.nodes[[node]], edge_type=0)
    return {"fit_and_answers_s": np.diff([*times, time.perf_counter()]).round(2).tolist()}


CASES = {
    **{name: partial(citations, name) for name in ("Cora", "CiteSeer", "PubMed")},
    **{name: partial(recommender, name) for name in ("lastfm", "gowalla")},
    "bitcoin_otc": bitcoin_otc,
    "distrust": distrust,
    "later_orders": later_orders,
    "next_orders": partial(next_orders, False),
    "next_orders_with_text": partial(next_orders, True),
    "launches": launches,
    "baskets": baskets,
    "catalogue": partial(catalogue, 1_000_000),
    "relations": partial(generated, 10_000, 100_000, 1000),
    "large": partial(generated, 200_000, 600_000, 1),
}


def main() -> None:
    home, names = chosen_cases(__doc__, CASES)
    for name in names:
        print(name, run_isolated(partial(CASES[name], home), 12, 900), flush=True)


if __name__ == "__main__":
    main()
