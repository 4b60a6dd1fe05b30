"""A column of SMILES strings as a collection of graphs."""

from collections.abc import Mapping, Set
from dataclasses import dataclass
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.utils import Tags

from skgcl._columns import as_frame
from skgcl._graph import graphs_of, with_provenance
from skgcl._io import plain
from skgcl._storage import estimator_record
from skgcl._utils.messages import abridged, warn
from skgcl._utils.sklearn_compat import SampleMaker, StrOptions, validate_params
from skgcl.data import Graphs
from skgcl.preprocessing._molecules import read_smiles, require_rdkit

ATOM_FEATURES = (
    "atomic_number", "chirality", "degree", "formal_charge", "n_hydrogens", "n_radical_electrons",
    "hybridization", "is_aromatic", "is_in_ring",
)  # fmt: skip
BOND_FEATURES = ("bond_type", "bond_stereo", "is_conjugated")


@estimator_record
@dataclass(kw_only=True, eq=False, repr=False)
class SmilesToGraph(SampleMaker):
    """Turn SMILES strings into molecular graphs, with the features of the Open Graph Benchmark.

    An atom has 9 categorical features and a bond has 3, so ``encoder="auto"`` chooses GINE.
    RDKit ``Mol`` objects, CXSMILES and InChI are read too.
    Nothing is learnt in :meth:`fit`. It needs rdkit: ``pip install "skgcl[chem]"``.

    Parameters
    ----------
    column : str, optional
        The column of SMILES, if X is a table. Its other columns, such as a temperature, become the
        ``features`` of the :class:`~skgcl.Graphs`, and join the embedding.
    strip_salts : bool, default=False
        Whether counter-ions and solvents are dropped and the rest is neutralised, so that a salt
        gets the graph of its parent. Of a mixture, the largest organic part is kept.
    on_invalid : {"raise", "placeholder"}, default="raise"
        What an invalid, empty or missing SMILES gives: an error, or a warning and a graph of one
        atom of no element, which keeps the rows aligned with their labels.
    chirality : {"cip", "ogb"}, default="cip"
        "cip" codes a stereocentre as R or S, so a molecule gets one row however it is written.
        "ogb" keeps the turn of its neighbours in the string, as ogb's benchmarks do.
    n_jobs : int, optional
        How many processes parse. It pays from some tens of thousands of molecules.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from skgcl import GraphCL
    >>> from skgcl.preprocessing import SmilesToGraph
    >>> SmilesToGraph().transform(["CCO", "c1ccccc1"])[0]
    Graph(n_nodes=3, n_edges=4, n_features=9, n_edge_attr=3)
    >>> embed = make_pipeline(SmilesToGraph(), GraphCL(n_components=6, max_epochs=2))
    >>> embed.fit_transform(["CCO", "c1ccccc1", "CC(=O)O"]).shape
    (3, 6)
    """

    column: str | None = None
    strip_salts: bool = False
    on_invalid: str = "raise"
    chirality: str = "cip"
    n_jobs: int | None = None

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "column": [str, None],
        "strip_salts": ["boolean"],
        "on_invalid": [StrOptions({"raise", "placeholder"})],
        "chirality": [StrOptions({"cip", "ogb"})],
        "n_jobs": [Integral, None],
    }

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the parameters and the shape of X.

        Parameters
        ----------
        X : array-like of str or Mol, shape (n_samples,) or (n_samples, 1)
            The SMILES strings, or with `column` a table.
        y : ignored
            Accepted for pipelines.
        """
        validate_params(self)
        require_rdkit()
        molecules_in(X, self.column)
        return self

    def transform(self, X: Any) -> Graphs:
        """Parse the strings.

        Parameters
        ----------
        X : array-like of str or Mol, shape (n_samples,) or (n_samples, 1)
            The SMILES strings, or with `column` a table. Spaces around one are ignored.

        Returns
        -------
        Graphs
            A graph for each row, labelled by the row's index.
        """
        validate_params(self)
        values, others = molecules_in(X, self.column)
        ids = X.index if isinstance(X, pd.Series | pd.DataFrame) else None
        packed, faults = read_smiles(values, self.n_jobs, self.chirality == "cip", self.strip_salts)
        if faults:
            self._report(faults, values, ids)
        if self.strip_salts:  # So that a model can tell whether later molecules were read alike.
            reading = {**packed.graph.provenance.reading, "strip_salts": True}
            packed = packed._replace(graph=with_provenance(packed.graph, reading=reading))
        return Graphs(graphs_of(packed, ids=ids), features=others)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the atoms' features, which the next step of a pipeline reads.

        Parameters
        ----------
        input_features : ignored
            Accepted for pipelines.

        Returns
        -------
        ndarray of str
        """
        return np.array(ATOM_FEATURES, dtype=object)

    def _report(self, faults: dict[int, str], values: list[Any], ids: pd.Index | None) -> None:
        row, reason = next(iter(faults.items()))
        label = row if ids is None else ids[[row]].tolist()[0]
        place = f"row {row}" if label == row else f"row {row} (index {label!r})"
        message = f"The SMILES {values[row]!r} in {place} is invalid: {reason.rstrip('.')}."
        if len(faults) > 1:
            message += f" In all {len(faults)} are invalid, in rows {abridged(list(faults))}."
        if self.on_invalid == "raise":
            raise ValueError(
                f"{message} Mend or remove such rows, or pass on_invalid='placeholder'."
            )
        warn(f"{message} Each such row gets a placeholder of one atom.")

    def __skgcl_state__(self) -> dict[str, Any]:
        return {}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.one_d_array = tags.input_tags.string = True
        tags.transformer_tags.preserves_dtype = []
        return tags


def molecules_in(X: object, column: str | None) -> tuple[list[Any], pd.DataFrame | None]:
    """Return the molecules, and any other columns."""
    if column is None:
        return _as_column(X), None
    table = as_frame(X)
    names = list(table) if isinstance(table, pd.DataFrame) else []
    found = [name for name in names if plain(str(name)) == plain(column)]
    if column not in names and len(found) != 1:
        has = abridged(names) if names else "no named columns"
        raise ValueError(f"column={column!r}, but X has {has}. Pass a table with that column.")
    others = table.drop(columns=(name := column if column in names else found[0]))
    return _as_column(table[name]), others if others.shape[1] else None


def _as_column(X: object) -> list[Any]:
    if isinstance(X, str):
        raise ValueError(f"X is the single string {X!r}. Pass a list of them, as in [{X!r}].")
    if isinstance(X, Mapping | Set | Graphs) or not hasattr(X, "__len__"):
        raise TypeError(f"X is a {type(X).__name__}. Pass a list or column of SMILES strings.")
    values = np.asarray(X, dtype=object)
    if values.shape[1:] not in ((), (1,)):
        columns = f" ({list(X.columns[:8])})" if isinstance(X, pd.DataFrame) else ""
        raise ValueError(
            f"X has shape {values.shape}{columns}, but must be one column. Pass the column of "
            "SMILES strings alone, or name it with column= to make features of the others."
        )
    if values.size == 0:
        raise ValueError("X is empty: it holds 0 SMILES strings. Pass at least one.")
    return values.ravel().tolist()
