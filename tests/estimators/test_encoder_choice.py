"""Edge attributes, categories, and users' own modules."""

import copy
import pickle

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from torch_geometric import nn as pyg
from torch_geometric.data import Data

from skgcl import GCL, Graph
from skgcl.augment import EdgeRemoving
from skgcl.data import GraphBatch
from skgcl.nn import GCN, PyGEncoder
from tests.helpers import communities, molecules, quick, small_graphs


def test_auto_follows_the_input(graph):
    inputs = (graph, small_graphs()[0], molecules())
    assert [quick(GCL).fit(X).settings_["encoder"] for X in inputs] == ["gcn", "gin", "gine"]


def test_every_method_reads_edge_attributes(method):
    data = communities()
    data.edge_attr = torch.randn(data.num_edges, 2)
    for X in (data, molecules()):
        model, changed = quick(method).fit(X), copy.deepcopy(X)
        for each in changed if isinstance(X, list) else [changed]:
            each.edge_attr = each.edge_attr.roll(1, 0)
        assert not np.allclose(model.transform(changed), model.transform(X), atol=1e-3)


def test_codes_are_names_and_unknown_ones_share_a_token():
    renamed = molecules()
    for data in renamed:
        data.x, data.edge_attr = data.x**3 * 7, data.edge_attr + 100
    model = quick(GCL).fit(molecules())
    assert model.n_features_in_ == 2
    assert_array_equal(quick(GCL).fit_transform(renamed), model.transform(molecules()))
    zero, unknown, other = model.transform(
        [Data(x=torch.tensor([[code, 0]])) for code in (0, 50, -3)]
    )
    assert_allclose(unknown, other, atol=1e-6)
    assert not np.allclose(zero, unknown)


def test_an_id_column_taken_for_categories_has_a_bounded_width():
    ids = Graph([], np.arange(5000), categorical_features=True)
    with pytest.warns(UserWarning, match="column 0 has 5000 codes"):
        batch = GraphBatch.from_graphs(ids)
    assert batch.n_features == GraphBatch.from_graphs(Graph([], [3]), like=batch).n_features == 256


def test_transform_needs_the_attributes_of_fit():
    model, bare = quick(GCL).fit(molecules()), molecules()
    for data in bare:
        del data.edge_attr
    with pytest.raises(ValueError, match="0 edge attributes, but GCL is expecting 1"):
        model.transform(bare)
    bare[0].x = bare[0].x.float()
    with pytest.raises(ValueError, match="one dtype"):
        model.transform(bare)


@pytest.mark.parametrize(
    "make", [lambda: pyg.GCN(-1, 8, 2, dropout=0.5), lambda: pyg.SAGEConv(-1, 5)]
)
def test_a_pyg_module_is_copied_trained_and_seeded(samples, make):
    X, _ = samples
    module = make()
    model = quick(GCL, encoder=module, objective="bootstrap")
    embedding = model.fit_transform(X)
    assert embedding.shape == (len(X), 8)
    assert any(map(torch.nn.parameter.is_lazy, module.parameters()))
    assert_array_equal(pickle.loads(pickle.dumps(model)).transform(X), embedding)
    assert_array_equal(model.fit_transform(X), embedding)
    assert not np.allclose(model.set_params(max_epochs=0).fit_transform(X), embedding)


def test_every_method_takes_a_module(method, graph):
    for module in (pyg.GCN(12, 6, 2), GCN(12, 8)):
        assert quick(method, encoder=module).fit_transform(graph).shape == (60, 8)


def test_a_module_sees_only_the_remaining_edges_with_their_attributes():
    class Recorder(torch.nn.Module):
        def forward(self, x, edge_index, edge_attr):
            return edge_index, edge_attr

    ends = np.array([range(30), range(1, 31)])
    view = EdgeRemoving(0.5)(GraphBatch.from_graphs(Graph(ends, edge_attr=ends.T, directed=True)))
    edge_index, edge_attr = PyGEncoder(Recorder())(view)
    assert len(edge_attr) == view.edge_weight.sum() < 30
    assert_array_equal(edge_index.T, edge_attr)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"encoder": pyg.GCNConv(12, 8, cached=True)}, "cached=False"),
        ({"encoder": pyg.GCNConv(5, 8)}, "failed on 12 node features"),
        ({"encoder": pyg.GraphSAGE(12, 8, 1), "augmentation": "PPR"}, "takes no edge_weight"),
    ],
)
def test_an_unsuitable_module_is_explained(graph, params, message):
    with pytest.raises(ValueError, match=message):
        quick(GCL, **params).fit(graph)
