"""Files whose programs spell gaps, names and sides in their own ways."""

import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from skgcl import GCL, Graph
from skgcl._cli import main
from tests.helpers import quick

ORDERS = pd.DataFrame({"customer": np.arange(60) % 20, "product": np.arange(60) % 13})
NAMED = pd.DataFrame({name: name[0] + ids.astype(str) for name, ids in ORDERS.items()})


@pytest.fixture
def read(tmp_path):
    def read(name, text, **options):
        (tmp_path / name).write_text(text)
        return Graph.read(tmp_path / name, **options)

    return read


def links(graph):
    ids = [each[-1] if isinstance(each, tuple) else each for each in graph.node_ids]
    return {frozenset(ids[end] for end in ends) for ends in graph.edge_index.T}


def test_one_dangling_link_does_not_make_positions_of_ids(read):
    ends = [{"source": one, "target": other} for one, other in [(0, 4), (1, 4), (2, 3)]]
    document = {"nodes": [{"id": each} for each in (0, 1, 2, 4, 5)], "links": ends}
    with pytest.raises(ValueError, match="The id 3 in column 'target'"):
        read("cut.json", json.dumps(document))


@pytest.mark.parametrize("write", [nx.generate_adjlist, nx.generate_multiline_adjlist])
def test_adjacency_lists_of_names_with_spaces(write, read):
    network = nx.path_graph(["red oak", "elm", "silver fir", "ash"])
    graph = read("wood.adjlist", "\n".join(write(network, "\t")))
    assert links(graph) == {*map(frozenset, network.edges)}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('"","V1","V2","V3"\n"1",0,1,0\n"2",1,0,1\n"3",0,1,0\n', [{1, 2}, {2, 3}]),
        (",x,y\n1,0,1\n2,1,0\n3,0,0\n", [{1, "y"}, {2, "x"}]),
        (",7,8\na,0,1\nb,1,0\nc,0,0\n", [{"a", 8}, {"b", 7}]),
    ],
)
def test_a_matrix_with_numbers_along_one_side(text, expected, read):
    assert links(read("m.csv", text, format="matrix")) == {*map(frozenset, expected)}


def test_igraph_s_and_pajek_s_missing_values(read):
    gml = "graph [ node [ id 0 age 3 ] node [ id 1 age NaN ] edge [ source 0 target 1 ] ]"
    assert_array_equal(read("g.gml", gml).features["age"], [3, np.nan])
    pajek = "*Vertices 3\n*Edges\n1 2\n*Partition side\n*Vertices 3\n1\n2\n9999998\n"
    assert read("g.net", pajek, label="side").labels.isna().tolist() == [False, False, True]


def test_long_integers_beside_a_node_without_one(read):
    network = nx.path_graph(3)
    nx.set_node_attributes(network, {0: 2**53 + 1, 2: 2**53 + 3}, "code")
    graph = read("g.graphml", "\n".join(nx.generate_graphml(network)), label="code")
    assert graph.labels.dropna().tolist() == [2**53 + 1, 2**53 + 3]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["None", "1", "2", "1"], r"1 cells of \['None'\]"),
        (["NA", "true", "false", "true"], r"1 cells of \['NA'\]"),
        (["n.d."] * 5 + ["0.5", "1.5", "2.5"], "'n.d.' stands among numbers"),
    ],
)
def test_doubtful_labels_are_named(cells, message, tmp_path):
    pd.DataFrame({"id": range(len(cells)), "y": cells}).to_csv(tmp_path / "n.csv", index=False)
    with pytest.warns(UserWarning, match=message):
        Graph.from_csv(pd.DataFrame({"from": [0], "to": [1]}), tmp_path / "n.csv", label="y")


@pytest.mark.parametrize("order", [("customer", "product"), ("product", "customer")])
def test_customers_are_the_sources_whichever_type_a_file_lists_first(order, read):
    network = nx.Graph()
    for name in order:
        network.add_nodes_from(NAMED[name], type=name)
    network.add_edges_from(NAMED.to_numpy())
    graph = read("shop.graphml", "\n".join(nx.generate_graphml(network)), bipartite=True)
    assert graph.edge_types == [("customer", "to", "product")]


def test_ends_in_either_order_are_not_made_two_types_in_silence():
    mixed = NAMED.mask(pd.Series(NAMED.index % 7 < 3), NAMED.iloc[:, ::-1].to_numpy(), axis=0)
    with pytest.warns(UserWarning, match="each becomes two nodes"):
        Graph.from_pandas(mixed, bipartite=True)


@pytest.mark.parametrize("header", [["sku", "email"], ["title", "reader"], ["Lineitem sku", "who"]])
def test_recommend_stops_if_what_is_offered_stands_first(header, tmp_path, capsys):
    NAMED.iloc[:, ::-1].set_axis(header, axis=1).to_csv(path := tmp_path / "o.csv", index=False)
    assert main(["recommend", str(path), "--bipartite", "-o", str(tmp_path / "out.csv")]) == 1
    assert "--source and --target" in capsys.readouterr().err


@pytest.mark.filterwarnings("ignore:Left out of")
def test_an_invoice_is_no_attribute_but_a_model_finds_its_columns_in_any_case(read):
    orders = ORDERS.assign(invoice=500 + ORDERS.index // 2, qty=ORDERS.index % 4)
    cancelled = orders.astype({"invoice": str}).replace({"invoice": {"500": "C500"}})
    assert list(read("o.csv", cancelled.to_csv(index=False), bipartite=True).edge_attr) == ["qty"]
    graph = Graph.from_pandas(orders, bipartite=True, edge_attr=["invoice", "qty"])
    model, later = quick(GCL).fit(graph), orders.rename(columns={"qty": "Qty"})
    rows = model.transform(read("o.csv", later.to_csv(index=False), bipartite=True))
    assert_array_equal(rows, model.transform(graph))
