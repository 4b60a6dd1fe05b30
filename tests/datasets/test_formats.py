"""Each reader on tiny files, against PyG's or ogb's own where they have one."""

import json
import lzma
import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from sklearn.linear_model import LogisticRegression, Ridge
from torch_geometric import datasets as pyg

from skgcl import Graph
from skgcl._columns._validation import to_dense
from skgcl._graph import graph_of, record_of
from skgcl._graph._packing import pack
from skgcl.datasets import load_dataset
from skgcl.evaluation import linear_evaluation
from skgcl.preprocessing._ogb import import_ogb
from tests.datasets.files import write_arxiv, write_molecules, write_table, write_tu


def raw_folder(home, path):
    (folder := home / path / "raw").mkdir(parents=True)
    return folder


def assert_same_nodes(ours, data):
    graph, expected = ours.X.graph, Graph.from_pyg(data)
    np.testing.assert_array_equal(graph.adjacency.toarray(), expected.adjacency.toarray())
    np.testing.assert_array_equal(to_dense(graph.features), to_dense(expected.features))
    np.testing.assert_array_equal(ours.y, data.y)


def test_planetoid(tmp_path):
    folder, rng = raw_folder(tmp_path, "Planetoid/Cora"), np.random.default_rng(0)
    x, y = sp.csr_matrix(rng.random((510, 3))), np.eye(2)[rng.integers(2, size=510)]
    parts = {"x": x[:4], "allx": x[:507], "tx": x[507:], "y": y[:4], "ally": y[:507], "ty": y[507:]}
    for name, part in (parts | {"graph": {0: [509], 509: [0]}}).items():
        (folder / f"ind.cora.{name}").write_bytes(pickle.dumps(part))
    (folder / "ind.cora.test.index").write_text("509\n507\n508\n")
    cora = load_dataset("cora", tmp_path)
    assert_same_nodes(cora, pyg.Planetoid(tmp_path / "Planetoid", "Cora")[0])
    assert [len(part) for part in cora.splits[0]] == [4, 500, 3]
    assert (cora.name, cora.metric, cora.evaluator) == ("Cora", "accuracy", None)
    assert "McCallum" in cora.DESCR


def test_wikics(tmp_path):
    masks = np.eye(4, dtype=bool).tolist()
    content = {
        "features": [[0.5, 1], [2, 3], [4, 5], [6, 7]],
        "labels": [0, 1, 1, 9],
        "links": [[1, 1, 0], [0], [], [1]],
        "train_masks": masks[:2],
        "val_masks": masks[1::-1],
        "stopping_masks": [masks[2]] * 2,
        "test_mask": masks[3],
    }
    (raw_folder(tmp_path, "WikiCS") / "data.json").write_text(json.dumps(content))
    wiki = load_dataset("Wiki-CS", tmp_path)
    assert_same_nodes(wiki, pyg.WikiCS(tmp_path / "WikiCS", is_undirected=True)[0])
    assert np.array(list(wiki.splits)).tolist() == [[[0], [1], [3]], [[1], [0], [3]]]


def test_amazon(tmp_path):
    matrices = {"adj": [[1, 1, 0], [0, 0, 2], [0, 1, 0]], "attr": [[3, 0], [0, 1], [2, 2]]}
    arrays = {
        f"{key}_{part}": getattr(sp.csr_array(np.float32(rows)), part)
        for key, rows in matrices.items()
        for part in ("data", "indices", "indptr", "shape")
    }
    path = raw_folder(tmp_path, "Amazon/Photo") / "amazon_electronics_photo.npz"
    np.savez(path, labels=[0, 1, 0], **arrays)
    photo = load_dataset("Amazon-Photo", tmp_path)
    assert_same_nodes(photo, pyg.Amazon(tmp_path / "Amazon", "Photo")[0])
    assert photo.splits is None


def test_airports_keep_their_ids_and_have_no_features(tmp_path):
    folder = raw_folder(tmp_path, "Airports/usa")
    (folder / "labels-usa-airports.txt").write_text("node label\n30 1\n10 0\n20 3\n")
    (folder / "usa-airports.edgelist").write_text("10 30\n10 30\n")
    usa = load_dataset("airports-usa", tmp_path)
    assert (usa.X.ids.tolist(), usa.y.tolist()) == ([30, 10, 20], [1, 0, 3])
    assert usa.X.graph.adjacency.toarray().tolist() == [[0, 1, 0], [1, 0, 0], [0, 0, 0]]
    assert usa.X.graph.features is None


