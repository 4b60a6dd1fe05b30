"""A model with its input, taken apart so that the graph in it can be exchanged."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from skgcl._columns import ColumnSet
from skgcl._estimators import our_steps, unwrapped
from skgcl._graph import (
    GraphRecord,
    PackedGraphs,
    as_packed,
    features_of_graphs,
    graph_of,
    graphs_of,
    holds_nodes,
    is_collection,
    is_graph,
    times_of,
    with_times,
)
from skgcl._samples import as_input
from skgcl.data import Graphs, Nodes, Pairs
from skgcl.preprocessing import SmilesToGraph
from skgcl.preprocessing._internal import are_molecules, molecules_in

Part = Nodes | Pairs | Graphs


@dataclass(frozen=True)
class Subject:
    """The steps of a model from its graph input on, and that input."""

    model: Any
    parts: dict[Any, Part]
    """By their column in `table`, or without one under None."""
    table: pd.DataFrame | None = None
    molecules: list[Any] | None = field(default=None, kw_only=True)
    """What the model has read the graphs from, if it starts with SmilesToGraph."""
    is_converted: bool = field(default=False, kw_only=True)
    """Whether earlier steps of the model have made this input."""

    @classmethod
    def find(cls, model: Any, X: Any) -> Self | None:
        """Run a pipeline's first steps until they give graphs. None if they never do."""
        check_is_fitted(model := unwrapped(model))
        if isinstance(X, pd.DataFrame):
            texts = ((name, each) for name, each in X.items() if each.dtype == object)
            if parts := {name: as_input(each) for name, each in texts if _is_graph_input(each)}:
                return cls(model, _of_one_graph(parts), X)
        elif _is_graph_input(X):
            return cls(model, _of_one_graph({None: as_input(X)}))
        if not isinstance(model, Pipeline) or len(model) == 1:
            return None
        (name, first), *rest = model.steps
        if isinstance(first, Pipeline):
            inner = [(f"{name}-{own}", step) for own, step in first.steps]
            return cls.find(Pipeline([*inner, *rest]), X)
        if our_steps(first):
            return None
        if first in (None, "passthrough"):
            return cls.find(model[1:], X)
        found = cls.find(model[1:], first.transform(X))
        if found is not None and isinstance(first, SmilesToGraph):
            found = replace(found, molecules=molecules_in(X, first.column)[0])
        return None if found is None else replace(found, is_converted=True)

    @classmethod
    def of(cls, model: Any, X: Any) -> Self:
        """Find it, or say why there is none."""
        if (subject := cls.find(model, X)) is None:
            raise ValueError(
                f"X is a {type(X).__name__} without nodes or graphs, and no first step of the "
                "model makes any, so there is no node to name. Pass graph.nodes or graphs, or for "
                "recommendations graph.pairs(offers['source'], offers['target']). SmilesToGraph or "
                "KNNGraph must start the pipeline, outside any ColumnTransformer."
            )
        return subject

    @property
    def samples(self) -> Part:
        """The first column of samples."""
        return next(iter(self.parts.values()))

    @cached_property
    def packed(self) -> PackedGraphs:
        """The graph, or all graphs as one."""
        return as_packed(self.samples if isinstance(self.samples, Graphs) else self.samples.graph)

    @cached_property
    def is_molecules(self) -> bool:
        """Whether the samples are molecules."""
        return isinstance(self.samples, Graphs) and are_molecules(self.packed)

    @property
    def ends(self) -> list[Nodes]:
        """The nodes that each row names."""
        return [
            end
            for part in self.parts.values()
            for end in ((part.sources, part.targets) if isinstance(part, Pairs) else (part,))
            if isinstance(end, Nodes)
        ]

    @property
    def cut_offs(self) -> np.ndarray:
        """The samples' distinct dates in order, and infinity for those that have none."""
        times = (times_of(each) for each in self.ends)
        return np.unique(np.hstack([[], *(np.inf if each is None else each for each in times)]))

    @property
    def X(self) -> Any:
        """What the model takes."""
        if self.table is None:
            return self.samples
        table = self.table.copy(deep=False)
        for name, part in self.parts.items():
            is_graphs = isinstance(part, Graphs)
            table[name] = np.fromiter(part, object, len(part)) if is_graphs else np.asarray(part)
        return table

    def take(self, rows: np.ndarray) -> Self:
        """Return some of the samples, by position."""
        parts = {name: part[rows] for name, part in self.parts.items()}
        return type(self)(self.model, parts, None if self.table is None else self.table.iloc[rows])

    def on(self, graph: GraphRecord) -> Self:
        """Return the same samples on another graph with the same nodes."""
        if isinstance(samples := self.samples, Graphs):
            return self.with_graphs(self.packed._replace(graph=graph), features_of_graphs(samples))
        other = graph_of(graph, samples.graph)

        def moved(part: Any) -> Any:
            if isinstance(part, Pairs):
                return Pairs(moved(part.sources), moved(part.targets), edge_type=part.edge_type)
            return with_times(Nodes(other, part.positions, ids=part.ids), times_of(part))

        return replace(self, parts={name: moved(part) for name, part in self.parts.items()})

    def with_graphs(self, packed: PackedGraphs, features: ColumnSet | None) -> Self:
        """Return the rows of a collection with other graphs."""
        graphs = graphs_of(packed, self.samples.ids, features)
        return replace(self, parts=dict.fromkeys(self.parts, graphs))

    def __len__(self) -> int:
        return len(self.samples)


def _is_graph_input(X: object) -> bool:
    return isinstance(X, Part) or is_graph(X) or holds_nodes(X) or is_collection(X)


def _of_one_graph(parts: dict[Any, Any]) -> dict[Any, Part]:
    if len({id(getattr(part, "graph", part)) for part in parts.values()}) > 1:
        raise ValueError(
            f"The columns {[*parts]} of X belong to different graphs, and only one graph can be "
            "inspected. Take the nodes of all columns from one Graph."
        )
    return parts
