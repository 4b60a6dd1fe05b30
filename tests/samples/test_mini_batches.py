"""Estimators on a graph that is handled in pieces."""

import joblib
import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from skorch.callbacks import Callback
from torch_geometric.nn import ChebConv
from torch_geometric.nn.models import GCN, GraphSAGE

from skgcl import BGRL, GCL, GRACE, BarlowTwins, Graph
from skgcl._estimators import Facts, request_of, resolve
from skgcl._features._matrix import MatrixEncoding
from skgcl._graph import record_of
from skgcl._samples import NodeSamples
from skgcl.evaluation import valid_grid
from skgcl.nn import GIN
from tests.design_space import GRID
from tests.helpers import communities, people, quick, ring

TINY_BUDGET = 2e-5


def test_every_method_learns_in_mini_batches(method):
    data = communities(240)
    params = {"n_components": 32, "batch_size": 60, "fanout": 6, "learning_rate": 0.01}
    model = quick(method, max_epochs=6, **params)
    embedding = model.fit_transform(data)
    assert model.history_[0, "batches", :, "train_batch_size"] == [60] * 4
    assert min(model.history_[3:, "train_loss"]) < model.history_[0, "train_loss"]
    whole = quick(method, max_epochs=24, n_components=32, learning_rate=0.01).fit_transform(data)
    ours, reference = (
        cross_val_score(LogisticRegression(), rows, data.y.numpy(), cv=2).mean()
        for rows in (embedding, whole)
    )
    assert ours > max(reference - 0.06, 0.75)


@pytest.mark.filterwarnings("ignore:The embedding has collapsed")
def test_every_cell_of_the_design_space_trains_in_mini_batches(graph):
    model = quick(GCL, max_epochs=1, batch_size=30)
    cells = valid_grid(model, GRID, graph)
    losses = [
        model.set_params(**{name: value for name, (value,) in cell.items()})
        .fit(graph)
        .history_[0, "train_loss"]
        for cell in cells
    ]
    assert len(set(losses)) > len(cells) / 2


def test_batches_with_every_neighbour_average_to_the_whole_graph_s_loss(graph):
    params = {"augmentation": None, "learning_rate": 1e-12, "max_epochs": 1, "encoder_norm": None}
    params |= {"momentum": 1, "predictor_norm": None}
    whole = quick(BGRL, **params).fit(graph)
    pieces = quick(BGRL, batch_size=30, fanout=None, **params).fit(graph)
    assert pieces.history_[0, "train_loss"] == pytest.approx(whole.history_[0, "train_loss"], 1e-4)


def test_transform_in_pieces_is_exact(estimator_class, graph):
    model = quick(estimator_class).fit(graph)
    expected, nodes = model.transform(graph), [7, 3, 7, 59]
    model.set_params(memory_budget=TINY_BUDGET)
    assert_allclose(model.transform(graph), expected, atol=1e-4)
    assert_allclose(model.transform(graph.nodes[nodes]), expected[nodes], atol=1e-4)


@pytest.mark.parametrize(
    ("X", "params"),
    [
        (people(40), {}),
        (Graph(communities().edge_index), {"encoder": "sage"}),
        (Graph(ring(40), people(40).features, edge_attr=people(40).features), {}),
        (communities(), {"encoder": "mlp"}),
        (communities(), {"encoder": GIN(12, 5, concatenate=True)}),
        (communities(), {"encoder": GraphSAGE(-1, 6, 3)}),
    ],
)
def test_every_kind_of_input_and_encoder_goes_in_pieces(X, params):
    model = quick(GRACE, batch_size=16, max_epochs=1, **params)
    whole = model.fit_transform(X)
    assert_allclose(model.set_params(memory_budget=TINY_BUDGET).transform(X), whole, atol=1e-4)


