"""bipartite=True holds for every format."""

import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse as sp

from skgcl import Graph
from skgcl._cli import main

LIKES = np.array([[1, 1, 0], [0, 1, 0], [0, 1, 1]])
FANS, BANDS = ["eve", "joe", "kim"], ["abba", "blur", "cream"]
WRITERS = {
    "a.graphml": nx.write_graphml,
    "a.gexf": nx.write_gexf,
    "a.gml": nx.write_gml,
    "a.net": nx.write_pajek,
    "a.json": lambda graph, path: path.write_text(
        json.dumps(nx.node_link_data(graph, edges="edges"))
    ),
    "a.adjlist": nx.write_adjlist,
}
WITH_ATTRIBUTES = ["a.graphml", "a.gexf", "a.gml", "a.json"]

pytestmark = pytest.mark.filterwarnings("ignore:Left out.*drawing")


def likes(order=FANS + BANDS, kind=nx.Graph):
    graph = kind()
    graph.add_nodes_from(order)
    graph.add_edges_from((FANS[row], BANDS[column]) for row, column in np.argwhere(LIKES))
    return graph


def ids_by_type(graph):
    return {name: graph.nodes.of_type(name).ids.tolist() for name in graph.node_types}


@pytest.mark.parametrize("order", [FANS + BANDS, ["eve", "abba", "blur", "joe", "cream", "kim"]])
@pytest.mark.parametrize("name", WRITERS)
def test_the_edges_tell_the_types(name, order, tmp_path):
    WRITERS[name](likes(order), path := tmp_path / name)
    graph = Graph.read(path, bipartite=True)
    assert ids_by_type(graph) == {"source": FANS, "target": BANDS}
    assert graph.adjacency[:3, 3:].toarray().tolist() == LIKES.tolist()
    assert Graph.read(path).node_types == ["node"]


@pytest.mark.parametrize(
    ("attribute", "values", "types"),
    [("bipartite", [0, 1], ["0", "1"]), ("role", ["fan", "band"], ["fan", "band"])],
)
@pytest.mark.parametrize("name", WITH_ATTRIBUTES)
def test_an_attribute_tells_the_types(name, attribute, values, types, tmp_path):
    graph = likes([*FANS, *BANDS, "doors"])
    for place, (node, own) in enumerate(graph.nodes(data=True)):
        own[attribute], own["age" if node in FANS else "albums"] = values[node not in FANS], place
    WRITERS[name](graph, path := tmp_path / name)
    read = Graph.read(path, bipartite=True)
    assert ids_by_type(read) == {types[0]: FANS, types[1]: [*BANDS, "doors"]}
    assert read.feature_names == [f"{types[0]}: age", f"{types[1]}: albums"]


def test_directed_edges_may_run_both_ways_between_the_types(tmp_path):
    (graph := likes(kind=nx.DiGraph)).add_edges_from([("abba", "kim"), ("abba", "eve")])
    nx.write_graphml(graph, path := tmp_path / "a")
    read = Graph.read(path, bipartite=True)
    assert read.edge_types == [("source", "to", "target"), ("target", "to", "source")]
    assert (read.adjacency != nx.to_scipy_sparse_array(graph)).nnz == 0
    assert Graph.read(path, bipartite=True, directed=False).edge_weight.tolist() == [1] * 12
    first, again, model = (tmp_path / name for name in ("a.csv", "b.csv", "model"))
    flags = f"--bipartite --method feature-propagation --save-model {model}"
    assert main(f"embed {path} {flags} -o {first}".split()) == 0
    assert main(f"embed {path} --model {model} -o {again}".split()) == 0
    assert again.read_text() == first.read_text()


def test_a_table_of_nodes_is_shared_out_among_the_types(tmp_path):
    nx.write_gml(likes(), path := tmp_path / "a")
    table = pd.DataFrame({"name": BANDS + FANS, "age": range(6)})
    graph = Graph.read(path, table, bipartite=True)
    assert graph.features["source: age"].dropna().tolist() == [3, 4, 5]
    assert Graph.read(path, table[:3], bipartite=True).feature_names == ["target: age"]


