"""What users build for dated samples by hand: a groupby over recent windows, and boosting."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.model_selection import ParameterGrid

from skgcl._columns import DAY, Table, pair_keys, split_fallback
from skgcl._graph import GraphRecord
from skgcl._samples import NodeSamples, PairSamples
from skgcl.evaluation._probes import Probe

WINDOWS_BASELINE = "boosting on windows"
_DAYS = np.array([7, 30, 90, 180])
_SHARES_OF_HISTORY = np.array([1 / 64, 1 / 16, 1 / 4, 1 / 2])
_MAX_COLUMNS, _MAX_KINDS = 32, 8


def boosting(is_regression: bool) -> Probe:
    """Return the model that goes with these columns."""
    cls = HistGradientBoostingRegressor if is_regression else HistGradientBoostingClassifier
    model = cls(max_iter=150, max_depth=3, learning_rate=0.05, early_stopping=False, random_state=0)
    return Probe(model, ParameterGrid({}))


def window_columns(samples: NodeSamples | PairSamples) -> np.ndarray:
    """Return each sample's counts, sums and means in recent windows, and its node's columns."""
    graph, times = samples.graph, np.asarray(samples.times)
    ends = samples.identities().T
    events, numbers = _events(graph)
    lengths = _DAYS * DAY
    if not graph.provenance.clock.are_dates:
        lengths = _SHARES_OF_HISTORY * (times.max() - events["time"].min())
    groupings = [(events, own) for own in ends]
    if len(ends) == 2:
        keys = pair_keys(events[["node", "partner"]].to_numpy().T, graph.n_nodes, ordered=True)
        groupings.append((events.assign(node=keys), pair_keys(ends, graph.n_nodes, ordered=True)))
    parts = [_node_columns(graph)[own] for own in ends]
    for table, owners in groupings:
        for _, own in table[table["node"].isin(owners)].groupby("kind"):
            parts.append(_summaries(own, numbers, owners, times, lengths))
    columns = np.hstack(parts, dtype=np.float32)
    # Boosting cannot bin a column that a training part has left empty.
    lowest = np.fmin.reduce(columns, initial=0)
    return np.where(np.isnan(columns), 2 * lowest - 1, columns)


def _events(graph: GraphRecord) -> tuple[pd.DataFrame, list[str]]:
    """List each event for both of its ends, with a kind for its relation and side."""
    events, numbers = graph.edge_rows, {"weight": graph.edge_rows.weights}
    if isinstance(table := split_fallback(events.attributes)[0], Table):
        for name, cells in [*zip(table.names, table.cells.T, strict=True)][:_MAX_COLUMNS]:
            if table.kinds[name] == "number":
                numbers[f"the {name}"] = cells
            elif table.kinds[name] == "category":
                common = pd.Series(cells).value_counts().index[:_MAX_KINDS]
                numbers |= {f"{name} is {code}": cells == code for code in common}
    numbers |= {f"{name} < 0": own < 0 for name, own in numbers.items() if (own < 0).any()}
    numbers = {name: own for name, own in numbers.items() if (own != 1).any()}
    relations = 0 if events.relations is None else events.relations.clip(max=_MAX_KINDS - 1)
    frame = pd.DataFrame(numbers | {"time": graph.event_times}, dtype=float)
    has_sides = graph.is_directed or len(graph.node_types) > 1
    sides = (
        frame.assign(node=own, partner=other, kind=2 * relations + side * has_sides)
        for side, (own, other) in enumerate([events.ends, events.ends[::-1]])
    )
    return pd.concat(sides, ignore_index=True), list(numbers)


def _summaries(
    events: pd.DataFrame, numbers: list[str], owners: np.ndarray, times: np.ndarray, lengths: Any
) -> np.ndarray:
    rows = np.empty((len(owners), 2 + (len(lengths) + 1) * (3 + 2 * len(numbers))))
    for time, chosen in pd.Series(times).groupby(times).indices.items():
        past = events[~(events["time"] >= time) & events["node"].isin(owners[chosen])]
        columns = [time - past.groupby("node")["time"].agg(["min", "max"])]
        for length in (*lengths, np.inf):
            groups = past[~(past["time"] < time - length)].groupby("node")
            columns += [groups.size(), groups[["time", "partner"]].nunique()]
            columns += [groups[numbers].sum(), groups[numbers].mean()]
        rows[chosen] = np.column_stack([each.reindex(owners[chosen]) for each in columns])
    return rows


def _node_columns(graph: GraphRecord) -> np.ndarray:
    """Return the nodes' numbers and categories' codes, which trees take as they are."""
    own = graph.node_columns
    values = own.values if own.by_type is None else own.by_type.to_table()
    if isinstance(values, Table):
        return values.cells[:, [name not in values.texts for name in values.names]]
    return values if isinstance(values, np.ndarray) else np.zeros((graph.n_nodes, 0))
