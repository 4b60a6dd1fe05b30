"""The columns that users give for whole graphs."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy.sparse as sp

from skgcl._columns import ColumnSet, Table, to_dense
from skgcl._features import ColumnEncoding, column_source, learn_columns
from skgcl._output._blocks import LinearBlock, Source
from skgcl._output._substructures import principal_components
from skgcl._storage import record
from skgcl._utils.messages import abridged, warn
from skgcl._utils.typing import TextEncoder

NOUN = "features of whole graphs"


@record
@dataclass(eq=False, kw_only=True)
class GraphFeatureBlock(LinearBlock):
    """Each graph's own row, encoded as a node's is."""

    encoding: ColumnEncoding
    projection: np.ndarray | None = None
    """Narrows rows that are wider than the embedding."""

    @classmethod
    def learn(cls, features: ColumnSet, text_encoder: TextEncoder, weight: float) -> Self:
        """Learn the encoding from all training graphs."""
        values: Any = features.values
        if isinstance(values, Table):
            frame = values.frame
            if names := frame.columns[frame.nunique(dropna=False) < 2].tolist():
                warn(
                    f"The {NOUN} {abridged(names)} are the same for all graphs, so nothing is "
                    "learnt from them, and other values will have no effect. Leave them out."
                )
        return cls(encoding=learn_columns(values, "auto", False, text_encoder), weight=weight)

    def fit(self, source: Source) -> Self:
        if self.encoding.width > source.width:
            axes = principal_components(sp.csr_array(self._encoded(source)), source.width)
            self.projection = axes.astype(np.float32)
        return self

    def rows(self, source: Source) -> np.ndarray:
        rows = self._encoded(source)
        return to_dense(rows if self.projection is None else rows @ self.projection)

    def check(self, features: ColumnSet | None, user: str) -> None:
        """Require the columns that were learnt from."""
        if features is None:
            names = getattr(self.encoding, "names", "")
            raise ValueError(
                f"{user} was fitted on {NOUN}{f', {[*names]},' if names else ','} and X has none. "
                "Pass Graphs(graphs, features=table), or a table to SmilesToGraph(column=...)."
            )
        if hasattr(self.encoding, "names") and not isinstance(features.values, Table):
            raise ValueError(
                f"{user} was fitted on the {NOUN} {[*self.encoding.names]}, and X's have no names. "
                "Pass them as a DataFrame."
            )
        self.encoding.check(features.values, NOUN, user)

    def _encoded(self, source: Source) -> Any:
        if (features := source.samples.features) is None:  # The nodes of one graph.
            return np.zeros((len(source.samples), self.encoding.width), np.float32)
        return column_source(self.encoding, features.values)(slice(None)).matrix
