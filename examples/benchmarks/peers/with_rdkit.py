"""What chemists fit first: trees on RDKit's fingerprints and descriptors."""

from collections.abc import Iterable

import numpy as np
from rdkit import Chem
from rdkit.Chem.Descriptors import CalcMolDescriptors
from rdkit.Chem.rdFingerprintGenerator import GetMorganGenerator
from sklearn.ensemble import ExtraTreesRegressor


def chemist_s_columns(smiles: Iterable[str]) -> np.ndarray:
    count = GetMorganGenerator(radius=2).GetCountFingerprintAsNumPy
    rows = [[*count(m), *CalcMolDescriptors(m).values()] for m in map(Chem.MolFromSmiles, smiles)]
    return np.nan_to_num(np.array(rows, float)).clip(-1e15, 1e15)


def trees(smiles: np.ndarray, y: np.ndarray, new: np.ndarray) -> np.ndarray:
    model = ExtraTreesRegressor(200, max_features=1 / 3, n_jobs=-1, random_state=0)
    return model.fit(chemist_s_columns(smiles), y).predict(chemist_s_columns(new))
