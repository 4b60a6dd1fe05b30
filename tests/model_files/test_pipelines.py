"""Storing what is deployed: pipelines and searches around skgcl's estimators."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import skgcl
from skgcl import GCL, FineTunedClassifier
from skgcl.exceptions import UnreadableFileError
from skgcl.preprocessing import KNNGraph, SmilesToGraph
from tests.helpers import quick


def doubled(rows):
    return 2 * rows


@pytest.mark.parametrize(
    "last",
    [
        LogisticRegression(),
        RandomForestClassifier(3),
        HistGradientBoostingClassifier(max_iter=2),
        GridSearchCV(LogisticRegression(), {"C": [1, 10]}, cv=2),
    ],
    ids=lambda last: type(last).__name__,
)
def test_a_pipeline_comes_back_whole(last, graph, labels, tmp_path):
    table, y = graph.features, np.array(list("abc"))[labels]
    pipe = make_pipeline(StandardScaler(), KNNGraph(), quick(GCL), last).fit(table, y)
    skgcl.save(pipe, tmp_path / "model")
    loaded = skgcl.load(tmp_path / "model")
    assert_array_equal(loaded.predict_proba(table + 0.1), pipe.predict_proba(table + 0.1))
    assert_array_equal(loaded.classes_, pipe.classes_)


def test_an_untrusted_step_is_refused_by_name(graph, tmp_path):
    pipe, path = make_pipeline(quick(GCL), FunctionTransformer(doubled)).fit(graph), tmp_path / "m"
    name = f"{__name__}.doubled"
    path.write_text("the old model")
    with pytest.raises(ValueError, match=name):
        skgcl.save(pipe, path)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["the old model"]
    skgcl.save(pipe, path, trusted=[name])
    with pytest.raises(UnreadableFileError, match=name):
        skgcl.load(path)
    assert_array_equal(skgcl.load(path, trusted=[name]).transform(graph), pipe.transform(graph))


@pytest.mark.parametrize("is_tuned", [False, True])
def test_a_search_from_smiles_trains_once_a_fold_and_is_stored(is_tuned, trainings, tmp_path):
    pytest.importorskip("rdkit")
    smiles, y = (
        ["C" * n + end for n in range(1 + is_tuned, 9 + is_tuned) for end in "ON"],
        [0, 1] * 8,
    )
    steps, grid = [quick(GCL), LogisticRegression()], {"logisticregression__C": [0.1, 1, 10]}
    if is_tuned:
        steps, grid = [FineTunedClassifier(quick(GCL))], {"finetunedclassifier__max_epochs": [0, 1]}
    search = GridSearchCV(make_pipeline(SmilesToGraph(), *steps), grid, cv=2).fit(smiles, y)
    assert len(trainings) == 3
    skgcl.save(search, tmp_path / "model")
    loaded = skgcl.load(tmp_path / "model")
    assert_array_equal(loaded.predict_proba(["OCCO"]), search.predict_proba(["OCCO"]))
