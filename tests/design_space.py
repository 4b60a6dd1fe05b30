"""The whole grid of architectures, modes, objectives and mining."""

import numpy as np
from sklearn.model_selection import ParameterGrid

from skgcl import GCL
from skgcl.evaluation import valid_grid
from tests.helpers import quick

GRID = {
    "architecture": ["single-branch", "dual-branch", "bootstrap", "within-embedding"],
    "mode": ["local-local", "global-local", "global-global"],
    "objective": ["infonce", "jsd", "triplet", "bootstrap", "barlow-twins", "vicreg"],
    "mining": [None, "debiased", "hardness", "mixing", "ring"],
}


def assert_every_cell_differs(X, n_cells):
    cells = list(ParameterGrid(valid_grid(GCL(), GRID, X)))
    assert len(cells) == n_cells
    embeddings = [quick(GCL, learning_rate=0.01, **cell).fit_transform(X) for cell in cells]
    for number, embedding in enumerate(embeddings):
        assert np.isfinite(embedding).all()
        for cell, other in zip(cells, embeddings[:number], strict=False):
            assert not np.allclose(embedding, other, atol=1e-5), (cells[number], cell)
