"""Every kind of graph, sample and estimator. One that is listed here is in all of the suite.

All edges and columns are random, so that nothing can be learnt from them.
"""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import skgcl
from skgcl import GCL, Graph, Graphs
from skgcl.preprocessing import KNNGraph, SmilesToGraph
from tests.helpers import ALL_ESTIMATORS, quick

# More nodes than the solvers have vectors, whose results then follow the order of the rows.
SIZE, N_EDGES = 320, 900
LINK = ("node", "to", "node")
DATED, CUT_OFFS = ("dated nodes", "dated pairs"), pd.date_range("2024-05-01", periods=3, freq="60D")


def ends(rng, columns=("source", "target"), sizes=(SIZE, SIZE), count=N_EDGES):
    drawn = {
        name: rng.integers(size, size=count) for name, size in zip(columns, sizes, strict=True)
    }
    return pd.DataFrame(drawn).drop_duplicates(ignore_index=True)


def days(rng, count):
    return pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(300, size=count), "D")


def ids(name="id", size=SIZE):
    return pd.DataFrame({name: range(size)})


def numbers(rng, name="id", size=SIZE):
    return ids(name, size).assign(a=rng.normal(size=size), b=rng.lognormal(size=size))


def mixed(rng):
    words = rng.choice([f"w{each}x" for each in range(30)], (SIZE, 3))
    columns = {"joined": days(rng, SIZE), "town": rng.choice(["Bern", "Oslo", None], SIZE)}
    return numbers(rng).assign(**columns, note=[" ".join(each) for each in words])


def events(rng):
    rows = ends(rng).sample(N_EDGES, replace=True, random_state=rng)
    columns = {"when": days(rng, N_EDGES), "due": days(rng, N_EDGES)}
    return rows.assign(
        **columns, fee=rng.uniform(2e8, 7e8, N_EDGES), by=rng.choice([*"abc"], N_EDGES)
    )


def weighing(rows, draw):
    return rows.assign(weight=draw(size=len(rows)))


def purchases(rng, count=N_EDGES):
    return ends(rng, ("user", "item"), count=count)


@dataclass(frozen=True)
class Tables:
    """One graph's tables. Its samples are of the first type of edge, whose sources are labelled."""

    edges: dict
    nodes: dict
    options: dict = field(default_factory=dict)
    relation: tuple | None = None

    @property
    def samples(self):
        return ("nodes", "pairs", *(DATED if "time" in self.options else ()))

    def shuffled(self, rng):
        """Reorder the tables, their rows and their columns, and add a node without edges."""

        def reordered(table):
            return table.sample(frac=1, random_state=rng).iloc[:, ::-1]

        nodes = {
            name: reordered(pd.concat([table, table[:1].assign(**{table.columns[0]: 10**6})]))
            for name, table in reversed(self.nodes.items())
        }
        edges = {name: reordered(table) for name, table in reversed(self.edges.items())}
        return replace(self, edges=edges, nodes=nodes, relation=self.edge_type)

    @property
    def edge_type(self):
        return self.relation or next(iter(self.edges))

    @property
    def graph(self):
        if [*self.edges] == [LINK]:
            return Graph.from_pandas(self.edges[LINK], self.nodes["node"], **self.options)
        return Graph.from_tables(self.edges, self.nodes, **self.options)

    def X(self, samples):
        if samples in DATED:
            return self.X(samples.split()[1]).as_of(np.resize(CUT_OFFS, SIZE))
        graph = self.graph
        if samples == "nodes":
            return graph.nodes.of_type(self.edge_type[0]).loc[range(SIZE)]
        some = np.arange(SIZE)
        return graph.pairs(some, (7 * some + 1) % SIZE, edge_type=self.edge_type)


@dataclass(frozen=True)
class Collection:
    """Small graphs, each as a table of edges and one of nodes."""

    members: list
    features: pd.DataFrame | None = None
    samples = ("graphs",)

    def shuffled(self, rng):
        features = None if self.features is None else self.features.iloc[:, ::-1]
        return Collection([each.shuffled(rng) for each in self.members], features)

    def X(self, samples):
        return Graphs(
            [
                Graph.from_pandas(e.edges[LINK], e.nodes["node"].query("id < 99"))
                for e in self.members
            ],
            features=self.features,
        )


@dataclass(frozen=True)
class Molecules:
    """Each occurs four times."""

    texts: list
    samples = ("graphs",)

    def shuffled(self, rng):
        from rdkit import Chem

        seeds = map(int, rng.integers(1, 10**6, size=len(self.texts)))
        spell = Chem.MolToRandomSmilesVect
        return Molecules([spell(Chem.MolFromSmiles(t), 1, next(seeds))[0] for t in self.texts])

    def X(self, samples):
        pytest.importorskip("rdkit")
        return SmilesToGraph().transform(self.texts)


@dataclass(frozen=True)
class Rows:
    """A plain table, whose rows are linked to their neighbours."""

    table: pd.DataFrame
    samples = ("rows",)

    def shuffled(self, rng):
        return Rows(self.table.iloc[:, ::-1])

    def X(self, samples):
        return self.table