@pytest.mark.parametrize(
    ("name", "write", "options"),
    [
        ("a.mtx", lambda path: scipy.io.mmwrite(path, sp.coo_array(LIKES)), {}),
        ("a.npz", lambda path: sp.save_npz(path, sp.csr_array(LIKES)), {}),
        ("b.npz", lambda path: np.savez(path, edge_index=np.argwhere(LIKES).T), {}),
        ("a.npy", lambda path: np.save(path, LIKES), {}),
        ("a.txt", lambda path: np.savetxt(path, LIKES), {"format": "matrix"}),
        ("b.txt", lambda path: np.savetxt(path, np.argwhere(LIKES).T), {"format": "edge-index"}),
        ("a.adj", lambda path: path.write_text("0 0 1\n1 1\n2 1 2\n"), {}),
        ("a.sif", lambda path: path.write_text("0 pd 0 1\n1 pp 1\n2 pd 1 2\n"), {}),
        ("a.json", lambda path: path.write_text(json.dumps(np.argwhere(LIKES).tolist())), {}),
    ],
)
def test_without_a_list_of_nodes_each_type_has_its_own_ids(name, write, options, tmp_path):
    write(tmp_path / name)
    graph = Graph.read(tmp_path / name, bipartite=True, **options)
    assert (len(graph.node_types), graph.n_nodes, graph.n_edges) == (2, 6, 10)
    assert graph.adjacency[:3, 3:].toarray().tolist() == LIKES.tolist()


def test_arrays_with_a_row_for_each_node_number_both_types_together(tmp_path):
    whole = nx.to_scipy_sparse_array(likes())
    np.savez(path := tmp_path / "a.npz", edge_index=whole.nonzero(), x=np.eye(6, 9), y=range(6))
    graph = Graph.read(path, bipartite=True)
    assert ids_by_type(graph) == {"source": [0, 1, 2], "target": [3, 4, 5]}
    assert (graph.adjacency != whole).nnz == 0
    assert (graph.labels.tolist(), graph.n_features) == ([*range(6)], 18)


@pytest.mark.parametrize(
    ("edges", "message"),
    [(["ab", "bc", "ca"], "odd number of edges"), (["ab", "bc", "de"], "leaves open which")],
)
def test_a_graph_without_two_clear_sides_is_refused(edges, message, tmp_path):
    nx.write_graphml(nx.Graph(map(tuple, edges)), tmp_path / "a")
    with pytest.raises(ValueError, match=message):
        Graph.read(tmp_path / "a", bipartite=True)


def test_a_guess_or_an_option_without_effect_gives_a_warning(tmp_path):
    nx.write_graphml(likes([*FANS, *BANDS, "doors"]), tmp_path / "a")
    with pytest.warns(UserWarning, match=r"\['doors'\] .* taken for sources"):
        Graph.read(tmp_path / "a", bipartite=True)
    np.save(tmp_path / "a.npy", nx.to_numpy_array(likes()))
    with pytest.warns(UserWarning, match="symmetric"):
        Graph.read(tmp_path / "a.npy", bipartite=True)
    np.save(tmp_path / "a.npy", np.ones((3, 4)))
    with pytest.warns(UserWarning, match="bipartite=False has no effect"):
        Graph.read(tmp_path / "a.npy", bipartite=False)


def test_listed_tables_have_their_own_types(tmp_path):
    (tmp_path / "e.csv").write_text("from,to\n1,2\n")
    (tmp_path / "a.toml").write_text('[[edges]]\ntype = ["fan", "knows", "fan"]\nfile = "e.csv"\n')
    with pytest.raises(ValueError, match="bipartite=True does not fit"):
        Graph.read(tmp_path / "a.toml", bipartite=True)


@pytest.mark.parametrize("name", WRITERS)
def test_links_are_not_predicted_before_the_sides_are_settled(name, tmp_path, capsys):
    WRITERS[name](likes(), path := tmp_path / name)
    assert main(["recommend", str(path), "-o", str(tmp_path / "out.csv")]) == 1
    assert "or --no-bipartite" in capsys.readouterr().err
