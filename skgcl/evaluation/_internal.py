"""What skgcl's other packages may use of this one, beyond its public names."""

from skgcl.evaluation._baselines import BASELINES_BY_KIND, baseline
from skgcl.evaluation._contenders import embed_for_each
from skgcl.evaluation._forward import count_testable
from skgcl.evaluation._linear import score_each
from skgcl.evaluation._metrics import Metric, as_metrics
from skgcl.evaluation._probes import Probe, as_probe
from skgcl.evaluation._splits import as_splits, fold_split, nearest_cuts
from skgcl.evaluation._targets import (
    are_valid,
    check_targets,
    for_probes,
    is_regression,
    labelled_samples,
)
