"""Files as graph editors and other libraries write them."""

import json

import networkx as nx
import pandas as pd
import pytest

from skgcl import FeaturePropagation, Graph
from skgcl._cli import main
from tests.io.test_join import weights_of

YED = 'xmlns="http://graphml.graphdrawing.org/xmlns" xmlns:y="http://www.yworks.com/xml/graphml"'
PORTS = ["Cork", "Gdynia", "Brest"]


@pytest.fixture
def read(tmp_path):
    def from_text(text, **options):
        (path := tmp_path / "graph").write_text(text if isinstance(text, str) else json.dumps(text))
        return Graph.read(path, **options)

    return from_text


def gexf(nodes, edges, graph="", head="", space="http://gexf.net/1.3"):
    body = f"<graph {graph}>{head}<nodes>{nodes}</nodes><edges>{edges}</edges></graph>"
    return f'<gexf xmlns="{space}" xmlns:viz="{space}/viz">{body}</gexf>'


def graphml(keys, body, default="undirected"):
    return f'<graphml {YED}>{keys}<graph edgedefault="{default}">{body}</graph></graphml>'


def edge(source, target, attributes="", inner=""):
    return f'<edge source="{source}" target="{target}" {attributes}>{inner}</edge>'


def keys(**types):
    return "".join(
        f'<key id="{name}" for="node" attr.name="{name}" attr.type="{kind}"/>'
        for name, kind in types.items()
    )


def node(name, **values):
    data = "".join(f'<data key="{key}">{value}</data>' for key, value in values.items())
    return f'<node id="{name}">{data}</node>'


def both_ways(weights):
    return weights | {pair[::-1]: weight for pair, weight in weights.items()}


ABC = '<node id="a"/><node id="b"/><node id="c"/>'
CHAIN = edge("a", "b") + edge("b", "c")
MIXED = {("a", "b"): 1, ("b", "c"): 1, ("c", "b"): 1}


@pytest.mark.parametrize(
    "space",
    [
        "http://www.gephi.org/gexf",
        "http://www.gexf.net/1.1draft",
        "http://gexf.net/1.2",
        "http://www.gexf.net/1.3",
        "https://gexf.net/1.3",
    ],
)
def test_gexf_of_any_version_has_a_drawing_only_on_request(space, read):
    nodes = "".join(
        f'<node id="{name}"><viz:color hex="#f00"/><viz:position x="{x}" y="2"/></node>'
        for x, name in enumerate("abc")
    )
    with pytest.warns(UserWarning, match=r"Left out .*'viz\.position\.x' \(nested\)"):
        graph = read(text := gexf(nodes, CHAIN, space=space))
    assert (graph.n_edges, graph.n_features, graph.labels) == (4, 0, None)
    assert read(text, features="viz.position.x").features.iloc[:, 0].tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    "text",
    [
        gexf(ABC, edge("a", "b", 'type="directed"') + edge("b", "c")),
        gexf(ABC, edge("a", "b") + edge("c", "b", 'type="mutual"'), 'defaultedgetype="directed"'),
        graphml("", ABC + edge("a", "b", 'directed="true"') + edge("b", "c")),
        graphml("", ABC + edge("a", "b") + edge("c", "b", 'directed="false"'), "directed"),
        graphml(
            "",
            f'<node id="a"><graph edgedefault="undirected"><node id="b"/><node id="c"/>'
            f"{edge('b', 'c')}</graph></node>{edge('a', 'b')}",
            "directed",
        ),
        'graph [ node [ id 1 label "a" ] node [ id 2 label "b" ] node [ id 3 label "c" ] '
        "edge [ source 1 target 2 directed 1 ] edge [ source 3 target 2 directed 0 ] ]",
    ],
)
def test_an_undirected_edge_among_directed_ones_runs_both_ways(text, read):
    assert weights_of(read(text)) == MIXED
    assert weights_of(read(text, directed=False)) == both_ways(MIXED)


def test_parallel_edges_add_up_whatever_their_ids_and_order(read):
    twice = edge("b", "a", 'id="e"') + edge("a", "b", 'id="e"')
    for text in (gexf(ABC, twice), graphml("", ABC + twice)):
        assert weights_of(read(text)) == both_ways({("a", "b"): 2})
    assert weights_of(read(gexf(ABC, edge("c", "a")), directed=True)) == {("c", "a"): 1}


