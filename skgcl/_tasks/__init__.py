"""The estimators that build on an embedder: links and fine-tuning."""

from skgcl._tasks.links import (
    DEFAULT_WIDTH,
    BlockScores,
    Candidates,
    LinkPredictor,
    LinkType,
    Paths,
    Suitability,
    Walk,
    are_links,
    by_link_type,
    link_model_of,
    links_only,
    row_weights,
    rows_of_type,
    singular_factors,
    warn_of_labels,
)
from skgcl._tasks.tuning import FineTunedClassifier, FineTunedRegressor, has_intervals
