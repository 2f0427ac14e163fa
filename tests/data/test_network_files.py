"""GraphML, GEXF and GML as drawing programs write them."""

import pytest

from gcn_core.errors import InputError
from gcn_lab.importing import File, load


def gexf(namespace="http://gexf.net/1.3", declared="", values="", edges='<edge source="a" target="b"/>', key="for"):
    nodes = "".join(
        f'<node id="{node}" label="Node {node}"><attvalues><attvalue {key}="0" value="{group}"/>{values}</attvalues>'
        f'<viz:color r="{group}" g="0" b="0"/><viz:position x="{group}" y="1"/></node>'
        for node, group in zip("abcd", (1, 1, 2, 2), strict=True)
    )
    text = f"""<gexf xmlns="{namespace}" xmlns:viz="{namespace}/viz"><graph defaultedgetype="undirected">
    <attributes class="node"><attribute id="0" title="Modularity Class" type="integer"/>{declared}</attributes>
    <nodes>{nodes}</nodes><edges>{edges}</edges></graph></gexf>"""
    return File("g.gexf", text.encode())


def graphml(body, keys=""):
    keys += '<key id="k" for="node" attr.name="class" attr.type="string"><default>x</default></key>'
    return File("g.graphml", f'<graphml xmlns="http://graphml.graphdrawing.org/xmlns">{keys}{body}</graphml>'.encode())


@pytest.mark.parametrize(
    "namespace",
    [
        "http://www.gephi.org/gexf",
        "http://www.gephi.org/gexf/1.1draft",
        "http://www.gexf.net/1.1draft",
        "http://www.gexf.net/1.2draft",
        "http://www.gexf.net/1.3",
        "http://gexf.net/1.3",
    ],
)
@pytest.mark.parametrize("key", ["for", "id"])
def test_gexf_under_any_namespace_gives_its_classes_and_not_its_drawing(namespace, key):
    graph = load(gexf(namespace, key=key))
    assert (graph.node_ids, graph.labels.tolist(), graph.num_edges) == (tuple("abcd"), [0, 0, 1, 1], 1)
    assert not any("viz" in name or name in "rgxy" for name in graph.feature_names)
    assert "for drawing" in " ".join(graph.notes)


def test_directed_and_undirected_edges_may_be_mixed():
    edges = '<edge source="a" target="b" type="directed" weight="2"/><edge source="c" target="b" type="undirected"/>'
    assert load(gexf(edges=edges)).adjacency[1].toarray().tolist() == [[2, 0, 1, 0]]
    body = """<graph edgedefault="undirected"><node id="a"/><node id="b"/><node id="c"/>
    <edge source="a" target="b" directed="true"/><edge source="b" target="c"/></graph>"""
    assert load(graphml(body)).num_edges == 2


def test_defaults_and_lists_of_numbers_are_read():
    declared = '<attribute id="1" title="rank" type="float"><default>2.5</default></attribute>'
    declared += '<attribute id="2" title="v" type="listfloat"/>'
    graph = load(gexf(declared=declared, values='<attvalue for="2" value="[0.5, -1.0]"/>'))
    values = dict(zip(graph.feature_names, graph.features.toarray()[0].tolist(), strict=True))
    assert values.items() >= {"rank": 2.5, "v 0": 0.5, "v 1": -1}.items()
    keys = '<key id="w" for="all" attr.name="weight" attr.type="double"><default>3</default></key>'
    body = """<graph><node id="a"/><node id="b"><data key="k">y</data></node><node id="c"/>
    <edge source="a" target="b"/><edge source="b" target="c"><data key="w">1e-05</data></edge></graph>"""
    graph = load(graphml(body, keys))
    assert graph.labels.tolist() == [0, 1, 0] and graph.adjacency[1].data.tolist() == [3, pytest.approx(1e-5)]


def test_nested_graphml_from_yed_is_flattened_without_its_drawing():
    keys = '<key id="d" for="node" yfiles.type="nodegraphics"/>'
    shape = '<data key="d"><y:ShapeNode><y:Geometry x="1" y="2"/><y:Fill color="#FF0000"/></y:ShapeNode></data>'
    body = f"""<graph><node id="g">{shape}<graph><node id="g::a"><data key="k">y</data>{shape}</node><node id="g::b"/>
    <edge source="g::a" target="g::b"/></graph></node><node id="c"/><edge source="c" target="g::a"/></graph>"""
    graph = load(graphml(body, keys))
    assert (set(graph.node_ids), graph.num_edges) == ({"g", "g::a", "g::b", "c"}, 2)
    assert graph.feature_names == graph.node_ids and graph.labels.sum() == graph.labels[graph.row("g::a")] == 1


def test_gml_drawings_are_no_features():
    nodes = "".join(f'node [ id {n} kind "{"ab"[n // 2]}" graphics [ x {n}.5 fill "#FF0000" ] ] ' for n in range(4))
    graph = load(File("g.gml", f"# by yEd\ngraph [ {nodes} edge [ source 0 target 1 value 2.5E+1 ] ]".encode()))
    assert graph.feature_names == graph.node_ids and graph.adjacency.max() == 25 and "graphics" in " ".join(graph.notes)


def test_a_dynamic_attribute_is_refused_by_name_and_can_be_left_out():
    values = '<attvalue for="1" value="1" start="2000" end="2001"/><attvalue for="1" value="2" start="2001"/>'
    file = gexf(declared='<attribute id="1" title="price" type="float"/>', values=values)
    with pytest.raises(InputError, match=r'"price" .*dynamic attributes are not supported'):
        load(file)
    assert not any("price" in name for name in load(file, ignore_columns="price").feature_names)


@pytest.mark.parametrize(
    ("file", "message"),
    [
        (graphml('<graph><node id="a"/><hyperedge><endpoint node="a"/></hyperedge></graph>'), "hyperedges"),
        (graphml('<graph><node id="a"/></graph><graph><node id="b"/></graph>'), "more than one graph"),
        (graphml("<graph>\n\n<node id=a/></graph>"), "GraphML: it is damaged or cut short at line 3"),
        (File("g.gml", b"graph [\n node [ id ] ]"), "line 2 should hold a key and its value"),
        (File("g.json", b'{"nodes": [\n{"id": }]}'), "JSON: it is damaged or cut short at line 2"),
    ],
)
def test_what_is_not_supported_or_is_damaged_is_named(file, message):
    with pytest.raises(InputError, match=message):
        load(file)
