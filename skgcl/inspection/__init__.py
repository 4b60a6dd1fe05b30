"""Why a fitted model answers as it does. Nothing is refitted: X is altered and predicted again."""

from skgcl.inspection._explain import explain
from skgcl.inspection._importance import column_importance

__all__ = ["column_importance", "explain"]
