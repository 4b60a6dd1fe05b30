"""Training an encoder further, on labels."""

from skgcl._tasks.tuning._classifier import FineTunedClassifier
from skgcl._tasks.tuning._model import TunedModel
from skgcl._tasks.tuning._network import Head, ResidualEncoder
from skgcl._tasks.tuning._regressor import FineTunedRegressor, has_intervals
from skgcl._tasks.tuning._targets import ClassTargets, RegressionTargets
