"""What a node's edges and events add up to, and those of a pair of nodes."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy.sparse as sp

from skgcl._columns import Columns, Events, Table, group, pair_keys, split_fallback
from skgcl._features._relations import Relations
from skgcl._features._table import by_name, numbers_in, places_in, require_same_kinds
from skgcl._features._times import Period, describe_strays, event_ages
from skgcl._graph import GraphRecord, memoized, was_taken_for_dates
from skgcl._io import typical
from skgcl._storage import record
from skgcl._tensors import ColumnSource
from skgcl._utils.messages import abridged, warn

_MAX_KINDS = 32
_MAX_CATEGORIES = 8
_ROWS_TO_LEARN_FROM = 2**16
_ENOUGH_EVENTS = 25
_OTHER_SCALE = 300  # No history grows so, and milliseconds are 1,000 times off.
_OTHER_UNIT = 30  # Cents are 100 times off.
_NARROW = 0.2  # A spread, in the units of a column.
_WEIGHT, _TIME = "(weight)", "(time)"


@record
@dataclass(eq=False)
class Profiles:
    """Counts of each kind of event, and summaries of their weights, times and attributes."""

    kinds: np.ndarray
    """The commonest kinds, which are counted one by one. The rest are counted by their scales."""
    units: dict[str, float]
    """The typical size of each column of numbers."""
    categories: dict[str, tuple[str, ...]]
    signed: tuple[str, ...]
    dated: tuple[str, ...]
    """The columns of times, which count back from the latest, so that each day looks alike."""
    mean: np.ndarray
    scale: np.ndarray
    ignores_strays: bool = False
    """Models from before format 5 count back from the very latest time, however far off."""

    @classmethod
    def learn(cls, graph: GraphRecord, relations: Relations) -> Self:
        """Learn from the training graph."""
        messages = relations.messages(graph)
        counts = np.bincount(messages.kinds, minlength=1)
        kinds = np.sort(
            np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), _MAX_KINDS)]
        )
        table, categories = _table(messages.events, whole=False), {}
        for name in table.categories.keys() - {*table.texts}:
            shares = (
                table.frame[name].value_counts().sort_index(key=lambda index: index.astype(str))
            )
            categories[name] = tuple(shares.nlargest(_MAX_CATEGORIES).index)
        numbers = {
            n: c
            for n, c in zip(table.names, table.cells.T, strict=True)
            if n not in table.categories
        }
        if (messages.events.weights != 1).any():
            numbers[_WEIGHT] = messages.events.weights
        if messages.events.times is not None:
            numbers[_TIME] = messages.events.times
        dated = tuple(name for name in numbers if name == _TIME or name in table.dates)
        numbers |= {name: _ages(graph, name, numbers[name]) for name in dated}
        units = {name: _unit(values) for name, values in numbers.items()}
        signed = tuple(name for name, values in numbers.items() if (values < 0).any())
        categories, unknown = dict(sorted(categories.items())), np.zeros(0)
        self = cls(kinds, units, categories, signed, dated, unknown, unknown, ignores_strays=True)
        for doubt in self._doubts(graph):
            warn(doubt)
        some = self._measure(graph, relations)[:: graph.n_nodes // _ROWS_TO_LEARN_FROM + 1]
        some = np.ma.masked_invalid(some.astype(np.float64))
        self.mean, spread = some.mean(axis=0).filled(0), some.std(axis=0).filled(0)
        varies = spread > 1e-6 * np.abs(self.mean) + 1e-9
        self.scale = varies / np.where(varies, spread, 1) / np.sqrt(varies.sum() or 1)
        return self

    @property
    def width(self) -> int:
        """The number of columns."""
        return int(np.count_nonzero(self.scale)) or 1

    def source(self, graph: GraphRecord, relations: Relations) -> ColumnSource:
        """Return standardised rows of about length 1. What a node lacks counts as the mean."""
        measured = self._measure(graph, relations)
        kept = np.flatnonzero(self.scale) if self.scale.any() else [0]
        mean, scale = (each[kept].astype(np.float32) for each in (self.mean, self.scale))
        return lambda rows: Columns(np.nan_to_num((measured[rows][:, kept] - mean) * scale))

    @memoized(lambda self, relations: (self.key, relations.key))
    def of_pairs(self, graph: GraphRecord, relations: Relations) -> Table:
        """Return the attributes of each edge of :meth:`Relations.transform`, with its summaries."""
        events, receivers, senders, _ = relations.messages(graph)
        _, edges = group(pair_keys(np.stack([receivers, senders]), graph.n_nodes, ordered=True))
        rows, size = np.tile(np.arange(len(events)), 2), edges.max(initial=-1) + 1
        frame = typical(_learnt(events, self.names)[rows], group(edges)[0], edges)
        summaries = {"(events)": np.log1p(np.bincount(edges, minlength=size))}
        for name, values in self._numbers(graph, events):
            for statistic, column in self._summaries(name, values[rows], edges, size):
                summaries[f"{name} ({statistic})"] = column
        kept = frame.frame[[n for n in frame.names if n in self.categories or n in frame.texts]]
        return Table.from_frame(kept.assign(**summaries), texts=frame.texts)

    @property
    def key(self) -> tuple[bytes, str]:
        """Tells what is cached for these profiles from what is for others."""
        columns = self.units, self.categories, self.signed, self.dated, self.ignores_strays
        return self.kinds.tobytes(), repr(columns)

    @memoized(lambda self, relations: (self.key, relations.key))
    def _measure(self, graph: GraphRecord, relations: Relations) -> np.ndarray:
        return np.stack(
            [each.astype(np.float32) for each in self._columns(graph, relations)], axis=1
        )

    def _columns(self, graph: GraphRecord, relations: Relations) -> Iterator[np.ndarray]:
        events, receivers, senders, kinds = relations.messages(graph)
        size, types = graph.n_nodes, np.array(graph.node_types)
        for name in relations.node_types:
            yield (types == name)[graph.type_codes].astype(np.float32)
        counts = sp.csr_array(
            (np.ones(len(kinds), np.float32), (receivers, kinds)), (size, len(relations.scales))
        )
        yield from np.log1p(counts[:, self.kinds].toarray()).T
        if len(self.kinds) == _MAX_KINDS:
            yield from (counts.log1p() @ (relations.scales[:, 1:] - 0.75)).T
        has_sides, n_partners = bool((self.kinds % 2).any()), []
        for side in range(1 + has_sides):
            chosen = np.flatnonzero(kinds % 2 == side) if has_sides else np.arange(len(kinds))
            owners, rows = receivers[chosen], chosen % max(len(events), 1)
            partners = sp.csr_array(
                (np.ones(len(rows), bool), (owners, senders[chosen])), (size, size)
            )
            n_partners.append(np.diff(partners.indptr))
            yield np.log1p(n_partners[-1])
            for name, values in self._numbers(graph, events):
                yield from (c for _, c in self._summaries(name, values[rows], owners, size))
            for marks in self.marks(events):
                yield _mean(marks[rows], owners, size)
        if relations.directed and has_sides:  # Fan-in and fan-out, in standard errors.
            surplus = (n_partners[0] - n_partners[1]) / np.sqrt(sum(n_partners) + 1)
            yield from (np.arcsinh(np.maximum(sign * surplus - 1, 0)) for sign in (1, -1))

    def _numbers(self, graph: GraphRecord, events: Events) -> Iterator[tuple[str, np.ndarray]]:
        for name, values in _numbers_of(events, self.units):
            if name in self.dated:
                values = _ages(graph, name, values, self.ignores_strays)
            yield name, values / np.float64(self.units[name])

    def amounts(self, events: Events) -> Iterator[tuple[str, np.ndarray]]:
        """Yield the weights and each attribute of numbers or dates, as they were read."""
        return _numbers_of(events, [name for name in self.units if name != _TIME])

    def marks(self, events: Events) -> Iterator[np.ndarray]:
        """Yield which events have each of the commonest categories."""
        table = _learnt(events, self.names)
        for name, kept in self.categories.items():
            places = places_in(table, name, kept)
            yield from (places == place for place in range(len(kept)))

    def _summaries(
        self, name: str, values: np.ndarray, owners: np.ndarray, size: int
    ) -> Iterator[tuple[str, np.ndarray]]:
        """Summarise a column for each owner. Amounts have long tails, which arcsinh takes in."""
        is_there = ~np.isnan(values)
        values, owners = values[is_there], owners[is_there]
        tamed = values if name in self.dated else np.arcsinh(values)
        counts, mean = np.bincount(owners, minlength=size), _mean(tamed, owners, size)
        squares = np.bincount(owners, (tamed - mean[owners]) ** 2, size)
        spread = np.where(counts > 1, np.sqrt(squares / np.maximum(counts - 1, 1)), np.nan)
        yield from [("mean", mean), ("spread", spread)]
        # A narrow spread, like a share, says little of two events and much of ten.
        evidence = np.sqrt(np.minimum(counts, _ENOUGH_EVENTS))
        narrowness = np.maximum(-np.log(np.nan_to_num(spread, nan=1) / _NARROW + 0.05), 0)
        yield "narrowness", narrowness * (evidence - 1)
        for statistic, extreme in [("least", np.fmin), ("most", np.fmax)]:
            extreme.at(found := np.full(size, np.nan), owners, tamed)
            yield statistic, found.astype(np.float32)
        if name not in self.dated:
            yield "sum", np.arcsinh(np.bincount(owners, values, size)).astype(np.float32)
        if name in self.signed:
            share = _mean(values < 0, owners, size)
            yield from [
                ("negative", share),
                ("surely negative", np.nan_to_num(share**2) * evidence),
            ]

    @property
    def names(self) -> list[str]:
        """The edge attributes that are summarised."""
        return [name for name in (*self.units, *self.categories) if name not in (_WEIGHT, _TIME)]

    def check(self, graph: GraphRecord, user: str) -> None:
        """Require the columns and the times that were learnt from."""
        events = graph.edge_rows
        table = _learnt(events, self.names)
        if absent := [name for name in self.names if name not in table.names and len(events)]:
            raise ValueError(
                f"X lacks the edge attributes {abridged(absent)}, which {user} was fitted on. Read "
                "its edges as in fit."
            )
        if not len(events):
            return
        if self.ignores_strays:  # Before that, any column of large numbers was among the dated.
            sizes = {name: self.units[name] for name in self.names if name in self.units}
            require_same_kinds(table, self.dated, sizes)
        for doubt in self._doubts(graph):
            warn(doubt)

    @memoized(lambda self: self.key)
    def _doubts(self, graph: GraphRecord) -> list[str]:
        """Name stray times, and times or amounts on another scale than in fit."""
        doubts: list[str] = []
        for name, values in _numbers_of(graph.edge_rows, self.units):
            ratio = _unit(values) / self.units[name]
            if name == _TIME and graph.provenance.as_of is not None:
                continue  # Its unit is the cut-off's, and an early date has little history.
            if name in self.dated:
                doubts += self._doubts_about(values, name)
            elif _n_amounts(values) >= _ENOUGH_EVENTS and not 1 / _OTHER_UNIT < ratio < _OTHER_UNIT:
                noun = "The edges' weights" if name == _WEIGHT else f"The edges' values of {name!r}"
                doubts.append(
                    f"{noun} are {ratio:.2g} times as large as in fit, so the rows do not compare. "
                    "Give them in the unit of fit, or fit again."
                )
        return doubts

    def _doubts_about(self, times: np.ndarray, name: str) -> Iterator[str]:
        period, noun = Period.of(times), "the edges' times" if name == _TIME else repr(name)
        if (strays := period.strays(times)).size:
            yield describe_strays(strays, period, noun, self.ignores_strays)
        ages = period.ages(times)
        ratio = _unit(ages) / self.units[name]
        if (ages > 0).any() and not 1 / _OTHER_SCALE < ratio < _OTHER_SCALE:
            yield (
                f"The ages by {noun} are {ratio:.2g} times those in fit, so the rows do not "
                "compare. Give the whole history, and dates where fit had dates, not serial days "
                "or milliseconds."
            )


def is_profiled_as_released(graph: GraphRecord) -> bool:
    """Tell whether a fit learns the profiles of 0.3, which told dates by size and saw no strays."""
    events = graph.edge_rows
    table = _table(events, whole=False)
    names = [name for name in table.names if name not in table.categories]
    for name, values in _numbers_of(events, [*names, _WEIGHT, _TIME]):
        known = values[~np.isnan(values)]
        if not known.size:
            continue
        is_dated = name == _TIME or name in table.dates
        if name != _TIME and is_dated != was_taken_for_dates(known):
            return False
        if is_dated and Period.of(known) != (known.min(), known.max()):
            return False
    return True


def _ages(
    graph: GraphRecord, name: str, times: np.ndarray, ignores_strays: bool = True
) -> np.ndarray:
    if name == _TIME and graph.provenance.as_of is not None:
        return event_ages(graph)
    if ignores_strays:
        return Period.of(times).ages(times)
    return np.fmax.reduce(times, initial=-np.inf) - times


def _table(events: Events, whole: bool) -> Table:
    shown, every = split_fallback(events.attributes)
    values: Any = every if whole and every is not None else shown
    if isinstance(values, Table):
        return values
    if values is None:
        return Table((), np.empty((len(events), 0)))
    frame = pd.DataFrame(values, index=range(len(events))).add_prefix("x")
    return Table.from_frame(frame)


def _learnt(events: Events, names: Collection[str]) -> Table:
    return by_name(_table(events, whole=True), list(names))


def _numbers_of(events: Events, names: Collection[str]) -> Iterator[tuple[str, np.ndarray]]:
    table = _learnt(events, names)
    for name in names:
        if name == _TIME:
            yield name, np.full(len(events), np.nan) if events.times is None else events.times
        else:
            yield name, events.weights if name == _WEIGHT else numbers_in(table, (name,))[:, 0]


def _n_amounts(values: np.ndarray) -> int:
    return int(((np.abs(values) > 0) & (values != 1)).sum())  # No weights are all 1.


def _unit(values: np.ndarray) -> float:
    sizes = np.abs(values[:: len(values) // _ROWS_TO_LEARN_FROM + 1])
    return float(np.median(sizes[sizes > 0])) if (sizes > 0).any() else 1.0


def _mean(values: np.ndarray, owners: np.ndarray, size: int) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return np.bincount(owners, values, size) / np.bincount(owners, minlength=size)
