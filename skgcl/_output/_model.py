"""All that a fit learns, in one object that an estimator takes whole or not at all."""

import copy
import pickle
from dataclasses import dataclass, field, replace
from typing import Any

import joblib
import numpy as np

from skgcl._columns import from_tensor, product
from skgcl._features import (
    Communities,
    CommunityInput,
    InputEncoding,
    RecencyInput,
    period_of,
    widened,
)
from skgcl._graph import FoldBy, GraphRecord, warn_if_read_otherwise
from skgcl._output._blocks import Block, CommunityBlock, Source
from skgcl._output._graph_features import GraphFeatureBlock
from skgcl._output._joining import joining_axes, some_of
from skgcl._output._nystroem import KernelBlock
from skgcl._output._rank import describe_collapse
from skgcl._output._recency import RecencyBlock
from skgcl._samples import Embeddable, GraphSize, PairSamples, Placement, Samples
from skgcl._storage import History, as_stored, record
from skgcl._utils.messages import warn
from skgcl.nn import Encoder

# So many are scaled while they are in the cache.
_ROWS_AT_ONCE = 2**11
# The future is mostly noise. To a linear model, shorter rows are what a stronger penalty would be.
_LENGTH_IF_DATED = 0.45
_HOPS_TO_REACH_ALL = 3
_KEPT_SHARE = 0.6  # Of the budget.

BlockRows = dict[int, np.ndarray]


