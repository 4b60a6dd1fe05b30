import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
import torch
from matplotlib.colors import to_rgb

from skgcl import DGI, GCA, MVGRL, Graph
from skgcl.augment import Augmentor, Views
from skgcl.plot import ViewsDisplay
from skgcl.plot._views import _CHANGED
from tests.helpers import molecules, people, quick, ring


def edges(panel):
    lines = (each for each in panel.collections if hasattr(each, "get_segments"))
    return {each.get_label(): each.get_segments() for each in lines}


def changed_features(display, view):
    pixels = display.ax_.child_axes[2 * view + 1].images[0].get_array()
    return np.isclose(pixels, to_rgb(_CHANGED)).all(axis=2)


class CutOne(Augmentor):
    def augment(self, graph):
        sources, targets = graph.edge_index
        return graph.with_edge_weight(graph.edge_weight * ((sources != 0) | (targets != 1)))


def test_a_direction_is_the_half_next_to_its_target(ax):
    display = ViewsDisplay.from_augmentation(Graph(ring(5)), Views(None, CutOne()), ax=ax)
    assert display.titles == ["original", "Identity()", "CutOne()"]
    assert list(edges(display.axes_[1])) == ["kept edge"]
    drawn, places = edges(display.axes_[2]), display.coordinates
    assert len(drawn["kept edge"]) == 9
    np.testing.assert_allclose(drawn["removed edge"], [[places[:2].mean(axis=0), places[1]]])


@pytest.mark.parametrize(
    ("graph", "augmentation", "marks"),
    [
        (nx.cycle_graph(9), "PPR", {"added edge"}),
        (nx.cycle_graph(9), "ND(0.5)", {"removed edge", "dropped node"}),
        (people(9), "FM(0.9)", {"changed feature"}),
        (molecules(2)[1], "EAD(0.5)", {"changed attributes"}),
        (nx.empty_graph(1), "ER(0.5)", set()),
    ],
)
def test_the_legend_names_what_changed(graph, augmentation, marks, ax):
    ViewsDisplay.from_augmentation(graph, [augmentation], ax=ax)
    texts = ax.get_legend().get_texts() if ax.get_legend() else []
    assert {text.get_text() for text in texts} - {"kept edge"} == marks


@pytest.mark.parametrize("augmentation", ["FM(1)", "NodeShuffling"])
def test_sparse_features_are_cut_to_the_drawn_nodes(augmentation, ax):
    graph = Graph(ring(200), sp.eye_array(200))
    display = ViewsDisplay.from_augmentation(graph, [augmentation], center=50, max_nodes=5, ax=ax)
    assert sorted(display.positions) == [48, 49, 50, 51, 52]
    assert display.titles[0].endswith("5 of 200 nodes")
    assert changed_features(display, 1)[-5:][display.positions - 48, range(5)].all()
    assert not changed_features(display, 0).any()


def test_a_seed_fixes_the_picture_and_leaves_no_trace(graph, ax):
    state = torch.get_rng_state()
    first, second, other = (
        ViewsDisplay.from_augmentation(graph, ["FD(0.5)"], max_nodes=6, random_state=seed, ax=ax)
        for seed in (0, 0, 1)
    )
    assert torch.equal(state, torch.get_rng_state())
    np.testing.assert_array_equal(first.coordinates, second.coordinates)
    np.testing.assert_array_equal(first._excerpts[1].features, second._excerpts[1].features)
    assert first.positions.tolist() != other.positions.tolist()


def test_an_estimator_s_own_views(graph, ax):
    one, two, adaptive = (
        ViewsDisplay.from_estimator(quick(cls, max_epochs=0).fit(graph), graph, max_nodes=5, ax=ax)
        for cls in (DGI, MVGRL, GCA)
    )
    assert len(one.titles) == 2
    assert two.titles[2].startswith("PPRDiffusion")
    assert "centrality='degree'" in adaptive.titles[1]


def test_mistakes(graph):
    with pytest.raises(TypeError, match=r"got Nodes\. Pass nodes\.graph"):
        ViewsDisplay.from_augmentation(graph.nodes, "ER")
    with pytest.raises(ValueError, match="empty list"):
        ViewsDisplay.from_augmentation(graph, [])
    with pytest.raises(KeyError, match="'ann'"):
        ViewsDisplay.from_augmentation(graph, "ER", center="ann")
