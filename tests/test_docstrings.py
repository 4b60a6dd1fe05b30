import importlib
import inspect
import pkgutil
import re
from pathlib import Path

import pytest
from numpydoc.docscrape import NumpyDocString
from sklearn.base import BaseEstimator

import skgcl

PACKAGES = [each.name for each in pkgutil.iter_modules(skgcl.__path__) if each.name[0] != "_"]
MODULES = [skgcl, *(importlib.import_module(f"skgcl.{name}") for name in PACKAGES)]
PUBLIC = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in MODULES
    for name in module.__all__
    if name != "__version__"
}
ESTIMATORS = [
    name
    for name, value in PUBLIC.items()
    if inspect.isclass(value) and issubclass(value, BaseEstimator) and not inspect.isabstract(value)
]


def own_members(cls):
    """Yield the public methods and properties that skgcl defines, inherited or not."""
    for name, member in inspect.getmembers(cls) if inspect.isclass(cls) else []:
        function = getattr(member, "fget", member)
        module = getattr(function, "__module__", None) or ""
        is_ours = inspect.isroutine(function) and module.startswith("skgcl")
        if is_ours and not name.startswith("_"):
            yield name, member


def described(value):
    entries = NumpyDocString(inspect.getdoc(value))["Parameters"]
    return [name.strip(" *\\") for entry in entries for name in entry.name.split(",")]


def accepted(value):
    if inspect.isclass(value) and issubclass(value, Exception):
        return []
    # An abstract base has only object's constructor.
    if (
        inspect.isclass(value)
        and value.__init__ is object.__init__
        and not issubclass(value, tuple)
    ):
        return []
    return [name for name in inspect.signature(value).parameters if name != "self"]


def test_the_reference_lists_every_public_name_once():
    page = (Path(__file__).parents[1] / "docs" / "api.md").read_text("utf-8")
    listed = [
        PUBLIC[f"{module}.{name}"]
        for module, block in re.findall(r"currentmodule:: (\S+)(.*?)```", page, re.DOTALL)
        for name in re.findall(r"^   (\w+)$", block, re.MULTILINE)
    ]
    assert [name for name, value in PUBLIC.items() if listed.count(value) != 1] == []
    aliases = [name for name, value in PUBLIC.items() if not name.endswith(value.__name__)]
    assert all(f"`{name.rpartition('.')[2]}`" in page for name in aliases)


@pytest.mark.parametrize("name", PUBLIC)
def test_a_docstring_describes_the_signature(name):
    value = PUBLIC[name]
    assert value.__doc__
    assert not re.search(r"^\s*\{\w+\}$", value.__doc__, re.MULTILINE)
    is_made_by_a_factory = "not with the constructor" in value.__doc__
    assert sorted(described(value)) == ([] if is_made_by_a_factory else sorted(accepted(value)))


@pytest.mark.parametrize("name", [name for name in PUBLIC if any(own_members(PUBLIC[name]))])
def test_a_method_that_lists_parameters_lists_them_all(name):
    for label, member in own_members(PUBLIC[name]):
        assert inspect.getdoc(member), label
        if not isinstance(member, property) and described(member):
            assert described(member) == accepted(member), label


@pytest.mark.parametrize("name", ESTIMATORS)
def test_an_estimator_has_an_example(name):
    # pytest runs it, as a doctest.
    examples = "\n".join(NumpyDocString(inspect.getdoc(PUBLIC[name]))["Examples"])
    assert ">>> " in examples
    assert f"{PUBLIC[name].__name__}(" in examples
