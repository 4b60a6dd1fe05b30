"""The similarities of samples, against their plain formulas."""

from collections import Counter

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from numpy.testing import assert_allclose
from scipy.stats import zscore
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import euclidean_distances, rbf_kernel
from sklearn.preprocessing import KernelCenterer

from skgcl import GCL, Graph, GraphCL, Graphs
from skgcl._estimators import embedder_of
from skgcl._output import DescriptorBlock, MinMaxBlock, TableBlock, _gaussian, _minmax
from skgcl.exceptions import ParameterWarning
from skgcl.preprocessing import SmilesToGraph
from tests.helpers import communities, quick

DRUGS = [
    *("CC(=O)Oc1ccccc1C(=O)O", "CC(=O)Nc1ccc(O)cc1", "Cn1cnc2c1c(=O)n(C)c(=O)n2C", "CCO", "C"),
    *("c1cc[nH]c1", "C[N+](C)(C)C.[Cl-]", "O=[N+]([O-])c1ccccc1", "C[C@H](N)C(=O)O", "N#CC=C"),
]


def fitted(cls, X, **params):
    embedder = embedder_of(GCL(max_epochs=0, random_state=0, **params).fit(X))
    (block,) = (each for each in embedder.model.blocks if isinstance(each, cls))
    return block, lambda X: embedder.model.source(embedder.samples(X), embedder.placement)


def subtrees(graph):
    colors = dict.fromkeys(graph, 0)
    counts = Counter(colors.values())
    for _ in range(4):
        colors = {n: (colors[n], *sorted(colors[m] for m in graph[n])) for n in graph}
        counts.update(colors.values())
    return counts


@pytest.mark.parametrize("kernel", ["minmax", "weighted"])
@settings(max_examples=3, derandomize=True, deadline=None)
@given(st.integers(0, 999))
def test_the_kernel_is_the_minima_over_the_maxima_and_the_rows_repeat_it(kernel, seed):
    graphs = [nx.random_labeled_tree(5 + n % 6, seed=seed + n) for n in range(50)]
    block, source = fitted(MinMaxBlock, graphs[:40], n_components=48, subtree_kernel=kernel)
    items = [{(tree, k) for tree, n in subtrees(each).items() for k in range(n)} for each in graphs]
    owners = Counter(item for each in items[:40] for item in each)
    weights = Counter({item: np.log(1 + 40 / n) * (n - 1) / (n + 1) for item, n in owners.items()})

    def total(some):
        return len(some) if kernel == "minmax" else sum(weights[each] for each in some)

    plain = np.array([[total(a & b) / total(a | b) for b in items[:40]] for a in items])
    assert_allclose(np.vstack([*block.similarities(source(graphs))]), plain, atol=1e-6)
    rows = block.rows(source(graphs))
    rows -= rows[:40].mean(axis=0)
    centred = KernelCenterer().fit(plain[:40]).transform(plain)
    # The weighted kernel's components are kept in a byte each.
    assert_allclose(rows @ rows[:40].T, centred, atol=5e-3 if kernel == "minmax" else 2e-2)


def test_what_is_kept_of_many_or_large_graphs_is_bounded(monkeypatch):
    monkeypatch.setattr(_minmax, "_MAX_ENTRIES", 400)
    monkeypatch.setattr(_minmax, "_FEWEST_LANDMARKS", 8)
    graphs = [make(n) for n in range(20, 40) for make in (nx.path_graph, nx.wheel_graph)]
    block, source = fitted(MinMaxBlock, graphs, n_components=8)
    assert len(block.sizes) == 8
    assert 0 < len(block.owners) <= 400
    rows, y = block.rows(source(graphs)), np.arange(40) % 2
    assert Ridge(0.01).fit(rows, y).score(rows, y) > 0.9


def test_graphs_that_share_nothing_get_finite_rows():
    graphs = [Graph([[0, 1], [1, 0]], np.eye(6)[2 * n : 2 * n + 2]) for n in range(3)]
    assert np.isfinite(GCL(max_epochs=0, n_components=4).fit_transform(graphs)).all()


