"""Negative mining: strategies that an objective with negatives takes as ``mining=``."""

from skgcl.mining._base import Mining
from skgcl.mining._reweighting import Debiased, Hardness
from skgcl.mining._selection import HardMixing, Ring

__all__ = ["Debiased", "HardMixing", "Hardness", "Mining", "Ring"]
