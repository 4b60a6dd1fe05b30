"""Training an encoder further, on labels."""

from skgcl._tuning._classifier import FineTunedClassifier
from skgcl._tuning._network import Deepened, Head
from skgcl._tuning._regressor import FineTunedRegressor
from skgcl._tuning._targets import Amounts, Classes
from skgcl._tuning._tuned import Tuned
