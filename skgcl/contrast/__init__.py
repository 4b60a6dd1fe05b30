"""Architectures: views in, one loss out."""

from skgcl.contrast._base import Contrast
from skgcl.contrast._bootstrap import BootstrapContrast
from skgcl.contrast._branches import DualBranchContrast, SingleBranchContrast, WithinEmbedContrast
from skgcl.contrast._gather import sum_over_processes as _sum_over_processes
from skgcl.contrast._modes import Branch as _Branch
from skgcl.contrast._prediction import (
    MaskedReconstruction as _MaskedReconstruction,
    WithTargets as _WithTargets,
)

__all__ = [
    "BootstrapContrast",
    "Contrast",
    "DualBranchContrast",
    "SingleBranchContrast",
    "WithinEmbedContrast",
]
