"""What the command says on stderr: a line each, in terms of its flags."""

import re
import sys
from argparse import Namespace
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm

from skgcl._samples import is_out_of_memory
from skgcl.exceptions import OutOfMemoryError

PARAMETER_FLAGS = {
    "n_components": "dimensions",
    "max_epochs": "epochs",
    "random_state": "seed",
    "device": "device",
    "checkpoint": "checkpoint",
}
_SPELLINGS = PARAMETER_FLAGS | {"n_splits": "splits"}
_SAME_NAME = (
    "source|target|weight|edge_attr|node_id|features|label|categorical|sparse_features|nodes"
    "|smiles|duplicates|sep|decimal|encoding|header|on_invalid|train_size|test_size|probe|data_home"
    "|format|text|time|edge_type|by|directed|bipartite|date|gap|horizon"
)
_ARGUMENT = re.compile(
    # Python's calls stay as they are written.
    r"(?<![\w.])[\w.]+\((?:[^()]|\([^()]*\))*\)|"
    # So does data, which is quoted, and a path, which has a suffix or a slash.
    r"""(?<![\w=])'(?:[^'\\]|\\.)*'|(?<![\w=])"(?:[^"\\]|\\.)*"|[^\s'"]*(?:/|\.[a-z]{2})\S*|"""
    rf"(?<![\w'/=-])({_SAME_NAME}|{'|'.join(PARAMETER_FLAGS)})=('[^']*'|\[[^]]*\]|-?\w+(?:\.\d+)?)?"
)
_SWITCHES = {
    "directed=True": "--directed",
    "directed=False": "no --directed",
    "bipartite=True": "--bipartite",
    "bipartite=False": "--no-bipartite",
}
_VALUES = {"True": "yes", "False": "no", "None": "none"}
_PHRASES = {
    r"Graph\.read\(path, format='([\w-]+)'\)": r"--format \1",
    # Of a call that reads a graph, the options are what the command line has.
    r"Graph\.(?:read|from_csv|from_pandas)\((?:\w+, )+(\w+=[^()]*)\)": r"\1",
    r"give nodes= a dict such as \{'([^']*)': table\}": r"pass --nodes '\1=FILE'",
    "recommend with edge_type=": "recommend with --relation",
    "Give it to SmilesToGraph, or on the command line pass": "Pass",
    "as sparse_features.": "as --sparse-features.",
    ", as Graph.from_pandas does": "",
    "pass exclude_known=False": "pass --repeats",
    r"random_split\(X\) keeps copies together\.": "The default splits keep copies together.",
    "or lower n_splits": "or lower --splits",
    r", as in X\.as_of\(.*\)": ", as to the start of each week",
    r"^X (?=has|lacks|is)": "The input ",
}


def flag(name: str) -> str:
    """Spell the flag of an argument or parameter."""
    return "-" * min(len(name), 2) + _SPELLINGS.get(name, name).replace("_", "-")


def given(arguments: Namespace, names: Iterable[str]) -> dict[str, Any]:
    """Return those of the arguments that the user passed."""
    return {name: value for name in names if (value := getattr(arguments, name)) is not None}


def refuse(arguments: Namespace, names: Iterable[str], reason: str) -> None:
    """Refuse flags that would be ignored."""
    for name in given(arguments, names):
        raise ValueError(f"{flag(name)} has no effect {reason}. Leave it out.")


def tell(message: str) -> None:
    """Print one line, above any progress bar."""
    tqdm.write(f"skgcl: {' '.join(line.strip() for line in message.splitlines())}", file=sys.stderr)


def as_score(value: float, beside: float | None = None) -> str:
    """Spell four decimals, unless that would show a small error, or its spread, as none."""
    return f"{value:.3e}" if 0 < abs(value if beside is None else beside) < 1e-3 else f"{value:.4f}"


def show_warning(said: set[str], message: Warning | str, *_: Any, **__: Any) -> None:
    """Stand in for `warnings.showwarning`, leaving out what has been said."""
    if str(message) not in said:
        said.add(str(message))
        tell(f"warning: {_with_flags(str(message))}")


def describe(error: Exception, with_flags: bool) -> str:
    """Say what went wrong."""
    if isinstance(error, OutOfMemoryError):
        return f"{error} Use --set KEY=VALUE."
    if is_out_of_memory(error):  # A fit would have said why.
        return "Out of memory outside training. Read fewer rows or columns, or free some memory."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    if isinstance(error, ValueError | OSError | ImportError):
        return _with_flags(str(error)) if with_flags else str(error)
    return f"{type(error).__name__}: {error} (--traceback shows where)"


def _with_flags(message: str) -> str:
    def as_flag(match: re.Match[str]) -> str:
        if match[1] is None or match[0] in _SWITCHES:
            return _SWITCHES.get(match[0], match[0])
        return f"{flag(match[1])} {_VALUES.get(match[2], match[2])}" if match[2] else flag(match[1])

    for phrase, replacement in _PHRASES.items():
        message = re.sub(phrase, replacement, message)
    parameter = rf"The '({'|'.join(PARAMETER_FLAGS)})' parameter of \w+"
    return _ARGUMENT.sub(as_flag, re.sub(parameter, lambda match: flag(match[1]), message))
