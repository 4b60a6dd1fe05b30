"""Pictures, as displays in scikit-learn's style. They need ``pip install "skgcl[plot]"``."""

try:
    import matplotlib
except ImportError as error:
    raise ImportError(
        'Plots need matplotlib. Install it with: pip install "skgcl[plot]"'
    ) from error

from skgcl.plot._baselines import BaselinesDisplay
from skgcl.plot._embedding import EmbeddingDisplay
from skgcl.plot._explanation import ExplanationDisplay
from skgcl.plot._importance import ImportanceDisplay
from skgcl.plot._negatives import NegativesDisplay
from skgcl.plot._search import SearchDisplay
from skgcl.plot._training import TrainingCurveDisplay
from skgcl.plot._views import ViewsDisplay

__all__ = [
    "BaselinesDisplay",
    "EmbeddingDisplay",
    "ExplanationDisplay",
    "ImportanceDisplay",
    "NegativesDisplay",
    "SearchDisplay",
    "TrainingCurveDisplay",
    "ViewsDisplay",
]
