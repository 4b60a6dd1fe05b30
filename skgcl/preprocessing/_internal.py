"""What skgcl's other packages may use of this one, beyond its public names."""

from skgcl.preprocessing._atoms import as_given, given_places, with_atoms_masked
from skgcl.preprocessing._copies import copies_among, find_copies
from skgcl.preprocessing._descriptors import (
    descriptor_names,
    descriptors,
    fingerprints,
    murcko_scaffolds,
)
from skgcl.preprocessing._knn import row_keys
from skgcl.preprocessing._labels import (
    as_codes,
    as_labels,
    as_numbers,
    first_text,
    has_fractions,
    holds_numbers,
    known,
    narrowed,
    side_by_side,
    task_names,
    task_titles,
    warn_of_doubtful_classes,
)
from skgcl.preprocessing._molecules import (
    PLACEHOLDER,
    are_placeholders,
    has_ogb_s_columns,
    read_smiles,
    require_rdkit,
)
from skgcl.preprocessing._ogb import import_ogb
from skgcl.preprocessing._rebuilding import are_molecules
from skgcl.preprocessing._smiles import ATOM_FEATURES, BOND_FEATURES, molecules_in