def test_a_table_s_nodes_are_compared_by_their_columns_degrees_and_two_hops_of_means():
    links = nx.to_numpy_array(nx.connected_watts_strogatz_graph(30, 4, 0.3, seed=0))
    columns = np.random.default_rng(0).normal(size=(30, 3))
    X = Graph(np.nonzero(links), columns)
    block, source = fitted(TableBlock, X, n_components=8, feature_scaling=None)
    columns = np.column_stack([columns, zscore(np.log1p(links.sum(1))) / 4])
    hops = [np.linalg.matrix_power(links / links.sum(1)[:, None], n) @ columns for n in range(3)]
    points = np.hstack([0.7**n * each / each.var(0).sum() ** 0.5 for n, each in enumerate(hops)])
    squares = euclidean_distances(points, squared=True)[np.triu_indices(30, 1)]
    plain = rbf_kernel(points, gamma=1 / np.median(squares))
    found = np.vstack([*block.similarities(source(X))])
    assert_allclose(found[:, found.argmax(axis=1)], plain, atol=0.01)


def test_the_landmarks_do_not_depend_on_the_order_of_the_table(monkeypatch):
    monkeypatch.setattr(_gaussian, "_N_LANDMARKS", 10)
    random = np.random.default_rng(0)
    edges, columns = random.integers(60, size=(2, 150)), random.normal(size=(60, 3))
    order = random.permutation(60)
    one, other = (
        fitted(TableBlock, Graph(*each), n_components=8)[0].landmarks
        for each in [(edges, columns), (order.argsort()[edges], columns[order])]
    )
    assert_allclose(one, other, atol=1e-5)


def test_a_huge_molecule_is_announced(monkeypatch):
    pytest.importorskip("rdkit")
    monkeypatch.setattr("skgcl.preprocessing._descriptors._MANY_ATOMS", 12)
    with pytest.warns(UserWarning, match="14 atoms.*descriptor_weight=0"):
        GCL(max_epochs=0, n_components=4).fit(SmilesToGraph().transform(DRUGS))


def test_the_descriptors_are_rdkit_s_under_a_gaussian_kernel():
    descriptors = pytest.importorskip("rdkit.Chem.Descriptors")
    X = SmilesToGraph().transform(DRUGS)
    block, source = fitted(DescriptorBlock, X, n_components=9)
    molecules = map(descriptors.Chem.MolFromSmiles, DRUGS)
    tables = map(descriptors.CalcMolDescriptors, molecules)
    values = np.arcsinh([[table[name] for name in block.names] for table in tables])
    values = values[:, values.std(axis=0) > 1e-5]
    points = (values - values.mean(axis=0)) / values.std(axis=0)
    squares = euclidean_distances(points, squared=True)[np.triu_indices(10, 1)]
    plain = rbf_kernel(points, gamma=1 / np.median(squares))
    assert_allclose(np.vstack([*block.similarities(source(X))]), plain, atol=0.01)
    assert len(block.names) > 150


def test_molecules_keep_their_descriptors_in_any_form_and_can_go_without():
    pytest.importorskip("rdkit")
    X = SmilesToGraph().transform(DRUGS)
    model = quick(GCL).fit(X)
    assert model.settings_["descriptor_weight"] > 0
    assert_allclose(model.transform([X[2], X[0]]), model.transform(X)[[2, 0]], atol=1e-4)
    assert np.isfinite(model.transform(X[0])).all()
    with pytest.warns(UserWarning, match="placeholder"):
        assert np.isfinite(
            model.transform(SmilesToGraph(on_invalid="placeholder").transform(["?"]))
        ).all()
    for other in (quick(GCL, descriptor_weight=0), quick(GCL, feature_weight=0), quick(GraphCL)):
        assert not any(isinstance(each, DescriptorBlock) for each in other.fit(X)._fitted.blocks)
    linear = quick(GCL, subtree_kernel="linear").fit_transform(X)
    assert not np.allclose(linear, model.transform(X), atol=1e-2)


def test_pyg_s_codes_are_not_taken_for_ogb_s():
    pytest.importorskip("rdkit")
    from torch_geometric.utils import from_smiles

    X = Graphs([from_smiles(each) for each in DRUGS])
    assert quick(GCL).fit(X).settings_["descriptor_weight"] == 0
    with pytest.warns(ParameterWarning, match="descriptor_weight=1 has no effect: it takes molec"):
        quick(GCL, descriptor_weight=1).fit(X)


def test_a_descriptor_that_rdkit_has_dropped_is_named():
    pytest.importorskip("rdkit")
    block, source = fitted(DescriptorBlock, X := SmilesToGraph().transform(DRUGS), n_components=4)
    block.names = ("Gone", *block.names[1:])
    with pytest.raises(ImportError, match=r"'Gone'.*Install the version"):
        block.rows(source(X))


def test_the_kernel_is_for_collections():
    with pytest.warns(ParameterWarning, match="subtree_kernel='minmax' has no effect"):
        quick(GCL, subtree_kernel="minmax").fit(communities())