def test_a_few_nodes_of_a_large_graph_touch_only_their_neighbourhood(monkeypatch):
    large = Graph(ring(400_000), np.sin(np.arange(400_000.0)))
    model = quick(GRACE).fit(Graph(ring(50), large.features[:50]))
    seen, encode = set(), MatrixEncoding.transform
    monkeypatch.setattr(
        MatrixEncoding,
        "transform",
        lambda self, rows: seen.update(rows[:, 0]) or encode(self, rows),
    )
    row = model.transform(large.nodes[20])
    assert seen == set(large.features[18:23, 0])
    monkeypatch.undo()
    assert_allclose(row[0], model.transform(Graph(ring(50), large.features[:50]))[20], atol=1e-5)


def test_auto_follows_the_budget_and_records_its_choice():
    graph = Graph(ring(6200), np.sin(np.arange(6200.0)))
    whole = quick(BarlowTwins, max_epochs=0).fit(graph)
    assert (whole.settings_["batch_size"], "fanout" in whole.settings_) == (None, False)
    whole.set_params(max_epochs="auto", memory_budget=1e-3)
    plan = resolve(request_of(whole, "cpu"), Facts.of(NodeSamples.of(graph.nodes)))
    assert (plan.batch_size, plan.fanout, plan.max_epochs) == (1024, (14, 14), 50)
    assert plan.max_steps is None
    sampled = quick(BarlowTwins, max_epochs=1, memory_budget=1e-3).fit(graph)
    assert (sampled.settings_["batch_size"], sampled.history_[0, "train_batch_count"]) == (1024, 7)


def test_fanout_is_used_checked_or_said_to_be_idle(graph):
    few, many = (
        quick(GRACE, batch_size=8, fanout=k).fit_transform(graph) for k in (1, [np.int64(5), None])
    )
    assert not np.allclose(few, many)
    for fanout in ([3], [3, 0]):
        with pytest.raises(ValueError, match="each of the encoder's 2 hops"):
            quick(GRACE, batch_size=8, fanout=fanout).fit(graph)
    with pytest.warns(UserWarning, match="fanout=3 has no effect"):
        quick(GRACE, fanout=3).fit(graph)


@pytest.mark.parametrize(
    ("module", "fanout"), [(GCN(-1, 8, 2), (3, 3, 1)), (ChebConv(12, 8, K=4), (3, 3, 3, 1))]
)
def test_a_pyg_module_gets_its_hops_and_one_more_for_the_degrees(graph, module, fanout):
    model = quick(GRACE, encoder=module, batch_size=16, fanout=np.int64(3), max_epochs=1)
    assert model.fit(graph).settings_["fanout"] == fanout
    with pytest.warns(UserWarning, match="embeds the whole graph at once"):
        model.set_params(memory_budget=TINY_BUDGET).fit(graph)


def test_a_memory_mapped_graph_is_used_where_it_lies(graph, tmp_path):
    expected = quick(GRACE, batch_size=16).fit_transform(graph)
    np.save(tmp_path / "features.npy", graph.features)
    joblib.dump(graph, tmp_path / "graph")
    for mapped in (
        Graph(graph.edge_index, np.load(tmp_path / "features.npy", mmap_mode="r")),
        joblib.load(tmp_path / "graph", mmap_mode="r"),
    ):
        assert isinstance(mapped.features, np.memmap)
        assert_array_equal(quick(GRACE, batch_size=16).fit_transform(mapped), expected)
    assert np.shares_memory(record_of(mapped).incoming.indices, record_of(mapped).edges.indices)
    assert isinstance(record_of(mapped).edges.indices, np.memmap)


class Greedy(Callback):
    def on_batch_begin(self, net, **kwargs):
        torch.empty(2**50, device=net.device)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
@pytest.mark.parametrize(
    ("batch_size", "advice"),
    [(None, "Set batch_size"), (16, r"Lower batch_size \(now 16\) or fanout")],
)
def test_running_out_of_memory_names_the_parameter(graph, batch_size, advice, device):
    with pytest.raises(MemoryError, match=advice):
        quick(GRACE, batch_size=batch_size, callbacks=[Greedy()], device=device).fit(graph)


@pytest.mark.cuda
def test_cuda_trains_and_embeds_in_pieces(method, graph):
    model = quick(method, batch_size=16, device="cuda")
    whole = model.fit_transform(graph)
    assert_allclose(model.set_params(memory_budget=TINY_BUDGET).transform(graph), whole, atol=1e-3)
