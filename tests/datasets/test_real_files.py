"""The published counts, on the real files under SKGCL_DATA."""

import numpy as np
import pytest

from skgcl._graph import graph_of
from skgcl._graph._packing import pack
from skgcl.data import Nodes
from skgcl.datasets import load_dataset

pytestmark = pytest.mark.real_data


def load(name, data_home):
    try:
        return load_dataset(name, data_home, download_if_missing=False)
    except (FileNotFoundError, ImportError):
        pytest.skip(f"needs {name} under SKGCL_DATA, and for SMILES, rdkit")


@pytest.mark.parametrize(
    ("name", "n_samples", "n_edges", "n_features", "n_classes"),
    [
        ("Cora", 2708, 10_556, 1433, 7),
        ("CiteSeer", 3327, 9104, 3703, 6),
        ("Computers", 13_752, 491_722, 767, 10),
        ("Physics", 34_493, 495_924, 8415, 5),
        ("Airports-Brazil", 131, 2 * 1074 - 71, 0, 4),
        ("tolokers", 11_758, 2 * 519_000, 10, 2),
        ("chameleon_filtered", 890, 2 * 8854, 2325, 5),
        ("MUTAG", 188, 7442, 7, 2),
        ("IMDB-MULTI", 1500, 197_806, 0, 3),
        ("ogbg-molhiv", 41_127, 2 * 1_129_688, 9, 2),
    ],
)
def test_counts_on_two_loads(data_home, name, n_samples, n_edges, n_features, n_classes):
    for data in (load(name, data_home), load(name, data_home)):
        graph = data.X.graph if isinstance(data.X, Nodes) else graph_of(pack(data.X).graph)
        assert data.X.shape == data.y.shape == (n_samples,)
        assert (graph.n_edges, graph.n_features) == (n_edges, n_features)
        assert len(np.unique(data.y)) == n_classes


def test_molhiv_s_official_split(data_home):
    hiv = load("ogbg-molhiv", data_home)
    assert [len(part) for part in hiv.splits[0]] == [32_901, 4113, 4113]
    assert (hiv.y.sum(), hiv.metric) == (1443, "roc_auc")


def test_moleculenet(data_home):
    esol = load("ESOL", data_home)
    assert (len(esol.X), esol.y[0], esol.metric) == (1128, -0.77, "rmse")
    with pytest.warns(UserWarning, match="invalid SMILES"):
        bbbp = load("BBBP", data_home)
    assert len(bbbp.y) + len(bbbp.dropped) == 2050
