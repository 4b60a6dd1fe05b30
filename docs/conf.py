"""Sphinx's settings. Nothing here uses the network."""

import re
from typing import Any

from sphinx.application import Sphinx

from skgcl import __version__

project = "skgcl"
author = "The skgcl developers"
release = __version__

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "numpydoc"]
templates_path = ["_templates"]
exclude_patterns = ["_build", "_templates"]
default_role = "literal"
smartquotes = False  # Docstrings quote values, which readers copy.

html_theme = "furo"
html_title = f"skgcl {release}"
html_show_copyright = False

# What GitHub does with the same pages.
myst_enable_extensions = ["dollarmath"]
myst_fence_as_directive = ["math"]
myst_heading_anchors = 3

autosummary_generate = ["api.md"]
autodoc_typehints = "none"
autodoc_member_order = "groupwise"
numpydoc_show_class_members = False


def add_directives(app: Sphinx, page: str, source: list[str]) -> None:
    """Derive Sphinx's directives from plain links, since GitHub would show them as code."""
    if page == "index":
        for caption, section in re.findall(r"^## (.+)\n((?:(?!## ).*\n)*)", source[0], re.M):
            pages = "\n".join(re.findall(r"^- \[.+?\]\((.+?)\.md\)", section, re.M))
            source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{pages}\n```\n"
    elif page == "gallery":
        script = r"^\[.+\]\((\.\./examples/\w+\.py)\)$"
        source[0] = re.sub(script, r"\g<0>\n\n```{literalinclude} \1\n```", source[0], flags=re.M)


def is_foreign(app: Sphinx, what: str, name: str, member: Any, *_: Any) -> bool | None:
    """Leave what a class inherits from torch or scikit-learn to their own manuals."""
    module = getattr(getattr(member, "fget", member), "__module__", None) or ""
    return None if module.startswith("skgcl") else True


def hide_constructor(app: Sphinx, what: str, name: str, value: Any, *_: Any) -> Any:
    """Show no arguments for a class that users get from a factory."""
    return ("", None) if "not with the constructor" in (value.__doc__ or "") else None


def setup(app: Sphinx) -> None:
    """Connect the hooks."""
    app.connect("source-read", add_directives)
    app.connect("autodoc-skip-member", is_foreign)
    app.connect("autodoc-process-signature", hide_constructor)
