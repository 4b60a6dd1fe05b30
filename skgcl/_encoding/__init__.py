"""What an encoder sees of a graph: scaled numbers, one-hot categories, or structural features."""

from skgcl._encoding._agreement import measure_agreement
from skgcl._encoding._colors import Palette, colors, kinds_of_nodes, learn_palettes
from skgcl._encoding._columns import TypedEncoding
from skgcl._encoding._communities import N_COORDINATES, Communities
from skgcl._encoding._distances import distance_counts
from skgcl._encoding._graph import STRUCTURES, GraphEncoding, widened
from skgcl._encoding._matrix import MatrixEncoding
from skgcl._encoding._numbers import NumberEncoding, median_imputer
from skgcl._encoding._profiles import Profiles
from skgcl._encoding._relations import Relations, has_relations, is_signed
from skgcl._encoding._structure import Structure
from skgcl._encoding._table import TableEncoding
from skgcl._encoding._text import OwnTextEncoding, WordEncoding
from skgcl._encoding._weights import WeightScaling

# What a model file may rebuild.
RECORDS = (
    GraphEncoding,
    MatrixEncoding,
    NumberEncoding,
    Structure,
    TableEncoding,
    Communities,
    Palette,
    WeightScaling,
    Relations,
    Profiles,
    TypedEncoding,
    WordEncoding,
    OwnTextEncoding,
)
