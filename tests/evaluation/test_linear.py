import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification, make_regression
from sklearn.decomposition import PCA
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, f1_score, make_scorer, roc_auc_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from skgcl import GCL, GRACE, Graph
from skgcl.evaluation import TorchLogisticRegression, linear_evaluation, random_split
from skgcl.preprocessing import KNNGraph
from tests.helpers import communities, molecules, quick

ROWS, CLASSES = make_classification(
    300, 8, n_informative=4, n_classes=3, n_clusters_per_class=1, class_sep=1.5, random_state=0
)
SPLITS = random_split(300, 3, train_size=0.3, test_size=0.5)


def few(n_samples):
    return random_split(n_samples, 2, train_size=0.4, test_size=0.4)


def test_the_protocol_equals_a_plain_loop():
    scores = []
    for train, valid, test in SPLITS:
        probes = [LogisticRegression(C=C).fit(ROWS[train], CLASSES[train]) for C in (1e-4, 1)]
        best = max(probes, key=lambda probe: probe.score(ROWS[valid], CLASSES[valid]))
        truth, guess = CLASSES[test], best.predict(ROWS[test])
        area = roc_auc_score(truth, best.predict_proba(ROWS[test]), multi_class="ovr")
        f1_scores = [f1_score(truth, guess, average=average) for average in ("micro", "macro")]
        scores.append([accuracy_score(truth, guess), *f1_scores, area])
    names = ["accuracy", "micro_f1", "macro_f1", "roc_auc"]
    table = linear_evaluation(
        ROWS, CLASSES, splits=SPLITS, param_grid={"C": [1e-4, 1]}, metrics=names
    )
    for statistic in (np.mean, np.std):
        row = table.loc["embedding", [f"{name}_{statistic.__name__}" for name in names]]
        assert row.tolist() == pytest.approx(statistic(scores, axis=0))


def test_test_labels_are_read_once_after_the_choice():
    calls = []

    def scorer(probe, X, y):
        calls.append((len(y), probe.n_samples_fit_, probe.n_neighbors))
        return -abs(probe.n_neighbors - 3)

    grid = {"n_neighbors": [1, 3, 5]}
    options = {"probe": KNeighborsClassifier(), "param_grid": grid, "metrics": scorer}
    linear_evaluation(ROWS, CLASSES, splits=SPLITS[0], **options)
    assert calls == [(60, 90, 1), (60, 90, 3), (60, 90, 5), (150, 90, 3)]


@pytest.mark.parametrize("probe", ["logistic", "torch-logistic", "svm", "random-forest", "ridge"])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_each_probe_classifies_strings(probe, n_classes):
    names = np.array(["b", "a", "c"])[CLASSES % n_classes]
    metrics = {"hits": make_scorer(accuracy_score), "area": "roc_auc"}
    table = linear_evaluation(ROWS, names[:, None], splits=SPLITS[0], probe=probe, metrics=metrics)
    assert table.loc["embedding", ["area_mean", "hits_mean"]].min() > 0.8


@pytest.mark.parametrize("probe", ["auto", "svm", "random-forest"])
def test_regression_reports_a_positive_error(probe):
    X, y = make_regression(300, 3, random_state=0)
    for target, metrics in ((y, None), (y.round(), "mae")):
        table = linear_evaluation(X, target, splits=SPLITS[0], probe=probe, metrics=metrics)
        assert 0 < table.loc["embedding", "mae_mean"] < y.std() / 2


def test_an_estimator_is_shown_beside_its_baselines(labels, trainings):
    model = quick(GRACE)
    table = linear_evaluation(model, communities(), labels, splits=few(60))
    assert table.index.tolist() == [
        "raw features",
        "FeaturePropagation",
        "hops side by side",
        "SpectralFeatures",
        "constant guess",
        "trees on plain features",
        "untrained GRACE",
        "GRACE",
    ]
    assert [run["max_epochs"] for run in trainings] == [0, 3]
    assert table.accuracy_mean["FeaturePropagation"] > table.accuracy_mean["raw features"]
    alone = linear_evaluation(model.fit_transform(communities()), labels, splits=few(60))
    frozen = linear_evaluation(FrozenEstimator(model), communities(), labels, splits=few(60))
    assert alone.iloc[0].tolist() == frozen.iloc[0].tolist() == table.loc["GRACE"].tolist()


