"""What the scikit-learn part of a model file may name.

skops calls whatever it is told to trust with the file's arguments. So a name counts only if the
object that it stands for is in the set below, whichever module offers it, and only in the role that
such an object has in an honest file. No name from a file is imported before that.
"""

import importlib
import inspect
import sys
from collections import OrderedDict
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

import numpy as np
import scipy.special
from sklearn.utils import all_estimators

from skgcl._storage._records import OwnCode

T = TypeVar("T")

# What fitted estimators hold besides estimators, by the module that defines it. Some are in only
# some versions of scikit-learn.
_HELPERS = {
    "scipy.interpolate._bsplines": "BSpline",
    "sklearn.calibration": "_CalibratedClassifier _SigmoidCalibration _TemperatureScaling",
    "sklearn.callback._progressbar": "ProgressBar",
    "sklearn.cluster._bisect_k_means": "_BisectingTree",
    "sklearn.compose._column_transformer": "make_column_selector _RemainderColsList",
    "sklearn.ensemble._hist_gradient_boosting.binning": "_BinMapper",
    "sklearn.ensemble._hist_gradient_boosting.predictor": "TreePredictor",
    "sklearn.gaussian_process._gpc": "_BinaryGaussianProcessClassifierLaplace",
    "sklearn.impute._iterative": "IterativeImputer _ImputerTriplet",
    "sklearn.metrics._scorer": "_Scorer _PassthroughScorer _MultimetricScorer _CurveScorer",
    "sklearn.model_selection._search_successive_halving": "HalvingGridSearchCV "
    "HalvingRandomSearchCV",
    "sklearn.model_selection._split": "_CVIterableWrapper",
    "sklearn.multiclass": "_ConstantPredictor",
    "sklearn.neighbors._ball_tree": "BallTree BallTree32 BallTree64",
    "sklearn.neighbors._kd_tree": "KDTree KDTree32 KDTree64",
    "sklearn.neural_network._stochastic_optimizers": "AdamOptimizer SGDOptimizer",
    "sklearn.utils._bunch": "Bunch",
    "sklearn.utils._metadata_requests": "MetadataRequest MethodMetadataRequest",
}
# Every subclass of these that the same module defines.
_FAMILIES = {
    "sklearn._loss.link": "BaseLink Interval",
    "sklearn._loss.loss": "BaseLoss",
    "sklearn.gaussian_process.kernels": "Kernel",
    "sklearn.metrics._dist_metrics": "DistanceMetric",
    "sklearn.model_selection._split": "BaseCrossValidator BaseShuffleSplit _RepeatedSplits",
}
# skops calls the constructors of these.
_LOSSES = {
    "sklearn._loss._loss": "CyLossFunction CyHalfMultinomialLoss",
    "sklearn.linear_model._sgd_fast": "Classification Regression",
}
_FUNCTIONS = {
    "numpy": "amax amin asarray clip max mean median min nan_to_num round std sum",
    "sklearn.cluster._kmeans": "_kmeans_single_elkan _kmeans_single_lloyd",
    "sklearn.feature_selection": "chi2 f_classif f_regression mutual_info_classif "
    "mutual_info_regression r_regression",
    "sklearn.metrics._scorer": "positive_likelihood_ratio negative_likelihood_ratio",
    "sklearn.metrics.pairwise": "additive_chi2_kernel chi2_kernel cosine_distances "
    "cosine_similarity euclidean_distances laplacian_kernel linear_kernel manhattan_distances "
    "polynomial_kernel rbf_kernel sigmoid_kernel",
    "sklearn.utils.validation": "check_array",
    "scipy._lib.array_api_compat.numpy._aliases": "asarray",
}
_METRICS = ("_score", "_error", "_loss", "_deviance", "_corrcoef")
_PLAIN_TYPES = (bool, bytes, dict, float, int, list, object, set, str, tuple)
# skops' loaders that can build only one kind of thing, whatever name comes with them.
_FIXED = {"DefaultDictNode", "DTypeNode", "JsonNode", "PartialNode", "SliceNode"}
_FIXED |= {"BytearrayNode", "BytesNode", "MaskedArrayNode", "SparseMatrixNode"}
# Before this, a function's name stood elsewhere in the schema. skgcl has never written those.
_OLDEST_PROTOCOL = 2

_OURS: list[object] = []


class Untrusted(OwnCode):
    """Names that only a user can vouch for."""

    def __init__(self, missing: list[str], needed: list[str]) -> None:
        super().__init__(", ".join(missing))
        self.needed = needed


def trust(member: T) -> T:
    """Let skops store one of skgcl's plain classes or functions."""
    _OURS.append(member)
    return member


