"""Doing nothing twice: the store of fits, and the cache of rows."""

from skgcl._reuse._fits import FitStore, StoreKey
from skgcl._reuse._rows import RowCache
