import csv
import gzip
import io
import re
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

from skgcl import Graph

EDGES = "source,target,weight\nZoë,bob,1.5\nbob,São Paulo,1200.25\n"
WEIGHTS = {("Zoë", "bob"): 1.5, ("bob", "São Paulo"): 1200.25}
GERMAN = EDGES.replace(",", ";").replace(".", ",")
quick = settings(
    max_examples=20, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)


@pytest.fixture
def file(tmp_path):
    def write(content, name="table.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


@pytest.fixture
def read_column(file):
    def read(cells, sep=",", **options):
        rows = "".join(f'{row}{sep}"{cell}"\n' for row, cell in enumerate(cells))
        edges = pd.DataFrame({"source": [0], "target": [1]})
        return Graph.from_csv(edges, file(f"id{sep}x\n{rows}"), **options).features["x"]

    return read


def weights_of(graph):
    sources, targets = (graph.node_ids[ends] for ends in graph.edge_index)
    return dict(zip(zip(sources, targets, strict=True), graph.edge_weight, strict=True))


SAME_EDGES = {
    "clean": EDGES,
    "gzip": gzip.compress(EDGES.encode()),
    "parquet": pd.read_csv(io.StringIO(EDGES)).to_parquet(),
    "bom": EDGES.encode("utf-8-sig"),
    "utf-16": EDGES.replace(",", "\t").encode("utf-16"),
    "utf-16 big-endian": f"\ufeff{EDGES}".encode("utf-16-be"),
    "separate accents": EDGES.replace("ë", "e\u0308"),
    "crlf": EDGES.replace("\n", "\r\n"),
    "cr": EDGES.replace("\n", "\r"),
    "no final line end": EDGES.strip(),
    "pipes": EDGES.replace(",", "|"),
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1200", "1.200"),
    "thousands commas": EDGES.replace("1200.25", '"1,200.25"'),
    "sep line": f"sep=;\n{GERMAN}",
    "blank rows": "\n" + EDGES.replace("\n", "\n\n  \n,,\n"),
    "title": f"Who knows whom\n\n{EDGES}",
    "padded title": f"Who knows whom,,\n{EDGES}",
    "export details": f"Exported,2024-01-31\nUser,ann\n{EDGES}",
    "group names": f"Ends,,Strength\n{EDGES}",
    "comments": "# one, two, three\n" + EDGES.replace("\nbob", "\n# more\nbob"),
    "commented header": "# to,from,weight\nbob,Zoë,1.5\nSão Paulo,bob,1200.25\n",
    "no header": EDGES.partition("\n")[2],
    "title and no header": "Links\n" + EDGES.partition("\n")[2],
    "stray spaces": EDGES.replace(",", " , ").replace("\n", " \n"),
    "quotes after spaces": EDGES.replace("bob,São Paulo", '"bob", "São Paulo"'),
    "capitals": EDGES.replace("source,target,weight", "SOURCE,Target,Weight"),
    "trailing separators": EDGES.replace("\n", ",\n"),
    "reordered": "weight,to,from\n1.5,bob,Zoë\n1200.25,São Paulo,bob\n",
    "whitespace": '# Nodes: 3\n  Zoë \t bob 1.5 # first\n#off bob 2\nbob   "São Paulo"\t1200.25\n',
}


@pytest.mark.parametrize("form", SAME_EDGES)
def test_a_file_as_people_save_it(form, file):
    assert weights_of(Graph.from_csv(file(SAME_EDGES[form]), directed=True)) == WEIGHTS


@pytest.mark.parametrize(
    ("content", "pairs"),
    [
        ("1 2\n", [(1, 2)]),
        ("1 2 {}\n2 3 {'weight': 1.0}\n", [(1, 2), (2, 3)]),
        ("# FromNodeId\tToNodeId\n10\t2\n2\t-3\n", [(10, 2), (2, -3)]),
        ("% sym unweighted\n1 2\n2 3\n", [(1, 2), (2, 3)]),
        ("My graph\nsource target\n1 2\n", [(1, 2)]),
        ("src_host,dst_host\nmail,web\n", [("mail", "web")]),
        ("source,target\nsource,a\n", [("source", "a")]),
        ("from,to\n%,#\n#,b\n", [("%", "#"), ("#", "b")]),
        ("007,7\n7,NA\n", [("007", "7"), ("7", "NA")]),
        ("from,to\n1,2\n2,02\n", [("1", "2"), ("2", "02")]),
        ("from,to\n1,99999999999999999999\n", [("1", "99999999999999999999")]),
        ("node1,node2\nnode3,node4\n", [("node1", "node2"), ("node3", "node4")]),
        ("user,friend\nann,bob\n", [("ann", "bob")]),
        ("from,to\n#ai,#ml\n#ml,x\n", [("#ai", "#ml"), ("#ml", "x")]),
        ("#ai #ml\n#ml #nlp\n", [("#ai", "#ml"), ("#ml", "#nlp")]),
        ('from,to\n"a,b","say ""hi"""\n', [("a,b", 'say "hi"')]),
        (
            "New York,Los Angeles\nLos Angeles,San Jose\n",
            [("New York", "Los Angeles"), ("Los Angeles", "San Jose")],
        ),
    ],
)
def test_ids_are_kept_as_typed(content, pairs, file):
    assert weights_of(Graph.from_csv(file(content), directed=True)) == dict.fromkeys(pairs, 1)


@pytest.mark.parametrize(
    ("content", "message", "option", "weights"),
    [
        ("ann,bob\ncy,dee\n", "Line 1 .* header=True", {"header": True}, {("cy", "dee"): 1}),
        ("ann,bob\n", "Line 1 .* header=False", {"header": {"edges": False}}, {("ann", "bob"): 1}),
        (
            "to;from;weight\n2;1;1.250\n",
            "'1.250' .* line 2 .* decimal=",
            {"decimal": ","},
            {(1, 2): 1250},
        ),
        (
            "to\tfrom\tweight\n2\t1\t1,250\n",
            "'1,250' .* decimal=",
            {"decimal": ","},
            {(1, 2): 1.25},
        ),
        (
            "a,b;c\nc;a,b\n",
            "both ';' and ','. Pass sep=",
            {"sep": ";"},
            {("a,b", "c"): 1, ("c", "a,b"): 1},
        ),
        (
            "from,to\nя,b\n".encode("utf-16-le"),
            "encoding=",
            {"encoding": "utf-16-le"},
            {("я", "b"): 1},
        ),
    ],
)
def test_ambiguity_names_the_option_that_settles_it(content, message, option, weights, file):
    with pytest.raises(ValueError, match=message):
        Graph.from_csv(file(content))
    assert weights_of(Graph.from_csv(file(content), directed=True, **option)) == weights


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("paper,rock\nrock,scissors\n", "column names or data"),
        ("", "no rows in .*table.csv"),
        ("1 2 {'weight': 2, 'year': 1999}\n", "to_pandas_edgelist"),
        ("source,target\n", "a header but no rows"),
        ("Title\n\nsource,target\n1,2\n3\n4,5\n", "Line 5 of .* has 1 cells, but line 3 has 2"),
        ("1,2\n2,3,4\n3,4\n", "Line 2 of .* has 3 cells"),
        ("1 2 3\n2 3\n3 4\n", "Line 2 of .* has 2 cells"),
        ("source,target\n1,2,3\n2,3,4\n3,4,5\n", "Line 2 of .* has 3 cells"),
        ('source,target\n1,"2\n3,4\n', "never closed"),
        ('source,target\n"1,2\n3,4\n', "never closed"),
        ('source,target\n1,"2\n3,4"\n', "line 2 .* stray quote"),
        ('source,target,note\n# x\n1,2,"a\nb"\n\n3,,c\n', "blank on line 6"),
        ("source,target\n1,2\nsource,target\n2,3\n", "second header on line 3"),
        ("source,target,weight\n1,2,3\nTotal,2,3\n", "line 3 .* totals"),
        ("source,target,w,w\n1,2,3,4\n", "Two columns .* named 'w'"),
        ("source,target,weight\n1,2,3\n2,3,\n", "line 3 .* not a finite number"),
        (gzip.compress(EDGES.encode())[:-9], "cut or damaged"),
        (SAME_EDGES["parquet"][:-9], "cut or damaged"),
        (b"PK\x03\x04\x14\x00\x00\x00", "Save a workbook as CSV"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_a_faulty_file_is_refused_with_its_place(content, message, file):
    with pytest.raises(ValueError, match=message):
        Graph.from_csv(file(content))


@pytest.mark.parametrize(
    "option",
    [{"header": 0}, {"sep": "comma"}, {"decimal": ";"}, {"encoding": "x"}, {"sep": {"nodes": ","}}],
)
def test_a_bad_option_is_named(option, file):
    with pytest.raises(ValueError, match=f"{next(iter(option))}="):
        Graph.from_csv(file(EDGES), **option)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "", "NA", "-3"], [1, np.nan, np.nan, -3]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["1,234", "2,5"], [1.234, 2.5]),
        (["1,234", "2.5"], [1234, 2.5]),
        (["1\u00a0234,5", "\u22122e+3", "+7"], [1234.5, -2000, 7]),
        (["TRUE", "false", ""], [1, 0, np.nan]),
        (["1970-01-02", "1970-01-01T01:00:00+01:00", ""], [86400, 0, np.nan]),
        (["2 Jan 1970", "Jan 3, 1970 1:00 AM", "4-jan-1970"], [86400, 176400, 259200]),
        (["02.01.1970", "13.01.1970 00:01"], [86400, 1036860]),
        (["1/2/1970", "1/13/1970"], [86400, 1036800]),
        (["1.5", "", "-2e3"], [1.5, np.nan, -2000]),
        (["01234", "1234", ""], ["01234", "1234", np.nan]),
        (["NA", "DE", "FR", "7"], ["NA", "DE", "FR", "7"]),
    ],
)
def test_text_becomes_the_values_that_it_spells(cells, values, read_column):
    assert read_column(cells).tolist() == pytest.approx(values, nan_ok=True)