@pytest.mark.parametrize(
    ("graph", "first", "second", "times"),
    [
        ("", 'start="3.5" end="9"', '<spells><spell start="6"/><spell end="9" start="4"/></spells>',
         [3.5, 4, 6]),
        ('timeformat="dateTime"', 'start="1970-01-01T01:00:05+01:00"',
         '<spells><spell timestamp="1970-01-01T00:01:00Z"/></spells>', [5, 60]),
        ('timeformat="date"', 'timestamps="&lt;[1970-01-02, 1970-01-03]&gt;"',
         '<slices><slice start="1970-01-04"/></slices>', [86400, 172800, 259200]),
        ("", 'intervals="&lt;[1, 2]; [5, Infinity]&gt;"', '<spells><spell start="7"/></spells>',
         [1, 5, 7]),
    ],
)  # fmt: skip
def test_an_edge_of_a_dynamic_graph_is_an_event_at_each_of_its_times(
    graph, first, second, times, read
):
    text = gexf(ABC, edge("a", "b", first) + edge("b", "c", "", second), f'mode="dynamic" {graph}')
    events = read(text, time="start", edge_attr=None)._record.events
    assert events.times.tolist() == times


def test_gexf_s_attributes_of_every_type_and_time(read):
    kinds = {"Label": "boolean", "berths": "short", "tags": "liststring", "depth": "float"}
    head = "".join(f'<attribute id="{n}" title="{n}" type="{t}"/>' for n, t in kinds.items())
    rows = [
        [("Label", "TRUE", 0), ("berths", 4, 0), ("depth", 9.5, 10), ("depth", 7, 9)],
        [("Label", "false", 0), ("berths", "", 0), ("tags", "[x, y]", 0), ("depth", 3, 0)],
    ]
    nodes = "".join(
        f'<node id="{name}" label="{port}"><attvalues>'
        + "".join(f'<attvalue for="{k}" value="{v}" start="{t}"/>' for k, v, t in row)
        + "</attvalues></node>"
        for name, port, row in zip("ab", PORTS, rows, strict=False)
    )
    head = f'<attributes class="node" mode="dynamic">{head}</attributes>'
    text = gexf(nodes, edge("a", "b", 'kind="ferry"'), 'mode="dynamic"', head)
    with pytest.warns(UserWarning, match=r"\['depth'\] change over time"):
        graph = read(text, node_id="caption", edge_type="kind")
    assert graph.labels.to_dict() == {"Cork": True, "Gdynia": False}
    assert graph.features[["berths", "depth"]].fillna(-1).to_numpy().tolist() == [[4, 9.5], [-1, 3]]
    assert graph.edge_types == [("node", "ferry", "node")]


def test_gexf_s_nested_nodes_and_edges(read):
    inner = f'<node id="b"><nodes><node id="c"/></nodes><edges>{edge("b", "c")}</edges></node>'
    text = gexf(f'<node id="a"><nodes>{inner}</nodes></node>', edge("a", "c"))
    assert weights_of(read(text)) == both_ways({("a", "c"): 1, ("b", "c"): 1})
    assert read(text, label="pid").labels.dropna().to_dict() == {"b": "a", "c": "b"}


def sketch():
    def drawn(name, x, tag="ShapeNode"):
        shape = f'<y:Geometry x="{x}.0" y="-{x}.5"/><y:NodeLabel>{name}</y:NodeLabel>'
        return f"<y:{tag}>{shape}</y:{tag}>"

    folder = f"<y:Realizers>{drawn('Atlantic', 9, 'GroupNode')}</y:Realizers>"
    return graphml(
        '<key id="g" for="node" yfiles.type="nodegraphics"/>'
        '<key id="u" for="node" attr.name="cranes" attr.type="int"><default/></key>',
        node("n0", g=drawn("Gdynia", 1), u=8)
        + '<node id="n1" yfiles.foldertype="folder"><port name="west"/><data key="g">'
        f"<y:ProxyAutoBoundsNode>{folder}</y:ProxyAutoBoundsNode></data>"
        f'<graph id="n1:">{node("n1::n0", g=drawn("Cork", 2), u=3)}'
        f"{node('n1::n1', g=drawn('Brest', 3), u='')}{edge('n1::n0', 'n1::n1')}</graph></node>"
        + edge("n0", "n1::n0"),
        "directed",
    )


def test_yed_s_groups_and_drawing(read):
    with pytest.warns(UserWarning, match=r"'x' \(a drawing's\), 'y'"):
        graph = read(sketch(), node_id="label")
    assert weights_of(graph) == {("Gdynia", "Cork"): 1, ("Cork", "Brest"): 1}
    assert graph.node_ids.tolist() == ["Gdynia", "Atlantic", "Cork", "Brest"]
    assert (graph.feature_names, graph.labels) == (["cranes"], None)
    assert read(sketch(), features=["x"]).features["x"].tolist() == [1, 9, 2, 3]


