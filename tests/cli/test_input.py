"""The command line reads what it was asked to, or names the flag that settles a doubt."""

import re
import shlex
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from skgcl._cli import _input, main
from skgcl._cli._main import _parser
from skgcl._cli._messages import describe

PLAIN = "--method feature-propagation"
LISTING = """
[[edges]]
type = ["reader", "borrows", "book"]
file = "loans.csv"

[nodes.book]
file = "books.csv"
sparse_features = "words.csv"
"""
ROWS = np.arange(120)
# Each of 30 readers has four of 20 books.
READERS, BOOKS = ROWS // 4 + 1, (ROWS * 7 + ROWS // 20) % 20 + 1
COLUMNS = {
    "reader": READERS,
    "book": BOOKS,
    "R": np.char.add("r", READERS.astype(str)),
    "B": np.char.add("b", BOOKS.astype(str)),
    "friend": (READERS + ROWS % 4) % 30 + 1,
    "slip": 7000 + ROWS // 2,
    "grade": ROWS % 5 + 1,
    "fee": ROWS / 8,
    "day": pd.date_range("2023-05-01", periods=120).astype(str),
    "seconds": 970_000_000 + 61 * ROWS,
}


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(header, columns, name="loans.csv"):
    frame = pd.DataFrame(np.column_stack([COLUMNS[each] for each in columns.split()]))
    frame.to_csv(name, index=False, header=header.split() or False)


def read(line):
    return _input.read_input(_parser().parse_args(shlex.split(line))).X.graph


def error_of(line, capsys):
    with suppress(SystemExit):  # Wrong usage.
        assert main(shlex.split(line)) == 1
    return capsys.readouterr().err.splitlines()[-1]


@pytest.mark.parametrize("name", ["loans.csv", "books.csv", "words.csv"])
@pytest.mark.parametrize("flags", ["-o shelf/{}", "-o out.csv --save-model shelf/../shelf/{}"])
def test_no_listed_table_is_overwritten(name, flags, capsys):
    Path("shelf").mkdir()
    Path("shelf/all.toml").write_text(LISTING)
    Path("shelf", name).write_text("precious")
    assert "would overwrite" in error_of(f"embed shelf/all.toml {flags.format(name)}", capsys)
    assert Path("shelf", name).read_text() == "precious"


@pytest.mark.parametrize("nodes", ["a.csv --nodes b.csv", "x=b.csv --nodes y=a.csv"])
def test_no_table_of_nodes_is_overwritten(nodes, capsys):
    assert "would overwrite b.csv" in error_of(f"embed e.csv --nodes {nodes} -o b.csv", capsys)


@pytest.mark.parametrize("output", ["people.csv", "trial.toml"])
def test_a_study_overwrites_neither_its_data_nor_its_config(output, capsys):
    write("from to", "reader friend")
    pd.DataFrame({"id": range(1, 31), "kind": [*"ab"] * 15}).to_csv("people.csv", index=False)
    Path("trial.toml").write_text(
        'dataset = "own"\nestimator = "FeaturePropagation"\n'
        '[data.own]\nedges = "loans.csv"\nnodes = "people.csv"\nlabel = "kind"\n'
    )
    before = Path(output).read_text()
    assert "not a study's table" in error_of(f"study trial.toml -o {output}", capsys)
    assert Path(output).read_text() == before


@pytest.mark.parametrize(
    ("line", "flag"),
    [
        ("embed e.csv -o a.csv --output b.csv", "--output"),
        ("embed e.csv -o a.csv --smiles one --smiles two", "--smiles"),
        ("embed e.csv -o a.csv --id one --node-id two", "--node-id"),
        ("embed e.csv -o a.csv --seed 0 --seed 1", "--seed"),
        ("embed e.csv -o a.csv --sep , --sep ';'", "--sep"),
        ("embed e.csv -o a.csv --header edges=no --header edges=yes", "--header edges"),
        ("embed e.csv -o a.csv --bipartite --no-bipartite", "--bipartite"),
        ("embed e.csv -o a.csv --nodes x=a --nodes x=b", "--nodes x"),
        ("recommend e.csv -o a.csv -k 10 -k 5", "-k"),
        ("evaluate --dataset Cora --dataset NCI1", "--dataset"),
        ("study s.toml --set seeds=1 --set seeds=2", "--set seeds"),
        ("demo --device cpu --device mps", "--device"),
    ],
)
def test_a_second_value_is_refused(line, flag, capsys):
    message = error_of(line, capsys)
    assert flag in message
    assert "Give it once" in message or "not allowed with" in message


def test_the_same_value_may_be_given_twice():
    assert _parser().parse_args(["demo", "--seed", "3", "--seed", "3"]).seed == 3


