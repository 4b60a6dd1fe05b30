import copy
import pickle
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from skgcl import GCL, GRACE, Graph
from skgcl._estimators import Facts, request_of, resolve
from skgcl._features import EdgeWeighting, FeatureInput, InputEncoding, MatrixEncoding
from skgcl._samples import as_samples
from skgcl.base import Recipe
from skgcl.data import GraphBatch, GraphLoader
from skgcl.objectives import InfoNCELoss
from tests.helpers import communities, quick, small_graphs


class OneDevice(TorchDispatchMode):
    """Fails as a GPU would on an operation whose tensors lie on different devices."""

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor)]
        assert len({tensor.device for tensor in tensors if tensor.ndim}) <= 1, function
        return function(*args, **(kwargs or {}))


def build(method, on_collection, **params):
    model, has_edge_attr = quick(method, **params), "encoder" in params
    members = input_graphs(on_collection, sparse=False)
    samples = as_samples(members if on_collection else members[0], None)
    settings = resolve(
        request_of(model, "cpu"), replace(Facts.of(samples), has_edge_attr=has_edge_attr)
    )
    nodes, edges = (MatrixEncoding(width, None, None, None) for width in (4, 2))
    encoding = InputEncoding(
        EdgeWeighting(), (FeatureInput(nodes, 1.0),), edges if has_edge_attr else None
    )
    return model.build(Recipe(**vars(settings), samples=samples, encoding=encoding))


def input_graphs(on_collection, sparse):
    members = small_graphs()[0] if on_collection else [communities(n_features=4)]
    storage = sp.csr_array if sparse else np.asarray
    return [Graph(data.edge_index, storage(data.x.numpy())) for data in members]


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("on_collection", [False, True])
@pytest.mark.parametrize(
    "augmentation",
    [
        "auto",
        pytest.param("PPR+ER+ND+FM+NS", marks=pytest.mark.engine),
        pytest.param("MDK+EA+EF+FD+RWS(walk_length=2)", marks=pytest.mark.engine),
    ],
)
def test_a_step_stays_on_its_device_and_reads_nothing(method, on_collection, sparse, augmentation):
    # Meta tensors have no values, so any read on the host fails, as does any stray CPU tensor.
    if method.__name__ == "MVGRL":
        augmentation = augmentation.removeprefix("PPR+").removeprefix("MDK+")
    built = build(method, on_collection, augmentation=augmentation)
    built.model.to("meta")
    graphs = GraphBatch.from_graphs(input_graphs(on_collection, sparse), device="meta")
    with OneDevice():
        batch = next(iter(GraphLoader(graphs, 8)))
        loss = built.model(*(augmentor(batch) for augmentor in built.augmentors))
        loss.backward()
        built.model.after_step(0.5)
    assert all(weight.grad.is_meta for weight in built.model.encoder.parameters())


@pytest.mark.engine
def test_no_tensor_is_made_on_the_default_device(method, samples):
    X, _ = samples
    params = {"batch_size": 8} if isinstance(X, list) else {}
    expected = quick(method, **params).fit_transform(copy.deepcopy(X))
    with torch.device("meta"):
        assert_array_equal(quick(method, **params).fit_transform(X), expected)


def test_losses_are_read_in_blocks(graph):
    reads = Counter()

    class Reads(TorchFunctionMode):
        def __torch_function__(self, function, types, args=(), kwargs=None):
            if function.__name__ in ("item", "tolist", "__bool__", "__float__", "__int__"):
                reads[function.__name__] += 1
            return function(*args, **(kwargs or {}))

    with Reads():
        quick(GRACE, max_epochs=64).fit(graph)
    assert reads == {"tolist": 2}


def test_a_model_from_an_absent_gpu_opens_on_the_cpu(graph, labels):
    pipe = make_pipeline(quick(GRACE), LogisticRegression()).fit(graph.nodes, labels)
    expected = pipe.predict_proba(graph.nodes)
    pipe[0].device = pipe[0].device_ = "cuda:99"
    loaded = pickle.loads(pickle.dumps(pipe))
    assert loaded[0].device_ == "cpu"
    assert_array_equal(loaded.predict_proba(graph.nodes), expected)


@pytest.mark.cuda
@pytest.mark.parametrize("tau", [0.01, 0.5])
def test_cuda_infonce_equals_the_cpu_s(tau):
    views, results = torch.randn(2, 5000, 16), []
    for device in ("cpu", "cuda"):
        leaf = views.to(device, copy=True).requires_grad_()
        loss = InfoNCELoss(tau, intra_view=True)(*leaf)
        results.append((loss.cpu(), torch.autograd.grad(loss, leaf)[0].cpu()))
    torch.testing.assert_close(*results, rtol=1e-3, atol=1e-5)


@pytest.mark.cuda
def test_cuda_step_equals_the_cpu_s(method):
    # A collection without augmentation draws no random numbers, which differ between devices.
    if method.__name__ == "GraphMAE":
        pytest.skip("it draws its masks")
    built, results = build(method, True, augmentation=None), []
    for device in ("cpu", "cuda"):
        model = copy.deepcopy(built.model).to(device)
        batch = GraphBatch.from_graphs(input_graphs(True, sparse=True), device=device)
        loss = model(*(augmentor(batch) for augmentor in built.augmentors))
        gradients = torch.autograd.grad(loss, list(model.encoder.parameters()))
        results.append([tensor.cpu() for tensor in (loss, *gradients)])
    torch.testing.assert_close(*results, rtol=1e-2, atol=1e-3)


@pytest.mark.cuda
def test_cuda_fit_embeds_as_the_cpu_does_and_pickles_without_the_gpu(method, samples, monkeypatch):
    X, _ = samples
    state = torch.cuda.get_rng_state()
    model = quick(method, device="cuda").fit(X)
    assert torch.equal(torch.cuda.get_rng_state(), state)
    assert next(model.encoder_.parameters()).is_cuda
    expected, stored = model.transform(X), pickle.dumps(model)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    loaded = pickle.loads(stored)
    assert loaded.device_ == "cpu"
    assert_allclose(loaded.transform(X), expected, atol=1e-2)


@pytest.mark.parametrize(
    "params",
    [
        {"encoder": "gine", "augmentation": "EA+EAM+EAD", "mining": "mixing"},
        {"encoder": "gat", "augmentation": "ER(0.2, 'pagerank')", "mining": "hardness"},
        {
            "encoder": "sage",
            "augmentation": "FM(0.2, 'eigenvector')",
            "objective": "triplet",
            "mining": "ring",
        },
        {"encoder": "mlp", "objective": "jsd", "mining": "debiased", "mode": "global-local"},
    ],
)
@pytest.mark.parametrize("device", ["meta", pytest.param("cuda", marks=pytest.mark.cuda)])
def test_the_other_parts_stay_on_their_device(params, device):
    members = [
        Graph(graph.edge_index, graph.features, edge_attr=np.ones((graph.n_edges, 2)))
        for graph in input_graphs(on_collection=True, sparse=True)
    ]
    built = build(GCL, True, **params)
    built.model.to(device)
    graphs = GraphBatch.from_graphs(members, device=device)
    with OneDevice():
        batch = next(iter(GraphLoader(graphs, 8)))
        built.model(*(augmentor(batch) for augmentor in built.augmentors)).backward()
    assert {weight.grad.device.type for weight in built.model.parameters()} == {device}
