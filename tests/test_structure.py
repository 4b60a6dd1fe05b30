"""What import-linter cannot see of the boundaries between packages."""

import ast
from collections import defaultdict
from pathlib import Path

import skgcl

ROOT = Path(skgcl.__file__).parent
TREES = {path.relative_to(ROOT): ast.parse(path.read_text("utf-8")) for path in ROOT.rglob("*.py")}
# Named tuples' methods and os._exit are public, in spite of their spelling.
PUBLIC = {"_asdict", "_exit", "_field_defaults", "_fields", "_make", "_replace"}
COMPATIBILITY = {Path("_utils/sklearn_compat.py"), Path("_graph/_collated.py")}


def is_private(name):
    return name.startswith("_") and not name.endswith("__") and name not in PUBLIC


def defined_in(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            yield from [node.attr] * (ast.unparse(node.value) in ("self", "cls"))
        for member in node.body if isinstance(node, ast.ClassDef) else ():
            targets = getattr(member, "targets", [getattr(member, "target", member)])
            yield from (getattr(each, "name", getattr(each, "id", "")) for each in targets)


def used_in(tree):
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(owner, name) | ast.Call(
                ast.Name("getattr" | "hasattr" | "setattr"), [owner, ast.Constant(name), *_]
            ) if is_private(name) and ast.unparse(owner) not in ("self", "cls", "super()"):
                yield name
            case ast.keyword(str(name)) if is_private(name):  # As in dataclasses.replace.
                yield name


def trespasses(trees):
    own = defaultdict(set)
    for path, tree in trees.items():
        own[path.parts[0]].update(defined_in(tree))
    return [
        f"{path}: {name}"
        for path, tree in trees.items()
        for name in used_in(tree)
        if name not in own[path.parts[0]] and path not in COMPATIBILITY
    ]


def test_no_package_uses_another_s_private_attributes():
    assert trespasses(TREES) == []


def test_such_a_use_would_be_found():
    uses = ["graph._record", "getattr(model, '_fitted', None)", "replace(batch, _edges=None)"]
    planted = {Path("_cli/_planted.py"): ast.parse("\n".join(uses))}
    assert len(trespasses(TREES | planted)) == len(uses)


def test_packages_import_only_what_the_others_offer():
    reaching = [
        f"{path}: {node.module}"
        for path, tree in TREES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom) and node.module.startswith("skgcl.")
        if node.module.split(".")[1] != path.parts[0]
        if any(is_private(each.name) for each in node.names)
        or (node.module.count(".") > 1 and not is_offered(node.module))
    ]
    assert reaching == []


def is_offered(module):
    return module.startswith("skgcl._utils.") or module.endswith("._internal")
