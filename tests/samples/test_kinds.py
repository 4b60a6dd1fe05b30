import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from skgcl import GCL, Graph, Graphs, Nodes
from skgcl._graph import fold_of
from skgcl._samples import GraphSamples, NodeSamples, PairSamples, as_input, as_samples
from tests.helpers import quick, ring, shop_tables

GRAPH = Graph(ring(6), node_ids=list("abcdef"))
RINGS = [nx.cycle_graph(size) for size in (3, 4, 5, 4)]
INPUTS = {
    "nodes": GRAPH.nodes[[4, 1, 2, 1]],
    "pairs": GRAPH.pairs(list("abab"), list("bccc")),
    "graphs": Graphs(RINGS, ids=list("wxyz")),
}


@pytest.mark.parametrize("kind", INPUTS)
def test_each_kind_counts_names_and_takes_its_own_samples(kind):
    samples = as_samples(INPUTS[kind], None)
    assert (samples.kind, len(samples)) == (kind, 4)
    assert sum(isinstance(samples, each) for each in (NodeSamples, GraphSamples, PairSamples)) == 1
    assert samples.ids.equals(INPUTS[kind].ids)
    assert len(np.unique(samples.identities(), axis=0)) == (4 if kind == "graphs" else 3)
    taken = samples.take(np.array([2, 0]))
    assert (type(taken), len(taken)) == (type(samples), 2)
    if kind == "graphs":
        assert_array_equal(taken.members().sum(axis=1), [5, 3])
    else:
        assert_array_equal(taken.identities(), samples.identities()[[2, 0]])


@pytest.mark.parametrize(("kind", "ids"), [("nodes", "bce"), ("pairs", "abc")])
def test_an_inductive_fit_sees_only_the_samples_nodes(kind, ids):
    samples = as_samples(INPUTS[kind], None)
    whole, part = samples.for_training(True), samples.for_training(False)
    assert (whole.kind, len(whole), whole.graph) == ("nodes", 6, samples.graph)
    assert (part.kind, part.graph.ids.tolist()) == ("nodes", list(ids))


def test_a_node_s_members_are_itself_and_its_neighbours():
    members = as_samples(GRAPH.nodes[[0]], None).members()
    assert_array_equal(members.toarray(), [[1, 1, 0, 0, 0, 1]])


def test_pairs_are_dealt_to_folds_and_turned_by_type():
    graph = Graph.from_tables(*shop_tables(20))
    items, users = (graph.nodes.of_type(name) for name in ("item", "user"))
    samples = as_samples(graph.pairs(items, users), None)
    assert_array_equal(samples.oriented(True, ["user", "item"]), [items.positions, users.positions])
    assert_array_equal(
        samples.oriented(False, ["user", "item"]), [users.positions, items.positions]
    )
    assert_array_equal(samples.oriented(False, ["item", "user"]), samples.ends)
    folds = samples.by_fold("id")
    assert sorted(np.concatenate([*folds.values()])) == list(range(20))
    for fold, members in folds.items():
        assert {*fold_of(samples.graph, samples.ends[::-1, members], "id")} == {fold}


@pytest.mark.parametrize(
    ("X", "cls"),
    [(RINGS[0], Nodes), (pd.Series(list(GRAPH.nodes)), Nodes), (RINGS, Graphs), (np.eye(3), None)],
)
def test_input_is_converted_to_a_form_that_needs_no_more(X, cls):
    converted = as_input(X)
    assert converted is None if cls is None else as_input(converted) is converted
    assert isinstance(converted, cls or type(None))


def test_a_plain_list_has_no_ids():
    assert as_samples(RINGS, None).ids is None
    assert as_samples(pd.Series(RINGS, list("wxyz")), None).ids.tolist() == list("wxyz")


def test_an_inductive_fit_on_one_type_keeps_the_others_and_its_edges_to_them():
    edges, nodes = shop_tables(20)
    users = Graph.from_tables(edges, {"item": nodes["item"]}).nodes.of_type("user")
    seen = as_samples(users[:5], None).for_training(transductive=False).graph
    assert np.bincount(seen.type_codes).tolist() == [5, 20, 3]
    assert len(seen.edge_rows) == 2 * 5 + 20
    assert np.isfinite(quick(GCL, transductive=False).fit(users[:5]).transform(users)).all()


def test_an_inductive_fit_without_any_edge_says_so():
    with pytest.warns(UserWarning, match="leaves no edge to train on"):
        as_samples(GRAPH.nodes[::2], None).for_training(transductive=False)
