"""Where the reader has to guess, it is right or it says so."""

import pytest

from skgcl import Graph


@pytest.fixture
def read(tmp_path):
    def from_texts(*texts, **options):
        paths = [tmp_path / f"{number}.csv" for number in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text)
        return Graph.from_csv(*paths, **options)

    return from_texts


@pytest.mark.parametrize(
    "header", ["number,from_account,to_account", "day,sender,receiver", "time,dst_ip,src_ip"]
)
def test_the_ends_are_found_behind_another_column(read, header):
    assert read(f"{header}\n1,a,b\n1,b,c\n").node_ids.tolist() == ["a", "b", "c"]


def test_triples_run_from_head_to_tail(read):
    graph = read("head,relation,tail\na,likes,b\nb,knows,c\n", directed=True)
    assert graph.edge_attr["relation"].tolist() == ["likes", "knows"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("desk,payer,payee\n1,a,b\n2,c,d\n", "from 'desk' to 'payer', which seem to share no id"),
        ("user_id,item_id\n1,2\n2,3\n", "The id 2 is in both 'user_id' and 'item_id'"),
        ("user,artist,plays\n1,2,9\n2,3,7\n", "The id 2 is in both 'user' and 'artist'"),
        ("1 2 1700000000\n2 3 1700000060\n", "look like Unix times"),
    ],
)
def test_a_doubtful_edge_table_gives_a_warning(read, text, message):
    with pytest.warns(UserWarning, match=message):
        read(text)


def test_one_leading_zero_among_amounts_gives_a_warning(read):
    rows = "".join(f"{node},{node % 5 * 70}\n" for node in range(1, 20))
    with pytest.warns(UserWarning, match="'07' in column 'income'.*begins with a zero"):
        read("source,target\n0,1\n", f"id,income\n0,07\n{rows}")


def test_an_order_s_number_as_one_of_two_types_gives_a_warning(read):
    with pytest.warns(UserWarning, match="source='client' and target='sku'"):
        read("order,client,sku\n1,a,x\n1,a,y\n2,b,x\n", bipartite=True)


@pytest.mark.parametrize("sep", ["::", "||", " -> ", "\t|\t", "→", "<SEP>"])
def test_a_separator_may_have_several_characters(read, sep):
    rows = [["id", "title"], ["1", '"Ran" (1985): a cut'], ["2", f'"Up{sep}Down"'], ["3", "Z, 2"]]
    nodes = "".join(sep.join(row) + "\n" for row in rows)
    graph = read(f"1{sep}2{sep}0.5\n2{sep}3{sep}4\n", nodes, sep=sep)
    assert graph.features["title"].tolist() == ['"Ran" (1985): a cut', f"Up{sep}Down", "Z, 2"]
    assert graph.adjacency.toarray()[1].tolist() == [0.5, 0, 4]
    with pytest.raises(ValueError, match=r"Line 3 .* has 3 cells") as refusal:
        read(f"1{sep}2\n2{sep}3\n3{sep}4{sep}5\n", sep=sep)
    assert repr(f"3{sep}4{sep}5") in str(refusal.value)


def test_two_colons_are_a_separator_unless_they_are_within_ids(read):
    graph = read("1::2::5\n2::3::4\n", "1::Top Hat::a|b\n2::Red Sun::c|d\n3::Big Sky::e|f\n")
    assert graph.features["1"].tolist() == ["Top Hat", "Red Sun", "Big Sky"]
    for sep in ", ":
        graph = read(f"io::get{sep}io::put\nio::put{sep}os::end\n")
        assert graph.node_ids.tolist() == ["io::get", "io::put", "os::end"]
