"""Each text is encoded once, and never by another encoder than the one that was asked for."""

import gc
import threading

import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from skgcl import GCL, FeaturePropagation, FineTunedClassifier, Graph, LinkPredictor
from skgcl._features import _text_cache
from tests.helpers import quick, ring

SIZE, SEEN = 60, []
Y = np.arange(SIZE) % 2


def notes(size=SIZE, on_edges=False):
    texts = [f"remark number {n}" for n in range(size)]
    edges = pd.DataFrame(ring(size).T, columns=["from", "to"])
    if on_edges:
        return Graph.from_pandas(edges.assign(note=texts), directed=True)
    return Graph.from_pandas(edges, pd.DataFrame({"id": range(size), "note": texts, "open": 1}))


def digits(texts, wanted="0123"):
    SEEN.extend(texts)
    return np.array([[text.count(each) for each in wanted] for text in texts], np.float32)


class Network(torch.nn.Linear):
    def encode(self, texts):
        return self(torch.from_numpy(digits(texts))).detach().numpy()


def folds(model, graph):
    cross_val_score(make_pipeline(model, LogisticRegression()), graph.nodes, Y)


USES = {
    "embed": lambda model, graph: model.fit_transform(graph),
    "folds": folds,
    "links": lambda model, graph: LinkPredictor(model, max_epochs=1).fit(graph).recommend(graph),
    "tune": lambda model, graph: FineTunedClassifier(model, max_epochs=2).fit(graph.nodes, Y),
}
pytestmark = pytest.mark.filterwarnings("ignore:Left out of")


@pytest.mark.parametrize(
    ("use", "encoder", "n_passes"),
    [
        *((use, FunctionTransformer(digits), 1) for use in USES),
        ("folds", FunctionTransformer(Network(4, 3).encode), 1),
        ("folds", make_pipeline(FunctionTransformer(digits), PCA(2)), 2),  # One is for its fit.
    ],
)
@pytest.mark.parametrize("on_edges", [False, True])
def test_each_text_is_encoded_once(use, encoder, n_passes, on_edges):
    gc.collect()
    SEEN.clear()
    USES[use](quick(GCL, max_epochs=1, text_encoder=encoder), notes(on_edges=on_edges))
    n_passes += on_edges and n_passes > 1  # That fit sees an edge's text from both of its ends.
    assert n_passes <= len(SEEN) / SIZE < n_passes + 0.25


def test_a_later_graph_s_new_texts_join_the_known_ones_and_all_end_with_their_graphs():
    graph = notes()
    model = FeaturePropagation(text_encoder=FunctionTransformer(digits)).fit(graph)
    SEEN.clear()
    rows = model.transform(notes(SIZE + 5))
    assert sorted(SEEN) == [f"remark number {n}" for n in range(SIZE, SIZE + 5)]
    n_tables = len(_text_cache._KEPT)
    del graph
    gc.collect()
    assert len(_text_cache._KEPT) < n_tables
    assert_allclose(model.transform(notes(SIZE + 5)), rows)
    assert len(SEEN) == SIZE + 10


def test_a_function_that_has_changed_is_asked_again():
    graph, state = notes(), {"wanted": "0123", "lock": threading.Lock()}

    def encode(texts):
        return digits(texts, state["wanted"])

    model = FeaturePropagation(text_encoder=FunctionTransformer(encode))
    model.fit(graph)
    state["wanted"] = "45601"
    other = FunctionTransformer(digits, kw_args={"wanted": "45601"})
    expected = FeaturePropagation(text_encoder=other).fit_transform(graph)
    assert_allclose(model.fit_transform(graph), expected)
