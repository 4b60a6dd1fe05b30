import networkx as nx
import numpy as np
import pandas as pd
import pytest

from skgcl import FeaturePropagation, Graph
from skgcl.plot import ExplanationDisplay, ImportanceDisplay
from skgcl.preprocessing import SmilesToGraph
from tests.inspection.test_explain import NeighborSum, star


def test_the_longest_bars_are_drawn_from_the_top(ax):
    table = pd.DataFrame({"importance": [0.1, -0.2, 0.5], "std": 0.01}, ["a", "b", "c"])
    display = ImportanceDisplay.from_table(table, max_bars=2, ax=ax)
    assert [bar.get_width() for bar in display.bars_] == [0.5, 0.1]
    assert [label.get_text() for label in ax.get_yticklabels()] == ["c", "a"]
    assert "top 2 of 3" in ax.get_xlabel()
    with pytest.raises(ValueError, match="no rows with a column 'importance'"):
        ImportanceDisplay.from_table(table[["std"]])


def test_bars_from_a_model(ax):
    X, model = star(np.arange(9)).nodes, NeighborSum().fit()
    display = ImportanceDisplay.from_estimator(
        model, X, model.predict(X), ax=ax, columns=["edges"], scoring="r2"
    )
    assert display.bars_[0].get_width() == display.table.loc["edges", "importance"] > 1


def test_neighbours_are_named_and_coloured_by_their_sign(ax):
    X = star([2, -1, 0.1]).nodes[[0]]
    ExplanationDisplay.from_estimator(NeighborSum().fit(), X, 2, names={1: "$Ann"}, ax=ax)
    assert [text.get_text() for text in ax.texts] == [
        "0",
        r"+2.00  \$Ann",
        "-1.00  2",
        "and 1 more",
    ]
    up, down = ax.collections[-1].get_facecolors()
    assert up[0] > up[2]
    assert down[0] < down[2]
    assert ax.get_title() == "prediction: 1.1"


@pytest.mark.parametrize("size", [1, 5, 400])
def test_a_graph_of_any_size_and_a_node_without_neighbours(size, ax):
    graph = Graph.from_scipy(nx.to_scipy_sparse_array(nx.path_graph(size)), np.ones((size, 1)))
    display = ExplanationDisplay.from_estimator(NeighborSum().fit(), [graph], 3, ax=ax)
    assert len(display.table) == len(ax.collections[-1].get_offsets()) == (3 if size > 1 else 0)
    display = ExplanationDisplay.from_estimator(NeighborSum().fit(), graph.nodes[[0]])
    assert len(display.table) == (size > 1)
    with pytest.raises(ValueError, match="X holds 2 samples"):
        ExplanationDisplay.from_estimator(NeighborSum().fit(), [graph] * 2)


def test_a_molecule_is_drawn_with_its_atoms_coloured(ax):
    pytest.importorskip("rdkit")
    X = SmilesToGraph().transform(["c1ccccc1Cl"])
    ExplanationDisplay.from_estimator(NeighborSum().fit(), X, ax=ax)
    pixels = ax.images[0].get_array()
    assert (pixels[..., 2] - pixels[..., 0] > 0.3).mean() > 0.01  # A dummy has the highest code.


def test_a_product_s_title_is_not_given_to_the_customer_of_the_same_id(ax):
    buys = pd.DataFrame({"user": [1, 1, 2], "item": [1, 2, 3]})
    edges = {("user", "buys", "item"): buys, ("user", "knows", "user"): buys[2:]}
    shop, titles = Graph.from_pandas(buys, bipartite=True), pd.Series({1: "tea", 3: "jam"})
    model, pair = FeaturePropagation().fit(shop), shop.pairs([1], [3])
    ExplanationDisplay.from_estimator(model, pair, names=titles, ax=ax)
    assert {text.get_text().split("  ")[-1] for text in ax.texts} == {
        "user 1",
        "jam",
        "tea",
        "item 2",
    }
    X = Graph.from_tables(edges).nodes.of_type("user").loc[[2]]
    with pytest.raises(ValueError, match="Give names= keys such as"):
        ExplanationDisplay.from_estimator(model.fit(X), X, names=titles)
    display = ExplanationDisplay.from_estimator(model, X, names={("user", 3): "Ann"})
    assert {each.get_text().split("  ")[-1] for each in display.ax_.texts} == {
        "user 2",
        "Ann",
        "item 3",
    }
