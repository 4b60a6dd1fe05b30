"""What skgcl's other packages may use of this one, beyond its public names."""

from skgcl.datasets._load import resolve_home
