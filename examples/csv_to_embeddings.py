"""Turn two CSV files, with text ids, mixed columns and gaps, into a CSV of embeddings."""

from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from skgcl import GCL, Graph

# Made-up people. Gil has called nobody, and still gets a row.
CALLS = """\
from,to,weight
ann,bob,5
ann,cy,2
bob,cy,4
cy,dee,1
dee,eli,6
dee,fay,3
eli,fay,2
"""
PEOPLE = """\
id,age,town,joined,churned
ann,34,Bern,2021-03-01,no
bob,,Bern,2021-06-15,no
cy,29,Bern,2022-01-10,no
dee,51,Oslo,2019-11-30,yes
eli,47,,2020-02-02,yes
fay,58,Oslo,2019-08-21,yes
gil,23,Lima,2024-05-05,no
"""

with TemporaryDirectory() as name:
    folder = Path(name)
    (folder / "calls.csv").write_text(CALLS)
    (folder / "people.csv").write_text(PEOPLE)

    # Naming the label keeps it out of the features.
    graph = Graph.from_csv(folder / "calls.csv", folder / "people.csv", label="churned")
    model = GCL(n_components=4, random_state=0).set_output(transform="pandas")
    model.fit_transform(graph).to_csv(folder / "vectors.csv")

    print(graph)
    print(pd.read_csv(folder / "vectors.csv", index_col=0).round(2))
