"""Starting from a fitted model: on a later graph, or with its encoder."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.preprocessing import normalize

from skgcl import GCL, GRACE, Graph
from skgcl.preprocessing import SmilesToGraph
from tests.helpers import communities, quick


def state(n_nodes, with_features):
    data = communities(200)
    edges = data.edge_index[:, data.edge_index.amax(dim=0) < n_nodes]
    return Graph(edges, data.x[:n_nodes] if with_features else None, n_nodes=n_nodes)


@pytest.mark.parametrize("with_features", [True, False])
@pytest.mark.parametrize("cls", [GCL, GRACE])
def test_a_warm_start_trains_on_and_keeps_the_rows_near(cls, with_features):
    model = quick(cls, n_components=16, max_epochs=20, warm_start=True)
    before, later = model.fit_transform(state(190, with_features)), state(200, with_features)
    served = model.transform(later)
    after = model.fit_transform(later)
    assert (normalize(before) * normalize(after[:190])).sum(axis=1).mean() > 0.9
    assert model.n_iter_ == 2
    assert np.abs(after - served).max() > 1e-3


def test_a_warm_start_refuses_another_network_and_keeps_the_model(graph):
    model = quick(GCL, warm_start=True).fit(graph)
    with pytest.raises(ValueError, match="warm_start continues a model that has 8"):
        model.set_params(n_components=4).fit(graph)
    assert model.transform(graph).shape == (60, 8)


def test_an_encoder_brings_its_encoding_to_other_molecules():
    pytest.importorskip("rdkit")
    first = SmilesToGraph().transform(["CCCl", "CCBr", "CCO", "CCN", "c1ccccc1"])
    other = SmilesToGraph().transform(["CCBr", "CCO", "CCI"])
    fitted = quick(GRACE, scale_output=False).fit(first)
    model = quick(GRACE, encoder=fitted.encoder_, max_epochs=0, scale_output=False).fit(other)
    assert_allclose(model.transform(other), fitted.transform(other), atol=1e-5)
    rows = fitted.encoder_.embed_graphs(other).detach()
    assert_allclose(rows, fitted.transform(other), atol=1e-5)
