"""What an encoder sees of a graph: scaled numbers, one-hot categories, or structural features."""

from skgcl._encoding._graph import GraphEncoding
from skgcl._encoding._matrix import MatrixEncoding
from skgcl._encoding._numbers import NumberEncoding, median_imputer
from skgcl._encoding._structure import Structure
from skgcl._encoding._table import TableEncoding

# What a model file may rebuild.
RECORDS = (GraphEncoding, MatrixEncoding, NumberEncoding, Structure, TableEncoding)
