"""What links and fine-tuning share."""

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator

from skgcl import GCL, FineTunedClassifier, FineTunedRegressor, Graph, LinkPredictor
from skgcl.exceptions import ParameterWarning
from tests.helpers import quick

pytestmark = pytest.mark.parametrize(
    "cls", [LinkPredictor, FineTunedClassifier, FineTunedRegressor]
)


def test_x_is_converted_once(cls, monkeypatch):
    calls, convert = [], Graph.from_networkx
    monkeypatch.setattr(Graph, "from_networkx", lambda X: calls.append(X) or convert(X))
    cls(quick(GCL), max_epochs=0).fit(nx.wheel_graph(12), np.arange(12) % 2)
    assert len(calls) == 1


def test_an_unfitted_start_is_cloned_and_gets_the_seed(cls, graph, labels):
    start = quick(GCL, random_state=None)
    model = cls(start, max_epochs=0, random_state=5).fit(graph, labels)
    assert (model.estimator_.random_state, start.random_state) == (5, None)
    assert not hasattr(start, "settings_")


def test_a_fitted_start_survives_cloning_and_is_not_trained_again(cls, graph, labels, trainings):
    start = quick(GCL, random_state=None).fit(graph)
    model = clone(clone(cls(start, max_epochs=0))).fit(graph, labels)
    assert len(trainings) == 1
    assert model.estimator_ is not start
    assert_array_equal(model.estimator_.transform(graph), start.transform(graph))


@pytest.mark.parametrize("change", [{"n_components": 4}, {"objective": "jsd"}, {"max_epochs": 1}])
def test_setting_a_fitted_start_s_parameter_trains_a_clone(cls, change, graph, labels):
    start = quick(GCL).fit(graph)
    before, model = start.get_params(), cls(start, max_epochs=0)
    assert model.set_params(estimator__n_components=8, max_epochs=0).estimator is start
    with pytest.warns(ParameterWarning, match="trained anew"):
        model.set_params(**{f"estimator__{name}": value for name, value in change.items()})
    expected = quick(GCL, **change).fit_transform(graph)
    assert_array_equal(model.fit(graph, labels).estimator_.transform(graph), expected)
    assert start.get_params() == before


@pytest.mark.parametrize("name", ["n_layers", "n_components"])
def test_a_start_that_was_changed_after_its_fit_is_refused(cls, name, graph, labels):
    start = quick(GCL).fit(graph).set_params(**{name: 5})
    with pytest.raises(ValueError, match=rf"{name}=5 would have no effect.*clone"):
        clone(cls(start)).fit(graph, labels)


def test_what_is_no_embedder_is_refused(cls, graph, labels):
    with pytest.raises(ValueError, match="none of skgcl's embedders"):
        cls(PCA()).fit(graph, labels)
    with pytest.raises(NotFittedError):
        cls(FrozenEstimator(GCL())).fit(graph, labels)


def test_an_empty_selection_is_named(cls, graph):
    with pytest.raises(ValueError, match="holds 0 pairs"):
        cls().fit(graph.pairs([0], [1])[:0], [0, 1])
