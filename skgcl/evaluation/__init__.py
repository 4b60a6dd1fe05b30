"""The study's evaluation protocol: splits, probes, and baselines beside every result."""

from skgcl.evaluation._baselines import (
    BASELINES_BY_KIND as _BASELINES_BY_KIND,
    baseline as _baseline,
)
from skgcl.evaluation._edge_split import EdgeSplit, split_edges
from skgcl.evaluation._grid import valid_grid
from skgcl.evaluation._linear import (
    embed_for_each as _embed_for_each,
    linear_evaluation,
    score_each as _score_each,
)
from skgcl.evaluation._links import link_evaluation
from skgcl.evaluation._logistic import TorchLogisticRegression
from skgcl.evaluation._metrics import Metric as _Metric, as_metrics as _as_metrics
from skgcl.evaluation._probes import Probe as _Probe, as_probe as _as_probe
from skgcl.evaluation._splits import (
    Split,
    Splits,
    fold_split as _fold_split,
    from_pyg_split,
    random_split,
)
from skgcl.evaluation._targets import (
    check_targets as _check_targets,
    is_regression as _is_regression,
    labelled_samples as _labelled_samples,
)
from skgcl.evaluation._unlabelled import effective_rank, modularity_scorer

__all__ = [
    "EdgeSplit",
    "Split",
    "Splits",
    "TorchLogisticRegression",
    "effective_rank",
    "from_pyg_split",
    "linear_evaluation",
    "link_evaluation",
    "modularity_scorer",
    "random_split",
    "split_edges",
    "valid_grid",
]