@pytest.mark.filterwarnings("ignore:Left out")
def test_a_model_that_was_fitted_on_a_drawing_still_finds_it(read, tmp_path):
    fitted = read(sketch(), features=["x", "cranes"], categorical="x")
    model = FeaturePropagation().fit(fitted)
    model.save(tmp_path / "model")
    assert (model.transform(read(sketch())) == (rows := model.transform(fitted))).all()
    files = [str(tmp_path / name) for name in ("graph", "model", "out.parquet")]
    assert main(["embed", files[0], "--model", files[1], "-o", files[2]]) == 0
    assert (pd.read_parquet(files[2]).iloc[:, 1:].to_numpy() == rows).all()


def test_graphml_s_keys_without_a_type_or_a_name(read):
    head = (
        '<key id="tons" for="node"/><key id="z" for="node" attr.name="zip"/>'
        '<key id="weight" for="edge"/><key id="h" attr.name="height" attr.type="double">'
        "<default>2</default></key>"
    )
    nodes = node("a", tons=" 1.250 ", z="0150", h="0x1.8p+1") + node("b", tons="", z=1200)
    body = nodes + node("c", tons=7) + edge("a", "b", "", '<data key="weight">0.5</data>')
    text = graphml(head, body + edge("b", "c")).replace(YED, "")
    graph = read(text)
    assert graph.features["tons"].fillna(-1).tolist() == [1.25, -1, 7]
    assert graph.features["zip"].tolist()[:2] == ["0150", "1200"]
    assert graph.features["height"].tolist() == [3, 2, 2]
    assert weights_of(graph) == both_ways({("a", "b"): 0.5, ("b", "c"): 1})
    assert read(text, categorical="tons").features["tons"].tolist()[2] == "7"


def with_attributes(**types):
    values = [dict.fromkeys(types, 10 * n + 1) for n in range(3)]
    nodes = "".join(
        node(name, **own, tons=n) for n, (name, own) in enumerate(zip("abc", values, strict=True))
    )
    return graphml(keys(**types, tons="int"), nodes + CHAIN)


def as_json(links=None, wrap=lambda row: row, **names):
    nodes = [
        wrap({"id": name, "tons": n} | {key: value(n) for key, value in names.items()})
        for n, name in enumerate("abc")
    ]
    return {"nodes": nodes, "links": links or [{"source": s, "target": t} for s, t in ("ab", "bc")]}


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (with_attributes(x="float", y="float", size="float", r="int", g="int", b="int"), "size"),
        (with_attributes(x="float", y="float", size="float"), "x"),
        (with_attributes(id="double"), "id"),
        (with_attributes(SUID="long", selected="int", shared_name="string"), "SUID"),
        (as_json(x=float, y=float), "y"),
        (as_json(x=float, y=float, vx=float, vy=float, index=int) | {"multigraph": False}, "vx"),
        (as_json(style=lambda n: {"width": n}), "style.width"),
        (
            "graph [ "
            + "".join(f"node [ id {n} tons {n * n} graphics [ x {n}.5 ] ] " for n in range(3))
            + "edge [ source 0 target 1 ] ]",
            "graphics.x",
        ),
    ],
)
def test_a_drawing_and_a_program_s_ids_are_features_only_on_request(text, name, read):
    with pytest.warns(UserWarning, match=f"Left out .*'{name}'.*features="):
        assert read(text).feature_names == ["tons"]
    assert read(text, features=[name, "tons"]).feature_names == [name, "tons"]


@pytest.mark.filterwarnings("ignore:Column 'y'")
@pytest.mark.parametrize("as_text", [nx.generate_graphml, nx.generate_gml, nx.generate_gexf])
def test_an_author_s_x_and_y_are_features(as_text, read):
    graph = nx.path_graph(3)
    nx.set_node_attributes(graph, {n: {"x": n / 2, "y": 50.0 + n} for n in graph})
    assert read("\n".join(as_text(graph))).feature_names == ["x", "y"]
    assert read(nx.node_link_data(graph, edges="links")).feature_names == ["x", "y"]


def test_cytoscape_s_json(read):
    nodes = [
        {"data": {"id": f"6{n}", "SUID": 90 + n, "name": port, "shared_name": port, "tons": n}
         | {"selected": not n}, "position": {"x": n, "y": 0}}
        for n, port in enumerate(PORTS)
    ]  # fmt: skip
    edges = [
        {"data": {"id": f"7{n}", "SUID": 80 + n, "source": f"6{n}", "target": "62", "days": n}}
        for n in range(2)
    ]
    parts = {"nodes": nodes, "edges": edges}
    for document in ({"elements": parts}, {"elements": nodes + edges}, nodes + edges, parts):
        with pytest.warns(UserWarning, match=r"Left out .*'SUID' \(a program's own\)"):
            graph = read(document, node_id="name")
        assert weights_of(graph) == both_ways({("Cork", "Brest"): 1, ("Gdynia", "Brest"): 1})
        assert (graph.feature_names, list(graph.edge_attr)) == (["tons"], ["days"])
    assert read(nx.cytoscape_data(nx.star_graph(25))).n_features == 0


