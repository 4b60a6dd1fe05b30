"""All that an input's importance can be measured for, by name, and the input without it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple

import numpy as np

from skgcl._graph import GraphRecord, features_of_graphs, without_edge_types
from skgcl._io import listed
from skgcl._utils.messages import abridged
from skgcl.data import Graphs
from skgcl.inspection._shuffling import (
    keys_of,
    shuffled_set,
    with_edges_shuffled,
    with_nodes_shuffled,
)
from skgcl.inspection._subject import Subject
from skgcl.preprocessing._internal import ATOM_FEATURES, BOND_FEATURES, has_ogb_s_columns

# More columns without names, or sparse ones, are words or an embedding, and count as one.
_MOST_IN_A_BLOCK = 64


class Column(NamedTuple):
    """One column, or a type of edge."""

    name: str
    place: Literal["node", "edge", "weight", "edge type", "graph", "table"]
    key: Any = None
    node_type: str = ""
    block: str | None = None
    """The name of the wide block that it is part of."""


def chosen_columns(subject: Subject, wanted: Any) -> dict[str, list[Column]]:
    """Return the columns that are shuffled together, under each name of the result."""
    everything = list(_columns_of(subject))
    counts = Counter(each.name for each in everything)
    known: dict[str, list[Column]] = defaultdict(list)
    usual: dict[str, list[Column]] = defaultdict(list)
    for each in everything:
        name = each.name if counts[each.name] == 1 else f"{each.name} ({each.place})"
        known[name].append(each)
        usual[each.block or name].append(each)
    if wanted is None:
        return usual
    wanted = [wanted] if isinstance(wanted, str) else wanted
    groups = wanted if isinstance(wanted, Mapping) else {name: name for name in wanted}
    known, chosen = known | usual, {}
    for title, names in groups.items():
        names = [names] if isinstance(names, str) or not np.iterable(names) else list(names)
        if unknown := [name for name in names if name not in known]:
            raise ValueError(
                f"X has no column or type of edge {unknown[0]!r}. Choose from "
                f"{abridged([*usual], 30)}."
            )
        if not names:
            raise ValueError(f"The group {title!r} is empty. Name some of {abridged([*usual])}.")
        chosen[title] = [each for name in names for each in known[name]]
    return chosen


def _columns_of(subject: Subject) -> Iterator[Column]:
    graph = subject.packed.graph
    is_molecules = has_ogb_s_columns(graph)
    for node_type, values in graph.node_columns.parts.items():
        for each in _named(values, "node", ATOM_FEATURES if is_molecules else None):
            prefix = f"{node_type}: " if node_type else ""
            block = each.block and prefix + each.block
            yield each._replace(name=prefix + each.name, node_type=node_type, block=block)
    events = graph.events
    if graph.n_edges:
        values = graph.edge_columns.values if events is None else events.attributes
        yield from _named(values, "edge", BOND_FEATURES if is_molecules else None)
        if np.ptp(graph.edge_weight if events is None else events.weights):
            names = [
                e for e in listed(graph.provenance.reading.get("weight")) if isinstance(e, str)
            ]
            yield Column(names[0] if len(names) == 1 and names != ["auto"] else "weight", "weight")
        yield from _edge_types(graph)
    if isinstance(subject.samples, Graphs) and (own := features_of_graphs(subject.samples)):
        yield from _named(own.values, "graph")
    for name in () if subject.table is None else subject.table.columns:
        if name not in subject.parts:
            yield Column(str(name), "table", name)


def _named(values: Any, place: Any, names: Sequence[str] | None = None) -> Iterator[Column]:
    dense, others = keys_of(values)
    yield from (Column(str(key), place, key) for key in dense)
    block = f"{len(others):,} {place} features" if len(others) > _MOST_IN_A_BLOCK else None
    prefix = "" if place == "node" else f"{place} "
    for key in others:
        name = key if isinstance(key, str) else names[key] if names else f"{prefix}x{key}"
        yield Column(name, place, key, block=block)


def _edge_types(graph: GraphRecord) -> Iterator[Column]:
    counts = Counter(relation for _, relation, _ in graph.edge_types)
    for number, (source, relation, target) in enumerate(graph.edge_types):
        name = relation if counts[relation] == 1 else f"{source} {relation} {target}"
        yield Column("edges" if len(counts) == 1 and name == "to" else name, "edge type", number)


def without(subject: Subject, columns: list[Column], random: np.random.Generator) -> Subject:
    """Return the input with these columns shuffled, and these types of edge removed."""
    keys: dict[str, list[Any]] = defaultdict(list)
    by_type: dict[str, list[Any]] = defaultdict(list)
    for each in columns:
        (by_type[each.node_type] if each.place == "node" else keys[each.place]).append(each.key)
    graph = subject.packed.graph
    if by_type:
        graph = with_nodes_shuffled(graph, by_type, random)
    if keys["edge"] or keys["weight"]:
        graph = with_edges_shuffled(
            graph, keys["edge"], bool(keys["weight"]), random, subject.cut_offs
        )
    if keys["edge type"]:
        graph = without_edge_types(graph, keys["edge type"])
    if graph is not subject.packed.graph:
        subject = subject.on(graph)
    order = random.permutation(len(subject))
    if keys["graph"]:
        own: Any = features_of_graphs(subject.samples)  # type: ignore[arg-type]
        subject = subject.with_graphs(subject.packed, shuffled_set(own, keys["graph"], order))
    if subject.table is not None:
        table = subject.table.copy(deep=False)
        for name in keys["table"]:
            table[name] = table[name].array.take(order)
        subject = replace(subject, table=table)
    return subject
