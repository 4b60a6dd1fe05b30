"""The flags that choose and set up an estimator."""

import ast
import difflib
import re
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from typing import Any

from skgcl._cli._messages import PARAMETER_FLAGS, flag, given
from skgcl._estimators._methods import ESTIMATORS, find_estimator
from skgcl._estimators._transformer import GraphTransformer
from skgcl._sklearn_compat import validate_params
from skgcl._training._device import resolve_device
from skgcl.augment._combine import as_augmentor
from skgcl.data._reading._names import plain

TRAINING_FLAGS = ("method", "set", "n_components", "max_epochs", "random_state", "checkpoint")
_METHODS = sorted(method.__name__.lower() for method in ESTIMATORS)
_OUTER_COMMA = re.compile(r",(?![^(\[]*[)\]])")
_WORDS = {"true": True, "false": False, "none": None}


def add_arguments(parser: ArgumentParser) -> None:
    """Add the flags of training."""
    add = parser.add_argument_group("training").add_argument
    add(
        "--method",
        type=lambda name: {"bt": "barlowtwins"}.get(plain(name), plain(name)),
        choices=_METHODS,
        metavar="NAME",
        help=f"{', '.join(_METHODS)}; by default gcl",
    )
    add("--dimensions", dest="n_components", type=int, metavar="N", help="the embedding's width")
    add("--epochs", dest="max_epochs", type=int, metavar="N", help="by default the method's own")
    add("--seed", dest="random_state", type=int, metavar="N", help="by default 0")
    add("--device", help="auto (the default), cpu or cuda:N")
    add("--checkpoint", metavar="FOLDER", help="keep progress here, and resume from it")
    add(
        "--set",
        action="append",
        type=assignment,
        metavar="KEY=VALUE",
        help="any parameter of the estimator, as in n_hops=1; may be repeated",
    )


def make_estimator(arguments: Namespace) -> GraphTransformer:
    """Return the estimator that the flags describe, with its parameters checked."""
    estimator = find_estimator(arguments.method or "gcl")()
    name, known = type(estimator).__name__, estimator.get_params()
    params = given(arguments, PARAMETER_FLAGS)
    if idle := [key for key in params if key not in known]:
        raise ValueError(f"{flag(idle[0])} has no effect on {name}. Leave it out.")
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
    try:
        estimator.set_params(**defaults | params)
    except AttributeError:
        nested = [key for key in params if "__" in key]
        raise ValueError(f"--set {nested[0]} reaches into a parameter that has no parts.") from None
    validate_params(estimator)
    resolve_device(estimator.device)
    if isinstance(augmentation := params.get("augmentation"), str) and augmentation != "auto":
        as_augmentor(augmentation)
    return estimator


def assignment(text: str) -> tuple[str, Any]:
    """Read ``KEY=VALUE``, where the value is a Python literal, a list, or else a string."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not key or not equals:
        raise ArgumentTypeError(f"{text!r} is not of the form KEY=VALUE")
    return key, _value(value)


def _value(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError):
        if text.startswith("[") and text.endswith("]"):  # A shell may have taken the quotes.
            return [_value(item.strip()) for item in _OUTER_COMMA.split(text[1:-1])]
        return _WORDS.get(text.lower(), text)
