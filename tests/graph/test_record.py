import dataclasses
import io
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_array_equal

from skgcl import Graph, Graphs
from skgcl._graph import (
    before,
    derive,
    graph_of,
    memoized,
    pack,
    record_of,
    reweighted,
    subgraph,
    with_provenance,
    without_features,
    without_fold,
    without_pairs,
)
from skgcl.evaluation import split_edges
from tests.helpers import graphs

KINDS = {"age": "number", "joined": "date", "city": "category", "note": "text"}


def tables(size=24):
    ids, day = np.arange(size), pd.Timestamp("2024-01-01")
    nodes = pd.DataFrame(
        {
            "user": ids,
            "age": 1e9 + 7.5 * ids,  # As large as a date's seconds.
            "joined": day + pd.to_timedelta(ids**2, "D"),
            "city": np.resize(["Oslo", "Lima"], size),
            "note": [f"a word on thing{each}" for each in ids],
            "plan": 1,
            "churned": ids % 2,
        }
    )
    rows = np.arange(3 * size)
    edges = pd.DataFrame({"from": rows % size, "to": (rows**2 + 1) % 23, "open": 1})
    times = day + pd.to_timedelta(rows, "D")
    kinds = np.resize(["pays", "calls"], len(rows))
    return edges.assign(when=times, due=times[::-1], kind=kinds), nodes.rename(
        columns={"user": "id"}
    )


@pytest.fixture
def full():
    """A record with something in every field."""
    with pytest.warns(UserWarning, match="Left out"):
        graph = Graph.from_pandas(*tables(), time="when", edge_type="kind", label="churned")
    return with_provenance(record_of(graph), split_from=7)


NONE = np.empty(0, np.int64)
DERIVATIONS = {
    "subgraph": lambda graph: subgraph(graph, np.arange(graph.n_nodes)),
    "without pairs": lambda graph: without_pairs(graph, NONE),
    "until": lambda graph: before(graph, np.inf),
    "reweighted": lambda graph: reweighted(graph, graph.edge_weight.copy(), "same"),
    "provenance": with_provenance,
    "pickled": lambda graph: pickle.loads(pickle.dumps(graph)),
}


def plain(value):
    """Reduce a record to what compares by value."""
    if dataclasses.is_dataclass(value):
        return {name: plain(each) for name, each in vars(value).items() if name != "cache"}
    if isinstance(value, tuple):
        return [*map(plain, value)]
    return repr(value.tolist()) if hasattr(value, "tolist") else value


@pytest.mark.parametrize("name", DERIVATIONS)
def test_a_derived_graph_keeps_every_field(full, name):
    assert None not in (full.events, full.node_columns.fallback, full.edge_columns.fallback)
    part = DERIVATIONS[name](full)
    assert plain(part) == plain(full)
    assert part.cache is not full.cache
    assert not any(each.flags.writeable for each in (*part.edges[:3], *part.node_columns.arrays()))


def test_a_subgraph_takes_its_own_rows_of_everything(full):
    nodes = np.array([1, 2, 5, 10, 17])
    part = subgraph(full, nodes[::-1])
    assert part.ids.tolist() == part.labels.index.tolist() == nodes.tolist()
    assert_array_equal(part.node_columns.fallback.cells, full.node_columns.fallback.cells[nodes])
    assert len(part.edge_columns.fallback) == part.n_edges > 0
    inside = np.isin(full.events.ends, nodes).all(axis=0)
    assert_array_equal(nodes[part.events.ends], full.events.ends[:, inside])
    assert_array_equal(part.events.times, full.events.times[inside])


@given(graph=graphs() | graphs(sparse=True), data=st.data())
def test_a_subgraph_is_the_adjacency_s_submatrix(graph, data):
    nodes = sorted(data.draw(st.sets(st.integers(0, graph.n_nodes - 1), min_size=1)))
    part = graph_of(subgraph(record_of(graph), np.array(nodes)))
    assert_array_equal(part.adjacency.toarray(), graph.adjacency.toarray()[np.ix_(nodes, nodes)])
    assert abs(part.features - graph.features[nodes]).sum() == 0
    if graph.n_edges:
        inside = np.isin(graph.edge_index, nodes).all(axis=0)
        assert_array_equal(part.edge_attr, graph.edge_attr[inside])