@record
@dataclass(eq=False)
class FittedModel:
    """The three steps from a graph to its embedding, and the record of training."""

    encoding: InputEncoding
    encoder: Encoder
    width: int
    blocks: list[Block]
    """The first is as wide as the embedding."""
    history: History | None = None
    kind: str = "nodes"
    """The kind of sample that the blocks were fitted on."""
    collapse: str | None = None
    """How the training samples' embedding has collapsed, if it has."""
    edge_checksum: int | None = None
    """A checksum of the training graph's edges."""
    reading: dict[str, Any] = field(default_factory=dict)
    """The options that the training graph was read with."""
    fold_by: FoldBy = "position"
    """How pairs are dealt out to folds. Since format 5, a fit chooses "id"."""
    period: tuple[float, float] | None = None
    """After a fit on dated samples, the time of the first event and the latest cut-off."""

    @property
    def is_dated(self) -> bool:
        """Whether the fit was on samples with cut-offs."""
        return self.period is not None

    @property
    def half_lives(self) -> np.ndarray:
        """The time scales of the summaries of recent events, if there are any."""
        own = [block.recency for block in self.blocks if isinstance(block, RecencyBlock)]
        given = [block.recency for block in self.encoding.blocks if isinstance(block, RecencyInput)]
        return next((each.half_lives for each in (*given, *own) if each), np.zeros(0))

    def ends_of(self, pairs: PairSamples) -> np.ndarray:
        """Return the pairs' ends. Where their order says nothing, the types' names settle it."""
        graph, relations = pairs.graph, self.encoding.weighting.relations
        if relations is not None:
            return pairs.oriented(relations.directed, relations.node_types)
        types = sorted(graph.node_types) if self.fold_by == "id" else graph.node_types
        return pairs.oriented(graph.is_directed, types)

    def source(self, samples: Embeddable, placement: Placement) -> Source:
        """Return what the blocks compute these samples' rows from."""
        return Source(samples, self.encoding, self.encoder, self.width, placement, [], {})

    def check(self, graph: GraphRecord, user: str) -> None:
        """Require the columns that were learnt from, and warn if the communities do not apply."""
        warn_if_read_otherwise(graph, self.reading, user)
        self.encoding.check(graph, user)
        if self.period is not None and graph.n_edges:
            _warn_if_brief(graph, *self.period, user)
        if (
            graph.provenance.split_from is not None
            and graph.provenance.split_from == self.edge_checksum
        ):
            warn(
                f"{user} was fitted on the graph from before split_edges, which still holds the "
                "held-out edges, so they will score falsely well. Fit on split.graph."
            )
        if any(each.locate(self.encoding.weighted(graph)) is None for each in self._communities()):
            warn(
                f"X shares too few edges and node ids with the graph that {user} was fitted on, so "
                "its nodes have no place in that graph's communities, and are embedded without "
                "one. Fit on X itself. A model for unrelated graphs, such as GCL with "
                'structure="roles" and no structure_weight, needs no communities.'
            )

    @property
    def graph_features(self) -> GraphFeatureBlock | None:
        """The block of whole graphs' own columns, if there is one."""
        return next((each for each in self.blocks if isinstance(each, GraphFeatureBlock)), None)

    def check_features(self, samples: Samples, user: str) -> None:
        """Require the columns of whole graphs that were learnt from, and warn of any others."""
        if self.graph_features is not None and samples.kind == "graphs":
            self.graph_features.check(samples.features, user)
        elif samples.features is not None:
            warn(
                f"The features of whole graphs are not used, since this {user} was fitted without "
                "them. Every method that trains takes them in fit, unless scale_output or "
                "graph_feature_weight is off. Or pass them by a ColumnTransformer."
            )

    def check_dates(self, samples: Samples, user: str) -> None:
        """Warn if the communities were fitted on what lies in some samples' future."""
        if samples.times is None:
            return
        first = samples.times.min()
        if any(each.remember(samples.graph, first) for each in self._communities()):
            warn(
                f"{user} was fitted without dates, on events from after "
                f"{samples.graph.provenance.clock.spell(first)}, and its communities show those to "
                "the samples of that date. Fit it on the dated samples."
            )

    def grown(self, graph: GraphRecord) -> "FittedModel":
        """Return a copy whose communities know the nodes and edges of a later graph."""
        weighted = self.encoding.weighted(graph)
        blocks = [
            replace(block, communities=block.communities.grown(weighted))
            if isinstance(block, CommunityBlock) and block.communities
            else block
            for block in self.blocks
        ]
        return replace(self, encoding=self.encoding.grown(graph), blocks=blocks)

    def calibrate(self, samples: Embeddable, placement: Placement, scale_output: bool) -> BlockRows:
        """Fit the blocks, scale each, and keep the principal components of all side by side.

        Some blocks' rows of all samples come about on the way, and are returned.
        """
        chosen = some_of(len(samples))
        everyone, known, rows = self.source(samples, placement), BlockRows(), []
        source = everyone
        if len(chosen) < len(samples):
            source = everyone._replace(samples=samples.take(chosen))
        room = _KEPT_SHARE * placement.budget
        # These are all fitted first, since finding communities beside the kept rows sets the peak.
        spanning = [
            block.fit(source)
            for block in self.blocks
            if source is not everyone and _costs_as_much_for_all(block, source)
        ]
        for number, block in enumerate(self.blocks):
            if source is everyone:
                rows.append(known.setdefault(number, block.fit_rows(source)))
            elif block not in spanning:
                rows.append(block.fit_rows(source))
            elif 4 * self.width * len(samples) <= room:
                known[number] = block.rows(everyone)
                rows.append(known[number][chosen])
                room -= known[number].nbytes
            else:
                rows.append(block.rows(source))
        self.kind, is_joined, scaled = samples.kind, len(rows) > 1, []
        self.collapse = describe_collapse(rows[0]) if self.history is not None else None
        if self.collapse and is_joined:
            # Hops even out a dense graph's rows, which the other blocks make up for.
            self.collapse = describe_collapse(source.run(self.encoder))
        for block, own in zip(self.blocks, rows, strict=True):
            if scale_output:
                block.scaler = block.learn_scaler(own, self.kind, is_joined)
                scaled.append(block.scaled(own))
        if is_joined:
            length = _LENGTH_IF_DATED if samples.graph.provenance.stands_for_dates else 1
            weights = np.array([block.weight for block in self.blocks])
            axes = joining_axes(scaled, weights, self.width, length)
            for block, own in zip(self.blocks, axes, strict=True):
                # A collection has several wide blocks, whose axes would be a quarter of its file.
                block.axes = own.astype(np.float16) if self.kind == "graphs" else own
        return known

    def scaled_blocks(self, samples: Embeddable, placement: Placement) -> list[np.ndarray]:
        """Return each block's rows, before they are weighted and joined."""
        source = self.source(samples, placement)
        return [block.scaled(block.rows(source)) for block in self.blocks]

    def with_axes(self, axes: list[np.ndarray]) -> "FittedModel":
        """Return a model that joins the same blocks otherwise."""
        blocks = [replace(each, axes=own) for each, own in zip(self.blocks, axes, strict=True)]
        return replace(self, blocks=blocks)

    def embed(
        self, samples: Embeddable, placement: Placement, known: BlockRows | None = None
    ) -> np.ndarray:
        """Return a float32 row for each sample, holding one further block's rows at a time.

        What is `known` is used up.
        """
        source, embedding = self.source(samples, placement), None
        for number, block in enumerate(self.blocks):
            rows = known.pop(number) if known and number in known else block.rows(source)
            embedding = rows if embedding is None else embedding
            for start in range(0, len(rows), _ROWS_AT_ONCE):
                piece = slice(start, start + _ROWS_AT_ONCE)
                share = _share(block, rows[piece], samples.kind == self.kind)
                if embedding is rows:
                    embedding[piece] = share
                else:
                    embedding[piece] += share
            del rows
        return np.asarray(embedding, np.float32)

    def fingerprint(self) -> str | None:
        """Hash all that the rows depend on, unless a user's own object cannot be hashed."""
        tensors = (*self.encoder.state_dict().values(), *self.encoder.buffers())
        encoder = (
            repr(self.encoder),
            getattr(self.encoder, "n_hops", None),
            [*map(from_tensor, tensors)],
        )
        blocks = [
            (type(block), {name: from_tensor(each) for name, each in vars(block).items()})
            for block in self.blocks
        ]
        try:
            return joblib.hash(
                (self.encoding, encoder, blocks, self.kind, self.fold_by, self.is_dated)
            )
        except (pickle.PicklingError, AttributeError, TypeError):
            return None

    def _communities(self) -> list[Communities]:
        own = [block.communities for block in self.blocks if isinstance(block, CommunityBlock)]
        given = [b.communities for b in self.encoding.blocks if isinstance(b, CommunityInput)]
        return [each for each in (*given, *own) if each is not None]

    def __getstate__(self) -> dict[str, Any]:
        # Stored on the CPU, so that it opens on a machine without a GPU.
        encoder = copy.deepcopy(self.encoder).cpu()
        return vars(self) | {"encoder": encoder, "history": as_stored(self.history)}


