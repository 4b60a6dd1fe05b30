"""A file of true edges that the graph lacks."""

from argparse import Namespace
from typing import Any

import numpy as np
import pandas as pd

from skgcl._cli._messages import tell
from skgcl._columns import LINK, Table, split_fallback
from skgcl._graph import GraphRecord, record_of
from skgcl._io import Preferred
from skgcl._tasks import row_weights, rows_of_type
from skgcl._utils.messages import silenced, warn
from skgcl.data import Graph, Pairs


def read_held_out(arguments: Namespace, graph: Graph) -> Pairs:
    """Return the file's links of the relation that is scored, as pairs on the graph."""
    later, relation = record_of(_read(arguments, graph)), arguments.relation
    is_named = relation is not None and {each[1] for each in later.edge_types} != {LINK[1]}
    is_wanted = rows_of_type(later, tuple(later.types.find_edges(relation)) if is_named else ())
    if relation is not None:
        is_wanted &= _are_of(later, relation, record_of(graph))
    if (is_denied := is_wanted & (row_weights(later) <= 0)).any():
        tell(f"{is_denied.sum()} held-out rows have a weight or label of 0 or less: no true edges")
    if not (is_link := is_wanted & ~is_denied).any():
        raise ValueError(f"{arguments.held_out} holds no true edge to score. Check its rows.")
    # As text, since one id with a letter makes a file's ids all text.
    with_types = graph.node_ids.names == ["type", "id"]
    known, wanted = (_spelled(each, with_types) for each in (record_of(graph), later))
    ends = np.unique(later.edge_rows.ends[:, is_link], axis=1)
    ends = known.get_indexer(wanted)[ends]
    if not (is_known := ends.min(axis=0) >= 0).all():
        warn(
            f"{(~is_known).sum()} of the {len(is_known)} held-out edges have a node that the graph "
            "lacks, and are left out. To count them, list all nodes with --nodes."
        )
    return graph.pairs(*(graph.nodes[each] for each in ends[:, is_known]), edge_type=relation)


def _read(arguments: Namespace, graph: Graph) -> Graph:
    """Read edges as the graph's own were read. They need not have its other columns."""
    record, path = record_of(graph), arguments.held_out
    reading, options = record.provenance.reading, dict[str, Any]()
    if isinstance(reading.get("source"), str):
        names = ("source", "target", "bipartite", "directed", "format")
        options = {name: reading[name] for name in names if reading.get(name)}
        if reading.get("bipartite"):  # The types keep their names, whatever the headers' case.
            options["bipartite"] = Preferred([reading["source"], reading["target"]])
        options |= {n: Preferred([reading[n]]) for n in ("weight", "edge_type") if reading.get(n)}
    options |= {
        n: None for n in ("weight", "edge_attr") if vars(arguments)[n] in ("none", ["none"])
    }
    if arguments.node_id and arguments.nodes is None:  # The ids in a graph's own file.
        options["node_id"] = Preferred([arguments.node_id])
    with silenced():  # What is said of its columns concerns features, and these are none.
        if isinstance(reading.get("source"), dict) and not path.lower().endswith(".toml"):
            if len(edge_types := record.types.find_edges(arguments.relation)) > 1:
                raise ValueError(f"{path} may hold any type of edge. Say which with --relation.")
            return Graph.from_tables({edge_types[0]: path}, directed=record.is_directed, **options)
        return Graph.read(path, **options)


def _are_of(later: GraphRecord, relation: str, graph: GraphRecord) -> np.ndarray:
    """Mark the rows that no column gives to another of the graph's relations."""
    events, names = later.edge_rows, {each[1] for each in graph.edge_types}
    is_own, (shown, whole) = np.ones(len(events), bool), split_fallback(events.attributes)
    if isinstance(table := shown if whole is None else whole, Table):
        for name, categories in table.categories.items():
            is_own &= names.isdisjoint(categories) or (table.frame[name] == relation).to_numpy()
    return is_own


def _spelled(graph: GraphRecord, with_types: bool) -> pd.Index:
    is_typed = graph.ids.names == ["type", "id"]
    ids = (graph.ids.get_level_values("id") if is_typed else graph.ids.to_flat_index()).map(str)
    return pd.Index(graph.node_types)[graph.type_codes] + "\0" + ids if with_types else ids
