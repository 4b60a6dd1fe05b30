"""Pajek's networks."""

import networkx as nx
import pytest

from skgcl import Graph
from tests.io.test_join import weights_of

GUILDS = '*Vertices 5 3\n1 "Ida"\n2 "Max"\n3 "Smith"\n4 "Smith"\n5 "Tailor"\n'
TRIO = "*Network trio\n*Vertices 3\n1 a\n2 b\n3 c\n"


@pytest.fixture
def read(tmp_path):
    def from_text(text, **options):
        (tmp_path / "a.net").write_text(text)
        return Graph.read(tmp_path / "a.net", **options)

    return from_text


@pytest.mark.parametrize(
    "links",
    [
        "*Matrix\n 1 0\n 1.0 1\n 0 0\n",
        "*Matrix\n0 0 0 1 0\n0 0 0 1 1\n0 0 0 0 0\n1 1 0 0 0\n0 1 0 0 0\n",
        "*Arcs\n*Edges\n1 4\n4 2\n2 5\n",
        "*Edgeslist\n1 4\n2 4 5\n3\n",
    ],
)
@pytest.mark.parametrize("options", [{}, {"bipartite": True}])
def test_two_modes_are_two_types(links, options, read):
    graph = read(GUILDS + links, **options)
    assert graph.edge_types == [("mode1", "to", "mode2")]
    assert graph.nodes.of_type("mode1").ids.tolist() == ["Ida", "Max", "Smith"]
    assert graph.nodes.of_type("mode2").ids.tolist() == ["Smith", "Tailor"]
    assert graph.adjacency[:3, 3:].toarray().tolist() == [[1, 0], [1, 1], [0, 0]]
    assert graph.n_edges == 6


def test_two_modes_may_be_read_as_one(read):
    text = "*Vertices 4 2\n*Edges\n1 3\n2 4\n"
    assert read(text, bipartite=False).node_ids.tolist() == [*"1234"]
    with pytest.warns(UserWarning, match=r"links \['1', '2'\] within one"):
        assert read(text + "1 2\n").node_types == ["node"]
    with pytest.raises(ValueError, match="within one"):
        read(text + "1 2\n", bipartite=True)


@pytest.mark.parametrize(
    ("links", "names"),
    [
        ('*Arcs :1 "pays"\n1 2\n*Arcs :2 "owes to"\n2 3\n*Arcs :1\n3 1\n', ["pays", "owes to"]),
        ('*Arcs :1 "pays"\n*Arcs :2 "owes"\n*Arcs\n1: 1 2\n2: 2 3 1\n1: 3 1\n', ["pays", "owes"]),
        ("*Matrix :7\n0 1 0\n0 0 0\n1 0 0\n*Arcslist :8\n2 3\n", ["7", "8"]),
    ],
)
def test_relations_are_types_of_edge(links, names, read):
    record = read(TRIO + links)._record
    events = record.events
    rows = {
        (*ends, record.edge_types[n][1])
        for *ends, n in zip(*events.ends, events.relations, strict=True)
    }
    assert rows == {(0, 1, names[0]), (1, 2, names[1]), (2, 0, names[0])}
    assert len(read(TRIO + links, edge_type=None, edge_attr=None).edge_types) == 1


def test_one_relation_needs_no_type(read):
    graph = read(TRIO + '*Matrix :1 "pays"\n0 0.5 0\n0 0 -2\n0 0 0\n')
    assert weights_of(graph) == {("a", "b"): 0.5, ("b", "c"): -2}
    assert (graph.edge_types, graph.edge_attr) == ([("node", "to", "node")], None)
    assert read(TRIO + '*Arcs :1 "pays"\n1 2\n', edge_type="relation").edge_types[0][1] == "pays"


def test_the_drawing_is_left_out(read):
    text = (
        '*Vertices 4\n1 "van Dijk" 0.1 0.2 0.5 box ic Red [1-3, 5]\n2 O\'Neil 0.3 0.4 ic Blue\n'
        "4 'd e' ellipse x_fact 2\n*Arcs\n1 2 c Blue w 3\n2 4 2.5 c Red [2-*]\n"
    )
    with pytest.warns(UserWarning, match=r"Left out .*\(a drawing's\)"):
        graph = read(text)
    assert weights_of(graph) == {("van Dijk", "O'Neil"): 1, ("O'Neil", "d e"): 2.5}
    assert (graph.n_nodes, graph.n_features, graph.edge_attr, graph.labels) == (4, 0, None, None)
    asked = read(text, features=["y", "z", "ic"], edge_attr="w", node_id="id")
    assert asked.features.loc["1"].tolist() == [0.2, 0.5, "Red"]
    assert asked.edge_attr["w"].max() == 3


@pytest.mark.filterwarnings("ignore:Left out")
def test_what_networkx_writes_keeps_its_attributes(read):
    graph = read("\n".join(nx.generate_pajek(nx.karate_club_graph())))
    assert (graph.feature_names, graph.n_edges) == (["club"], 156)


def test_a_project_s_partitions_and_vectors_are_attributes(read):
    more = "*Partition side\n*Vertices 3\n1\n2\n1\n*Vector age\n*Vertices 3\n30\n41.5\n8\n"
    graph = read(f"{TRIO}*Edges\n1 2\n{more}", label="side")
    assert (graph.n_nodes, graph.labels.tolist()) == (3, ["1", "2", "1"])
    assert graph.features["age"].tolist() == [30, 41.5, 8]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("*Vertices 2\n1 a\n2 a\n*Edges\n1 2\n", r"'a' .* second time.*node_id='id'"),
        (TRIO + "*Edges\n1 4\n", "The id '4' .* is not in"),
        (GUILDS + "*Matrix\n1 0 1\n", "3 entries, but the vertices make it 3 by 2"),
        (f"{TRIO}*Edges\n1 2\n{TRIO}", "several networks"),
        ("*Vertices 1\n1 a\n2 b\n", "declares 1 vertices, but lists 2"),
    ],
)
def test_a_fault_is_named(text, message, read):
    with pytest.raises(ValueError, match=message):
        read(text)
