"""A salt or a solvate as its parent molecule."""

from functools import cache, lru_cache
from typing import Any

# What RDKit's own list lacks: besylate, napsylates, pamoate and citrate, and then solvents.
_FURTHER_SALTS = """
c1ccccc1S(=O)(=O)O
c1ccc2ccccc2c1S(=O)(=O)O
c1cc2ccccc2cc1S(=O)(=O)O
OC(=O)c1cc2ccccc2c(Cc2c(O)c(C(=O)O)cc3ccccc23)c1O
OC(=O)CC(O)(CC(=O)O)C(=O)O
Cc1ccccc1
c1ccccc1
CS(C)=O
CN(C)C=O
CCOC(C)=O
C1CCOC1
C1COCCO1
CC(C)=O
CC(C)O
ClCCl
ClC(Cl)Cl
CC#N
CCO
CO
"""
# Other metals may be the drug, as in cisplatin.
_SALT_BOND, _NOTHING = "[Li,Na,K,Mg,Ca,Zn]~[#7,#8,#16]", "[#0]~[#0]"


def parent(molecule: Any) -> Any:
    """Drop known counter-ions and solvents, keep the largest organic part, and neutralise it."""
    disconnector, removers, chooser, uncharger = _steps()
    molecule = disconnector.Disconnect(molecule)
    # The lists go first, since a tosylate or a pamoate may be larger than the drug.
    for remover in removers:
        molecule = remover.StripMol(molecule, dontRemoveEverything=True)
    return uncharger.uncharge(chooser.choose(molecule))


@lru_cache(maxsize=2**16)
def without_salts(smiles: str) -> str:
    """Return the parent's SMILES. An invalid one stays, for the parser to say what is wrong."""
    from rdkit import Chem

    molecule = Chem.MolFromSmiles(smiles)
    return smiles if molecule is None else Chem.MolToSmiles(parent(molecule))


@cache
def _steps() -> tuple[Any, Any, Any, Any]:
    from rdkit import Chem
    from rdkit.Chem.MolStandardize import rdMolStandardize as steps
    from rdkit.Chem.SaltRemover import SaltRemover

    disconnector = steps.MetalDisconnector()
    disconnector.SetMetalNof(Chem.MolFromSmarts(_SALT_BOND))
    disconnector.SetMetalNon(Chem.MolFromSmarts(_NOTHING))
    removers = SaltRemover(), SaltRemover(defnData=_FURTHER_SALTS.strip())
    return (
        disconnector,
        removers,
        steps.LargestFragmentChooser(preferOrganic=True),
        steps.Uncharger(),
    )
