"""Types, direction, signs, events and text."""

import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import torch
from hypothesis import given
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from torch_geometric.data import HeteroData

import skgcl
from skgcl import GCL, GRACE, Graph
from skgcl._cli import main
from skgcl._estimators import embedder_of
from skgcl._features import InputEncoding, ProfileInput
from skgcl._graph import PackedGraphs, record_of
from skgcl.nn import GCN
from tests.helpers import ALL_ESTIMATORS, BUYS, SOLD_BY, graphs, payments, quick, shop_tables

CPU = torch.device("cpu")


def shop(size=24):
    return Graph.from_tables(*shop_tables(size))


def test_each_type_has_its_own_ids_and_columns():
    graph = shop()
    assert (graph.node_types, graph.edge_types) == (["user", "item", "brand"], [BUYS, SOLD_BY])
    users, items = graph.nodes.of_type("user"), graph.nodes.of_type("item")
    assert users.loc[1].positions != items.loc[1].positions
    assert graph.nodes.loc[[("item", 1)]].positions == items.loc[1].positions
    assert graph.features.loc[("user", 2), "user: age"] == 22
    assert np.isnan(graph.features.loc[("item", 2), "user: age"])
    model = quick(GCL).set_output(transform="pandas").fit(graph)
    assert model.transform(graph).loc["item"].equals(model.transform(items))


def test_hetero_data_and_bipartite_graphs_have_types():
    data = HeteroData()
    data["user"].x, data["item"].num_nodes = torch.eye(3), 3
    data[BUYS].edge_index = torch.tensor([[0, 1, 2], [0, 1, 1]])
    graph = Graph.from_pyg(data, node_ids={"item": list("abc")})
    assert graph.nodes.of_type("item").ids.tolist() == list("abc")
    assert graph.edge_index.tolist() == [[0, 1, 2], [3, 4, 4]]
    assert quick(GCL).fit_transform(data).shape == (6, 8)
    assert quick(GCL).fit_transform([data, data.subgraph({"item": torch.arange(1)})]).shape == (
        2,
        8,
    )
    sides = Graph.from_networkx(nx.complete_bipartite_graph(2, 3))
    assert sides.nodes.of_type(1).ids.tolist() == [2, 3, 4]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: shop().nodes.of_type("shop"), "No node has the type 'shop'. Choose from"),
        (lambda: shop().nodes.of_type("user").loc["b0"], r"id 'b0'.* one of \['brand'\]"),
        (lambda: shop().nodes.loc[1], "of_type"),
        (lambda: Graph.from_tables({BUYS: shop_tables(9)[0][BUYS][:0]}), "'user' has no nodes"),
        (lambda: Graph.from_tables(shop_tables(9)[0], {"users": pd.DataFrame()}), "'users'"),
        (lambda: Graph.from_tables(*shop_tables(9), label={"shop": "age"}), "'shop'"),
        (lambda: Graph.from_tables({"buys": pd.DataFrame()}), "no edge type"),
        (
            lambda: (
                quick(GCL).fit(Graph.from_tables({BUYS: shop_tables(9)[0][BUYS]})).transform(shop())
            ),
            "type of node 'brand', which GCL never saw",
        ),
    ],
)
def test_a_wrong_type_is_named(call, message):
    with pytest.raises((ValueError, KeyError), match=message):
        call()


@pytest.mark.parametrize("cls", ALL_ESTIMATORS, ids=lambda cls: cls.__name__)
def test_every_estimator_takes_types_and_stores_them(cls, tmp_path):
    model = quick(cls).fit(shop())
    model.save(tmp_path / "model")
    rows = model.transform(later := shop(30))
    assert np.isfinite(rows).all()
    assert_array_equal(
        skgcl.load(tmp_path / "model").transform(pickle.loads(pickle.dumps(later))), rows
    )


@pytest.mark.parametrize("encoder", ["gcn", "gin", "gine", "sage", "gat"])
@pytest.mark.parametrize("batch_size", [None, 16])
def test_pieces_and_batches_give_the_whole_graph_s_rows(encoder, batch_size):
    graph = Graph.from_pandas(payments(30), directed=True, weight="amount", time="when")
    steps = "ER+EA+ND+FM" if encoder == "gine" else "PPR+ER"
    views = skgcl.augment.Views(steps, "EF+RWS")
    model = quick(GCL, encoder=encoder, n_layers=2, batch_size=batch_size, augmentation=views)
    whole = model.fit_transform(graph)
    assert_allclose(model.set_params(memory_budget=1e-5).transform(graph), whole, atol=1e-3)


