import subprocess
import sys

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from skgcl import Graph, GraphCL
from skgcl._graph._packing import pack
from skgcl.preprocessing import SmilesToGraph, _molecules
from skgcl.preprocessing._ogb import import_ogb
from tests.helpers import quick

rdBase = pytest.importorskip("rdkit.rdBase")

SMILES = ["C" * size + end for size in range(1, 7) for end in ("O", "c1ccccc1")]
IS_AROMATIC = [0, 1] * 6


def fingerprint(graphs):
    return pack(graphs).graph.fingerprint(False)


def test_features_are_ogb_s():
    texts = ["Cl[C@H](/C=C/C)Br", "C", "[Na+].[Cl-]", "c1ccccc1O", "[Og]"]
    for text, ours in zip(texts, SmilesToGraph().transform(texts), strict=True):
        raw = import_ogb("ogb.utils").smiles2graph(text)
        expected = Graph(raw["edge_index"], raw["node_feat"], edge_attr=raw["edge_feat"])
        for name in ("edge_index", "features", "edge_attr"):
            np.testing.assert_array_equal(getattr(ours, name), getattr(expected, name))
        assert ours.categorical_features
        assert ours.categorical_edge_attr


@pytest.mark.parametrize(
    "X",
    [
        tuple(SMILES),
        np.array(SMILES),
        np.array(SMILES, dtype=object)[:, None],
        pd.Series(SMILES, dtype="category"),
        pd.DataFrame({"smiles": SMILES}),
        [f" {text}\xa0\r\n" for text in SMILES],
    ],
)
def test_every_form_of_a_column_gives_the_same_graphs(X):
    assert fingerprint(SmilesToGraph().fit_transform(X)) == fingerprint(
        SmilesToGraph().transform(SMILES)
    )


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ("CCO", "single string"),
        ([], "empty"),
        ({"CCO"}, "is a set"),
        (pd.DataFrame({"smiles": ["C"], "y": [1]}), r"\['smiles', 'y'\].*one column"),
    ],
)
def test_what_is_no_column_is_refused(X, message):
    with pytest.raises((TypeError, ValueError), match=message):
        SmilesToGraph().fit(X)


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        ("C1CC", "syntax"),
        ("C(C)(C)(C)(C)C", "valence"),
        (" ", "empty"),
        (None, "missing"),
        (np.nan, "missing"),
        (pd.NA, "missing"),
        (7, "type is int"),
        ("CC O", "space inside"),
        ("CCÖ", "ASCII"),
    ],
)
def test_an_invalid_value_is_an_error_with_its_row_and_no_other_noise(value, reason, capfd):
    with pytest.raises(ValueError, match=f"in row 1 is invalid: .*{reason}") as error:
        SmilesToGraph().transform(["C", value])
    assert repr(value) in str(error.value)
    assert capfd.readouterr() == ("", "")


def test_rdkit_s_log_is_left_as_found():
    rdBase.DisableLog("rdApp.warning")
    try:
        before = rdBase.LogStatus()
        SmilesToGraph().transform(["CCCl"])
        assert rdBase.LogStatus() == before
    finally:
        rdBase.EnableLog("rdApp.warning")


def test_placeholders_keep_rows_aligned():
    column = pd.Series(["CCO", "?", "CC", None], index=list("abcd"))
    with pytest.warns(UserWarning, match=r"row 1 \(index 'b'\).*rows \[1, 3\]\."):
        graphs = SmilesToGraph(on_invalid="placeholder").transform(column)
    assert [graph.n_nodes for graph in graphs] == [3, 1, 2, 1]
    assert graphs.ids.tolist() == list("abcd")
    with pytest.raises(ValueError, match="on_invalid"):
        SmilesToGraph(on_invalid="drop").transform(column)


def test_a_pipeline_chooses_gine_and_labels_its_rows():
    frame = pd.DataFrame({"smiles": SMILES}, index=list("abcdefghijkl"))
    pipe = make_pipeline(SmilesToGraph(), quick(GraphCL), LogisticRegression())
    pipe.set_output(transform="pandas").fit(frame, IS_AROMATIC)
    assert pipe[1].settings_["encoder"] == "gine"
    embedding = pipe[:-1].transform(frame[::-1])
    assert embedding.index.equals(frame.index[::-1])
    assert embedding.columns.tolist() == pipe[:-1].get_feature_names_out().tolist()
    for unbonded in (["C"], ["[Na+].[Cl-]", "O"]):
        assert np.isfinite(pipe[:-1].transform(unbonded)).all(axis=None)


def test_molecules_without_bonds_can_be_trained_on():
    embed = make_pipeline(SmilesToGraph(), quick(GraphCL))
    assert embed.fit_transform(["C", "O", "N", "[Na+].[Cl-]"]).shape == (4, 8)


def test_cross_validation_parses_each_string_once():
    _molecules._parse.cache_clear()
    pipe = make_pipeline(SmilesToGraph(), quick(GraphCL), LogisticRegression())
    assert cross_val_score(pipe, SMILES, IS_AROMATIC, cv=3).mean() > 0.7
    assert _molecules._parse.cache_info().misses == len([*SMILES, "the placeholder"])


def test_jobs_keep_the_order(monkeypatch):
    expected = fingerprint(SmilesToGraph().transform(SMILES))
    monkeypatch.setattr(_molecules, "_PER_JOB", 5)
    with joblib.parallel_config("sequential"):
        assert fingerprint(SmilesToGraph(n_jobs=2).transform(SMILES)) == expected


def test_without_rdkit_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "rdkit", None)
    with pytest.raises(ImportError, match=r"skgcl\[chem\]"):
        SmilesToGraph().fit(SMILES)


@pytest.mark.integration
def test_ogb_and_rdkit_are_imported_late_and_ogb_starts_no_thread():
    script = """
import os, sys, threading
import skgcl, skgcl.datasets, skgcl.preprocessing
assert not {"ogb", "rdkit"} & sys.modules.keys()
started, environment = [], dict(os.environ)
threading.Thread.start = lambda thread: started.append(thread)
skgcl.preprocessing.SmilesToGraph().transform(["CCO"])
assert "ogb" in sys.modules and "outdated" not in sys.modules
assert not started and dict(os.environ) == environment
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
