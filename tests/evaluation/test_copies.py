"""Copies stay on one side of a split."""

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from sklearn.pipeline import make_pipeline

from skgcl import Graph, Graphs, WeisfeilerLehman
from skgcl.evaluation import linear_evaluation, random_split
from skgcl.evaluation._internal import fold_split
from skgcl.exceptions import InputWarning
from skgcl.preprocessing import SmilesToGraph
from skgcl.preprocessing._internal import find_copies

Chem = pytest.importorskip("rdkit.Chem")

DISTINCT = [
    f"{ring}{'C' * size}[C@H]({end})C"
    for ring in ("c1ccncc1", "C1CC1")
    for size in range(5)
    for end in ("F", "O", "Br")
]
MOLECULES = list(map(Chem.MolFromSmiles, DISTINCT))
SPELLINGS = [text for each in MOLECULES for text in Chem.MolToRandomSmilesVect(each, 4, 1)]
WHICH = np.repeat(range(30), 4)


def assert_apart(splits):
    for split in splits:
        assert sorted(np.concatenate(split)) == list(range(120))
        assert sum(len({*WHICH[part]}) for part in split) == 30


@pytest.mark.parametrize(
    "form",
    [
        list,
        np.array,
        pl.Series,
        lambda texts: pd.Series(texts, range(500, 620), "category"),
        lambda texts: pd.DataFrame({"drug": texts, "grade": np.resize([*"BCF"], 120), "pH": 7}),
        lambda texts: [Chem.AddHs(Chem.MolFromSmiles(text)) for text in texts],
        SmilesToGraph().transform,
        SmilesToGraph(chirality="ogb").transform,
        lambda texts: list(SmilesToGraph().transform(texts)),
    ],
)
def test_spellings_share_a_part(form):
    splits = random_split(form(SPELLINGS), 3, train_size=0.5, test_size=0.3)
    assert_apart(splits)
    assert [len(part) for part in splits[0]] == [60, 24, 36]


@pytest.mark.parametrize("stratify", [False, True])
def test_spellings_share_a_fold(stratify):
    assert_apart(fold_split(WHICH % 2, 3, stratify=stratify, X=SPELLINGS))


@pytest.mark.parametrize(
    ("X", "groups"),
    [
        (DISTINCT, "auto"),
        ([*DISTINCT[:27], None, "C(", "C("], "auto"),
        (["red", "green", "blue"] * 10, "auto"),
        ([nx.path_graph(4), nx.star_graph(4)] * 15, "auto"),
        (SPELLINGS[:30], None),
    ],
    ids=["no copies", "invalid", "words", "no features", "asked"],
)
def test_other_samples_are_shuffled_one_by_one(X, groups):
    order = np.concatenate(random_split(X, 1, random_state=3, groups=groups)[0])
    assert_array_equal(order, np.random.RandomState(3).permutation(30))


def test_graphs_are_copies_only_if_all_that_they_hold_agrees():
    def path(colors, weight=1.0):
        edges = [range(len(colors) - 1), range(1, len(colors))]
        weights = np.full(len(colors) - 1, weight)
        return Graph(np.array(edges), pd.DataFrame({"color": [*colors]}), edge_weight=weights)

    # Three hops do not tell the last two apart.
    far = [f"{'r' * before}b{'r' * (20 - before)}" for before in (9, 10)]
    graphs = [path("rrb"), path("brr"), path("rbr"), path("rrb", 2.0), *map(path, far)]
    assert find_copies(Graphs(graphs)).tolist() == [0, 0, 1, 2, 3, 4]


def test_own_groups_of_any_size_leave_no_part_empty():
    groups = np.array(["large"] * 28 + ["small", "tiny"])
    for split in random_split(30, groups=groups):
        assert sorted(len(part) for part in split) == [1, 1, 28]
    with pytest.raises(ValueError, match=r"copies of only 2 graphs.*groups=None"):
        random_split(["CCO", "OCC", "CCN"] * 10)
    with pytest.raises(ValueError, match="a value for each of the 31 samples"):
        random_split(31, groups=groups)


def test_noise_scores_at_chance_unless_given_splits_flatter_it():
    noise = np.random.default_rng(0).normal(size=30)[WHICH]
    model = make_pipeline(SmilesToGraph(), WeisfeilerLehman(n_components=64))

    def error(splits):
        options = {"splits": splits, "metrics": "rmse", "baselines": False}
        return linear_evaluation(model, SPELLINGS, noise, **options).iat[0, 0] / noise.std()

    assert error(None) > 0.9
    assert error(random_split(SPELLINGS, 3, train_size=0.6, test_size=0.3)) > 0.8
    with pytest.warns(InputWarning, match="have a copy in the training part"):
        assert error(random_split(120, 3, train_size=0.6, test_size=0.3)) < 0.5


@pytest.mark.parametrize(
    ("one", "other", "are_copies"),
    [
        ("CC(N)=O", "InChI=1S/C2H5NO/c1-2(3)4/h1H3,(H2,3,4)", True),
        ("CS(C)=O", "C[S+](C)[O-]", True),
        ("[2H]C([2H])([2H])CO", "CCO", True),
        ("C[C@H](N)[C@H](O)CC |r|", "C[C@@H](N)[C@@H](O)CC |r|", True),
        ("C[C@H](N)CC", "C[C@@H](N)CC", False),
        ("C=CCC", "CC=CC", False),
        ("C/C=C/C", "C/C=C\\C", False),
        ("CC(=O)O", "CC(=O)[O-]", False),
        ("CN=NC", "CNNC", False),
    ],
)
def test_molecules_are_copies_where_inchi_would_say_so(one, other, are_copies):
    pytest.importorskip("rdkit")
    assert (find_copies([one, other]) is not None) == are_copies
