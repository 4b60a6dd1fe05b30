"""Small graphs and shortcuts that the tests share."""

import inspect
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import torch
from hypothesis import strategies as st
from threadpoolctl import threadpool_limits
from torch_geometric.data import Data

import skgcl
from skgcl import Graph
from skgcl._columns import Table, split_fallback
from skgcl._estimators._transformer import GraphTransformer
from skgcl._graph import record_of
from skgcl.base import ContrastiveEstimator

ALL_ESTIMATORS = sorted(
    {
        member
        for _, member in inspect.getmembers(skgcl, inspect.isclass)
        if issubclass(member, GraphTransformer)
    },
    key=lambda cls: cls.__name__,
)
# These two suit only some input, and have their own tests.
ESTIMATORS = [
    cls for cls in ALL_ESTIMATORS if cls not in (skgcl.SpectralFeatures, skgcl.WeisfeilerLehman)
]
METHODS = [cls for cls in ESTIMATORS if issubclass(cls, ContrastiveEstimator)]


def recipe_of_0_1(X):
    """Return what the upgrade note lists for GCL on this input."""
    old = {"structure": "degree", "edge_scaling": None, "hop_weight": 0, "structure_weight": 0}
    old["input_weight"] = 0
    if isinstance(X, list):
        training = {"max_steps": 100, "learning_rate": 1e-3, "batch_size": 128}
        return old | training | {"distance_weight": 0, "feature_weight": 1.0}
    rate = 5e-4 if 0 < getattr(X, "graph", X).n_features < 32 else 5e-3
    return old | {"n_hops": 3, "own_weight": 0.9, "feature_weight": 1.25, "learning_rate": rate}


def quick(cls, **params):
    defaults = {"n_components": 8, "random_state": 0, "device": "cpu"}
    return cls(**defaults | ({"max_epochs": 3} if cls in METHODS else {}) | params)


@contextmanager
def using_threads(count):
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        with threadpool_limits(count):
            yield
    finally:
        torch.set_num_threads(before)


def communities(n_nodes=60, n_features=12, seed=0, noise=1.0):
    """Return PyG data with three classes that show in both edges and features."""
    rng = np.random.default_rng(seed)
    y = np.arange(n_nodes) % 3
    linked = rng.random((n_nodes, n_nodes)) < np.where(y[:, None] == y, 9, 0.6) / n_nodes
    np.fill_diagonal(linked, False)
    x = np.eye(3, n_features)[y] + noise * rng.normal(size=(n_nodes, n_features))
    edges = torch.tensor(np.array(np.nonzero(linked | linked.T)))
    return Data(x=torch.tensor(x, dtype=torch.float32), edge_index=edges, y=torch.tensor(y))


def small_graphs(n_graphs=24, n_features=4, seed=0):
    """Return PyG graphs, sparse and dense by turns, and which is which."""
    rng = np.random.default_rng(seed)
    y = np.arange(n_graphs) % 2
    graphs = []
    for label in y:
        size = rng.integers(4, 12)
        linked = np.triu(rng.random((size, size)) < 0.25 + 0.5 * label, 1)
        x = torch.tensor(np.eye(n_features)[rng.integers(n_features, size=size)]).float()
        graphs.append(Data(x=x, edge_index=torch.tensor(np.array(np.nonzero(linked | linked.T)))))
    return graphs, y


def molecules(n_graphs=24):
    """Return PyG graphs with two columns of atom codes and one of bond codes."""
    members, _ = small_graphs(n_graphs)
    for data in members:
        atoms = data.x.argmax(dim=1)
        data.x = torch.stack([atoms, torch.arange(len(atoms)) % 2], dim=1)
        data.edge_attr = atoms[data.edge_index].sum(dim=0) % 3
    return members


def ring(n_nodes):
    return np.array([np.arange(n_nodes), np.roll(np.arange(n_nodes), 1)])


def people(n_nodes, cities=("Oslo", "Lima")):
    """Return a ring whose nodes have numbers, a wild column, booleans, categories and gaps."""
    place = np.arange(n_nodes)
    columns = {
        "age": np.where(place % 7 == 3, np.nan, 20 + place * 17 % 45),
        "income": 10.0 ** (place * 5 % 9),
        "member": place % 3 == 0,
        "city": np.resize(list(cities), n_nodes),
    }
    return Graph(ring(n_nodes), pd.DataFrame(columns))


