"""Predicting links, and recommending."""

from skgcl._tasks.links._link_types import (
    LinkType,
    are_links,
    links_only,
    row_weights,
    rows_of_type,
    warn_of_labels,
)
from skgcl._tasks.links._model import by_link_type
from skgcl._tasks.links._paths import Paths, singular_factors
from skgcl._tasks.links._predictor import DEFAULT_WIDTH, LinkPredictor, link_model_of
from skgcl._tasks.links._ranking import BlockScores, Candidates
from skgcl._tasks.links._roles import Suitability
from skgcl._tasks.links._scorer import LinkScorer
from skgcl._tasks.links._walk import Walk
