import gc
import os
from pathlib import Path

import pytest
import torch
from hypothesis import settings
from threadpoolctl import threadpool_limits

from skgcl import Graph
from skgcl._estimators import _run
from skgcl._reuse import _workers
from tests.helpers import ESTIMATORS, METHODS, communities, small_graphs, using_threads

settings.register_profile("skgcl", max_examples=25, derandomize=True, deadline=None, database=None)
settings.load_profile("skgcl")


def pytest_configure():
    # Tests run in a process for each core. This reaches those and all that they start.
    os.environ["OMP_NUM_THREADS"] = "1"
    os.environ["OMP_WAIT_POLICY"] = "passive"  # A test on two threads shares the cores too.
    torch.set_num_threads(1)
    threadpool_limits(1)


@pytest.hookimpl(tryfirst=True)  # Before -m selects.
def pytest_collection_modifyitems(items):
    further = {cls for cls in METHODS if cls.__name__ not in ("GCL", "DGI", "BGRL")}
    for item in items:
        if item.get_closest_marker("engine"):
            values = item.callspec.params.values()
            if further & {each if isinstance(each, type) else type(each) for each in values}:
                item.add_marker(pytest.mark.slow)


def pytest_collection_finish():
    gc.freeze()  # Or each full collection walks all that the libraries and the tests define.


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda") and not torch.cuda.is_available():
        pytest.skip("needs a CUDA device")
    if item.get_closest_marker("real_data") and not os.environ.get("SKGCL_DATA"):
        pytest.skip("needs SKGCL_DATA")
    torch.manual_seed(0)


@pytest.fixture(params=[1, 2], ids="{} threads".format)
def n_threads(request):
    """Runs a test on one thread, and again on two."""
    with using_threads(request.param):
        yield request.param


@pytest.fixture(scope="session")
def data_home():
    return Path(os.environ["SKGCL_DATA"])


@pytest.fixture(params=ESTIMATORS, ids=lambda cls: cls.__name__)
def estimator_class(request):
    return request.param


@pytest.fixture(params=METHODS, ids=lambda cls: cls.__name__)
def method(request):
    return request.param


@pytest.fixture
def graph():
    return Graph.from_pyg(communities())


@pytest.fixture
def labels():
    return communities().y.numpy()


@pytest.fixture(params=["nodes", "graphs"])
def samples(request, graph, labels):
    """X and y, for each kind of sample."""
    return (graph.nodes, labels) if request.param == "nodes" else small_graphs(36)


@pytest.fixture
def trainings(monkeypatch, tmp_path):
    """A list that grows by one with each run of the training loop."""
    runs, train = [], _run.train

    def counting(*args, **kwargs):
        runs.append(kwargs)
        return train(*args, **kwargs)

    monkeypatch.setattr(_run, "train", counting)
    # The workers of an earlier test may be alive, with fits that this one would reuse.
    monkeypatch.setattr(_workers, "_folder", lambda: tmp_path / "no workers")
    return runs
