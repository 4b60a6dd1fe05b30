"""Experiments from a config file: a grid of trials, run into a table."""

from skgcl._study._config import Config
from skgcl._study._plan import plan
from skgcl._study._run import run_trials, unfinished
from skgcl._study._summary import format_summary, is_trained, merits, summarize, varying_params
from skgcl._study._table import ResultTable, library_versions
