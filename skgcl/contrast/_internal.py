"""What skgcl's other packages may use of this one, beyond its public names."""

from skgcl.contrast._base import Contrast
from skgcl.contrast._gather import sum_over_processes
from skgcl.contrast._modes import Branch
from skgcl.contrast._prediction import MaskedReconstruction, WithTargets


def modes_of(architecture: type[Contrast]) -> tuple[str, ...]:
    """Return the modes that an architecture takes."""
    return architecture._modes
