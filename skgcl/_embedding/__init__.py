"""From a trained encoder to the rows that users get."""

from skgcl._embedding._blocks import (
    Block,
    CommunityBlock,
    EncoderBlock,
    FeatureBlock,
    HopBlock,
    OwnBlock,
    ProfileBlock,
    Source,
)
from skgcl._embedding._fitted import Fitted
from skgcl._embedding._format_1 import Blend, current_fields
from skgcl._embedding._keeping import embed_and_keep, recall
from skgcl._embedding._pairs import neighbors_of
from skgcl._embedding._rank import effective_rank
from skgcl._embedding._rating import made_up_tasks, rated, skill
from skgcl._embedding._scaling import GraphScaler, LinearScaler, NodeScaler
from skgcl._embedding._smoothing import Propagation
from skgcl._embedding._substructures import SubstructureBlock

# What a model file may rebuild.
RECORDS = (
    EncoderBlock,
    FeatureBlock,
    OwnBlock,
    GraphScaler,
    NodeScaler,
    CommunityBlock,
    HopBlock,
    SubstructureBlock,
    LinearScaler,
    ProfileBlock,
)