def _costs_as_much_for_all(block: Block, source: Source) -> bool:
    """Tell whether a block passes over the whole graph for the rows of some thousand nodes."""
    samples, _, encoder, width, placement, *_ = source
    if samples.kind != "nodes" or isinstance(block, KernelBlock):
        return False
    size = GraphSize.of(samples.graph).piece_size(encoder, width, len(samples), placement.budget)
    return size is None or getattr(block, "n_hops", 0) >= _HOPS_TO_REACH_ALL


def _warn_if_brief(graph: GraphRecord, start: float, end: float, user: str) -> None:
    own, spell = period_of(graph), graph.provenance.clock.spell
    if own.start > start and 2 * (own.end - own.start) < end - start:
        warn(
            f"X's events begin at {spell(own.start)}, and span less than half of the history that "
            f"{user} was fitted on, so every node looks new. A model stores no events: give it the "
            "earlier ones too."
        )


def _share(block: Block, rows: np.ndarray, is_as_in_fit: bool) -> np.ndarray:
    """Return what a block adds to the embedding."""
    # Scaling that was learnt for one kind of sample says nothing of another, but a join needs it.
    if block.axes is None:
        return block.scaled(rows) if is_as_in_fit else rows
    axes = widened(block.axes) if block.axes.dtype == np.float16 else block.axes
    return product(block.scaled(rows), axes)
