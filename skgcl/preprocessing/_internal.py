"""What skgcl's other packages may use of this one, beyond its public names."""

from skgcl.preprocessing._knn import row_keys
from skgcl.preprocessing._molecules import read_smiles
from skgcl.preprocessing._ogb import import_ogb
