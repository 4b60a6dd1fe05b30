"""Checks of loaded scikit-learn objects, whose compiled code follows any index that it is given."""

import gc
import re
import types
from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy.sparse as sp

from skgcl._utils.imports import is_a
from skgcl._utils.sklearn_compat import boosted_trees

_TREE = "sklearn.tree._tree.Tree"
_NEIGHBOR_TREES = ("sklearn.neighbors.KDTree", "sklearn.neighbors.BallTree")
_BOOSTING = [f"sklearn.ensemble.GradientBoosting{kind}" for kind in ("Classifier", "Regressor")]
_RESPONSES = {"auto", "decision_function", "drop", "predict", "predict_log_proba", "predict_proba"}


def check_soundness(root: object) -> None:
    """Raise a ValueError for indices that point outside their arrays, anywhere in an object."""
    for value in _reachable(root):
        if is_a(value, _TREE):
            _check_tree(value)
        elif is_a(value, *_NEIGHBOR_TREES):
            _check_neighbor_tree(value)
        elif sp.issparse(value) and hasattr(value, "check_format"):
            value.check_format(full_check=True)
        elif attributes := getattr(value, "__dict__", None):
            _check_holder(value, attributes)


def _reachable(root: object) -> Iterator[Any]:
    seen, pending = {}, [root]
    while pending:
        value = pending.pop()
        is_code = isinstance(value, type | types.ModuleType | types.FunctionType | np.ufunc)
        if id(value) in seen or is_code or isinstance(value, str | int | float):
            continue
        seen[id(value)] = value
        yield value
        pending += gc.get_referents(value)
        if isinstance(value, np.ndarray) and value.dtype == object:
            pending += list(np.asarray(value).flat)


def _check_holder(holder: Any, attributes: dict[str, Any]) -> None:
    """Check what depends on an estimator's own attributes, such as the width that it admits."""
    trees = [each for each in attributes.values() if is_a(each, _TREE)]
    if is_a(holder, *_BOOSTING):  # These walk their members' trees themselves.
        trees += [each.tree_ for each in np.ravel(attributes.get("estimators_", []))]
    for tree in trees:
        _require(tree.n_features <= holder.n_features_in_, "a tree reads columns that X lacks")
    for tree in boosted_trees(holder):
        _check_boosted_tree(tree, holder.n_features_in_)
    for name, value in attributes.items():
        # Scorers and stacks call whichever method of an estimator these name.
        if re.search("(response|stack)_method", str(name)) and value is not None:
            _require({*np.ravel(value)} <= {*_RESPONSES, None}, f"{name} is {value!r}")


def _check_tree(tree: Any) -> None:
    _require(0 < tree.node_count <= tree.capacity, "a tree lacks its nodes")
    is_inner = tree.children_left != -1
    _require((tree.children_right[~is_inner] == -1).all(), "a tree's leaf has a child")
    _check_splits(is_inner, tree.children_left, tree.children_right, tree.feature, tree.n_features)
    # decision_path makes room by the depth.
    _require(tree.compute_node_depths().max() - 1 <= tree.max_depth, "a tree is too deep")


def _check_boosted_tree(tree: Any, n_features: int) -> None:
    nodes = tree.nodes
    _require(len(nodes) > 0, "a tree lacks its nodes")
    is_inner = nodes["is_leaf"] == 0
    _check_splits(is_inner, nodes["left"], nodes["right"], nodes["feature_idx"], n_features)
    used = nodes["bitset_idx"][is_inner & (nodes["is_categorical"] != 0)]
    for bitsets in (tree.raw_left_cat_bitsets, tree.binned_left_cat_bitsets):
        is_there = (used < len(bitsets)).all() and bitsets.shape[1] == 8
        _require(not used.size or is_there, "a tree splits on categories that it lacks")


def _check_splits(
    is_inner: np.ndarray, left: np.ndarray, right: np.ndarray, columns: np.ndarray, n_columns: int
) -> None:
    parents = np.flatnonzero(is_inner)
    children = np.stack([left[parents], right[parents]]).astype(np.int64)
    # A child that comes after its parent cannot lead back to it.
    _require(((children > parents) & (children < len(is_inner))).all(), "a tree lacks a child")
    _require(np.unique(children).size == children.size, "a tree's node has two parents")
    columns = columns[parents]
    _require(((columns >= 0) & (columns < n_columns)).all(), "a tree reads columns that X lacks")


def _check_neighbor_tree(tree: Any) -> None:
    rows, order, nodes, bounds = map(np.asarray, tree.get_arrays())
    starts, stops, inner = (
        nodes["idx_start"],
        nodes["idx_end"],
        np.flatnonzero(nodes["is_leaf"] == 0),
    )
    _require(
        np.array_equal(np.sort(order), np.arange(len(rows)))
        and bounds.shape[1:] == (len(nodes), rows.shape[1])
        and len(nodes) > 2 * inner.max(initial=-1) + 2
        and ((starts >= 0) & (starts <= stops) & (stops <= len(rows))).all(),
        "a tree of neighbours points outside its rows",
    )


def _require(is_sound: Any, fault: str) -> None:
    if not is_sound:
        raise ValueError(fault)