@pytest.mark.parametrize(
    "cells",
    [
        ["1", "twelve", "3"],
        ["1", "inf"],
        ["1", "5%", "7%"],
        ["2024-01-31", "01/02/2024"],
        ["2024-01-31", "31.02.2024"],
    ],
)
def test_a_stray_cell_does_not_make_categories_unless_asked(cells, read_column):
    with pytest.raises(ValueError, match=f"'{cells[1]}' in column 'x', line 3 .* categorical='x'"):
        read_column(cells)
    assert read_column(cells, categorical="x").tolist() == cells


def test_other_columns_settle_a_decimal_mark(file):
    graph = Graph.from_csv(file("from;to;weight;share\n1;2;1.250;0,5\n"))
    assert graph.edge_weight.tolist() == [1250, 1250]


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("id\nNew York\nLos Angeles\n", None),
        ("New York,east\nLos Angeles,west\n", ["1"]),
        ("city,coast\nNew York,east\nLos Angeles,west\n", ["coast"]),
        (",size\nNew York,8\nLos Angeles,4\n", ["size"]),
        ("city,2020,2021\nNew York,5,6\nLos Angeles,7,8\n", ["2020", "2021"]),
    ],
)
def test_a_node_table_s_header_is_told_from_a_node(content, names, file):
    edges = pd.DataFrame({"from": ["Los Angeles"], "to": ["New York"]})
    graph = Graph.from_csv(edges, file(content))
    assert (graph.node_ids.tolist(), graph.feature_names) == (["New York", "Los Angeles"], names)


