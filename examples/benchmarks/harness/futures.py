"""Tables of events with labels that lie in the future, and the columns that a user would build."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

DAY = pd.Timedelta("1D")
START = pd.Timestamp("2020-01-01")
WINDOWS = (7, 30, 90, 180, None)


class Task(NamedTuple):
    """Events with a source, a target and a time, and a label for some nodes and dates."""

    events: pd.DataFrame
    options: dict[str, Any]
    """For Graph.from_pandas."""
    labels: pd.DataFrame
    """With the columns id, date and y."""
    horizon: int
    """The days that a label takes to become known."""
    n_tested: int
    node_type: str = "node"


def labelled(
    events: pd.DataFrame,
    dates: Iterable[pd.Timestamp],
    horizon: int,
    label: Callable[[pd.DataFrame, pd.DataFrame, pd.Timestamp], pd.Series],
) -> pd.DataFrame:
    """Ask for each date's labels, by id, from the events before it and those in its horizon."""
    times, parts = events["time"], []
    for date in dates:
        y = label(
            events[times < date], events[(times >= date) & (times < date + horizon * DAY)], date
        )
        parts.append(pd.DataFrame({"id": y.index, "date": date, "y": y.to_numpy()}))
    return pd.concat(parts, ignore_index=True)


def among(ids: Any, chosen: Any) -> pd.Series:
    ids = np.unique(ids)
    return pd.Series(np.isin(ids, np.unique(chosen)), ids)


def orders(home: Path) -> pd.DataFrame:
    table = pd.read_csv(
        home / "online_retail" / "orders.csv.gz", parse_dates=["time"], dtype={"product": str}
    )
    return table.rename(columns={"customer": "source", "product": "target"}).drop(columns="invoice")


def ratings(home: Path) -> pd.DataFrame:
    return pd.read_csv(home / "bitcoin_otc" / "timed.csv.gz", parse_dates=["time"])


def churn(home: Path) -> Task:
    """Ask whether a customer buys nothing in 60 days."""
    events, dates = orders(home), pd.date_range("2011-04-01", periods=4, freq="2MS")

    def label(past: pd.DataFrame, future: pd.DataFrame, date: pd.Timestamp) -> pd.Series:
        return ~among(past["source"], future.query("quantity > 0")["source"])

    return Task(events, {"bipartite": True}, labelled(events, dates, 60, label), 60, 3, "source")


def distrust(home: Path) -> Task:
    """Ask whether an account, active in the last 180 days, is rated -5 or less within 120."""
    events, dates = ratings(home), pd.date_range("2012-01-01", periods=8, freq="121D")

    def label(past: pd.DataFrame, future: pd.DataFrame, date: pd.Timestamp) -> pd.Series:
        active = past.loc[past["time"] >= date - 180 * DAY, ["source", "target"]]
        return among(active, future.query("rating <= -5")["target"])

    options = {"weight": "rating", "directed": True}
    return Task(events, options, labelled(events, dates, 120, label), 120, 4)


def drifting(seed: int, size: int = 1500, n_months: int = 36) -> Task:
    """Generate accounts that pay within a circle, and now and then change circle, pace or state.

    Troubled accounts pay smaller amounts, and get more refunds. Trouble spreads to those who have
    lately paid one. The label is a refund in the next 30 days.
    """
    rng = np.random.default_rng(seed)
    pace, circle = rng.normal(0.7, 0.7, size), rng.integers(size // 15, size=size)
    usual, is_troubled, months = rng.normal(3, 0.5, size), rng.random(size) < 0.1, []
    for month in range(n_months):
        pace += 0.2 * (0.7 - pace) + rng.normal(0, 0.4, size)
        circle = np.where(rng.random(size) < 0.15, rng.integers(size // 15, size=size), circle)
        sources = np.repeat(np.arange(size), rng.poisson(np.exp(pace)))
        members, sizes = np.argsort(circle, kind="stable"), np.bincount(circle)
        own = circle[sources]
        targets = members[(sizes.cumsum() - sizes)[own] + rng.integers(sizes[own])]
        amounts = np.exp(rng.normal(usual[sources] - 0.8 * is_troubled[sources], 0.6))
        amounts *= np.where(rng.random(len(sources)) < 0.01 + 0.25 * is_troubled[sources], -1, 1)
        times = START + (30 * (month + rng.random(len(sources))) * 86400).astype("timedelta64[s]")
        months.append(
            pd.DataFrame({"source": sources, "target": targets, "time": times, "amount": amounts})
        )
        exposure = np.bincount(sources, is_troubled[targets], size) / np.bincount(
            sources, None, size
        ).clip(1)
        is_troubled = rng.random(size) < np.where(is_troubled, 0.6, 0.005 + 0.5 * exposure)
    events = pd.concat(months, ignore_index=True).query("source != target")
    dates = pd.date_range(START + 360 * DAY, periods=(n_months - 12) // 3, freq="90D")

    def label(past: pd.DataFrame, future: pd.DataFrame, date: pd.Timestamp) -> pd.Series:
        return among(past["source"], future.query("amount < 0")["source"])

    return Task(events, {"directed": True}, labelled(events, dates, 30, label), 30, 4)


def unforeseeable(seed: int, size: int = 1000) -> Task:
    """Generate payments between random accounts. The label is a payment in the next 30 days."""
    rng, count = np.random.default_rng(seed), 15 * size
    events = pd.DataFrame(rng.integers(size, size=(count, 2)), columns=["source", "target"])
    events["time"] = START + rng.integers(720 * 86400, size=count).astype("timedelta64[s]")
    dates = pd.date_range(START + 240 * DAY, periods=8, freq="60D")

    def label(past: pd.DataFrame, future: pd.DataFrame, date: pd.Timestamp) -> pd.Series:
        return among(past["source"], future["source"])

    return Task(events, {"directed": True}, labelled(events, dates, 30, label), 30, 4)


def by_groupby(task: Task) -> pd.DataFrame:
    """Return counts, sums and means in several windows, and the days since the first and last."""
    events, parts = task.events, []
    numbers = events.columns.drop(["source", "target", "time"])
    if {"quantity", "price"} <= {*numbers}:
        events = events.assign(amount=events["quantity"] * events["price"])
        numbers = numbers.append(pd.Index(["amount"]))
    signs = {f"{name} < 0": events[name] < 0 for name in numbers if events[name].min() < 0}
    events, numbers = events.assign(**signs), [*numbers, *signs]
    sides = [("source", "target"), ("target", "source")]
    for date, rows in task.labels.groupby("date"):
        past = events.assign(age=(date - events["time"]) / DAY).query("age > 0")
        columns = []
        for own, other in (each for each in sides if task.node_type in ("node", each[0])):
            columns.append(past.groupby(own)["age"].agg(["min", "max"]))
            for days in WINDOWS:
                groups = past[past["age"] <= (days or np.inf)].groupby(own)
                columns += [groups.size(), groups[["time", other]].nunique()]
                columns += [groups[numbers].sum(), groups[numbers].mean()]
        table = [each.reindex(rows["id"]).to_numpy(float) for each in columns]
        parts.append(pd.DataFrame(np.column_stack(table), rows.index))
    return pd.concat(parts).sort_index().dropna(axis=1, how="all")