@pytest.mark.parametrize(
    ("nodes", "ends", "ids"),
    [
        ([{"id": 7}, {"id": 5}, {"id": 6}], [(0, 1), (1, 2)], [7, 5, 6]),
        ([{"id": 2}, {"id": 0}, {"id": 1}], [(2, 0), (0, 1)], [2, 0, 1]),
        ([{"id": "2"}, {"id": "0"}, {"id": "1"}], [(2, 0), (0, 1)], ["2", "0", "1"]),
        ([{"key": name} for name in "abc"], ["ab", "bc"], [*"abc"]),
        ([*"abc"], [(0, 1), (1, 2)], [*"abc"]),
        ([{}, {}, {}], [(0, 1), (1, 2)], [0, 1, 2]),
        ({name: {} for name in "abc"}, ["ab", "bc"], [*"abc"]),
        (
            [{"id": n} for n in "abc"],
            [[{"id": n, "x": 1} for n in e] for e in ("ab", "bc")],
            [*"abc"],
        ),
    ],
)
def test_json_s_links_refer_to_ids_or_else_to_positions(nodes, ends, ids, read):
    graph = read({"nodes": nodes, "links": [{"source": s, "target": t} for s, t in ends]})
    assert graph.node_ids.tolist() == ids
    assert graph.adjacency.toarray().tolist() == [[0, 1, 0], [1, 0, 1], [0, 1, 0]]


def test_links_that_count_from_0_beside_ids_from_1_are_positions_with_a_warning(read):
    links = [{"source": 0, "target": 1}, {"source": 1, "target": 2}]
    with pytest.warns(UserWarning, match="taken for positions"):
        graph = read({"nodes": [{"id": each} for each in (1, 2, 3)], "links": links})
    assert graph.node_ids.tolist() == [1, 2, 3]
    assert graph.adjacency.toarray().tolist() == [[0, 1, 0], [1, 0, 1], [0, 1, 0]]


def test_a_link_to_no_node_is_an_error(read):
    with pytest.raises(ValueError, match=r"The id 3 in column 'to'.* is not in column 'id'"):
        read({"nodes": [{"id": 1}, {"id": 2}], "edges": [{"from": 1, "to": 3}]})


@pytest.mark.parametrize("as_text", [nx.generate_graphml, nx.generate_gml, nx.generate_gexf, None])
def test_any_attribute_can_name_the_nodes(as_text, read):
    graph = nx.path_graph(3, nx.DiGraph)
    attributes = zip(graph, PORTS, [2, 0, 1], ["x", "y", "x"], strict=True)
    nx.set_node_attributes(
        graph, {n: {"port": p, "rank": r, "sea": s} for n, p, r, s in attributes}
    )
    text = "\n".join(as_text(graph)) if as_text else nx.node_link_data(graph, edges="links")
    named = read(text, node_id="Port")
    assert weights_of(named) == {("Cork", "Gdynia"): 1, ("Gdynia", "Brest"): 1}
    assert named.feature_names == ["rank", "sea"]
    assert weights_of(read(text, node_id="rank")) == {(2, 0): 1, (0, 1): 1}
    with pytest.warns(UserWarning, match="nodes= takes their place"):
        joined = read(
            text, nodes=pd.DataFrame({"port": PORTS[::-1], "n": [1, 2, 4]}), node_id="port"
        )
    assert weights_of(joined) == weights_of(named)
    with pytest.raises(ValueError, match=r"'x' in column 'sea'.* second time.*or pass node_id="):
        read(text, node_id="sea")
    with pytest.raises(ValueError, match="node_id='town' is not a column"):
        read(text, node_id="town")


@pytest.mark.parametrize("name", ["shelf.sdf", "one.MOL", "list.smi.gz"])
def test_a_file_of_molecules_is_called_one(name, tmp_path):
    (tmp_path / name).write_text("CCO ethanol\n")
    (tmp_path / "data").write_text("x\n  by\n\n  1  0  0  0  0  0  0  0  0  0999 V2000\nM  END\n")
    for path in (tmp_path / name, tmp_path / "data"):
        with pytest.raises(ValueError, match=r"is a file of molecules.*SmilesToGraph"):
            Graph.read(path)
