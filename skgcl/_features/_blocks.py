"""The blocks of columns that an encoder's input is made of."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import torch

from skgcl._columns import Columns, Table
from skgcl._features._columns import (
    ColumnEncoding,
    as_learnt,
    column_source,
    learn_columns,
    typical_length,
)
from skgcl._features._communities import Communities
from skgcl._features._matrix import MatrixEncoding
from skgcl._features._profiles import Profiles
from skgcl._features._recency import Recency
from skgcl._features._structure import Structure, measure
from skgcl._features._weights import EdgeWeighting
from skgcl._graph import GraphRecord
from skgcl._storage import record
from skgcl._tensors import ColumnSource
from skgcl._utils.typing import TextEncoder

# Beside communities, whose rows have length 1, the mean length of the other blocks' rows.
SIDE_LENGTH = 0.5


@dataclass(frozen=True, eq=False)
class InputBlock(ABC):
    """One description of the nodes. A model file holds the fields."""

    name: ClassVar[str]

    @property
    @abstractmethod
    def width(self) -> int:
        """The number of columns."""

    @property
    def factor(self) -> float:
        """What the columns are multiplied by, to weigh them against other blocks."""
        return 1.0

    @abstractmethod
    def source(self, graph: GraphRecord, weighting: EdgeWeighting) -> ColumnSource:
        """Return what gives any nodes' rows."""


@dataclass(frozen=True, eq=False)
class ScaledInput(InputBlock):
    """Columns with a learnt encoding, which come first."""

    columns: ColumnEncoding
    scale: float

    @property
    def width(self) -> int:
        return self.columns.width

    @property
    def factor(self) -> float:
        return self.scale


@record
@dataclass(frozen=True, eq=False)
class FeatureInput(ScaledInput):
    """The nodes' own features."""

    name = "features"

    reads_fallback_codes: bool = False
    """Models from before chirality was coded as R or S get ogb's codes."""

    @classmethod
    def learn(
        cls,
        graph: GraphRecord,
        scaling: str | None,
        text_encoder: TextEncoder,
        length: float | None,
    ) -> Self:
        """Learn from the training graph. `length` is the mean that rows are brought to."""
        values = graph.node_columns.values
        columns = learn_columns(values, scaling, graph.node_columns.are_codes, text_encoder)
        return cls(columns, 1.0 if length is None else length / typical_length(columns, values))

    def values(self, graph: GraphRecord) -> Any:
        """Return the form of a graph's features that this block reads."""
        own = graph.node_columns
        if own.by_type is not None:
            return own.by_type
        if own.fallback is not None and not isinstance(own.fallback, Table):
            return own.fallback if self.reads_fallback_codes else own.values
        return as_learnt(self.columns, own)

    def source(self, graph: GraphRecord, weighting: EdgeWeighting) -> ColumnSource:
        return column_source(self.columns, self.values(graph))


@record
@dataclass(frozen=True, eq=False)
class DegreeInput(ScaledInput):
    """Each node's degree and its neighbours', in place of features."""

    name = "degree"

    columns: MatrixEncoding
    structure: Structure

    @classmethod
    def learn(cls, weighted: GraphRecord, scaling: str | None, length: float | None) -> Self:
        """Learn from the training graph."""
        structure = Structure.learn(measure(weighted))
        values = structure.features(measure(weighted))
        columns = MatrixEncoding.learn(values, scaling)
        scale = 1.0 if length is None else length / typical_length(columns, values)
        return cls(columns, scale, structure)

    def source(self, graph: GraphRecord, weighting: EdgeWeighting) -> ColumnSource:
        statistics = measure(weighting.transform(graph))
        return lambda rows: self.columns.transform(self.structure.features(statistics[rows]))


@record
@dataclass(frozen=True, eq=False)
class CommunityInput(InputBlock):
    """Where the nodes lie in the fitted graph."""

    name = "communities"

    communities: Communities
    is_centred: bool = True
    """Not beside roles: once propagated, the mean tells how central a node is."""

    @property
    def width(self) -> int:
        return len(self.communities.signs)

    def source(self, graph: GraphRecord, weighting: EdgeWeighting) -> ColumnSource:
        located = self.communities.locate(weighting.transform(graph))
        if located is None:
            located = np.broadcast_to(np.float16(0), (graph.n_nodes, self.width))
        if self.is_centred:
            return lambda rows: Columns(self.communities.centred(widened(located[rows])))
        return lambda rows: Columns(widened(located[rows]))


@record
@dataclass(frozen=True, eq=False)
class RoleInput(InputBlock):
    """A few statistics of each node's degree and its neighbours'."""

    name = "roles"

    columns: MatrixEncoding

    @classmethod
    def learn(cls, weighted: GraphRecord) -> Self:
        """Learn from the training graph."""
        return cls(MatrixEncoding.learn(measure(weighted)[:, 1:], "standard"))

    @property
    def width(self) -> int:
        return self.columns.width

    @property
    def factor(self) -> float:
        return SIDE_LENGTH / self.width**0.5

    def source(self, graph: GraphRecord, weighting: EdgeWeighting) -> ColumnSource:
        return column_source(self.columns, measure(weighting.transform(graph))[:, 1:])


@record
@dataclass(frozen=True, eq=False)
class ProfileInput(InputBlock):
    """What each node's own edges and events add up to."""

    name = "profiles"

    profiles: Profiles

    @property
    def width(self) -> int:
        return self.profiles.width

    @property
    def factor(self) -> float:
        return SIDE_LENGTH

    def source(self, graph: GraphRecord, weighting: EdgeWeighting) -> ColumnSource:
        return self.profiles.source(graph, weighting.kept_apart)


@record
@dataclass(frozen=True, eq=False)
class RecencyInput(InputBlock):
    """What each node and its partners have done lately."""

    name = "recency"

    recency: Recency

    @property
    def width(self) -> int:
        return self.recency.width

    def source(self, graph: GraphRecord, weighting: EdgeWeighting) -> ColumnSource:
        summaries = self.recency.rows(graph, weighting.kept_apart)
        return lambda rows: Columns(summaries[rows])


def widened(halves: np.ndarray) -> np.ndarray:
    """Return float16 as float32, which numpy converts many times slower than torch."""
    return torch.tensor(halves, device="cpu").float().numpy()
