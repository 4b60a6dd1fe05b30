"""A table gives the graph that it describes, or an error whose advice leads to that graph."""

import io
import re

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from skgcl import Graph

CLUB = nx.relabel_nodes(nx.Graph(nx.karate_club_graph().edges), "n{}".format)
MATRIX = nx.to_pandas_adjacency(CLUB, dtype=int)
ENDS = np.array(np.nonzero(np.triu(MATRIX)))
CHAIN = {("a", "b"), ("b", "c"), ("c", "d")}


def pairs(graph):
    ids = [str(each) for each in graph.node_ids]
    return {tuple(sorted((ids[one], ids[other]))) for one, other in graph.edge_index.T}


def saved(array, **options):
    np.savetxt(text := io.StringIO(), array, **options)
    return text.getvalue()


@pytest.fixture
def file(tmp_path):
    def write(text, name="table.csv"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


def follow_the_advice(path):
    with pytest.raises(ValueError, match=r"the columns .* begin") as refusal:
        Graph.from_csv(path)
    return Graph.read(path, **dict(re.findall(r"(\w+)='([^']+)'", str(refusal.value))))


@pytest.mark.parametrize(
    "text",
    [
        MATRIX.to_csv(),
        MATRIX.to_csv(sep=";", index_label="who"),
        MATRIX.iloc[:, ::-1].to_csv(),
        MATRIX.to_csv(index=False),
    ],
    ids=["labelled", "corner", "reordered", "header only"],
)
def test_a_labelled_matrix(text, file):
    assert pairs(follow_the_advice(file(text))) == pairs(Graph.from_networkx(CLUB))


@pytest.mark.parametrize(
    "text",
    [
        saved(MATRIX, fmt="%d"),
        saved(MATRIX * 0.5, delimiter=","),
        pd.DataFrame(MATRIX.to_numpy()).to_csv(),
        saved(ENDS, fmt="%d"),
        saved(ENDS, delimiter=","),
        pd.DataFrame(ENDS).to_csv(index=False),
        pd.DataFrame(ENDS).to_csv(),
    ],
    ids=["matrix", "weights", "numbered", "ends", "float ends", "ends below numbers", "indexed"],
)
def test_an_array_of_positions(text, file):
    assert pairs(follow_the_advice(file(text))) == pairs(Graph(ENDS))


def test_a_matrix_between_two_types(file):
    graph = follow_the_advice(file(",tea,jam,ham\nann,0,0,2\nbob,1,0,0\ncy,0,1,0\ndi,0,0,0\n"))
    assert (graph.node_types, graph.n_nodes, graph.n_edges) == (["row", "column"], 7, 6)


@pytest.mark.parametrize(
    "text",
    [
        "a\tx\tb\nb\ty\tc\nc\tx\td\n",
        "who,does,whom\na,x,b\nb,y,c\nc,x,d\n",
        "desk,payer,payee\n1,a,b\n2,b,c\n1,c,d\n",
    ],
)
def test_ends_that_are_not_the_first_two(text, file):
    path = file(text)
    with pytest.raises(ValueError, match="source=") as refusal:
        Graph.from_csv(path, header=text[0] != "a")
    ends = dict(re.findall(r"(\w+)='([^']+)'", str(refusal.value)))
    graph = Graph.from_csv(path, header=text[0] != "a", **ends)
    assert (pairs(graph), set(graph.edge_weight)) == (CHAIN, {1})


@pytest.mark.parametrize(
    "text",
    [
        "subject,predicate,object\na,x,b\nb,y,c\nc,x,d\n",
        ":TYPE,:END_ID(Town),:START_ID(Town)\nx,b,a\ny,c,b\nx,d,c\n",
        "day,payer,payee\n1,a,b\n2,b,c\n1,c,d\n",
        "payer,payee,fee,tax\na,b,1,1\nb,c,0,0\nc,d,1,1\n",
    ],
)
def test_a_layout_with_one_reading(text, file):
    graph = Graph.from_csv(file(text), directed=True)
    assert {tuple(graph.node_ids[ends]) for ends in graph.edge_index.T} == CHAIN


def test_small_ratings_are_no_rivals_of_the_items(file):
    rows = "".join(f"{n % 30} {1000 + n % 47} {n % 5 + 1}\n" for n in range(200))
    assert Graph.from_csv(file(rows)).n_nodes == 77


@pytest.mark.parametrize(
    "text", ["smiles,active\nCCO,1\nCCN,0\n", "mol,pIC50\nCCCO,1.5\nCC(=O)O,2\n", "smiles\nCCO\n"]
)
def test_molecules_are_no_edges(text, file):
    with pytest.raises(ValueError, match=r"holds molecules.*SmilesToGraph"):
        Graph.from_csv(file(text))


def test_numbered_relations_are_no_weights(file):
    triples = "0 1 0\n1 2 0\n2 3 1\n3 0 2\n"
    with pytest.raises(ValueError, match=r"OpenKE.*'head tail relation'"):
        Graph.from_csv(file(f"4\n{triples}"))
    assert set(Graph.from_csv(file(f"head tail relation\n{triples}")).edge_weight) == {1}
    with pytest.warns(UserWarning, match="edge_type='2'"):
        Graph.from_csv(file(triples))
    assert len(Graph.from_csv(file(triples), edge_type="2").edge_types) == 3


@pytest.mark.parametrize(
    ("text", "types"),
    [
        ("% bip unweighted\n% 3 2 2\n1 1\n1 2\n2 2\n", ["left", "right"]),
        (":END_ID(Film),:START_ID(Actor)\n1,1\n2,1\n2,2\n", ["Actor", "Film"]),
    ],
)
def test_two_sides_with_their_own_ids(text, types, file):
    graph = Graph.from_csv(file(text))
    assert (graph.node_types, graph.n_nodes, graph.n_edges) == (types, 4, 6)
    assert graph.adjacency[[0]].indices.tolist() == [2, 3]
