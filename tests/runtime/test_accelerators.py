"""What a GPU needs, checked on simulated ones."""

import os
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
import torch
from hypothesis import given, strategies as st
from torch.testing import assert_close
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from skgcl import BGRL, GCL, Graph
from skgcl._features import InputEncoding
from skgcl._graph import record_of
from skgcl._runtime import _device, _workers, is_available, resolve_device
from skgcl._samples import Placement, explaining_memory
from skgcl._tensors import SparseMatrix, _sparse, with_shuffled_twins
from skgcl._training._parallel import _backend_for
from skgcl.augment import EdgeAdding, EdgeRemoving, Identity, RWSampling
from skgcl.data import GraphBatch
from skgcl.exceptions import ParameterWarning
from skgcl.mining import Ring
from skgcl.nn import GAT, GCN, GIN, GINE, GraphSAGE
from skgcl.objectives import InfoNCELoss
from tests.helpers import quick

CUDA, CPU = torch.device("cuda", 0), torch.device("cpu")


@pytest.fixture
def gpus(monkeypatch):
    """Two working GPUs of 8 GB."""
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "current_device", lambda: 0)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    card = SimpleNamespace(total_memory=8e9)
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda device: card)
    monkeypatch.setattr(_device, "_try_out", lambda device: None)


def test_devices_resolve_against_the_gpus_present(gpus, monkeypatch):
    assert [str(resolve_device(name)) for name in ("auto", "cuda:1")] == ["cuda:0", "cuda:1"]
    with pytest.raises(ValueError, match="end at 'cuda:1'"):
        resolve_device("cuda:2")
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert resolve_device("mps").type == "mps"
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert resolve_device("auto") == CPU
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    for name in ("cuda", "mps"):
        with pytest.raises(ValueError, match=f"'{name}' is not available"):
            resolve_device(name)


def test_a_gpu_that_does_not_work_is_passed_over_or_refused(gpus, monkeypatch, graph):
    def fail(device):
        raise RuntimeError("CUDA error: no kernel image is available\nFor debugging consider")

    monkeypatch.setattr(_device, "_try_out", fail)
    with pytest.warns(ParameterWarning, match="no kernel image") as caught:
        assert quick(GCL, device="auto").fit(graph).device_ == "cpu"
    assert len(caught) == 1
    with pytest.raises(ValueError, match=r"no kernel image is available\. Use device='cpu'"):
        resolve_device("cuda")


@pytest.mark.parametrize("method", [GCL, BGRL], ids=["Adam", "AdamW"])
def test_a_fit_on_the_cpu_never_starts_cuda(method, gpus, monkeypatch, graph):
    def fail(*args):
        raise RuntimeError("CUDA error: all CUDA-capable devices are busy or unavailable")

    # What torch's optimisers ask, in its older and its newer versions.
    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_current_stream_capturing", fail)
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: CUDA)
    monkeypatch.setattr(torch.accelerator, "current_stream", fail)
    assert quick(method, device="cpu").fit(graph).n_iter_ == 3


def test_the_trial_of_a_device_runs():
    assert _device._fault_of(CPU) is None


