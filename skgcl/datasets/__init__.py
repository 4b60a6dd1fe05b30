"""Benchmark data sets, ready for an estimator and for linear_evaluation."""

from skgcl.datasets._load import load_dataset

__all__ = ["load_dataset"]
