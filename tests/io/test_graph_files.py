"""Other programs' formats."""

import gzip
import json

import networkx as nx
import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp

from skgcl import Graph
from tests.io.test_join import weights_of

WEIGHTS = {("ash", "elm"): 2, ("elm", "São"): 1, ("São", "ash"): 0.5}
MATRIX = sp.csr_array([[0, 2, 0, 0], [0, 0, 3, 0], [0, 0, 0, 0], [0, 0, 0, 0.0]])


def grove(kind):
    graph = kind()
    for height, name in enumerate(["ash", "elm", "São", "lone"]):
        graph.add_node(name, height=height + 0.5, soil=["clay", "sand"][height % 2])
    for age, (pair, weight) in enumerate(WEIGHTS.items()):
        graph.add_edge(*pair, age=age, **({} if weight == 1 else {"weight": weight}))
    return graph


def as_json(convert):
    return lambda graph, path: path.write_text(json.dumps(convert(graph)))


WRITERS = {
    "graphml": nx.write_graphml,
    "gexf": nx.write_gexf,
    "gml": nx.write_gml,
    "node-link": as_json(lambda graph: nx.node_link_data(graph, edges="links")),
}


@pytest.mark.parametrize("kind", [nx.Graph, nx.MultiDiGraph])
@pytest.mark.parametrize("name", WRITERS)
def test_a_graph_comes_with_its_attributes_whatever_the_suffix(name, kind, tmp_path):
    WRITERS[name](grove(kind), path := tmp_path / "grove")
    both = WEIGHTS | {pair[::-1]: weight for pair, weight in WEIGHTS.items() if kind is nx.Graph}
    (zipped := tmp_path / "grove.gz").write_bytes(gzip.compress(path.read_bytes()))
    for graph in (Graph.read(path), Graph.read(zipped)):
        assert weights_of(graph) == both
        assert graph.features.loc["lone"].to_dict() == {"height": 3.5, "soil": "sand"}
        assert list(graph.edge_attr) == ["age"]
    assert Graph.read(path, label="soil").feature_names == ["height"]
    with pytest.raises(ValueError, match=r"no table.*Graph\.read"):
        Graph.from_csv(path)
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(ValueError, match=r"Cannot read .*grove as"):
        Graph.read(path)


@pytest.mark.parametrize(
    ("name", "text", "ids", "n_edges"),
    [
        ("a.net", '% x\n*Vertices 3\n1 "a b"\n2 c\n3 d\n*Arcs\n1 2\n*Edges\n2 3\n', "a b|c|d", 3),
        ("a.net", "*Vertices 3\n*Edges\n1 2 4\n", "1|2|3", 2),
        ("a.adjlist", "# x\na b c\nb a\n\nd\n", "a|b|c|d", 4),
        ("a.sif", "a pp b c\nb pd c\nd\n", "a|b|c|d", 6),
        ("a.json", '{"edges": [[0, 1], [1, 5]]}', "0|1|5", 4),
        ("a.json", '{"nodes": [{"name": "a"}, {"name": "b"}],'
                   '"links": [{"source": 1, "target": 0}]}', "a|b", 2),
        ("a.gml", "graph [ node [ id 4 ] node [ id 7 ]" + " edge [ source 4 target 7 ]" * 2 + "]",
         "4|7", 2),
        ("a.mtx", "%MatrixMarket matrix coordinate pattern symmetric\n3 3 1\n2 1\n", "1|2|3", 2),
    ],
)  # fmt: skip
def test_files_as_other_programs_write_them(name, text, ids, n_edges, tmp_path):
    (tmp_path / name).write_text(text)
    graph = Graph.read(tmp_path / name)
    assert ("|".join(map(str, graph.node_ids)), graph.n_edges) == (ids, n_edges)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.mtx", lambda path: scipy.io.mmwrite(path, MATRIX)),
        ("a.npz", lambda path: sp.save_npz(path, MATRIX)),
        ("a.npy", lambda path: np.save(path, MATRIX.toarray())),
    ],
)
def test_a_matrix_keeps_its_size_and_direction(name, write, tmp_path):
    write(tmp_path / name)
    assert (Graph.read(tmp_path / name).adjacency != MATRIX).nnz == 0
    assert Graph.read(tmp_path / name, directed=False).n_edges == 4


def test_named_arrays(tmp_path):
    arrays = {
        "edges": [[0, 1], [1, 2], [0, 2]],
        "x": np.arange(8.0).reshape(4, 2),
        "y": [0, 1, 0, 1],
    }
    np.savez(tmp_path / "a.npz", **arrays, notes=np.array([{}]))
    with pytest.warns(UserWarning, match=r"\['notes'\] are not read"):
        graph = Graph.read(tmp_path / "a.npz")
    assert (graph.n_edges, graph.labels.tolist()) == (6, arrays["y"])
    assert graph.features.to_numpy().tolist() == arrays["x"].tolist()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("root", ["graphml", "gexf"])
def test_xml_entities_are_refused(root, encoding, tmp_path):
    text = f'<?xml version="1.0"?><!DOCTYPE g [<!ENTITY a "b">]><{root}>&a;</{root}>'
    (tmp_path / "a").write_text(text, encoding)
    with pytest.raises(ValueError, match="declares XML entities"):
        Graph.read(tmp_path / "a")


@pytest.mark.parametrize(
    ("options", "message"),
    [({"sep": ";"}, "no effect"), ({"format": "dot"}, "format="), ({"weighty": "w"}, "'weight'")],
)
def test_a_useless_option_is_refused(options, message, tmp_path):
    nx.write_gml(grove(nx.Graph), tmp_path / "a")
    with pytest.raises(ValueError, match=message):
        Graph.read(tmp_path / "a", **options)
