"""Storing what is deployed: pipelines and searches around skgcl's estimators."""

import re
from functools import partial

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_array_equal
from scipy.stats import loguniform, randint
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.cluster import Birch
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    RandomForestClassifier,
    StackingClassifier,
)
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV, RepeatedStratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC

import skgcl
from skgcl import GCL, FineTunedClassifier
from skgcl.augment import EdgeRemoving, Views
from skgcl.evaluation import TorchLogisticRegression, random_split
from skgcl.exceptions import UnreadableFileError
from skgcl.mining import Ring
from skgcl.preprocessing import KNNGraph, SmilesToGraph
from tests.helpers import quick
from tests.released.inputs import notes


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


def last(*steps):
    return make_pipeline(quick(GCL).set_output(transform="pandas"), *steps)


def search(grid=None, cls=GridSearchCV, cv=2, **options):
    grid = grid or {"logisticregression__C": range(1, 3)}
    return cls(last(LogisticRegression()), grid, cv=cv, **options)


PARTS = {"gcl__augmentation": [EdgeRemoving(0.1), Views("FM", None)], "gcl__mining": [Ring()]}
DRAWS = {"logisticregression__C": loguniform(0.1, 10), "gcl__n_hops": randint(low=0, high=2)}
ORDINARY = {
    "scoring": search(scoring=["roc_auc", "f1_macro", "neg_log_loss"], refit="roc_auc"),
    "own splits": search(cv=random_split(60, 1, train_size=0.5, test_size=0.2)),
    "repeated folds": search(cv=RepeatedStratifiedKFold(n_splits=2, n_repeats=1)),
    "own parts": search(PARTS),
    "distributions": search(DRAWS, RandomizedSearchCV, n_iter=2, random_state=0),
    "selection": last(SelectKBest(k=2), FunctionTransformer(np.tanh), TorchLogisticRegression()),
    "columns": last(
        make_column_transformer((StandardScaler(), make_column_selector("gcl[01]"))),
        CalibratedClassifierCV(SVC(), cv=2),
    ),
    "categories": last(
        FunctionTransformer(np.signbit),
        HistGradientBoostingClassifier(max_iter=2, categorical_features=[0]),
    ),
    "stack": last(
        StackingClassifier([("a", KNeighborsClassifier()), ("b", SGDClassifier())], cv=2)
    ),
}


@pytest.mark.parametrize("name", ORDINARY)
def test_an_ordinary_model_needs_no_trust(name, graph, labels, tmp_path):
    model = clone(ORDINARY[name]).fit(graph.nodes, labels == 0)
    before = described(model)
    skgcl.save(model, tmp_path / "model")
    loaded = skgcl.load(tmp_path / "model")
    assert described(model) == before == described(loaded)
    assert_array_equal(loaded.predict_proba(graph.nodes), model.predict_proba(graph.nodes))
    if hasattr(model, "cv_results_"):
        for key in (key for key in model.cv_results_ if key.startswith("param")):
            assert repr(loaded.cv_results_[key]) == repr(model.cv_results_[key])
        assert loaded.score(graph.nodes, labels == 0) == model.score(graph.nodes, labels == 0)
        again = loaded.fit(graph.nodes, labels == 0).cv_results_["params"]
        assert repr(again) == repr(model.cv_results_["params"])


def described(model):
    return re.sub(r" at\s+0x\w+|\s", "", repr(sorted(model.get_params().items())))


@pytest.mark.parametrize("is_pipeline", [False, True])
def test_metadata_requests_come_back(is_pipeline, graph, labels, tmp_path):
    with sklearn.config_context(enable_metadata_routing=True):
        step = (
            LogisticRegression() if is_pipeline else FineTunedClassifier(quick(GCL), max_epochs=0)
        )
        step.set_fit_request(sample_weight="trust")
        model = last(step) if is_pipeline else step
        skgcl.save(model.fit(graph.nodes, labels), tmp_path / "model")
        loaded = clone(skgcl.load(tmp_path / "model"))
        routing = (loaded[-1] if is_pipeline else loaded).get_metadata_routing()
    assert routing.fit.requests == {"sample_weight": "trust"}


def test_columns_and_categories_may_come_from_pandas(graph, labels, tmp_path):
    frame = pd.DataFrame(graph.features[:, :3], columns=list("abc"))
    frame = frame.assign(node=graph.nodes, town=np.resize(["Oslo", "Lima"], 60))
    frame["count"] = pd.array([1, None, 3] * 20, "Int64")
    columns = make_column_transformer(
        (quick(GCL), "node"),
        (StandardScaler(), frame.columns[:2]),
        (StandardScaler(), frame.dtypes == np.float32),
        (SimpleImputer(missing_values=pd.NA), frame.columns[-1:].array.to_numpy()),
        (OneHotEncoder(categories=[frame["town"].unique()]), ["town"]),
    )
    pipe = make_pipeline(columns, LogisticRegression()).fit(frame, labels)
    skgcl.save(pipe, tmp_path / "model")
    loaded = skgcl.load(tmp_path / "model")
    assert_array_equal(loaded.predict_proba(frame), pipe.predict_proba(frame))
    assert_array_equal(clone(loaded).fit(frame, labels).predict(frame), pipe.predict(frame))


def nested():
    def doubled(rows):
        return 100 * rows

    return doubled


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (FunctionTransformer(nested()), "doubled, which cannot be found again"),
        (FunctionTransformer(partial(lambda rows: rows)), "<lambda>, which cannot be found again"),
        (FunctionTransformer(inv_kw_args={"cv": (each for each in "ab")}), "a generator"),
        (FunctionTransformer(inv_kw_args={"table": pd.DataFrame()}), "a pandas DataFrame"),
        (Birch(), "this Birch .*joblib"),
    ],
)
def test_what_would_not_come_back_is_refused_in_spite_of_trust(step, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        skgcl.save(step.fit(np.eye(4)), tmp_path / "model", trusted=[f"{__name__}.doubled"])
    assert not list(tmp_path.iterdir())


def halved(rows):
    return rows / 2


def test_messages_on_trust_can_be_followed(tmp_path, monkeypatch):
    names, path = [f"{__name__}.doubled", f"{__name__}.halved"], tmp_path / "model"
    skgcl.save(FunctionTransformer(doubled, halved).fit(np.eye(2)), path, trusted=names)
    with pytest.raises(UnreadableFileError, match=re.escape(f"trusted={names}")):
        skgcl.load(path, trusted=names[:1])
    with pytest.raises(TypeError, match="must list full names"):
        skgcl.load(path, trusted=[doubled])
    monkeypatch.delitem(globals(), "halved")
    with pytest.raises(ImportError, match=r"needs .*halved.*Define or install it"):
        skgcl.load(path, trusted=names)


@pytest.mark.filterwarnings("ignore:Left out of")
def test_an_estimator_s_own_save_takes_trust(tmp_path):
    graph, words = notes(18), TfidfVectorizer(preprocessor=doubled)
    model, names = quick(GCL, text_encoder=words).fit(graph), [f"{__name__}.doubled"]
    model.save(tmp_path / "model", trusted=names)
    loaded = skgcl.load(tmp_path / "model", trusted=names)
    assert_array_equal(loaded.transform(graph), model.transform(graph))