def test_heterophilous(tmp_path):
    masks = {
        f"{part}_masks": np.roll(np.eye(2, 3, dtype=bool), shift, axis=1)
        for shift, part in enumerate(["train", "val", "test"])
    }
    path = raw_folder(tmp_path, "Heterophilous/tolokers") / "tolokers.npz"
    np.savez(path, node_features=np.eye(3), node_labels=[0, 1, 1], edges=[[0, 2]], **masks)
    ours = load_dataset("tolokers", tmp_path)
    assert_same_nodes(ours, pyg.HeterophilousGraphDataset(path.parents[2], "tolokers")[0])
    assert (ours.metric, np.ravel(ours.splits[1]).tolist()) == ("roc_auc", [1, 2, 0])


@pytest.mark.parametrize("use_attributes", [False, True])
def test_tu_also_from_xz(tmp_path, use_attributes):
    folder = tmp_path / "TU/Tiny/raw"
    write_tu(folder, "Tiny")
    expected = pack(list(pyg.TUDataset(tmp_path / "TU", "Tiny", use_node_attr=use_attributes)))
    (folder / "Tiny_A.txt.xz").write_bytes(lzma.compress((folder / "Tiny_A.txt").read_bytes()))
    (folder / "Tiny_A.txt").unlink()
    tiny = load_dataset("tiny", tmp_path, use_attributes=use_attributes)
    record, boundaries = pack(tiny.X)
    graph, theirs = graph_of(record), graph_of(expected.graph)
    np.testing.assert_array_equal(boundaries, expected.boundaries)
    np.testing.assert_array_equal(graph.edge_index, theirs.edge_index)
    np.testing.assert_array_equal(graph.features, theirs.features)
    # PyG adds up the one-hot labels of an edge that is listed twice.
    np.testing.assert_array_equal(graph.edge_attr, theirs.edge_attr.clip(max=1))
    assert tiny.y.tolist() == [1, 0, 1]


def test_tu_regression(tmp_path):
    write_tu(tmp_path / "TU/Tiny/raw", "Tiny", graph_attributes=[0.5, 1.5, 2])
    tiny = load_dataset("TU/Tiny", tmp_path)
    assert (tiny.y.tolist(), tiny.metric) == ([0.5, 1.5, 2], "mae")


def test_ogbn_arxiv_is_made_undirected(tmp_path):
    write_arxiv(tmp_path / "OGB/ogbn_arxiv")
    arxiv = load_dataset("ogbn-arxiv", tmp_path)
    assert arxiv.X.graph.edge_index.tolist() == [[1, 0, 3, 1], [0, 1, 1, 3]]
    assert arxiv.X.graph.edge_weight.tolist() == [1] * 4
    assert arxiv.X.graph.features[3].tolist() == [0.75, 0.875]
    assert [part.tolist() for part in arxiv.splits[0]] == [[0, 3], [1], [2]]
    guesses = {"y_true": arxiv.y[:, None], "y_pred": np.full((4, 1), 2)}
    assert (arxiv.metric, arxiv.evaluator.eval(guesses)) == ("accuracy", {"acc": 0.5})


def test_ogbg_gives_the_graphs_of_ogb_s_reader(tmp_path):
    write_molecules(folder := tmp_path / "OGB/ogbg_molhiv", [0, 1] * 3)
    ours = load_dataset("ogbg-molhiv", tmp_path)
    theirs = import_ogb("ogb.io.read_graph_raw").read_csv_graph_raw(folder / "raw", True)
    for graph, raw in zip(ours.X, theirs, strict=True):
        expected = Graph(
            raw["edge_index"],
            raw["node_feat"],
            edge_attr=raw["edge_feat"],
            directed=True,
            categorical_features=True,
            categorical_edge_attr=True,
        )
        assert record_of(graph).fingerprint(False) == record_of(expected).fingerprint(False)
    assert ours.y.tolist() == [0, 1] * 3


