"""Every public name and signature, against the listing in public_api.txt.

``python -m tests.test_public_api`` records additions there.
"""

import argparse
import importlib
import importlib.util
import inspect
import pkgutil
import re
import sys
from pathlib import Path

import pytest

import skgcl
from skgcl._cli._main import _parser
from skgcl._utils.sklearn_compat import StrOptions
from skgcl.augment import Augmentor

LISTING = Path(__file__).with_name("public_api.txt")
HEADER = """\
# What skgcl promises to keep. `python -m tests.test_public_api` records additions.
# Brackets hold the positional parameters. Each `*,` line is a keyword-only one.
"""
INDENT = "    "
PROTOCOLS = {"__array__", "__call__", "__getitem__", "__iter__", "__len__"}
CAN_PLOT = importlib.util.find_spec("matplotlib") is not None

BROKEN = """\
skgcl promises that what is public stays as it is, since other people's programs rely on it.
These entries of tests/public_api.txt are gone or have changed:

{}

Put them back. Add a new name beside an old one, and make a new parameter keyword-only, with a
default that keeps the old behaviour."""
UNRECORDED = """\
tests/public_api.txt is out of date:

{}

Once released, these stay public for good. If users don't need one, give it a leading underscore.
Otherwise run `python -m tests.test_public_api`, and commit the listing."""


def public_modules(package=skgcl):
    yield package
    for each in pkgutil.iter_modules(getattr(package, "__path__", [])):
        if not each.name.startswith("_") and (CAN_PLOT or each.name != "plot"):
            yield from public_modules(importlib.import_module(f"{package.__name__}.{each.name}"))


def indented(lines):
    return [INDENT + line for line in lines]


def describe_call(name, function, n_bound=0):
    """Give each optional keyword a line of its own, so that adding one changes no other line."""
    head, keywords = [], []
    parameters = list(inspect.signature(function).parameters.values())[n_bound:]
    parameters = [each.replace(annotation=each.empty) for each in parameters]
    for each in parameters:
        is_optional_keyword = each.kind is each.KEYWORD_ONLY and each.default is not each.empty
        (keywords if is_optional_keyword else head).append(each)
    return [f"{name}{inspect.Signature(head)}", *indented(f"*, {each}" for each in keywords)]


def describe_members(cls):
    """Describe what skgcl defines. What other libraries add depends on their versions."""
    for name in dir(cls):
        member = inspect.getattr_static(cls, name)
        is_property = hasattr(member, "fget") or hasattr(member, "attrname")
        holders = (getattr(member, key, None) for key in ("fget", "func", "__func__"))
        function = next(filter(None, holders), member)
        is_ours = inspect.isfunction(function) and function.__module__.startswith("skgcl.")
        if not is_ours or (name.startswith("_") and name not in PROTOCOLS):
            continue
        if is_property:
            yield f".{name}"
        elif isinstance(member, classmethod | staticmethod):
            yield from describe_call(f"{type(member).__name__} .{name}", getattr(cls, name))
        else:
            yield from describe_call(f".{name}", function, n_bound=1)


def describe_class(name, cls):
    if issubclass(cls, Exception):
        return [f"{name} is a {cls.__base__.__name__}"]
    has_constructor = "not with the constructor" not in cls.__doc__
    lines = describe_call(name, cls) if has_constructor else [name]
    members = list(describe_members(cls))
    section = re.search(r"^Attributes\n-+\n(.*?)(\n\n|\Z)", inspect.getdoc(cls), re.M | re.S)
    documented = ", ".join(re.findall(r"^(\w[\w, ]*) :", section[1], re.M)) if section else ""
    attributes = {f".{each}" for each in documented.split(", ") if each}.difference(members)
    return lines + indented([*members, *sorted(attributes)])


def describe_names():
    homes = {}
    for module in public_modules():
        for name in sorted(module.__all__, key=lambda name: is_alias(module, name)):
            value, path = getattr(module, name), f"{module.__name__}.{name}"
            if not callable(value):
                yield [path]
            elif homes.setdefault(value, path) != path:
                yield [f"{path} is {homes[value]}"]
            else:
                yield (describe_class if inspect.isclass(value) else describe_call)(path, value)


