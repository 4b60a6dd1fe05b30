"""The study's evaluation protocol: splits, probes, and baselines beside every result."""

from skgcl.evaluation._grid import valid_grid
from skgcl.evaluation._linear import linear_evaluation
from skgcl.evaluation._logistic import TorchLogisticRegression
from skgcl.evaluation._splits import Split, Splits, from_pyg_split, random_split

__all__ = [
    "Split",
    "Splits",
    "TorchLogisticRegression",
    "from_pyg_split",
    "linear_evaluation",
    "random_split",
    "valid_grid",
]