@pytest.mark.parametrize(
    ("ends", "tables", "flags"),
    [
        ("reader book", {"a.csv": "book", "b.csv": "Reader_ID"}, "a.csv --nodes b.csv"),
        ("reader book", {"books.csv": "id", "readers.csv": "id"}, "books.csv --nodes readers.csv"),
        ("reader book", {"a.csv": "id", "b.csv": "id"}, "book=a.csv --nodes reader=b.csv"),
        ("R B", {"a.csv": "id", "b.csv": "id"}, "a.csv --nodes b.csv"),
    ],
)
def test_each_type_has_its_own_table_of_nodes(ends, tables, flags):
    write("reader book", ends)
    for (name, key), end, size in zip(tables.items(), ends.split()[::-1], [21, 33], strict=True):
        ids = [f"{end.lower() * end.isupper()}{number}" for number in range(1, size + 1)]
        pd.DataFrame({key: ids, f"of{size}": np.arange(size) / 2}).to_csv(name, index=False)
    graph = read(f"embed loans.csv --bipartite --nodes {flags} -o out.csv")
    assert [len(graph.nodes.of_type(name)) for name in ("reader", "book")] == [33, 21]
    assert graph.feature_names == ["reader: of33", "book: of21"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--nodes a.csv --nodes b.csv", "--nodes takes one table for each type"),
        ("--bipartite --nodes a.csv --nodes b.csv", "pass --nodes 'from=FILE'"),
        ("--bipartite --nodes from=a.csv --nodes b.csv", "Only some --nodes have a type"),
        ("--bipartite --nodes form=a.csv", "must be one of ['from', 'to']"),
    ],
)
def test_tables_of_nodes_without_a_clear_type_are_refused(flags, message, capsys):
    write("from to", "reader book")
    for name in ("a.csv", "b.csv"):
        pd.DataFrame({"id": range(1, 31), "size": ROWS[:30] / 2}).to_csv(name, index=False)
    assert message in error_of(f"embed loans.csv {flags} -o out.csv", capsys)


@pytest.mark.parametrize(
    ("header", "columns", "flags"),
    [
        ("InvoiceNo CustomerID StockCode", "slip R B", ""),
        ("user stars day item", "R grade day B", ""),
        ("session_id:token user_id:token item_id:token", "slip R B", ""),
        ("paper author", "R B", ""),
        ("user_id product_id store_id", "R B slip", ""),
        ("Leser Buch Note Betrag Tag", "R B grade fee day", ""),
        ("", "R B grade seconds", ""),
        ("order_id Leser Buch", "slip R B", "--source Leser"),
        ("Beleg Leser Buch", "slip R B", "--source Leser --target Buch"),
    ],
)
@pytest.mark.filterwarnings("ignore:Left out .*the numbers of orders")
def test_links_run_between_the_only_columns_that_can_be_their_ends(header, columns, flags):
    write(header, columns)
    graph = read(f"recommend loans.csv --bipartite {flags} -o out.csv")
    sides = [{each[0] for each in graph.nodes.of_type(name).ids} for name in graph.node_types]
    assert sides == [{"r"}, {"b"}]


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        ("Beleg Leser Buch", "slip R B"),
        ("Leser Note Buch", "reader grade book"),
        ("Leser Betrag Buch", "R fee B"),
        ("product_id customer_id", "B R"),
        ("customer store venue", "R slip B"),
        ("", "slip R B grade"),
    ],
)
@pytest.mark.parametrize("command", ["recommend -o out.csv", "evaluate --task links"])
def test_ends_in_doubt_stop_the_command(header, columns, command, capsys):
    write(header, columns)
    assert re.search(
        "--source .*and --target", error_of(f"{command} loans.csv --bipartite", capsys)
    )


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        ("source target", "R B"),
        ("userId movieId", "reader friend"),
        ("user_id:token item_id:token rating:float", "reader book grade"),
        ("", "reader book grade seconds"),
    ],
)
def test_sides_in_doubt_stop_the_command(header, columns, capsys):
    write(header, columns)
    message = error_of("recommend loans.csv -o out.csv", capsys)
    assert "Pass --bipartite if" in message
    assert "or --no-bipartite if" in message
    assert read("recommend loans.csv --bipartite -o out.csv").n_nodes >= 50


@pytest.mark.parametrize(
    ("header", "columns", "flags"),
    [
        ("source target", "R B", "--no-bipartite"),
        ("user friend", "reader friend", ""),
        ("payer payee branch", "reader friend slip", ""),
        ("", "reader friend", ""),
    ],
)
def test_links_within_one_type(header, columns, flags):
    write(header, columns)
    assert read(f"recommend loans.csv {flags} -o out.csv").node_types == ["node"]


@pytest.mark.parametrize(
    ("first", "later"), [("reader book", "BOOK Reader"), ("u:token i:token", "I:TOKEN u")]
)
def test_a_saved_model_names_the_types_as_in_fit(first, later):
    write(first, "reader book")
    write(later, "book reader", "export.csv")
    assert main(f"embed loans.csv --bipartite {PLAIN} --save-model m -o a.csv".split()) == 0
    assert main(["embed", "export.csv", "--model", "m", "-o", "b.csv"]) == 0
    assert Path("b.csv").read_text() == Path("a.csv").read_text()


def test_a_file_of_molecules_needs_no_flag():
    pytest.importorskip("rdkit")
    Path("shelf.smi").write_text("CCO ethanol\nCC#N nitrile\nCCCl chloride\n")
    assert main(f"embed shelf.smi {PLAIN} -o out.csv".split()) == 0
    assert pd.read_csv("out.csv")["id"].tolist() == ["ethanol", "nitrile", "chloride"]


@pytest.mark.parametrize(
    ("python", "shell"),
    [
        ("Use time=, as in Graph.from_csv(edges, time='day').", "Use --time, as in --time 'day'."),
        ("Or Graph.from_pandas(edges, bipartite=True).", "Or --bipartite."),
        ("Call f(label='a', cv=g(by=2)), or sep=.", "Call f(label='a', cv=g(by=2)), or --sep."),
        ("Try split(graph, directed=True).", "Try split(graph, directed=True)."),
        ("It is wrong (pass header=False).", "It is wrong (pass --header no)."),
    ],
)
def test_advice_has_flags_only_outside_calls(python, shell):
    assert describe(ValueError(python), with_flags=True) == shell