def test_a_full_row_that_is_commented_out_is_skipped_with_a_warning(file):
    with pytest.warns(UserWarning, match="1 full rows .* comments"):
        assert Graph.from_csv(file("u,v\n1,2\n#2,5\n2,3\n")).node_ids.tolist() == [1, 2, 3]


def test_the_manual_s_example_runs():
    page = (Path(__file__).parents[2] / "docs" / "files.md").read_text("utf-8")
    names = {}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names)
    assert names["Z"].index.equals(names["y"].index)


def test_an_accent_far_down_decides_the_encoding(file):
    text = "from,to\n" + "ann,bob\n" * 2000 + "ann,Zoë €\n"
    assert Graph.from_csv(file(text.encode())).node_ids[0] == "Zoë €"
    with pytest.warns(UserWarning, match="code page cp1252, which gives 'Zoë'. Pass encoding="):
        assert Graph.from_csv(file(text.encode("cp1252"))).node_ids[0] == "Zoë €"


def test_another_code_page_is_named_by_the_caller(file):
    path = file("from,to\nЮля,Илья\n".encode("cp1251"))
    with pytest.warns(UserWarning, match="encoding="):
        Graph.from_csv(path)
    assert Graph.from_csv(path, encoding="cp1251").node_ids.tolist() == ["Илья", "Юля"]