@given(graphs(min_nodes=3))
def test_each_group_of_columns_gets_its_own_mix_of_directions(graph):
    encoding = InputEncoding.learn(record_of(graph), None, False, relations=True)
    batch = encoding.to_device(PackedGraphs.of_one(record_of(graph)), CPU, torch.float64)
    layer = GCN(batch.n_features, 8, n_layers=1, activation="identity").double()
    inward = graph.adjacency.T.toarray()
    both = (
        inward + inward.T - np.diag(inward.diagonal()) if record_of(graph).is_directed else inward
    )
    loops = np.diag(both.diagonal() == 0)
    scale = (both + loops).sum(axis=1) ** -0.5
    rows = batch.features.numpy() @ layer.convolutions[0].linear.weight.detach().numpy()
    expected = []
    for scales, columns in zip(
        encoding.weighting.relations.scales.T,
        np.split(rows, encoding.weighting.relations.scales.shape[1], 1),
        strict=True,
    ):
        messages = (
            scales[0] * inward + scales[1] * inward.T
            if record_of(graph).is_directed
            else inward.copy()
        )
        messages[np.diag_indices(graph.n_nodes)] /= 1 + record_of(graph).is_directed
        expected.append(scale[:, None] * (messages + loops) * scale @ columns)
    assert_allclose(layer(batch).detach(), np.hstack(expected), atol=1e-5)


@pytest.mark.parametrize("cls", [GCL, GRACE])
def test_direction_reaches_both_ends(cls):
    graph = Graph([[0] * 5 + [6], [1, 2, 3, 4, 5, 7]], n_nodes=9, directed=True)
    rows = quick(cls, structure="roles").fit_transform(graph)[[0, 6, 7, 8]]
    assert np.sort(np.abs(rows[:, None] - rows).max(axis=2))[:, 1].min() > 1e-2
    blind = quick(cls, structure="roles", relations=False).fit_transform(graph)
    assert_allclose(blind[0], blind[8], atol=1e-5)


@pytest.mark.parametrize("column", ["relation", "weight"])
def test_only_the_kind_of_an_edge_tells_what_a_node_messages(column):
    """Each hub has one edge of each kind, to a red and a blue node, this way round or that."""
    hubs = np.arange(60)
    y, kinds = hubs % 2, np.array(["x", "y"] if column == "relation" else [1, -1])
    edges = pd.DataFrame({"u": [*hubs] * 2, "v": range(60, 180), column: kinds[[*y, *(1 - y)]]})
    nodes = pd.DataFrame({"id": range(180), "color": np.repeat(["hub", "red", "blue"], 60)})
    graph = Graph.from_pandas(edges, nodes, edge_type=column if column == "relation" else None)
    model = quick(GRACE, n_layers=1, n_components=16)
    assert (
        cross_val_score(make_pipeline(model, LogisticRegression()), graph.nodes[hubs], y).mean()
        == 1
    )


def test_a_thousand_relations_add_no_weights():
    rng = np.random.default_rng(0)
    triples = pd.DataFrame(
        rng.integers([200, 200, 1000], size=(5000, 3)), columns=["head", "tail", "r"]
    )
    model = quick(GCL).fit(Graph.from_pandas(triples, edge_type="r", directed=True))
    assert sum(each.numel() for each in model.encoder_.parameters()) < 2000


def test_events_are_summed_up_as_groupby_does():
    table = payments(30)
    graph = Graph.from_pandas(table, directed=True, time="when", edge_attr="amount")
    encoding = InputEncoding.learn(record_of(graph), None, True, relations=True)
    measured = encoding.find(ProfileInput).profiles._measure(
        record_of(graph), encoding.weighting.relations
    )
    ages = (table["when"].max() - table["when"]).dt.total_seconds()
    for end in ("sender", "receiver"):
        by_node = table.assign(age=ages, negative=table["amount"] < 0).groupby(end)
        expected = by_node.agg({"age": ["mean", "std", "min", "max"], "negative": "mean"})
        for _, column in [*expected.items(), ("count", np.log1p(by_node.size()))]:
            own = pd.DataFrame(measured, graph.node_ids).loc[column.index]
            assert own.loc[:, own.std() > 0].corrwith(column).max() > 1 - 1e-5
    pairs = (
        encoding.find(ProfileInput)
        .profiles.of_pairs(record_of(graph), encoding.weighting.relations)
        .frame
    )
    assert np.expm1(pairs["(events)"]).sum() == pytest.approx(2 * len(table))


def test_the_same_reading_code_works_every_day():
    table, read = payments(30), lambda rows: Graph.from_pandas(rows, directed=True, time="when")
    single = table.drop_duplicates(["sender", "receiver"])
    for first, second in [(single, table), (table, single.assign(amount=single["amount"].abs()))]:
        model = quick(GCL).fit(read(first))
        assert np.isfinite(model.transform(read(second))).all()
    tomorrow = table.assign(when=table["when"] + pd.Timedelta(days=400))
    assert_allclose(model.transform(read(tomorrow)), model.transform(read(table)), atol=1e-4)


