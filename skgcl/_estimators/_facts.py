"""All that "auto" may depend on: what can be measured of the input without labels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

from skgcl._estimators._settings import Settings
from skgcl._features import Agreement, half_lives_of, measure_agreement
from skgcl._graph import GraphRecord, has_constant_features, has_relations, has_text
from skgcl._samples import Embeddable, GraphSize, encoded_width
from skgcl._utils.messages import silenced
from skgcl.preprocessing._internal import are_molecules


@dataclass(frozen=True, kw_only=True)
class Facts:
    """The defaults describe the nodes of a plain graph without features."""

    kind: str = "nodes"
    n_samples: int = 2
    size: GraphSize = field(default=GraphSize(2, 0))
    feature_width: int = 0
    """About how many columns the features become."""
    has_constant_features: bool = False
    has_features_by_type: bool = False
    has_text: bool = False
    has_edge_attr: bool = False
    has_graph_features: bool = False
    are_molecules: bool = False
    n_node_types: int = 1
    n_edge_types: int = 1
    has_relations: bool = False
    """Whether the graph has types, events, directions or signs."""
    is_typed: bool = False
    is_directed: bool = False
    is_signed: bool = False
    has_times: bool = False
    is_dated: bool = False
    """Whether the samples have cut-offs."""
    # These are costly, and so are measured only when asked for.
    agreement: Callable[[bool], Agreement] = lambda is_few: Agreement(1.0, False)
    """How the features follow the edges."""
    input_width: Callable[[Settings], int] = lambda settings: 0
    """The exact width of an encoder's input under some settings."""
    half_lives: Callable[[Sequence[Any] | None], Sequence[Any]] = lambda given: given or ()
    """The events' time scales, or those that are given once they are checked."""

    @classmethod
    def of(cls, samples: Embeddable) -> Self:
        """Measure the samples of a fit."""
        graph = samples.graph
        return cls(
            kind=samples.kind,
            n_samples=len(samples),
            size=GraphSize.of(graph),
            feature_width=encoded_width(graph.node_columns),
            has_constant_features=has_constant_features(graph),
            has_features_by_type=graph.node_columns.by_type is not None,
            has_text=has_text(graph) or "text" in getattr(samples.features, "kinds", {}).values(),
            has_graph_features=samples.features is not None,
            are_molecules=samples.kind == "graphs" and are_molecules(samples.packed),
            has_edge_attr=samples.has_edge_attr,
            n_node_types=len(graph.node_types),
            n_edge_types=len(graph.edge_types),
            has_relations=has_relations(graph),
            is_typed=graph.is_typed,
            is_directed=graph.is_directed,
            is_signed=graph.is_signed,
            has_times=graph.has_times,
            is_dated=graph.provenance.stands_for_dates,
            half_lives=partial(half_lives_of, graph),
            agreement=partial(measure_agreement, graph),
            input_width=partial(_input_width, graph),
        )

    def without_features(self) -> Self:
        """Return the facts of the same graph, if it had no features."""
        return replace(self, feature_width=0, size=self.size._replace(feature_bytes=0))


def _input_width(graph: GraphRecord, settings: Settings) -> int:
    with silenced():  # The fit's own encoding gives any due warning.
        return settings.learn_encoding(graph, with_edge_attr=False).width
