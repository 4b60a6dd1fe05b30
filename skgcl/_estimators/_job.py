"""One fit, once its input is converted and its settings are resolved."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from skgcl._estimators._settings import Settings
from skgcl._estimators._state import FittedState
from skgcl._features import period_of
from skgcl._graph import FoldBy, GraphRecord, edge_checksum, how_read
from skgcl._output import BlockRows, FittedModel
from skgcl._samples import Embeddable, Placement
from skgcl.preprocessing import KNNGraph

FOLD_BY: FoldBy = "id"


@dataclass(frozen=True)
class Job:
    """What a method learns from."""

    samples: Embeddable
    settings: Settings
    placement: Placement
    choices: dict[str, Any]
    """What the parameters that default to "auto" have come to."""
    n_features: int
    """Those of X, even if the samples are without them."""
    feature_names: Sequence[str] | None
    table: KNNGraph | None
    known: BlockRows = field(default_factory=BlockRows)
    """The rows of its samples that the fit has left, for ``fit_transform`` to use."""

    def state_with(self, model: FittedModel) -> FittedState:
        """Return the state of an estimator that has learnt a model, or found one for equal data."""
        graph = self.samples.graph
        model = replace(
            model,
            reading=how_read(graph),
            edge_checksum=edge_checksum(graph),
            fold_by=FOLD_BY,
            period=_period(graph),
        )
        learnt = {
            "feature_scaling": model.encoding.scaling,
            "memory_budget": self.placement.budget / 1e9,
        }
        settings = copy.deepcopy(self.choices) | learnt
        return FittedState(model, self.table, settings, self.n_features, self.feature_names)


def _period(graph: GraphRecord) -> tuple[float, float] | None:
    if not graph.provenance.stands_for_dates or graph.provenance.as_of is None:
        return None
    return period_of(graph).start, float(graph.provenance.as_of)
