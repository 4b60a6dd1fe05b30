import pytest
import torch
from hypothesis import given, strategies as st
from torch import nn
from torch.testing import assert_close
from torch_geometric.nn import GATConv, GCNConv, GINConv, GINEConv, SAGEConv
from torch_geometric.utils import scatter

from skgcl.augment import EdgeRemoving, FeatureMasking, NodeDropping, NodeShuffling
from skgcl.data import GraphBatch
from skgcl.nn import GAT, GCN, GIN, GINE, MLP, GraphSAGE, MLPHead
from skgcl.nn._layers import PReLU
from skgcl.nn._readout import Readout
from tests.helpers import assert_same_value_and_gradient, collections, dense_adjacency, graphs

any_graph = graphs() | graphs(sparse=True)


def augmented(graph):
    batch = GraphBatch.from_graphs(graph, dtype=torch.float64)
    return NodeShuffling()(FeatureMasking(0.3)(EdgeRemoving(0.3)(batch)))


def gradients(outputs, parameters):
    return torch.autograd.grad(outputs.sin().sum(), parameters)


@given(any_graph)
def test_gcn_equals_pyg_in_value_and_gradient(graph):
    view = augmented(graph)
    ours = GCN(3, 4, hidden_dim=5, activation="tanh").double()
    present = view.edge_weight > 0
    expected, our_parameters, their_parameters = view.features, [], []
    for layer in ours.convolutions:
        nn.init.normal_(layer.bias)
        theirs = GCNConv(*layer.linear.weight.shape).double()
        theirs.load_state_dict({"lin.weight": layer.linear.weight.T, "bias": layer.bias})
        expected = theirs(expected, view.edge_index[:, present], view.edge_weight[present]).tanh()
        our_parameters += [layer.linear.weight, layer.bias]
        their_parameters += [theirs.lin.weight, theirs.bias]
    assert_close(ours(view), expected)
    expected_gradients = [gradient.t() for gradient in gradients(expected, their_parameters)]
    assert_close(list(gradients(ours(view), our_parameters)), expected_gradients)


@given(any_graph)
def test_gin_equals_pyg_in_value_and_gradient(graph):
    view = augmented(graph)
    view = view.with_edge_weight(view.edge_weight.sign())  # PyG's layer takes no weights.
    ours = GIN(3, 4, n_layers=1, activation="tanh", linear_output=True).double()
    (layer,) = ours.convolutions
    theirs = GINConv(nn.Sequential(nn.Linear(3, 4), nn.Tanh(), layer.output)).double()
    nn.init.normal_(layer.bias)
    theirs.nn[0].load_state_dict({"weight": layer.linear.weight.T, "bias": layer.bias})
    expected = theirs(view.features, view.edge_index[:, view.edge_weight > 0])
    assert_close(ours(view), expected)
    (gradient,) = gradients(ours(view), [layer.linear.weight])
    assert_close(gradient.T, gradients(expected, [theirs.nn[0].weight])[0])


def unweighted(graph):
    """Return a view for layers of PyG that take no weights, and its remaining edges' mask."""
    view = augmented(graph)
    return view.with_edge_weight(view.edge_weight.sign()), view.edge_weight > 0


def assert_same_layer(ours, theirs, our_weight, their_weight):
    assert_close(ours, theirs)
    assert_close(gradients(ours, [our_weight])[0].T, gradients(theirs, [their_weight])[0])


@given(any_graph.filter(lambda graph: graph.n_edges))
def test_gine_equals_pyg_in_value_and_gradient(graph):
    view, present = unweighted(graph)
    ours = GINE(3, 4, edge_dim=2, n_layers=1, activation="tanh", linear_output=True).double()
    (layer,) = ours.convolutions
    theirs = GINEConv(
        nn.Sequential(nn.Linear(4, 4), nn.Tanh(), nn.Linear(4, 4)), edge_dim=2
    ).double()
    theirs.nn[0].load_state_dict({"weight": layer.linear.weight.T, "bias": layer.bias})
    theirs.nn[2].load_state_dict(layer.output.state_dict())
    theirs.lin.load_state_dict({"weight": layer.edge_linear.weight.T, "bias": torch.zeros(4)})
    nodes = view.features @ ours.input.weight
    expected = theirs(nodes, view.edge_index[:, present], view.edge_attr[present])
    assert_same_layer(ours(view), expected, layer.edge_linear.weight, theirs.lin.weight)