@pytest.mark.parametrize("orders", [["0,1", "1,0"], ["0,1", "0,1"], ["4,7", "7,4", "4,7", "7,4"]])
def test_workers_spread_over_the_gpus_in_whatever_order_they_see_them(
    orders, tmp_path, monkeypatch
):
    monkeypatch.setattr(_workers.tempfile, "tempdir", str(tmp_path))
    seen = [tuple(order.split(",")) for order in orders]
    seats = [_workers.take_seat.__wrapped__(names) for names in seen]
    taken = [names[index] for names, (index, _) in zip(seen, seats, strict=True)]
    assert sorted(taken) == sorted(seen[0] * (len(seen) // 2))
    for _, lock in seats:
        lock.release()


@pytest.mark.parametrize(
    ("n_ranks", "has_nccl", "backend", "budget"),
    [(2, True, "nccl", 4e9), (4, True, "gloo", 2e9), (2, False, "gloo", 4e9)],
)
def test_ranks_that_share_a_gpu(n_ranks, has_nccl, backend, budget, gpus, monkeypatch):
    monkeypatch.setitem(os.environ, "LOCAL_WORLD_SIZE", str(n_ranks))
    monkeypatch.setattr(torch.distributed, "is_nccl_available", lambda: has_nccl)
    assert (_backend_for(CUDA), Placement.on(CUDA, "auto").budget) == (backend, budget)


@pytest.mark.parametrize("precision", ["tf32", "bfloat16"])
@pytest.mark.parametrize(("generation", "expected"), [((7, 5), False), ((8, 0), True)])
def test_coarse_arithmetic_needs_ampere(precision, generation, expected, monkeypatch):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: generation)
    assert is_available(precision, CUDA) == expected


@pytest.mark.parametrize(
    "wording",
    [
        "CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`",
        "CUDA error: out of memory",
        "DefaultCPUAllocator: not enough memory: you tried to allocate 8000000000 bytes.",
        "MPS backend out of memory",
    ],
)
def test_every_wording_of_too_little_memory_gets_advice(wording):
    with pytest.raises(MemoryError, match="Do less"), explaining_memory("Do less."):
        raise RuntimeError(wording)


@given(lengths=st.lists(st.sampled_from([0, 1, 3, 4, 5, 8, 30]), min_size=1, max_size=8))
def test_long_rows_are_split_and_give_the_same_product(lengths):
    rng, pointers = np.random.default_rng(0), np.cumsum([0, *lengths])
    entries = rng.random(pointers[-1]), rng.integers(6, size=pointers[-1]), pointers
    host = sp.csr_array(entries, (len(lengths), 6))
    dense = torch.randn(6, 3, dtype=torch.float64, requires_grad=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_sparse, "_is_on_host", lambda tensor: False)
        patch.setattr(_sparse, "_MAX_RUN", 4)
        matrix = SparseMatrix.from_scipy(host, CPU, torch.float64)
        assert matrix.pattern.runs[0].diff().max() <= 4
        results = [
            (product, torch.autograd.grad(product.square().sum(), dense))
            for product in (matrix @ dense, torch.tensor(host.toarray()) @ dense)
        ]
    assert_close(*results)


def neighbourhood(device):
    edges = np.array(nx.barabasi_albert_graph(200, 3, seed=0).edges).T
    rng = np.random.default_rng(0)
    features = sp.random_array((200, 4), density=0.2, format="csr", random_state=rng)
    graph = Graph(edges, features, edge_attr=rng.random((edges.shape[1], 2)))
    return (
        InputEncoding.learn(record_of(graph), None, True)
        .on_host(record_of(graph), device)
        .around(np.arange(9), (3, 3), 0)
    )


@pytest.mark.parametrize("cls", [GCN, GIN, GINE, GAT, GraphSAGE])
@pytest.mark.parametrize(
    "view", [EdgeRemoving(), EdgeAdding(), with_shuffled_twins], ids=["ER", "EA", "DGI"]
)
def test_a_mini_batch_of_nodes_never_waits_for_the_device(cls, view, monkeypatch):
    encoder = cls(4, 8, **{"edge_dim": 2} if cls is GINE else {})

    def run(device):
        torch.manual_seed(0)
        rows = encoder.to(device)._embed_seeds(view(neighbourhood(torch.device(device))))
        return rows, torch.autograd.grad(rows.square().sum(), list(encoder.parameters()))

    plain = run("cpu")
    monkeypatch.setattr(_sparse, "_is_on_host", lambda tensor: False)
    assert_close(run("cpu"), plain, atol=1e-4, rtol=1e-4)
    assert run("meta")[0].shape == plain[0].shape  # Any read of a meta tensor fails.


class Watch(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.seen = set()

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        result = function(*args, **(kwargs or {}))
        tensors = (leaf for leaf in tree_leaves(result) if isinstance(leaf, torch.Tensor))
        self.seen |= {(function.__name__, tensor.dtype) for tensor in tensors}
        return result


@pytest.mark.parametrize("cls", [GINE, GAT])
def test_under_bfloat16_a_hub_s_sums_are_taken_in_float32(cls):
    star = np.array(nx.star_graph(3000).edges).T
    graph = GraphBatch.from_graphs(Graph(star, np.ones((3001, 4)), edge_attr=np.ones((3000, 2))))
    encoder = cls(4, 8, n_layers=1, **{"edge_dim": 2} if cls is GINE else {})
    features, gradients = torch.rand(3001, 4, requires_grad=True), []
    for is_coarse in (False, True):
        with Watch() as watch:
            with torch.autocast("cpu", torch.bfloat16, enabled=is_coarse):
                pooled = encoder.embed_graphs(graph.with_features(features))
            gradients += torch.autograd.grad(pooled.sum(), features)
    coarse = {name for name, dtype in watch.seen if dtype == torch.bfloat16}
    assert coarse
    assert not [name for name in coarse if "index" in name or "scatter" in name]
    assert pooled.dtype == torch.float32
    assert (gradients[1][0] - gradients[0][0]).norm() < 0.05 * gradients[0][0].norm()


def test_a_step_needs_no_float64_which_apple_s_gpus_lack():
    graph, encoder = GraphBatch.from_graphs(nx.wheel_graph(20)), GCN(1, 4)
    with Watch() as watch:
        views = (encoder(view(graph)) for view in (Identity(), RWSampling(walk_length=3)))
        InfoNCELoss(mining=Ring())(*views).backward()
    assert torch.float64 not in {dtype for _, dtype in watch.seen}
