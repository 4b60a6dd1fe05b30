"""scikit-learn's interface: from parameters to settings, and on to a fit or its reuse."""

from skgcl._estimators._callbacks import FitTask
from skgcl._estimators._composites import our_steps
from skgcl._estimators._contrastive import ContrastiveEstimator
from skgcl._estimators._parameters import Auto, parameter, preset
from skgcl._estimators._recipe import Method, Recipe
from skgcl._estimators._settings import Defaults, Settings
from skgcl._estimators._start import clone_with_start, fit_start, train_further
from skgcl._estimators._transformer import GraphTransformer
