import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import torch
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.pipeline import make_pipeline

from skgcl import FeaturePropagation
from skgcl.plot import EmbeddingDisplay, NegativesDisplay, _negatives

ROWS = np.random.default_rng(0).normal(size=(30, 4))
CLASSES = np.arange(30) % 3


def entries(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


@pytest.mark.parametrize("wrap", [np.asarray, pd.DataFrame, sp.csr_array, torch.tensor])
def test_a_point_keeps_its_row_s_place_colour_and_size(wrap, ax):
    y, sizes = pd.Series(CLASSES, index=np.arange(30)[::-1]), np.arange(30.0)
    display = EmbeddingDisplay.from_embedding(wrap(ROWS), y, ax=ax, s=sizes)
    rows = display.scatter_.get_sizes().astype(int)
    np.testing.assert_allclose(display.scatter_.get_offsets(), PCA(2).fit_transform(ROWS)[rows])
    palette = np.array([handle.get_color() for handle in ax.get_legend().legend_handles])
    np.testing.assert_allclose(display.scatter_.get_facecolors(), palette[CLASSES[rows]])


def test_a_pipeline_is_drawn_without_its_classifier(graph, labels, ax):
    pipe = make_pipeline(FeaturePropagation(), LogisticRegression()).fit(graph.nodes, labels)
    display = EmbeddingDisplay.from_estimator(pipe, graph.nodes, ax=ax)
    expected = PCA(2).fit_transform(pipe[0].transform(graph))
    np.testing.assert_allclose(display.coordinates, expected, atol=1e-5)
    with pytest.raises(TypeError, match="LogisticRegression has no transform"):
        EmbeddingDisplay.from_estimator(pipe[1], graph.nodes)


def test_a_sample_is_drawn_with_its_own_labels(ax):
    display = EmbeddingDisplay.from_embedding(
        ROWS[:, :2], ROWS[:, 0], method=None, max_samples=7, ax=ax
    )
    assert display.coordinates.tolist() == ROWS[display.positions, :2].tolist()
    assert len(display.positions) == 7
    assert display.scatter_.get_array().tolist() == display.scatter_.get_offsets()[:, 0].tolist()


@pytest.mark.parametrize("rows", [ROWS[:3], np.ones((5, 3))], ids=["few", "collapsed"])
@pytest.mark.parametrize("method", ["pca", "tsne"])
def test_degenerate_embeddings(rows, method, ax):
    coordinates = EmbeddingDisplay.from_embedding(rows, method=method, ax=ax).coordinates
    assert np.isfinite(coordinates).sum() == 2 * len(rows)


@pytest.mark.parametrize(
    ("y", "expected"),
    [
        ([2.0, np.nan, 1.0] * 10, ["1", "2", "missing"]),
        ([True, False] * 15, ["False", "True"]),
        ([1, "a", None] * 10, ["1", "a", "missing"]),
        (pd.Categorical(["high", "low"] * 15, ["low", "mid", "high"]), ["low", "high"]),
        ([*"abcdefghijklmnopqrstuvwxy", *"yyyyy"], [*"abcdefghijklmnopqry", "6 others"]),
    ],
)
def test_the_legend(y, expected, ax):
    EmbeddingDisplay.from_embedding(ROWS, y, ax=ax)
    assert entries(ax) == expected


@pytest.mark.parametrize(
    ("y", "color_by"),
    [
        (np.arange(30), "auto"),
        (CLASSES, "number"),
        (pd.Series([0.5, None] * 15, dtype="Float64"), "auto"),
    ],
)
def test_numbers_get_a_colour_bar(y, color_by, ax):
    display = EmbeddingDisplay.from_embedding(ROWS, y, color_by=color_by, ax=ax)
    assert display.scatter_.colorbar is not None
    assert np.ma.count(display.scatter_.get_offsets()) == 60


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": CLASSES[:5]}, "5 values for 30 samples"),
        ({"y": ROWS}, r"shape \(30, 4\)"),
        ({"y": ["a"] * 30, "color_by": "number"}, "needs numbers"),
        ({"color_by": "label"}, "Pass y"),
        ({"method": "umap"}, "'umap'"),
        ({"method": None}, "has 4"),
        ({"embedding": ROWS[:, :1]}, "1 column"),
    ],
)
def test_mistakes_with_a_map(arguments, message):
    with pytest.raises(ValueError, match=message):
        EmbeddingDisplay.from_embedding(**{"embedding": ROWS} | arguments)


@pytest.mark.parametrize("anchors", [[4], [4, 0, 29]])
def test_negatives_are_counted_as_the_plain_formula_does(anchors, ax, monkeypatch):
    monkeypatch.setattr(_negatives, "_PAIRS_AT_ONCE", 60)
    y = np.where(np.arange(30) == 7, np.nan, CLASSES)
    display = NegativesDisplay.from_embedding(ROWS, y, anchor=anchors, bins=4, ax=ax)
    pairs = [(a, b) for a in anchors for b in range(30) if b not in (a, 7)]
    similarity = np.array([cosine_similarity(ROWS)[pair] for pair in pairs])
    totals, edges = np.histogram(similarity, 4)
    false = np.histogram(similarity[[y[a] == y[b] for a, b in pairs]], edges)[0]
    np.testing.assert_allclose(display.bin_edges, edges)
    heights = [[bar.get_height() for bar in bars] for bars in display.bars_]
    assert heights == [false.tolist(), (totals - false).tolist()]
    np.testing.assert_allclose(display.line_.get_ydata(), (false / totals)[totals >= 5])


def test_a_collapsed_embedding_s_negatives(ax):
    display = NegativesDisplay.from_embedding(np.ones((30, 4)), CLASSES, bins=2, ax=ax)
    assert (display.false_counts.tolist(), display.true_counts.tolist()) == ([0, 9], [0, 20])


@pytest.mark.parametrize(
    ("anchor", "message"),
    [(30, "below 30"), ("ann", "get_loc"), ([], "one or more"), (0, "no label")],
)
def test_mistakes_with_an_anchor(anchor, message):
    with pytest.raises(ValueError, match=message):
        NegativesDisplay.from_embedding(ROWS, [None, *CLASSES[1:]], anchor=anchor)
