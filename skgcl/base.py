"""What it takes to write a method of your own."""

from skgcl._estimators import ContrastiveEstimator, Defaults, Method, Recipe, parameter, preset

__all__ = ["ContrastiveEstimator", "Defaults", "Method", "Recipe", "parameter", "preset"]
