"""The records of the layers below this one, and of other libraries' objects."""

import numpy as np
import scipy.sparse as sp
from torch import nn

from skgcl import augment, mining, objectives
from skgcl._columns import Categories
from skgcl._storage._records import network_record, record, register
from skgcl.augment._internal import PPRDiffusionOrderless
from skgcl.nn import MLPHead
from skgcl.nn._internal import ENCODERS, Resized


def _random_state(state: tuple[object, ...]) -> np.random.RandomState:
    generator = np.random.RandomState()
    generator.set_state(state)  # type: ignore[arg-type]
    return generator


def _csr_array(arrays: tuple[np.ndarray, ...], shape: tuple[int, int]) -> sp.csr_array:
    matrix = sp.csr_array(arrays, shape)
    matrix.check_format(full_check=True)  # scipy's kernels follow any index.
    return matrix


record(Categories)
for _package in (augment, mining, objectives):
    for _cls in (getattr(_package, name) for name in _package.__all__):
        register(_cls, lambda part: part.get_params(deep=False), _cls)
register(PPRDiffusionOrderless, lambda part: part.get_params(deep=False), PPRDiffusionOrderless)
for _cls in (*ENCODERS.values(), MLPHead, Resized):
    network_record(_cls)
register(nn.Identity, lambda _: {}, nn.Identity, "NoLayer")
register(
    np.random.RandomState,
    lambda random: {"state": tuple(np.asarray(part).tolist() for part in random.get_state())},
    _random_state,
)
register(
    sp.csr_array,
    lambda matrix: {"arrays": (matrix.data, matrix.indices, matrix.indptr), "shape": matrix.shape},
    _csr_array,
)