def test_a_change_names_only_its_own_field(full):
    bare, fold = without_features(full), without_fold(full, 0, "id")
    assert (bare.n_features, bare.edges, bare.events) == (0, full.edges, full.events)
    assert (fold.provenance.fold_by, fold.provenance.split_from) == ("id", 7)
    assert not full.provenance.fold_by
    with pytest.raises(dataclasses.FrozenInstanceError):
        full.events = None


@pytest.mark.filterwarnings("ignore:Left out")
def test_a_column_keeps_its_kind_wherever_it_goes(full, tmp_path):
    edges, nodes = tables()
    edges.to_csv(tmp_path / "edges.csv", index=False)
    nodes.drop(columns="churned").to_csv(tmp_path / "nodes.csv", index=False)
    read = Graph.from_csv(
        tmp_path / "edges.csv", tmp_path / "nodes.csv", time="when", edge_type="kind"
    )
    collection = Graphs([read, read])
    for graph in (
        record_of(read),
        subgraph(full, np.arange(12)),
        without_fold(full, 3, "id"),
        record_of(split_edges(read, by="time").graph),
        pack(collection).graph,
        record_of(collection[1]),
    ):
        assert graph.node_columns.kinds.items() >= KINDS.items()
        assert graph.edge_columns.kinds["due"] == "date"


@pytest.mark.filterwarnings("ignore:Left out")
def test_each_type_s_columns_know_their_kinds():
    edges, nodes = tables()
    by_type = {("user", name, "shop"): edges[["from", "to", "due"]] for name in ("pays", "calls")}
    graph = Graph.from_tables(by_type, {"user": nodes})
    for record in (record_of(graph), pack([graph, graph]).graph):
        assert record.node_columns.kinds["user: joined"] == "date"
        assert record.node_columns.kinds["user: age"] == "number"
        assert record.edge_columns.kinds["user pays shop: due"] == "date"


def test_results_are_memoized_by_graph_and_arguments(full):
    calls = []

    @memoized()
    def scaled(factor, graph):
        calls.append(factor)
        return factor * graph.n_edges

    assert [scaled(each, full) for each in (1, 2, 1)] == [full.n_edges * n for n in (1, 2, 1)]
    assert scaled(1, fold := without_fold(full, 0, "id")) == fold.n_edges < full.n_edges
    assert calls == [1, 2, 1]
    for _ in range(2):
        scaled(3, reweighted(full, 2 * full.edge_weight, "doubled"))
    assert calls == [1, 2, 1, 3]


def test_the_fingerprint_holds_only_what_training_sees(full):
    relabelled = derive(full, ids=full.ids + 1, labels=None)
    assert relabelled.fingerprint(True) == full.fingerprint(True)
    assert without_features(full).fingerprint(False) != full.fingerprint(False)
    untimed = derive(full, events=None)
    assert untimed.fingerprint(False) == full.fingerprint(False)
    assert untimed.fingerprint(True) != full.fingerprint(True)


def test_edges_whose_only_column_is_constant_can_be_listed():
    edges = tables()[0][["from", "to", "open"]].iloc[:10]
    with pytest.warns(UserWarning, match="Left out"):
        graph = record_of(Graph.from_pandas(edges))
    assert len(graph.edge_rows) == 10


class Named(Graph):
    pass


def test_a_user_s_subclass_and_attributes_survive_old_pickles_and_splits():
    class AsNamed(pickle.Unpickler):
        def find_class(self, module, name):
            return Named if name == "Graph" else super().find_class(module, name)

    pytest.importorskip("pandas", "3", "An older pandas cannot open a newer one's pickles.")
    stored = (Path(__file__).parents[1] / "released" / "0.3.0" / "events.pickle").read_bytes()
    graph = AsNamed(io.BytesIO(stored)).load()
    assert (repr(graph), list(vars(graph))) == (repr(pickle.loads(stored)), ["_record"])
    graph.name = "payments"
    for each in (pickle.loads(pickle.dumps(graph)), split_edges(graph).graph):
        assert (type(each), each.name) == (Named, "payments")


def test_text_is_known_also_where_its_type_has_no_nodes_left():
    edges, nodes = tables()
    graph = Graph.from_tables(
        {("user", "pays", "shop"): edges[["from", "to"]]}, {"user": nodes[["id", "note"]]}
    )
    shops = subgraph(record_of(graph), graph.nodes.of_type("shop").positions)
    assert shops.node_columns.kinds == {"user: note": "text"}
