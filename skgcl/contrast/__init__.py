"""Architectures: views in, one loss out."""

from skgcl.contrast._base import Contrast
from skgcl.contrast._bootstrap import BootstrapContrast
from skgcl.contrast._branches import DualBranchContrast, SingleBranchContrast, WithinEmbedContrast

__all__ = [
    "BootstrapContrast",
    "Contrast",
    "DualBranchContrast",
    "SingleBranchContrast",
    "WithinEmbedContrast",
]
