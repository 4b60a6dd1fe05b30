"""The estimator that the flags describe."""

import difflib
import sys
from argparse import Namespace

from skgcl._cli._messages import PARAMETER_FLAGS, flag, given
from skgcl._estimators import GraphTransformer
from skgcl._methods import find_estimator
from skgcl._runtime import resolve_device
from skgcl._utils.sklearn_compat import validate_params
from skgcl.augment._internal import as_augmentor

TRAINING_FLAGS = ("method", "set", "n_components", "max_epochs", "random_state", "checkpoint")


def make_estimator(arguments: Namespace) -> GraphTransformer:
    """Return the estimator that the flags describe, with its parameters checked."""
    estimator = find_estimator(arguments.method or "gcl")()
    name, known = type(estimator).__name__, estimator.get_params()
    params = given(arguments, PARAMETER_FLAGS)
    if unused := [key for key in params if key not in known]:
        raise ValueError(f"{flag(unused[0])} has no effect on {name}. Leave it out.")
    for key, value in arguments.set or []:
        if key in params:
            raise ValueError(f"--set {key} gives a parameter that is already set. Give it once.")
        if key.partition("__")[0] not in known:
            guesses = difflib.get_close_matches(key, known) or sorted(known)
            raise ValueError(f"--set {key}: {name} has no such parameter. Choose from {guesses}.")
        params[key] = value
    defaults = {"random_state": 0} | (
        {"verbose": sys.stderr.isatty()} if "verbose" in known else {}
    )
    validate_params(estimator.set_params(**defaults | params))
    resolve_device(estimator.device)
    if isinstance(augmentation := params.get("augmentation"), str) and augmentation != "auto":
        as_augmentor(augmentation)
    return estimator
