"""Augmentors from strings such as ``"ER(0.3)+FM(0.2)"``."""

import ast

from skgcl.augment._base import Augmentor

# Far beyond any real recipe, and too short to exhaust Python's parser.
_MAX_LENGTH = 400


def parse(text: str) -> list[Augmentor]:
    """Return the augmentors that a string names, in order. Nothing in it is executed."""
    if len(text) > _MAX_LENGTH:
        raise ValueError(
            f"The augmentation string has {len(text)} characters, and the limit is "
            f"{_MAX_LENGTH}. Build it from augmentor objects instead."
        )
    try:
        return _steps(ast.parse(text.strip(), mode="eval").body)
    except (SyntaxError, TypeError, ValueError) as error:
        reason = error.msg if isinstance(error, SyntaxError) else str(error).rstrip(".")
        raise ValueError(
            f"Cannot read the augmentation {text!r}: {reason}. Write names with optional "
            "arguments, joined by '+', as in 'ER(0.3)+FM(p=0.2)'."
        ) from None


def _steps(node: ast.expr) -> list[Augmentor]:
    match node:
        case ast.BinOp(left, ast.Add(), right):
            return _steps(left) + _steps(right)
        case ast.Name(name):
            return [_look_up(name)()]
        case ast.Call(ast.Name(name), arguments, keywords):
            named = {str(keyword.arg): _constant(keyword.value) for keyword in keywords}
            return [_look_up(name)(*map(_constant, arguments), **named)]
    raise ValueError(f"{ast.unparse(node)!r} is not an augmentor")


def _constant(node: ast.expr) -> object:
    try:
        return ast.literal_eval(node)
    except ValueError:
        raise ValueError(f"the argument {ast.unparse(node)!r} is not a plain value") from None


def _look_up(name: str) -> type[Augmentor]:
    for known, augmentor in Augmentor._named.items():
        if known.lower() == name.lower():
            return augmentor
    raise ValueError(f"{name!r} is not one of {sorted(Augmentor._named)}")