def is_trusted(cls: type) -> bool:
    """Tell whether :func:`trust` was given a class."""
    return cls in _OURS


def as_names(trusted: Collection[str]) -> list[str]:
    """Check the ``trusted`` parameter."""
    names = [trusted] if isinstance(trusted, str) else () if trusted is None else trusted
    if not isinstance(names, Collection) or not all(isinstance(name, str) for name in names):
        raise TypeError(f"trusted={trusted!r} must list full names, such as ['my_module.clean'].")
    return list(names)


def audit(schema: dict[str, Any], trusted: Collection[str]) -> set[tuple[str, str]]:
    """Require all that skops would build to be trusted. Return what only the user vouches for."""
    if schema["protocol"] < _OLDEST_PROTOCOL:
        raise ValueError(f"skops' protocol {schema['protocol']} is older than any model file")
    allowed, names, vouched = _allowed(), set(), set()
    for node in _nodes(schema):
        loader, module, name = node["__loader__"], node["__module__"], node["__class__"]
        if loader in _FIXED:
            continue
        found = getattr(sys.modules.get(module), "__dict__", {}).get(name)
        is_ours = loader in ("ObjectNode", "FunctionNode") and any(found is each for each in _OURS)
        if not is_ours and id(found) not in allowed.get(loader, ()):
            names.add(f"{module}.{name}")
            vouched.add((module, name))
        if loader == "MethodNode":
            names.add(f"{module}.{name}.{node['content']['func']}")
        if loader == "RandomGeneratorNode":
            _check_bit_generator(node)
    if untrusted := sorted(names.difference(trusted)):
        raise Untrusted(untrusted, sorted(names))
    return vouched


def _nodes(schema: Any) -> Iterator[dict[str, Any]]:
    pending = [schema]
    while pending:
        if isinstance(value := pending.pop(), dict):
            if isinstance(value.get("__loader__"), str):
                yield value
            pending += value.values()
        elif isinstance(value, list):
            pending += value


def _check_bit_generator(node: dict[str, Any]) -> None:
    """Older versions of skops call whatever numpy.random has under this name."""
    state = node["content"]["bit_generator"]["content"]["bit_generator"]
    if state["content"].strip('"') not in ("MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64"):
        raise ValueError(f"{state['content']} is none of numpy's bit generators")


@cache
def _allowed() -> dict[str, dict[int, object]]:
    """Return what each of skops' loaders may be asked for, by identity."""
    from sklearn import metrics
    from sklearn.tree._tree import Tree

    estimators = [cls for _, cls in all_estimators() if cls.__module__.startswith("sklearn.")]
    helpers, scalars = [*_members(_HELPERS)], [*{*np.sctypeDict.values()}]
    families, losses = [*_subclasses(_FAMILIES)], [*_subclasses(_LOSSES)]
    splitters = [cls for cls in families if hasattr(cls, "split")]  # A repeated one names another.
    abstract_scalars = [np.number, np.integer, np.floating]
    functions = [
        *_members(_FUNCTIONS),
        *(each for name, each in vars(metrics).items() if name.endswith(_METRICS)),
        *(each for m in (np, scipy.special) for each in vars(m).values() if _is_ufunc(each)),
    ]
    by_loader = {
        "ObjectNode": [*estimators, *helpers, *families, *losses],
        "ConstructorFromReduceNode": [frozenset, range],
        "DictNode": [dict, OrderedDict, *(c for c in helpers if issubclass(c, dict))],
        "TupleNode": [tuple, *(c for c in helpers if issubclass(c, tuple))],
        "ListNode": [list],
        "SetNode": [set],
        "NdArrayNode": [np.ndarray, *scalars],
        "RandomStateNode": [np.random.RandomState],
        "RandomGeneratorNode": [np.random.Generator],
        "TypeNode": [*_PLAIN_TYPES, *scalars, *abstract_scalars, *splitters, np.array, np.asarray],
        "FunctionNode": functions,
        "TreeNode": [Tree],
        "LossNode": losses,
    }
    return {loader: {id(each): each for each in members} for loader, members in by_loader.items()}


def _is_ufunc(member: object) -> bool:
    return isinstance(member, np.ufunc)


def _members(table: dict[str, str]) -> Iterator[Any]:
    for path, names in table.items():
        with suppress(ImportError):
            offered = vars(importlib.import_module(path))
            yield from (offered[name] for name in names.split() if name in offered)


def _subclasses(table: dict[str, str]) -> Iterator[type]:
    for path, names in table.items():
        bases = tuple(_members({path: names}))
        for _, cls in inspect.getmembers(sys.modules[path], inspect.isclass):
            if issubclass(cls, bases):
                yield cls
