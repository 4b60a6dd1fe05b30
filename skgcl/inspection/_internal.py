"""What skgcl's other packages may use of this one, beyond its public names."""

from skgcl.inspection._explain import Effects, find_effects
from skgcl.inspection._subject import Subject
