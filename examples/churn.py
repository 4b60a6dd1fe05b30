"""From a table of orders to a back-tested, stored model of who will stop ordering."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import skgcl
from skgcl import GCL, Graph
from skgcl.evaluation import ForwardSplit, linear_evaluation

# Generated. Each customer's appetite wanders, so last month says more than last year.
rng = np.random.default_rng(0)
appetite = rng.normal(0, 0.45, (24, 300)).cumsum(axis=0).clip(max=1.5)
counts = rng.poisson(np.exp(appetite))
months, customers = (np.repeat(each.ravel(), counts.ravel()) for each in np.indices(counts.shape))
orders = pd.DataFrame({"customer": customers, "product": rng.integers(80, size=len(months))})
orders["amount"] = rng.lognormal(3, 0.5, len(orders)).round(2)
days = 30 * months + rng.integers(30, size=len(orders))
orders["day"] = pd.Timestamp("2023-01-01") + pd.to_timedelta(days, "D")

HORIZON = pd.Timedelta("60D")


def labels_at(date: pd.Timestamp) -> pd.DataFrame:
    """Mark those of the customers so far who order nothing within the horizon."""
    known = orders.loc[orders["day"] < date, "customer"].unique()
    stayed = orders.loc[orders["day"].between(date, date + HORIZON, inclusive="left"), "customer"]
    return pd.DataFrame({"customer": known, "date": date, "churned": ~np.isin(known, stayed)})


labels = pd.concat(map(labels_at, pd.date_range("2024-01-01", periods=4, freq="3MS")))
graph = Graph.from_pandas(orders, bipartite=True, time="day")
X = graph.nodes.of_type("customer").loc[labels["customer"]].as_of(labels["date"])

embedder, back_test = GCL(n_components=64, random_state=0), ForwardSplit(3, gap=HORIZON)
scores = linear_evaluation(embedder, X, labels["churned"], splits=back_test, metrics="roc_auc")
print(scores.round(3))

model = make_pipeline(embedder, LogisticRegression()).fit(X, labels["churned"])
with tempfile.TemporaryDirectory() as folder:
    skgcl.save(model, path := Path(folder, "churn.skgcl"))
    model = skgcl.load(path)

today = graph.nodes.of_type("customer").as_of(orders["day"].max() + pd.Timedelta("1D"))
risks = pd.Series(model.predict_proba(today)[:, 1], today.ids)
print("most at risk:", risks.astype(float).nlargest(3).round(2).to_dict())
