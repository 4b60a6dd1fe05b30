"""Both functions give what altered tables would, for every kind of graph, sample and task."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.metrics import log_loss

import skgcl
from skgcl.inspection import column_importance, explain
from tests.invariants import catalog
from tests.invariants.test_fitted_models import pytestmark  # noqa: F401

TASKS = skgcl.GCL, skgcl.LinkPredictor, skgcl.FineTunedClassifier
CASES = [each for each in catalog.cases() if each.values[0] in TASKS]
ON_TABLES = [each for each in CASES if isinstance(catalog.make(each.values[1]), catalog.Tables)]


def fitted(cls, name, samples):
    X = (source := catalog.make(name)).X(samples)
    y = np.arange(len(X)) % 2
    return source, X, y, clone(catalog.ESTIMATORS[cls][0]).fit(X, y)


def without_node(tables, node_type, node):
    edges = {}
    for kind, rows in tables.edges.items():
        is_own = (rows.iloc[:, :2] == node) & [each == node_type for each in kind[::2]]
        edges[kind] = rows[~is_own.any(axis=1)]
    return replace(tables, edges=edges)


@pytest.mark.parametrize(("cls", "name", "samples"), ON_TABLES)
def test_an_effect_is_what_deleting_the_node_s_rows_does(cls, name, samples):
    tables, X, _, model = fitted(cls, name, samples)
    degrees = np.diff(X.graph.adjacency.indptr)[getattr(X, "sources", X).positions]
    row = [int(np.argmax(degrees == np.sort(degrees)[len(X) // 2]))]
    while (table := explain(model, X[row], 1, max_trials=2)).empty:
        row = [row[0] + 1]
    ((_, node, effect),) = table.itertuples(index=False)
    node_type, node = node if isinstance(node, tuple) else (tables.edge_type[2], node)
    altered = without_node(tables, node_type, node).X(samples)
    if cls is skgcl.LinkPredictor:
        expected = (model.decision_function(X[row]) - model.decision_function(altered[row]))[0]
    else:
        before, after = (model.predict_proba(each[row])[0] for each in (X, altered))
        expected = (before - after)[before.argmax()]
    assert effect == pytest.approx(expected, rel=0.02, abs=2e-5)


@pytest.mark.filterwarnings("ignore::skgcl.exceptions.InputWarning")
@pytest.mark.parametrize(
    ("cls", "name", "samples"), [e for e in CASES if e.values[0] is not TASKS[2]]
)
def test_every_column_and_type_of_edge_is_measured(cls, name, samples):
    source, X, y, model = fitted(cls, name, samples)
    some = X.iloc[:6] if isinstance(X, pd.DataFrame) else X[:6]

    def scorer(model, X, y):
        return -log_loss(y, model.predict_proba(X))

    before = scorer(model, some, y[:6])
    table = column_importance(model, some, y[:6], scorer, 1, 0)
    assert np.isfinite(table).all(axis=None)
    assert table["importance"].any()
    assert scorer(model, some, y[:6]) == before
    if isinstance(source, catalog.Tables):
        given = {c for rows in source.edges.values() for c in rows.columns[2:]} - {"when", "verb"}
        given |= {*(X.graph.feature_names or ())}
        given |= {each.replace("to", "edges") for _, each, _ in X.graph.edge_types}
        assert {each.removeprefix("user buys item: ") for each in table.index} == given
