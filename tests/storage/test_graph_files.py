from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import skgcl
from skgcl import Graph
from skgcl._cli import main
from skgcl._graph import derive, graph_of, record_of
from skgcl._storage import GRAPH_FILE, _archive
from skgcl._storage._graph_file import RECORDS, fields_of
from skgcl.exceptions import UnreadableFileError
from tests.graph_files import cases
from tests.helpers import assert_same_graph, ring

pytestmark = pytest.mark.filterwarnings("ignore:Left out of|.* weigh more in one direction")
FILES = sorted(cases.FOLDER.glob("format-*/*.safetensors"))
FIELDS = {
    "ByType": "names parts codes rows",
    "Clock": "are_dates zones",
    "ColumnSet": "held fallback are_codes",
    "Events": "ends weights directed attributes times relations",
    "GraphRecord": "ids edges node_columns edge_columns types events labels provenance",
    "Header": "columns roles layout day_first",
    "Headers": "edges nodes",
    "Provenance": (
        "reading split_from split_by fold_by clock as_of stands_for_dates headers listed_back"
    ),
    "Table": "names cells categories sparse_names sparse_arrays texts dates",
    "Types": "nodes edges codes",
    "WithFallback": "shown whole",
}


@pytest.fixture
def stored(tmp_path):
    def again(graph):
        skgcl.save(graph, tmp_path / "graph")
        return skgcl.load(tmp_path / "graph")

    return again


def origin_of(graph):
    own = record_of(graph).provenance
    clock = own.clock.are_dates, [*map(str, own.clock.zones)]
    return vars(own) | {"clock": clock, "listed_back": np.array(own.listed_back).tolist()}


def test_no_record_changes_within_a_format():
    """For a change, raise the format, build the old form too, and write the new one's files."""
    assert GRAPH_FILE.format == 1
    assert {cls.__name__: " ".join(fields_of(cls)) for cls in RECORDS} == FIELDS
    assert {path.stem for path in FILES} == cases.CASES.keys()


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name} {path.stem}")
def test_a_committed_file_opens_whole_and_can_be_stored_again(path, stored):
    expected, model = cases.CASES[path.stem](), skgcl.FeaturePropagation(relations=True)
    for graph in (skgcl.load(path), stored(skgcl.load(path)), stored(expected)):
        assert_same_graph(graph, expected)
        assert_array_equal(model.fit_transform(graph), model.fit_transform(expected))
        assert origin_of(graph) == origin_of(expected)


def test_a_committed_file_grows_and_keeps_its_time_zone():
    shop, friends = (
        skgcl.load(cases.FOLDER / f"format-1/{n}.safetensors") for n in ("shop", "friends")
    )
    assert_same_graph(shop.extend(cases.orders(18)[12:]), cases.shop(18))
    assert shop.as_of("2024-03-21").n_edges == 2
    whole = cases.friendships(6)
    assert_same_graph(friends.extend(whole[4:]), Graph.from_pandas(whole))


@pytest.mark.parametrize(
    "values",
    [
        pd.array([2**63 - 1, None, 3]),
        pd.Categorical([*"bab"], [*"cba"], ordered=True),
        pd.date_range("2024-01-01", periods=3, tz="Asia/Tokyo"),
        pd.cut([1, 5, 9], [0, 3, 6, 10]),
        pd.Categorical(pd.date_range("2024", periods=3, tz="Asia/Tokyo")),
        pd.Categorical(pd.period_range("2024", periods=3, freq="M")),
        pd.Series([date(2024, 1, 5), pd.Timestamp("2024-01-05 10:00"), (1, "a")]).to_numpy(),
        np.array([2**70, "a", None], object),
        np.array([0.5, np.nan, 1], np.float32),
        ["\U0001f600", "\0", "=1"],
    ],
    ids=lambda values: str(pd.Series(values).dtype),
)
def test_labels_keep_their_values_and_types(values, stored):
    for labels in (pd.Series(values, name=3), pd.DataFrame({"a": values, "b": True})):
        graph = Graph(ring(3), labels=labels, node_ids=pd.date_range("2020-01-01", periods=3))
        own, back = (pd.DataFrame(each.labels) for each in (graph, stored(graph)))
        pd.testing.assert_frame_equal(back, own, check_freq=False)


def test_ids_and_texts_take_no_room_in_the_header(stored, monkeypatch):
    monkeypatch.setattr(_archive, "_MAX_HEADER_BYTES", 5000)
    nodes = pd.DataFrame({"note": [f"the node no. {n}" for n in range(2000)]})
    graph = Graph(ring(2000), nodes, node_ids=[(n, "a") for n in range(2000)])
    assert_same_graph(stored(graph), graph)


def test_what_would_be_lost_is_refused_and_an_earlier_file_stays(stored, tmp_path):
    class Mine(Graph):
        pass

    tagged = stored(Graph(ring(3)))
    tagged.title = "x"
    odd_ids, lists = (
        Graph(ring(3), node_ids=[frozenset(), 1, 2]),
        Graph(ring(3), labels=pd.Series([[1], [], [2]])),
    )
    for graph in (Mine(ring(3)), tagged, odd_ids, lists):
        with pytest.raises(ValueError, match=r"cannot hold.*joblib\.dump"):
            stored(graph)
    assert skgcl.load(tmp_path / "graph").n_nodes == 3
    with pytest.raises(ValueError, match="takes no device="):
        skgcl.load(tmp_path / "graph", device="cpu")


def test_a_damaged_or_newer_file_is_refused(tmp_path):
    content, path = FILES[0].read_bytes(), tmp_path / "graph"
    for changed, message in [
        (content[:-9], "cut short"),
        (content[:-1] + bytes([content[-1] ^ 1]), "checksum"),
        (content.replace(b'"skgcl_format":"1"', b'"skgcl_format":"9"'), "Upgrade skgcl"),
    ]:
        path.write_bytes(changed)
        with pytest.raises(UnreadableFileError, match=message):
            skgcl.load(path)


@pytest.mark.parametrize(
    "change",
    [
        lambda g: {"edges": g.edges._replace(indices=g.edges.indices + 99)},
        lambda g: {"events": replace(g.events, ends=g.events.ends - 1)},
        lambda g: {"events": replace(g.events, times=g.events.times[1:])},
        lambda g: {"types": replace(g.types, codes=g.types.codes + 1)},
        lambda g: {"edge_columns": g.edge_columns.take(np.arange(2), False)},
    ],
)
def test_parts_that_do_not_fit_are_refused(change, stored):
    record = record_of(cases.shop(12))
    with pytest.raises(UnreadableFileError, match="content is not valid"):
        stored(graph_of(derive(record, **change(record))))


def test_a_graph_is_no_model_to_the_commands(tmp_path, capsys):
    assert (
        main(["embed", "edges.csv", "--model", str(FILES[0]), "-o", str(tmp_path / "z.csv")]) == 1
    )
    assert "holds a Graph" in capsys.readouterr().err