@pytest.mark.parametrize("forgotten", ["weight", "directed", "time"])
def test_a_graph_that_is_read_otherwise_draws_a_warning(forgotten):
    options = {"weight": "amount", "directed": True, "time": "when"}
    model = quick(GCL).fit(Graph.from_pandas(payments(30), edge_attr=None, **options))
    del options[forgotten]
    with pytest.warns(UserWarning, match=f"X was read with {forgotten}=|weigh more") as caught:
        model.transform(Graph.from_pandas(payments(30), edge_attr=None, **options))
    assert "Read X as in fit" in str(caught[-1].message)


def test_the_command_needs_no_flag_again(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    payments(30).to_csv("payments.csv", index=False)
    edges, nodes = shop_tables(24)
    for name, table in {
        "buys": edges[BUYS],
        "sold": edges[SOLD_BY],
        "users": nodes["user"],
    }.items():
        table.to_csv(f"{name}.csv", index=False)
    (tmp_path / "shop.toml").write_text(
        f'[[edges]]\ntype = {list(BUYS)}\nfile = "buys.csv"\n'
        f'[[edges]]\ntype = {list(SOLD_BY)}\nfile = "sold.csv"\n'
        '[nodes.user]\nfile = "users.csv"\nfeatures = ["age"]\n'
    )
    for path, flags, columns in [
        ("payments.csv", "--directed --weight amount --time when", ["id"]),
        ("buys.csv", "--bipartite --nodes users.csv --node-type item", ["id"]),
        ("shop.toml", "", ["type", "id"]),
    ]:
        small = f"--epochs 2 --dimensions 4 --save-model m {flags}"
        assert main(f"embed {path} {small} -o a.csv".split()) == 0
        files = "--nodes users.csv" * ("--nodes" in flags)
        assert main(f"embed {path} {files} --model m -o b.csv".split()) == 0
        pd.testing.assert_frame_equal(rows := pd.read_csv("a.csv"), pd.read_csv("b.csv"))
        assert list(rows)[:-4] == columns


def test_folds_of_one_type_train_once(trainings):
    users = shop().nodes.of_type("user")
    model = quick(GCL, text_encoder=TfidfVectorizer())
    cross_val_score(make_pipeline(model, LogisticRegression()), users, np.arange(24) % 2, cv=3)
    assert len(trainings) == 1


@pytest.mark.parametrize(
    "encoder", ["auto", make_pipeline(TfidfVectorizer(), TruncatedSVD(4, random_state=0))]
)
def test_text_is_encoded_by_the_model_and_applies_to_new_nodes(encoder, tmp_path):
    def read(ids):
        texts = [f"{['baking bread', 'racing cars'][n % 2]} part{n}" for n in ids]
        return Graph.from_pandas(
            pd.DataFrame({"u": [], "v": []}), pd.DataFrame({"id": ids, "about": texts})
        )

    model = quick(GRACE, text_encoder=encoder).fit(read(range(40)))
    probe = LogisticRegression().fit(model.transform(read(range(40))), np.arange(40) % 2)
    model.save(tmp_path / "model")
    rows = skgcl.load(tmp_path / "model").transform(read(range(100, 130)))
    assert probe.score(rows, np.arange(30) % 2) == 1


def test_dates_many_categories_and_a_sparse_matrix():
    ids = np.arange(1200)
    edges, days = (
        pd.DataFrame({"u": ids, "v": ids[::-1]}),
        pd.Timestamp(0) + pd.to_timedelta(ids, "D"),
    )
    nodes = pd.DataFrame(
        {"id": ids, "day": days.strftime("%Y-%m-%d"), "city": [f"c{n // 2}" for n in ids]}
    )
    graph = Graph.from_pandas(edges, nodes, sparse_features=sp.eye_array(1200, 7))
    assert graph.features["day"].tolist() == (86400 * ids).tolist()
    assert InputEncoding.learn(record_of(graph), "auto", False).width == 1 + 600 + 7
    with pytest.raises(ValueError, match="9 rows for 1200 nodes"):
        Graph.from_pandas(edges, nodes, sparse_features=sp.eye_array(9))


def test_the_profile_is_a_block_of_its_own():
    graph = Graph.from_pandas(payments(30), directed=True, time="when")
    model = quick(GCL, n_components=16, profile_weight=100, recency_weight=0).fit(graph)
    profile = model._fitted.blocks[-1].rows(
        model._fitted.source(embedder_of(model).samples(graph), embedder_of(model).placement)
    )
    lengths = [
        np.linalg.norm(rows - rows.mean(axis=0), axis=1)
        for rows in (profile, model.transform(graph))
    ]
    assert np.corrcoef(*lengths)[0, 1] > 0.9
