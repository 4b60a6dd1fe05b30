"""Predicting links, and recommending."""

from skgcl._tasks.links._paths import Paths, Walk, singular_factors
from skgcl._tasks.links._predictor import DEFAULT_WIDTH, LinkPredictor, link_model_of
from skgcl._tasks.links._ranking import BlockScores, Candidates
from skgcl._tasks.links._scorer import LinkScorer
