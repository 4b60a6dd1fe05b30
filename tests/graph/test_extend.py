"""A graph that is extended, or stored, equals the one that is read at once."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose

import skgcl
from skgcl import Graph
from tests.helpers import assert_same_graph, quick
from tests.invariants import catalog

pytestmark = pytest.mark.filterwarnings("ignore:Left out of|.* weigh more in one direction")
ONE_GRAPH = [name for name in catalog.GRAPHS if isinstance(catalog.make(name), catalog.Tables)]

ROWS = st.lists(
    st.tuples(
        *[st.integers(0, 4)] * 2, st.integers(1, 2), st.integers(0, 2), st.sampled_from("ab")
    ),
    min_size=3,
    max_size=8,
)
OPTIONS = st.fixed_dictionaries(
    {"directed": st.booleans(), "bipartite": st.booleans(), "self_loops": st.booleans()},
    optional={
        "time": st.just("day"),
        "edge_type": st.just("kind"),
        "duplicates": st.just("first"),
        "edge_attr": st.none(),
        "weight": st.none(),
    },
)


@given(st.lists(ROWS, min_size=2, max_size=3), OPTIONS)
@pytest.mark.filterwarnings("ignore::skgcl.exceptions.InputWarning")
def test_any_days_in_turn_equal_all_at_once(days, options):
    tables = [pd.DataFrame(rows, columns=["a", "b", "weight", "day", "kind"]) for rows in days]
    options |= {"source": "a", "target": "b"}
    graph = Graph.from_pandas(tables[0], **options)
    for table in tables[1:]:
        graph = graph.extend(table)
    assert_same_graph(graph, Graph.from_pandas(pd.concat(tables), **options))


@pytest.mark.parametrize("name", ONE_GRAPH)
def test_every_kind_of_graph_grows_from_its_file(name, tmp_path):
    tables, known = catalog.make(name), 250

    def is_early(rows):
        return (rows.iloc[:, :2] < known).all(axis=1) & (np.arange(len(rows)) % 5 > 0)

    edges = {
        key: (rows[is_early(rows)], rows[~is_early(rows)]) for key, rows in tables.edges.items()
    }
    edges = {key: parts if len(parts[0]) else parts[::-1] for key, parts in edges.items()}
    first = catalog.Tables(
        {key: parts[0] for key, parts in edges.items()},
        {key: rows[:known] for key, rows in tables.nodes.items()},
        tables.options,
    )
    skgcl.save(first.graph, tmp_path / "graph")
    grown = skgcl.load(tmp_path / "graph").extend(
        {key: parts[1] for key, parts in edges.items()},
        {key: rows[known:] for key, rows in tables.nodes.items()},
    )
    whole = catalog.Tables(
        {k: pd.concat(p) for k, p in edges.items()}, tables.nodes, tables.options
    ).graph
    assert_same_graph(grown, whole)
    model = quick(skgcl.GCL, max_epochs=0).fit(whole)
    assert_allclose(model.transform(grown), model.transform(whole), atol=1e-4)


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {
        "orders": "customer;product;day;price;channel;invoice\n1;A7;2024-01-05;2,5;web;70\n"
        "2;13;2024-01-06;1,25;web;71\n1;13;2024-01-06;3,5;web;72\n",
        "more": "Invoice;Channel;Price;Day;Product;Customer\nC73;007;1,250;2024-01-09;14;3\n",
        "customers": "customer;town;joined;churned\n2;Oslo;2020-01-01;yes\n1;Bern;;no\n",
        "new": "customer;town;joined;churned\n3;12;2021-05-01;\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    options = {"bipartite": True, "time": "day", "label": "churned", "decimal": ","}
    return Graph.from_csv("orders", "customers", source="customer", target="product", **options)


def test_files_are_read_as_the_first_were_whatever_a_day_s_rows_look_like(shop):
    graph = shop.extend("more", "new")
    assert graph.nodes.of_type("customer").ids.tolist() == [2, 1, 3]
    assert graph.nodes.of_type("product").ids.tolist() == ["13", "14", "A7"]
    assert graph.features["customer: town"][:3].tolist() == ["Oslo", "Bern", "12"]
    assert graph.labels[:3].tolist()[:2] == ["yes", "no"]
    assert pd.isna(graph.labels.iloc[2])
    assert list(shop.edge_attr) == ["price"]
    last = graph.edge_attr[graph.edge_attr["channel"] == "007"]
    assert last.iloc[0].to_dict() == {"price": 1.25, "channel": "007"}
    assert [graph.as_of(day).n_edges for day in ("2024-01-09", "2024-01-10")] == [6, 8]
    assert shop.n_edges == 6


def test_a_known_node_s_row_replaces_its_earlier_one(shop):
    graph = shop.extend(None, pd.DataFrame({"customer": [2], "town": "Rome", "joined": None}))
    assert graph.features["customer: town"][:2].tolist() == ["Rome", "Bern"]
    assert graph.labels[:2].tolist() == ["yes", "no"]
    assert_same_graph(shop.extend(pd.DataFrame()), shop)


ORDER = {"customer": [1], "product": "13", "day": "2024-02-01", "price": 1.0, "channel": "web"}
ORDER["invoice"] = 80


@pytest.mark.parametrize(
    ("edges", "nodes", "message"),
    [
        (pd.DataFrame(ORDER).drop(columns="price"), None, r"other columns.*lacks \['price'\]"),
        (pd.DataFrame(ORDER).assign(tax=1), None, r"other columns.*also has \['tax'\]"),
        (pd.DataFrame(ORDER).assign(price="free"), None, "holds categories.*held numbers so far"),
        (pd.DataFrame(ORDER).assign(day=45000), None, "are numbers, unlike the earlier"),
        (
            pd.DataFrame(ORDER).assign(customer=9),
            None,
            "none of the graph's 'customer' ids.*List the new nodes",
        ),
        (pd.DataFrame(ORDER).assign(day="2024-02-01 10:00Z"), None, "have a time zone, unlike"),
        ({"sells": pd.DataFrame(ORDER)}, None, "'sells' does not name one of"),
        (None, {"product": pd.DataFrame({"product": [1]})}, "'product' does not name one of"),
        (None, pd.DataFrame({"customer": [5, 5], "town": "x", "joined": None}), "second time"),
    ],
)
def test_rows_that_do_not_fit_are_named(shop, edges, nodes, message):
    with pytest.raises(ValueError, match=message):
        shop.extend(edges, nodes)


@pytest.mark.parametrize(
    ("first", "later", "options"),
    [
        ("source\ttarget\tweight\na\tb\t1,5\nb\tc\t2.000,5\n", "c\ta\t1.234\n", {}),
        ("source;target;weight\na;b;1,5\n", "c;a;1,234\n", {}),
        (
            "source,target,day,due\na,b,25/01/2024,1/26/2024\n",
            "c,a,01/02/2024,2/3/2024\n",
            {"time": "day"},
        ),
        ("ann,bob\nbob,cy\ncy,ann\n", "user,eve\n", {}),
    ],
    ids=["thousands", "decimal", "dates", "no header"],
)
def test_what_a_day_s_file_leaves_open_follows_the_first(first, later, options, tmp_path):
    header = first.splitlines(True)[0] * first.startswith("source")
    for name, text in {"first": first, "later": header + later, "all": first + later}.items():
        (tmp_path / name).write_text(text)
    skgcl.save(Graph.from_csv(tmp_path / "first", **options), tmp_path / "graph")
    grown = skgcl.load(tmp_path / "graph").extend(tmp_path / "later")
    assert_same_graph(grown, Graph.from_csv(tmp_path / "all", **options))


def test_integer_ids_stay_integers():
    rows = pd.DataFrame({"source": [1, 2], "target": [2, 10]})
    assert Graph.from_pandas(rows).extend((rows + 2).astype(str)).node_ids.tolist() == [
        1,
        2,
        3,
        4,
        10,
        12,
    ]
    graph = Graph.from_pandas(rows, pd.DataFrame({"id": [1, 2, 10], "age": [3, 4, 5]}))
    assert graph.extend(nodes=pd.DataFrame({"id": ["1", "7"], "age": 9})).node_ids.tolist() == [
        1,
        2,
        10,
        7,
    ]


@pytest.mark.parametrize(
    ("first", "later"),
    [("true false", ""), ("2024-01-05 2024-01-06", ""), (" ", "yes"), ("a b", "7"), ("0 1", "1")],
)
def test_labels_keep_their_kind(first, later, tmp_path):
    rows = [f"{n},{n},{label}\n" for n, label in enumerate([*first.split(" "), later])]
    for name, own in {"first": rows[:2], "later": rows[2:], "all": rows}.items():
        (tmp_path / name).write_text("".join(["id,age,y\n", *own]))
    edges = pd.DataFrame({"source": [0], "target": [1]})
    before, whole = (Graph.from_csv(edges, tmp_path / name, label="y") for name in ("first", "all"))
    grown = before.extend(nodes=tmp_path / "later")
    assert_same_graph(grown, whole)
    assert str(grown.labels.dtype) == str(whole.labels.dtype)
    if first == "0 1":
        with pytest.raises(ValueError, match="they are numbers, and these classes"):
            before.extend(nodes=pd.DataFrame({"id": [2], "age": 1, "y": "yes"}))


def test_other_slips_are_named():
    rows = pd.DataFrame({"source": [0], "target": [1]})
    with pytest.raises(ValueError, match="not read from tables"):
        Graph([[0], [1]]).extend(rows)
    with pytest.raises(ValueError, match="without a table of nodes"):
        Graph.from_pandas(rows).extend(rows, rows)
    with pytest.raises(ValueError, match="repeats the one on an earlier row"):
        Graph.from_pandas(rows, duplicates="error").extend(rows)
    with pytest.raises(ValueError, match="2 tables of edges"):
        catalog.make("relations").graph.extend(rows)
    with pytest.raises(ValueError, match="sparse_features"):
        Graph.from_pandas(rows, sparse_features=rows).extend(rows + 1)