@st.composite
def graphs(draw, min_nodes=1, max_nodes=9, n_features=3, sparse=False):
    """Directed, weighted graphs that may have loops, isolated nodes or no edges at all."""
    n_nodes = draw(st.integers(min_nodes, max_nodes))
    node = st.integers(0, n_nodes - 1)
    pairs = draw(st.lists(st.tuples(node, node), max_size=3 * n_nodes, unique=True))
    rng = np.random.default_rng(draw(st.integers(0, 2**16)))
    features = rng.normal(size=(n_nodes, n_features))
    if sparse:
        features = sp.csr_array(features * (rng.random(features.shape) < 0.5))
    return Graph(
        np.array(pairs, dtype=int).T,
        features,
        edge_weight=rng.uniform(0.5, 2, len(pairs)),
        edge_attr=rng.normal(size=(len(pairs), 2)) if pairs else None,
        directed=True,
    )


def collections(**kwargs):
    return st.lists(graphs(**kwargs), min_size=2, max_size=5)


def dense_adjacency(batch):
    """Return the matrix whose row i holds the weights of the edges into i."""
    sources, targets = batch.edge_index
    empty = batch.edge_weight.new_zeros(batch.n_nodes, batch.n_nodes)
    return empty.index_put((targets, sources), batch.edge_weight, accumulate=True)


def assert_same_value_and_gradient(ours, plain, inputs, **tolerances):
    results = []
    for function in (ours, plain):
        leaves = [tensor.detach().clone().requires_grad_() for tensor in inputs]
        value = function(*leaves)
        results.append((value, torch.autograd.grad(value, leaves, materialize_grads=True)))
    torch.testing.assert_close(*results, **tolerances)


BUYS, SOLD_BY = ("user", "buys", "item"), ("item", "sold by", "brand")


def shop_tables(size):
    """Return the edges and nodes of a shop that holds the smaller ones."""
    ids = np.arange(size)
    buys = pd.DataFrame({"user": [*ids] * 2, "item": [*ids, *ids // 2]})
    sold = pd.DataFrame({"item": ids, "brand": [f"b{each % 3}" for each in ids]})
    users = pd.DataFrame({"user": ids, "age": 20 + ids})
    titles = [f"{['red', 'blue', 'green'][each % 3]} thing number{each}" for each in ids]
    items = pd.DataFrame({"item": ids, "title": titles})
    return {BUYS: buys, SOLD_BY: sold}, {"user": users, "item": items}


def payments(size):
    """Return dated payments among accounts, with repeats and refunds."""
    rows = np.arange(6 * size)
    senders = rows**2 % 97 % size
    columns = {"sender": senders, "receiver": (senders + 1 + rows % 5) % size}
    when = pd.Timestamp("2024-01-01") + pd.to_timedelta(rows * 37 % 101, "D")
    kinds = np.resize(["card", "wire", "card"], len(rows))
    return pd.DataFrame(columns | {"amount": rows % 23 * 10.0 - 25, "when": when, "kind": kinds})


def assert_same_graph(ours, theirs):
    """Compare all that a graph says, apart from the order of its events and its categories."""

    def spelled(columns):
        frames = [each.frame for each in split_fallback(columns) if isinstance(each, Table)]
        return [
            frame.astype(dict.fromkeys(frame.select_dtypes("category"), object)) for frame in frames
        ]

    def rows(graph):
        events = record_of(graph).edge_rows
        ends = events.ends if events.directed else np.sort(events.ends, axis=0)
        own = {"from": ends[0], "to": ends[1], "(weight)": events.weights.astype(np.float32)}
        own = pd.DataFrame(own | {"(time)": events.times, "(relation)": events.relations})
        table = pd.concat([own, *spelled(events.attributes)[-1:]], axis=1)
        return table.sort_values(list(table)).reset_index(drop=True)

    assert repr(ours) == repr(theirs)
    assert ours.node_ids.equals(theirs.node_ids)
    assert (ours.node_types, ours.edge_types) == (theirs.node_types, theirs.edge_types)
    assert abs(ours.adjacency - theirs.adjacency).max() < 1e-5
    pd.testing.assert_frame_equal(rows(ours), rows(theirs), check_dtype=False)
    for name in ("features", "edge_attr", "labels"):
        one, other = getattr(ours, name), getattr(theirs, name)
        if isinstance(one, pd.DataFrame | pd.Series):
            frames = (
                pd.DataFrame(each).astype(object).reset_index(drop=True) for each in (one, other)
            )
            pd.testing.assert_frame_equal(*frames)
        else:
            assert one is other is None or not (one != other).sum()
    for columns in ("node_columns", "edge_columns"):
        assert getattr(record_of(ours), columns).kinds == getattr(record_of(theirs), columns).kinds


def require_stored_descriptors():
    pytest.importorskip("rdkit", "2025.3", "An older RDKit lacks some of a newer's descriptors.")
