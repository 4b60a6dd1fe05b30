"""No event at or after a sample's date reaches its row, and none after the latest date a fit."""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from skgcl import GCL, Graph
from skgcl.evaluation import ForwardSplit
from skgcl.exceptions import InputWarning
from tests.invariants import catalog
from tests.invariants.test_chance import assert_at_chance
from tests.invariants.test_fitted_models import output

pytestmark = pytest.mark.filterwarnings("ignore:The (features|edge attributes) .*are not used")
DATED_CASES = [case for case in catalog.cases() if case.values[2] in catalog.DATED]
EVERY_BLOCK = dict.fromkeys(["own_weight", "hop_weight", "structure_weight"], 1) | {"n_hops": 2}


def with_another_future(tables, date):
    """Replace the events from a date on by fewer, with other ends, amounts and categories."""
    rng, edges = np.random.default_rng(5), dict(tables.edges)
    rows = edges[first := next(iter(edges))]
    later = rows[rows["when"] >= date].sample(frac=0.5, random_state=rng)
    for name, column in later.items():
        if name in rows.columns[:2]:
            later[name] = rng.integers(20, size=len(later))
        elif column.dtype.kind in "if":
            later[name] = -1000 * column
        else:
            later[name] = date if column.dtype.kind == "M" else "new"
    edges[first] = pd.concat([later, rows[rows["when"] < date]])
    return replace(tables, edges=edges)


def fitted(model, X):
    model = clone(model).fit(X, np.arange(len(X)) // 3 % 2)
    if getattr(getattr(model, "_tuned", None), "body", None):
        model._tuned.share = 0.5  # Random labels would leave the network unused.
    return model


def assert_no_future(model, tables, samples):
    X, (first, _, last) = tables.X(samples), catalog.CUT_OFFS
    original, is_early = fitted(model, X), X.dates == first
    other = with_another_future(tables, first).X(samples)
    assert_allclose(output(original, other[is_early]), output(original, X[is_early]), atol=1e-5)
    with warnings.catch_warnings(action="ignore", category=InputWarning):  # Of the new amounts.
        assert not np.allclose(output(original, other[~is_early]), output(original, X[~is_early]))
    again = fitted(model, with_another_future(tables, last).X(samples))
    assert_allclose(output(again, X), output(original, X), atol=1e-3)


@pytest.mark.parametrize(("cls", "name", "samples"), DATED_CASES)
def test_later_events_change_no_row_and_no_fit(cls, name, samples):
    assert_no_future(catalog.ESTIMATORS[cls][0], catalog.make(name), samples)


@pytest.mark.parametrize(
    "params",
    [{}, EVERY_BLOCK | {"structure": "both", "encoder": "gine", "max_epochs": 1}],
    ids=["default", "everything"],
)
@pytest.mark.parametrize("name", ["events", "orders"])
def test_nor_through_any_block(name, params):
    model = catalog.classifier(GCL(n_components=32, random_state=0, **params))
    assert_no_future(model, catalog.make(name), "dated nodes")


def test_nodes_that_come_later_change_no_fit():
    rows = catalog.events(np.random.default_rng(0))
    newcomers = rows[:200].assign(source=np.arange(200) + 1000, when=pd.Timestamp("2025-01-01"))
    graphs = (
        Graph.from_pandas(each, time="when", directed=True)
        for each in (rows, pd.concat([rows, newcomers]))
    )
    samples = (graph.nodes.loc[rows["source"][:50]].as_of("2024-09-01") for graph in graphs)
    embedded = (GCL(n_components=16, random_state=0).fit_transform(X) for X in samples)
    assert_allclose(*embedded, atol=1e-6)


@pytest.mark.parametrize("params", [{}, EVERY_BLOCK], ids=["default", "everything"])
def test_a_label_that_only_later_events_reveal_is_at_chance(params):
    rng, size = np.random.default_rng(0), 400
    rows = pd.DataFrame(rng.integers(size, size=(3000, 2)), columns=["source", "target"])
    rows["day"], y = rng.uniform(0, 400, len(rows)), rng.random((3, size)) < 0.5
    for date, is_marked in zip([100, 200, 300], y, strict=True):  # The marked pay each other.
        marked = np.flatnonzero(is_marked).repeat(5)
        burst = {"source": marked, "target": rng.permutation(marked), "day": date}
        rows = pd.concat([rows, pd.DataFrame(burst)])
    nodes = Graph.from_pandas(rows, time="day", directed=True).nodes.loc[[*range(size)] * 3]
    model = make_pipeline(GCL(n_components=64, random_state=0, **params), LogisticRegression())
    at_the_date, a_moment_later = (
        cross_val_score(model, X, y.ravel(), cv=ForwardSplit(2), scoring="roc_auc")
        for X in (nodes.as_of(np.repeat([100, 200, 300], size) + delay) for delay in (0, 0.1))
    )
    assert_at_chance(at_the_date, size)
    assert a_moment_later.min() > 0.95