@given(any_graph)
def test_sage_equals_pyg_in_value_and_gradient(graph):
    view, present = unweighted(graph)
    ours, theirs = GraphSAGE(3, 4, n_layers=1, linear_output=True).double(), SAGEConv(3, 4).double()
    (layer,) = ours.convolutions
    theirs.lin_l.load_state_dict({"weight": layer.linear.weight.T, "bias": layer.bias})
    theirs.lin_r.load_state_dict({"weight": layer.own_linear.weight.T})
    expected = theirs(view.features, view.edge_index[:, present])
    assert_same_layer(ours(view), expected, layer.linear.weight, theirs.lin_l.weight)


@given(any_graph)
def test_gat_equals_pyg_in_value_and_gradient(graph):
    view, present = unweighted(graph)
    ours, theirs = GAT(3, 8, n_layers=1, linear_output=True).double(), GATConv(3, 2, 4).double()
    (layer,) = ours.convolutions
    source, target = layer.attention[:, None]
    theirs.load_state_dict(
        {
            "lin.weight": layer.linear.weight.T,
            "bias": layer.bias,
            "att_src": source,
            "att_dst": target,
        }
    )
    expected = theirs(view.features, view.edge_index[:, present])
    assert_same_layer(ours(view), expected, layer.linear.weight, theirs.lin.weight)


@pytest.mark.parametrize("cls", [GCN, GIN, GINE, GraphSAGE, GAT, MLP])
def test_every_encoder_but_the_mlp_reads_weights(graph, cls):
    encoder = cls(12, 8, **({"edge_dim": 1} if cls is GINE else {}))
    batch = GraphBatch.from_graphs(graph)
    weighted = batch.with_edge_weight(1 + torch.rand_like(batch.edge_weight))
    assert torch.allclose(encoder(batch), encoder(weighted)) == (cls is MLP)


@given(graphs())
def test_gin_weighs_its_sum(graph):
    view = augmented(graph)
    summed = view._edges.plus_identity @ view.features
    assert_close(summed, view.features + dense_adjacency(view) @ view.features)


def test_gradients_reach_learnt_edge_weights(graph):
    batch = GraphBatch.from_graphs(graph, dtype=torch.float64)
    encoder = GCN(12, 2, activation="tanh").double()
    weights = batch.edge_weight.clone().requires_grad_()
    assert torch.autograd.gradcheck(
        lambda weights: encoder(batch.with_edge_weight(weights)), weights, fast_mode=True
    )


@given(collections(), st.sampled_from(["sum", "mean", "max"]), st.booleans())
def test_readout_leaves_dropped_nodes_out(graphs, reduce, alone):
    view = NodeDropping(0.5)(GraphBatch.from_graphs(graphs[0] if alone else graphs))
    kept = view.node_mask
    assert_same_value_and_gradient(
        lambda nodes: Readout(reduce)(nodes, view).sin().sum(),
        lambda nodes: scatter(nodes[kept], view.graph_index[kept], reduce=reduce).sin().sum(),
        [torch.randn(view.n_nodes, 4)],
    )


def test_prelu_equals_torch():
    assert_same_value_and_gradient(
        lambda x, slope: torch.func.functional_call(PReLU(), {"weight": slope}, x).sin().sum(),
        lambda x, slope: torch.prelu(x, slope).sin().sum(),
        [torch.randn(7, 5).round(), torch.tensor([-0.3])],
    )


@pytest.mark.parametrize("concatenate", [False, True])
@pytest.mark.parametrize(("width", "hidden_dim"), [(1, None), (100, None), (7, 16), (48, 16)])
def test_output_width_is_exact(graph, width, hidden_dim, concatenate):
    encoder = GIN(12, width, hidden_dim=hidden_dim, n_layers=3, concatenate=concatenate)
    assert encoder(GraphBatch.from_graphs(graph)).shape == (60, width)


def test_bad_settings_and_inputs_are_named(graph):
    with pytest.raises(ValueError, match=r"activation must be one of .* got 'step'"):
        MLPHead(4, activation="step")
    with pytest.raises(ValueError, match=r"12 features.*in_dim=5"):
        GCN(5, 4)(GraphBatch.from_graphs(graph))
    with pytest.raises(TypeError, match="from_graphs"):
        GCN(12, 4)(graph)