@pytest.mark.parametrize(
    ("name", "n_tasks"), [("molhiv", 1), ("molesol", 1), ("moltox21", 12), ("molmuv", 17)]
)
def test_linear_evaluation_agrees_with_ogb_s_evaluator(tmp_path, name, n_tasks):
    rng = np.random.default_rng(0)
    y = rng.normal(size=(90, n_tasks))
    y = y if name == "molesol" else 1.0 * (y > 0)
    if n_tasks > 1:
        y[rng.random(y.shape) < 0.2] = np.nan
        y[60:, 0] = 0  # A task that cannot be scored.
    write_molecules(tmp_path / f"OGB/ogbg_{name}", y)
    data, Z = load_dataset(f"ogbg-{name}", tmp_path), rng.normal(size=(90, 4))
    probe = Ridge() if name == "molesol" else LogisticRegression()
    ours = linear_evaluation(Z, data.y, splits=data.splits, probe=probe, metrics=data.metric)
    train, _, test = data.splits[0]
    predictions = []
    for targets in y.T:
        labelled = train[~np.isnan(targets[train])]
        probe.fit(Z[labelled], targets[labelled])
        predictions.append(getattr(probe, "decision_function", probe.predict)(Z[test]))
    (theirs,) = data.evaluator.eval(
        {"y_true": y[test], "y_pred": np.transpose(predictions)}
    ).values()
    assert ours.iat[0, 0] == pytest.approx(theirs)


def test_moleculenet_reports_what_it_drops(tmp_path):
    pytest.importorskip("rdkit")
    rows = 'num,name,p_np,smiles\n1,"a,b",1,CCO \n\n2,c,0,C1C\n3,d,1,\n4,e,0,C'
    (raw_folder(tmp_path, "MoleculeNet/bbbp") / "BBBP.csv").write_text(rows)
    with pytest.warns(UserWarning, match=r"2 invalid SMILES.*rows \[1, 2\]"):
        bbbp = load_dataset("bbbp", tmp_path)
    assert [graph.n_nodes for graph in bbbp.X] == [3, 1]
    assert (bbbp.X.ids.tolist(), bbbp.y.tolist(), bbbp.y.dtype.kind) == ([0, 3], [1, 0], "i")
    assert bbbp.smiles.to_dict() == {0: "CCO", 3: "C"}
    assert bbbp.dropped.reason.to_dict() == {1: "its syntax is wrong", 2: "it is missing"}


def test_moleculenet_with_several_tasks(tmp_path):
    pytest.importorskip("rdkit")
    table = {"smiles": ["C", "CC"], "FDA_APPROVED": [1, None], "CT_TOX": [0, 1]}
    write_table(tmp_path / "MoleculeNet/clintox/raw/clintox.csv.gz", table, header=True)
    clintox = load_dataset("ClinTox", tmp_path)
    np.testing.assert_array_equal(clintox.y, [[1, 0], [np.nan, 1]])
    assert clintox.target_names == ["FDA_APPROVED", "CT_TOX"]


@pytest.mark.parametrize(
    ("name", "folder"), [("PCQM4M", "pcqm4m_kddcup2021"), ("PCQM4Mv2", "pcqm4m-v2")]
)
def test_pcqm4m_samples_are_seeded_and_labelled(tmp_path, name, folder):
    pytest.importorskip("rdkit")
    table = pd.DataFrame({"idx": range(12_000)})
    table["smiles"] = ["C" * (1 + row % 3) for row in table.idx]
    table["homolumogap"] = (table.idx / 8).where(table.idx % 10 > 0)
    write_table(tmp_path / "OGB" / folder / "raw/data.csv.gz", table, header=True)
    default = load_dataset(f"{name}-10K", tmp_path)
    assert len(set(default.X.ids)) == 10_000
    np.testing.assert_array_equal(default.y, default.X.ids / 8)
    np.testing.assert_array_equal(np.diff(pack(default.X).boundaries), 1 + default.X.ids % 3)
    assert default.evaluator.eval({"y_true": default.y, "y_pred": default.y + 1}) == {"mae": 1}
    first, again, other = (
        load_dataset(name, tmp_path, n_samples=5, random_state=seed).y.tolist()
        for seed in (None, 0, 1)
    )
    assert first == again != other
    with pytest.raises(ValueError, match=r"^n_samples=11000.*only 10800 labelled"):
        load_dataset(name, tmp_path, n_samples=11_000)