words = st.text('abAB07 ,;"|.-#éßñ€', min_size=1, max_size=6).map(lambda word: f"n{word}x")


@pytest.mark.filterwarnings("ignore:.*code page cp1252")
@quick
@given(
    rows=st.lists(
        st.tuples(words, st.floats(-1e9, 1e9), st.sampled_from(["red", "a;b", 'c,"d"', "e\nf"])),
        min_size=2,
        max_size=6,
        unique_by=lambda row: row[0],
    ),
    sep=st.sampled_from(",;\t|"),
    decimal=st.sampled_from(".,"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    line_end=st.sampled_from(["\n", "\r\n"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    title=st.sampled_from(["", "A title\n\n", "# a comment\n"]),
)
def test_tables_survive_a_round_trip(file, rows, sep, decimal, encoding, line_end, quoting, title):
    def saved(table, name):
        text = io.StringIO()
        csv.writer(text, delimiter=sep, lineterminator=line_end, quoting=quoting).writerows(table)
        return file((title + text.getvalue()).encode(encoding), name)

    ids, sizes, kinds = map(list, zip(*rows, strict=True))
    spelled = [f"{size:.17e}".replace(".", decimal) for size in sizes]
    pairs = list(zip(ids[1:], ids, strict=False))
    graph = Graph.from_csv(
        saved([("source", "target"), *pairs], "edges.csv"),
        saved([("size", "id", "kind"), *zip(spelled, ids, kinds, strict=True)], "nodes.csv"),
        features=["size", "kind"],
        directed=True,
    )
    assert graph.node_ids.tolist() == ids
    assert graph.features.to_dict("list") == {"size": sizes, "kind": kinds}
    assert weights_of(graph) == dict.fromkeys(pairs, 1)


@quick
@given(
    pairs=st.lists(st.tuples(st.integers(-9, 10**15), st.integers(0, 9)), min_size=1, unique=True),
    sep=st.sampled_from([",", " ", "\t", "   ", ";", ", "]),
)
def test_an_edge_list_without_a_header_loses_no_row(file, pairs, sep):
    graph = Graph.from_csv(file("".join(f"{a}{sep}{b}\n" for a, b in pairs)), directed=True)
    assert weights_of(graph) == dict.fromkeys(pairs, 1)


@pytest.mark.parametrize("odd", ["7", "", "007", "NA", "word"])
def test_a_wide_table_is_read_as_a_narrow_one(odd, file):
    cells = (np.arange(30 * 120).reshape(30, 120) % 97).astype(str).astype(object)
    cells[:, -1], cells[-1, -1] = ("abc" if odd == "word" else "5"), odd
    cells[0, -1] = "def" if odd == "word" else "6"
    table = pd.DataFrame(cells).add_prefix("f").rename_axis("id")
    edges = pd.DataFrame({"source": [0], "target": [1]})
    with warnings.catch_warnings(action="ignore"):
        wide, narrow = (
            Graph.from_csv(edges, file(part.to_csv()), categorical="f118").features
            for part in (table, table.iloc[:, -5:])
        )
    pd.testing.assert_frame_equal(wide.iloc[:, -5:], narrow)
