"""Predict a property of molecules from their SMILES.

pip install "skgcl[chem]" && python examples/molecules.py
"""

from itertools import product

from rdkit import Chem
from rdkit.Chem.Crippen import MolLogP
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline

from skgcl import GCL
from skgcl.evaluation import linear_evaluation, random_split
from skgcl.preprocessing import SmilesToGraph


def logp(smiles: str) -> float:
    """Let RDKit's estimate stand in for the measurements that you would have."""
    return MolLogP(Chem.MolFromSmiles(smiles))


heads = ["C", "CCCC", "CC(C)", "O", "N", "Cl", "FC(F)(F)", "CC(=O)N"]
rings = ["c1ccc(cc1)", "c1ccc(nc1)", "c1ccc(s1)", "C1CCC(CC1)", "C1CCN(CC1)"]
tails = ["C", "CCO", "CC#N", "CC(=O)O", "CCOC", "Cc1ccccc1"]
smiles = ["".join(parts) for parts in product(heads, rings, tails)]
y = [logp(each) for each in smiles]

model = GCL(n_components=48, max_epochs=10, random_state=0)
graphs = SmilesToGraph().transform(smiles)
splits = random_split(graphs, 3, train_size=0.5, test_size=0.3)
# The estimate is a sum over atoms, so the pooled raw features are hard to beat.
print(linear_evaluation(model, graphs, y, splits=splits).round(3))

pipe = make_pipeline(SmilesToGraph(), model, RidgeCV()).fit(smiles, y)
unseen = "CCc1ccc(cc1)CCCO"
print(f"\n{unseen}: predicted {pipe.predict([unseen])[0]:.2f}, RDKit {logp(unseen):.2f}")
