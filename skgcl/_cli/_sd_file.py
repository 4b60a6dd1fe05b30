"""An SD or MOL file as a table, through RDKit's reader."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from skgcl._io import Opened, TextSheet, decode
from skgcl._utils.messages import abridged, warn
from skgcl.preprocessing._internal import PLACEHOLDER, require_rdkit


@dataclass
class Records(TextSheet):
    """A column of titles, then one for each property, and beside them the structures."""

    molecules: list[Any] = field(default_factory=list)
    faults: dict[int, str] = field(default_factory=dict)
    """Why each record that has no molecule is invalid."""

    def place(self, row: int) -> str:
        return f"record {row + 1} of {self.title}"

    def with_placeholders(self, on_invalid: str) -> list[Any]:
        """Return a molecule for each record, after an error or a warning for the broken ones."""
        if self.faults:
            row, reason = next(iter(self.faults.items()))
            name, numbers = self.frame.iat[row, 0], [each + 1 for each in self.faults]
            message = f"The molecule {name!r} in {self.place(row)} is invalid: {reason}."
            if len(numbers) > 1:
                message += f" In all {len(numbers)} are invalid, in records {abridged(numbers)}."
            if on_invalid == "raise":
                raise ValueError(f"{message} Mend or remove it, or pass on_invalid='placeholder'.")
            warn(f"{message} Each such record gets a placeholder of one atom.")
        return [PLACEHOLDER if row in self.faults else m for row, m in enumerate(self.molecules)]


def read_records(path: str, encoding: str, decimal: str | None) -> Records:
    """Read every record, also those whose structure is broken."""
    require_rdkit()
    from rdkit import Chem, rdBase

    title, content = Opened(path).take()
    # Without a blank line after it, a record's last value would run on into the next record.
    text = decode(content, encoding, title).replace("\n$$$$", "\n\n$$$$")
    supplier, rows, molecules, faults = Chem.SDMolSupplier(), [], [], {}
    with rdBase.BlockLogs():
        # Unchecked, so that a molecule that breaks chemistry's rules keeps its properties.
        supplier.SetData(text, sanitize=False, removeHs=False)
        for row in range(len(supplier) if text.strip() else 0):
            drawn, block = supplier[row], supplier.GetItemText(row)
            names = () if drawn is None else drawn.GetPropNames()
            rows.append((block.partition("\n")[0], {name: drawn.GetProp(name) for name in names}))
            molecules.append(molecule := _checked(drawn, block))
            if isinstance(molecule, str):
                faults[row] = molecule
    if len(faults) == len(rows):
        raise ValueError(
            f"RDKit finds no molecule in {title}{f', since {faults[0]}' if faults else ''}. If it "
            "is no SD or MOL file, give it another suffix."
        )
    titles, properties = zip(*rows, strict=True)
    frame = pd.DataFrame(list(properties), index=range(len(rows)))
    frame.insert(0, "_Name" if TextSheet(title, frame).has("title") else "title", list(titles))
    frame = (
        frame.fillna("").astype(pd.StringDtype("pyarrow")).apply(lambda cells: cells.str.strip())
    )
    return Records(title, frame, decimal=decimal, molecules=molecules, faults=faults)


def _checked(drawn: Any, block: str) -> Any:
    """Return the molecule as its SMILES would give it, or the reason that there is none."""
    from rdkit import Chem

    if drawn is None:
        return "it is cut short or its syntax is wrong"
    if not drawn.GetNumAtoms():
        return "it has no atoms"
    if (molecule := Chem.MolFromMolBlock(block)) is None:
        problems = Chem.DetectChemistryProblems(drawn)
        return (
            f"rdkit says: {problems[0].Message().strip('. ')}" if problems else "rdkit refuses it"
        )
    # Coordinates put an imine's hydrogen on one side, which would keep it as an atom.
    options: Any = Chem.RemoveHsParameters()
    options.removeDefiningBondStereo = True
    return Chem.RemoveHs(molecule, options)
