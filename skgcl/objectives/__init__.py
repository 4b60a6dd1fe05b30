"""Objectives: each maps two tensors whose rows are paired to a loss to minimise."""

from skgcl.objectives._base import Objective
from skgcl.objectives._bootstrap import BootstrapLoss
from skgcl.objectives._cosine import ScaledCosineLoss
from skgcl.objectives._infonce import InfoNCELoss
from skgcl.objectives._jsd import JSDLoss
from skgcl.objectives._pairs import PairObjective
from skgcl.objectives._triplet import TripletLoss
from skgcl.objectives._within import BarlowTwinsLoss, CCALoss, VICRegLoss

__all__ = [
    "BarlowTwinsLoss",
    "BootstrapLoss",
    "CCALoss",
    "InfoNCELoss",
    "JSDLoss",
    "Objective",
    "PairObjective",
    "ScaledCosineLoss",
    "TripletLoss",
    "VICRegLoss",
]