def is_alias(module, name):
    return getattr(getattr(module, name), "__name__", name) != name


def describe_strings():
    yield ["names in an augmentation string", *indented(sorted(Augmentor._named))]
    for name, constraints in skgcl.GCL._parameter_constraints.items():
        options = {
            text for each in constraints if type(each) is StrOptions for text in each.options
        }
        if options - {"auto"}:
            yield [f"values of {name}", *indented(map(repr, sorted(options)))]


def describe_command(parser):
    head, flags, commands = [f"$ {parser.prog}"], [], {}
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            commands = action.choices
        elif not action.option_strings:
            head.append(f"[{action.metavar}]" if action.nargs == "?" else action.metavar)
        elif action.required:
            head.append(f"{action.option_strings[-1]} VALUE")
        for flag in action.option_strings:
            flags += describe_flag(flag, action)
    yield [" ".join(head), *indented(flags)]
    for command in commands.values():
        yield from describe_command(command)


def describe_flag(flag, action):
    words = [flag]
    if action.nargs != 0:
        words.append("VALUE..." if isinstance(action, argparse._AppendAction) else "VALUE")
        if action.default not in (None, []):
            words.append(f"(default {action.default})")
    return [" ".join(words), *indented(action.choices or ())]


def describe_all():
    blocks = [*describe_names(), *describe_strings(), *describe_command(_parser())]
    return "\n\n".join("\n".join(block) for block in blocks) + "\n"


def entries(text):
    """Return each line with the names of the lines that it is indented under."""
    found, owners = [], []
    for line in text.splitlines():
        if line and not line.startswith("#"):
            owners[(len(line) - len(line.lstrip())) // len(INDENT) :] = [line.strip()]
            found.append("  ".join([*(each.split("(")[0] for each in owners[:-1]), owners[-1]]))
    return [entry for entry in found if CAN_PLOT or not entry.startswith("skgcl.plot.")]


def broken_promises(recorded, current):
    kept = set(entries(current))
    gone = [entry for entry in entries(recorded) if entry not in kept]
    return BROKEN.format("\n".join(indented(gone))) if gone else None


def unrecorded_changes(recorded, current):
    old, new = entries(recorded), entries(current)
    added = [entry for entry in new if entry not in old]
    if old == new or broken_promises(recorded, current):
        return None
    return UNRECORDED.format("\n".join(indented(added or ["The order has changed."])))


@pytest.mark.parametrize("find_fault", [broken_promises, unrecorded_changes])
def test_the_listing_is_kept(find_fault):
    if fault := find_fault(LISTING.read_text("utf-8"), describe_all()):
        pytest.fail(fault, pytrace=False)


def test_a_public_module_holds_only_what_it_exports():
    for module in public_modules():
        names = {name for name, value in vars(module).items() if not inspect.ismodule(value)}
        assert {name for name in names if name[0] != "_"} <= set(module.__all__)


@pytest.mark.parametrize(
    ("changed", "is_broken"),
    [
        (lambda b, a=1, *, c=2, d=3: None, False),
        (lambda b, a=1, *, d=3, c=2, e=4: None, False),
        (lambda b, a=1: None, True),
        (lambda b, a=1, *, c=3: None, True),
        (lambda b, *, a=1, c=2: None, True),
        (lambda a, b=1, *, c=2: None, True),
        (lambda b, a=1, *, c=2, d: None, True),
    ],
)
def test_a_change_is_told_from_an_addition(changed, is_broken):
    recorded, current = (
        "\n".join(describe_call("f", each)) for each in (lambda b, a=1, *, c=2: None, changed)
    )
    assert bool(broken_promises(recorded, current)) == is_broken
    assert bool(unrecorded_changes(recorded, current)) != is_broken


if __name__ == "__main__":
    if not CAN_PLOT:
        sys.exit('The listing covers skgcl.plot. Run: pip install "skgcl[plot]"')
    if refusal := broken_promises(LISTING.read_text("utf-8"), listing := describe_all()):
        sys.exit(refusal)
    LISTING.write_text(f"{HEADER}\n{listing}", "utf-8")
