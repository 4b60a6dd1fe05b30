"""Benchmark data sets, ready for an estimator and for linear_evaluation."""

from skgcl.datasets._load import load_dataset
from skgcl.datasets._shop import make_shop

__all__ = ["load_dataset", "make_shop"]
