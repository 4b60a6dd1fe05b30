"""Experiments from a config file: a grid of trials, run into a table."""
