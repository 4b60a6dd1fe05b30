"""Benchmark data sets, ready for an estimator and for linear_evaluation."""

from skgcl.datasets._load import load_dataset, resolve_home as _resolve_home

__all__ = ["load_dataset"]