def test_pipelines_and_collections_get_baselines_too():
    pipe = make_pipeline(KNNGraph(), quick(GCL))
    assert linear_evaluation(pipe, ROWS, CLASSES, splits=SPLITS[0]).index[3] == "SpectralFeatures"
    table = linear_evaluation(quick(GCL), molecules(), np.arange(24) % 2, splits=few(24))
    assert table.index[2:].tolist() == [
        "WeisfeilerLehman",
        "constant guess",
        "trees on plain features",
        "untrained GCL",
        "GCL",
    ]


def test_a_baseline_that_a_later_step_refuses_is_left_out():
    data = communities(140, n_features=140)
    pipe = make_pipeline(quick(GRACE, n_components=140), PCA(130))
    with pytest.warns(UserWarning, match="'SpectralFeatures' is left out"):
        assert (
            len(linear_evaluation(pipe, Graph.from_pyg(data).nodes, data.y, splits=few(140))) == 7
        )


def test_without_features_the_plain_rows_keep_to_degrees():
    data = communities(300)
    graph = Graph(data.edge_index, n_nodes=300)
    scores = linear_evaluation(quick(GCL), graph, data.y, splits=few(300)).accuracy_mean
    assert scores["SpectralFeatures"] > 0.9 > 0.6 > scores["raw features"]


@pytest.mark.parametrize("output", ["default", "pandas"])
def test_a_baseline_takes_the_estimator_s_place_among_other_columns(graph, labels, output):
    table = pd.DataFrame({"leak": labels * 10.0}).assign(node=graph.nodes)
    columns = make_column_transformer((quick(GRACE), "node"), remainder="passthrough")
    pipe = make_pipeline(columns, StandardScaler()).set_output(transform=output)
    scores = linear_evaluation(pipe, table, labels, splits=few(60)).accuracy_mean
    assert scores.index[[0, -1]].tolist() == ["raw features", "GRACE"]
    alone = linear_evaluation(quick(GRACE), graph, labels, splits=few(60)).accuracy_mean
    assert scores["raw features"] > alone["raw features"]


def test_several_estimators_or_a_frozen_one_get_no_baselines(graph, labels):
    union = make_union(quick(GRACE), quick(GCL))
    with pytest.warns(UserWarning, match="holds 2 skgcl estimators"):
        assert len(linear_evaluation(union, graph, labels, splits=few(60))) == 1
    frozen = make_pipeline(FrozenEstimator(quick(GRACE).fit(graph)), StandardScaler())
    assert len(linear_evaluation(frozen, graph, labels, splits=few(60))) == 1


def test_an_inductive_estimator_is_fitted_on_each_training_part(graph, labels, trainings):
    model = quick(GRACE, transductive=False)
    linear_evaluation(model, graph, labels, splits=few(60), baselines=False)
    assert len(trainings) == 2
    table = linear_evaluation(make_pipeline(model, StandardScaler()), graph, labels, splits=few(60))
    assert table.index[-2:].tolist() == ["untrained GRACE", "GRACE"]
    assert len(trainings) == 2 + 4


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": CLASSES[1:]}, "there are 300 samples"),
        ({"y": np.where(CLASSES, 1, np.nan)}, "y is missing"),
        ({"y": None}, "Call linear_evaluation"),
        ({"probe": "forest"}, "random-forest"),
        ({"probe": "logistic", "y": ROWS[:, 0]}, "regression"),
        ({"metrics": "f2"}, "Unknown metric 'f2'"),
        ({"metrics": accuracy_score}, "make_scorer"),
        ({"splits": random_split(200)}, "made for 200"),
    ],
)
def test_bad_calls_are_explained(arguments, message):
    with pytest.raises(ValueError, match=message):
        linear_evaluation(ROWS, **{"y": CLASSES} | arguments)


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks([TorchLogisticRegression()])
def test_torch_logistic_regression_passes_scikit_learn_s_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_torch_logistic_regression_finds_scikit_learn_s_solution(device, n_classes):
    X, y = ROWS + 5, CLASSES % n_classes
    ours = TorchLogisticRegression(C=0.3, device=device).fit(X, y)
    theirs = LogisticRegression(C=0.3, tol=1e-10, max_iter=5000).fit(X, y)
    assert ours.coef_ == pytest.approx(theirs.coef_, abs=2e-3)
    assert ours.predict_proba(X) == pytest.approx(theirs.predict_proba(X), abs=2e-3)


def test_a_large_offset_in_the_targets_changes_no_error():
    rows, y = make_regression(100, 5, noise=9, random_state=0)
    near, far = (linear_evaluation(rows.astype("float32"), y + each) for each in (0, 1.7e9))
    np.testing.assert_allclose(far, near, rtol=1e-3)
