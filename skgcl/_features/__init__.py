"""What an encoder sees of a graph: blocks of features and structure, and weighted edges."""

from skgcl._features._agreement import Agreement, measure_agreement
from skgcl._features._blocks import (
    CommunityInput,
    FeatureInput,
    InputBlock,
    ProfileInput,
    RecencyInput,
    RoleInput,
    widened,
)
from skgcl._features._colors import Palette, colors, kinds_of_nodes, learn_palettes
from skgcl._features._columns import ColumnEncoding, TypedEncoding, column_source, learn_columns
from skgcl._features._communities import N_COORDINATES, Communities
from skgcl._features._decay import half_lives_of
from skgcl._features._distances import distance_counts
from skgcl._features._encoding import STRUCTURES, InputEncoding
from skgcl._features._matrix import MatrixEncoding
from skgcl._features._numbers import NumberEncoding
from skgcl._features._profiles import Profiles, is_profiled_as_released
from skgcl._features._recency import PARTNER_LENGTH, Recency
from skgcl._features._relations import Relations
from skgcl._features._structure import Structure
from skgcl._features._table import TableEncoding
from skgcl._features._text import OwnTextEncoding, WordEncoding
from skgcl._features._times import event_ages, period_of
from skgcl._features._weights import EdgeWeighting, WeightScaling
