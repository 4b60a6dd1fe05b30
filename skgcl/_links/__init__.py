"""Predicting links, and recommending."""

from skgcl._links._paths import Paths, Walk, singular_factors
from skgcl._links._predictor import DEFAULT_WIDTH, LinkPredictor
from skgcl._links._ranking import BlockScores, Candidates
from skgcl._links._scorer import LinkScorer
