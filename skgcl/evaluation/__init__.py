"""The study's evaluation protocol: splits, probes, and baselines beside every result."""

from skgcl.evaluation._edge_split import EdgeSplit, split_edges
from skgcl.evaluation._forward import ForwardSplit
from skgcl.evaluation._grid import valid_grid
from skgcl.evaluation._linear import linear_evaluation
from skgcl.evaluation._links import link_evaluation
from skgcl.evaluation._logistic import TorchLogisticRegression
from skgcl.evaluation._scaffolds import scaffolds
from skgcl.evaluation._splits import Split, Splits, from_pyg_split, random_split
from skgcl.evaluation._unlabelled import effective_rank, modularity_scorer

__all__ = [
    "EdgeSplit",
    "ForwardSplit",
    "Split",
    "Splits",
    "TorchLogisticRegression",
    "effective_rank",
    "from_pyg_split",
    "linear_evaluation",
    "link_evaluation",
    "modularity_scorer",
    "random_split",
    "scaffolds",
    "split_edges",
    "valid_grid",
]
