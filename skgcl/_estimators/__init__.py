"""scikit-learn's interface: from parameters to settings, and on to a fit or its reuse."""

from skgcl._estimators._callbacks import FitTask
from skgcl._estimators._composites import our_steps, unwrapped
from skgcl._estimators._contrastive import ContrastiveEstimator, views_of
from skgcl._estimators._embedder import Embedder
from skgcl._estimators._facts import Facts
from skgcl._estimators._job import Job
from skgcl._estimators._parameters import Auto, parameter, preset
from skgcl._estimators._recipe import Method, Recipe
from skgcl._estimators._request import Request, Rules
from skgcl._estimators._resolve import keeps_relations, resolve, resolve_parts
from skgcl._estimators._settings import Defaults, Settings
from skgcl._estimators._transformer import GraphTransformer, embedder_of, is_fitted, request_of