def plain(edges, nodes, **options):
    return Tables({LINK: edges}, {"node": nodes}, options)


def small_graph(rng):
    return plain(ends(rng, sizes=(6, 6), count=8), numbers(rng, size=6))


def chains(rng):
    return ["".join(rng.choice([*"CCCNOS"], 7)) for _ in range(SIZE // 4)] * 4


def knowledge(rng):
    people, towns = ends(rng), ends(rng, sizes=(SIZE, 20), count=SIZE)
    towns["target"] += SIZE
    rows = pd.concat([people.assign(verb="knows"), towns.assign(verb="lives in")])
    tables = plain(rows, ids(size=SIZE + 20), edge_type="verb", directed=True)
    return replace(tables, relation=("node", "knows", "node"))


def orders(rng):
    """Dated purchases that run both ways, and shelves without dates."""
    rows = purchases(rng).sample(N_EDGES, replace=True, random_state=rng)
    rows = rows.assign(when=days(rng, N_EDGES), quantity=rng.integers(-1, 5, N_EDGES))
    edges = {BUYS: rows, ("item", "on", "shelf"): ends(rng, ("item", "shelf"), (SIZE, 9), SIZE)}
    return Tables(edges, SHOP | {"item": numbers(rng, "item")}, {"time": {"buys": "when"}})


def shop(rng):
    """Enough purchases for a link predictor to learn from the later ones."""
    rows = purchases(rng, 3 * N_EDGES)
    return Tables(
        {BUYS: rows.assign(when=days(rng, len(rows)))},
        SHOP | {"item": numbers(rng, "item")},
        {"time": "when"},
    )


BUYS, SHOP = ("user", "buys", "item"), {"user": ids("user"), "item": ids("item")}
GRAPHS = {
    "bare": lambda rng: plain(ends(rng), ids()),
    "columns": lambda rng: plain(ends(rng), mixed(rng)),
    "weighted": lambda rng: plain(weighing(ends(rng), rng.lognormal), ids(), directed=True),
    "signed": lambda rng: plain(weighing(ends(rng), rng.normal), numbers(rng), directed=True),
    "events": lambda rng: plain(events(rng), numbers(rng), time="when", directed=True),
    "bipartite": lambda rng: Tables({BUYS: purchases(rng)}, SHOP),
    "types": lambda rng: Tables(
        {BUYS: purchases(rng), ("item", "on", "shelf"): ends(rng, ("item", "shelf"), (SIZE, 9))},
        SHOP | {"user": numbers(rng, "user")},
    ),
    "relations": lambda rng: Tables(
        {BUYS: purchases(rng), ("user", "hates", "item"): purchases(rng, 300)}, SHOP
    ),
    "knowledge": knowledge,
    "orders": orders,
    "shop": shop,
    "collection": lambda rng: Collection([small_graph(rng) for _ in range(60)]),
    "conditions": lambda rng: Collection(
        [small_graph(rng) for _ in range(60)], mixed(rng).iloc[:60, 1:]
    ),
    "molecules": lambda rng: Molecules(chains(rng)),
    "table": lambda rng: Rows(numbers(rng).drop(columns="id")),
}


def embedder(cls=GCL):
    return quick(cls, **{"max_epochs": 1} if "max_epochs" in cls().get_params() else {})


def classifier(*first):
    return make_pipeline(*first, LogisticRegression())


BRIEFLY = {"max_epochs": 1, "random_state": 0}
EVERY_SAMPLE = ("nodes", "pairs", "graphs", "rows", *DATED)
# Each takes X and y, and comes with the samples that it is for.
ESTIMATORS = {cls: (classifier(embedder(cls)), EVERY_SAMPLE) for cls in ALL_ESTIMATORS} | {
    skgcl.SpectralFeatures: (
        classifier(embedder(skgcl.SpectralFeatures)),
        ("nodes", "pairs", *DATED),
    ),
    skgcl.LinkPredictor: (skgcl.LinkPredictor(embedder(), **BRIEFLY), ("pairs", "dated pairs")),
    skgcl.FineTunedClassifier: (skgcl.FineTunedClassifier(embedder(), **BRIEFLY), EVERY_SAMPLE),
    skgcl.FineTunedRegressor: (skgcl.FineTunedRegressor(embedder(), **BRIEFLY), EVERY_SAMPLE),
    KNNGraph: (classifier(KNNGraph(), embedder()), ("rows",)),
}


def make(name):
    return GRAPHS[name](np.random.default_rng(0))


def cases():
    """Cross them all. Without ``-m slow``, most estimators take turns on the kinds of input."""
    inputs = [(name, samples) for name in GRAPHS for samples in make(name).samples]
    every = {GCL: 1, skgcl.LinkPredictor: 1, skgcl.FineTunedClassifier: 4}
    for turn, (cls, (_, suited)) in enumerate(ESTIMATORS.items()):
        own = [each for each in inputs if each[1] in suited]
        for place, (name, samples) in enumerate(own):
            marks = pytest.mark.slow if (place + turn) % every.get(cls, len(own)) else ()
            yield pytest.param(
                cls, name, samples, id=f"{cls.__name__} {name} {samples}", marks=marks
            )
