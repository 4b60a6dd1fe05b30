"""From a trained encoder to the rows that users get."""

from skgcl._output._blocks import (
    Block,
    CommunityBlock,
    EncoderBlock,
    FeatureBlock,
    HopBlock,
    InputRowBlock,
    OwnBlock,
    OwnFeatureBlock,
    ProfileBlock,
    Source,
    has_known_layers,
)
from skgcl._output._gaussian import WIDEST_TABLE, DescriptorBlock, TableBlock
from skgcl._output._graph_features import GraphFeatureBlock
from skgcl._output._joining import joining_axes, some_of
from skgcl._output._minmax import MinMaxBlock, WeightedMinMaxBlock
from skgcl._output._model import BlockRows, FittedModel
from skgcl._output._pair_rows import embed_dated_pairs, embed_pairs
from skgcl._output._rank import effective_rank
from skgcl._output._rating import made_up_tasks, rated, skill
from skgcl._output._recency import RecencyBlock
from skgcl._output._scaling import GraphScaler, LinearScaler, NodeScaler
from skgcl._output._smoothing import Propagation
from skgcl._output._substructures import GroupCountBlock, SubstructureBlock
