"""The estimators that build on an embedder: links and fine-tuning."""

from skgcl._tasks.links import (
    DEFAULT_WIDTH,
    BlockScores,
    Candidates,
    LinkPredictor,
    Paths,
    Walk,
    link_model_of,
    singular_factors,
)
from skgcl._tasks.tuning import FineTunedClassifier, FineTunedRegressor
