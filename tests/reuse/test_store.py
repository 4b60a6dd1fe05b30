"""The store of fits, with each of its back ends."""

import pytest

from skgcl import Graph
from skgcl._graph import record_of
from skgcl._reuse import FitStore, StoreKey, _workers
from tests.helpers import ring

KEY = StoreKey("fit", lambda: "fit-on-a-ring")


@pytest.fixture
def compute(monkeypatch, tmp_path):
    monkeypatch.setattr(_workers, "_folder", lambda: tmp_path / "workers")

    def compute():
        compute.n_calls += 1
        return [1, 2]

    compute.n_calls = 0
    return compute


def new_graph():
    return record_of(Graph(ring(4)))


def test_a_graph_keeps_a_fit_that_no_caller_can_change(compute):
    store = FitStore(new_graph())
    key = StoreKey("fit", lambda: pytest.fail("The data need no hash."))
    for _ in range(3):
        result = store.get(key, compute)
        assert result == [1, 2]
        result.clear()
    assert compute.n_calls == 1
    store.get(StoreKey("another"), compute)
    FitStore(new_graph()).get(key, compute)
    assert compute.n_calls == 3


def test_a_folder_gets_what_the_graph_has_and_serves_other_graphs(compute, tmp_path):
    FitStore(graph := new_graph()).get(KEY, compute)
    for each in (graph, new_graph()):
        assert FitStore(each, tmp_path / "memory").get(KEY, compute) == [1, 2]
    assert compute.n_calls == 1


def test_workers_share_a_fit(compute, monkeypatch):
    monkeypatch.setattr(_workers, "is_worker", lambda: True)
    assert [FitStore(new_graph()).get(KEY, compute) for _ in range(2)] == [[1, 2]] * 2
    assert compute.n_calls == 1


def test_a_key_without_a_name_stays_in_the_process(compute, monkeypatch, tmp_path):
    monkeypatch.setattr(_workers, "is_worker", lambda: True)
    for _ in range(2):
        FitStore(new_graph(), tmp_path / "memory").get(StoreKey("own code"), compute)
    assert compute.n_calls == 2
    assert not list(tmp_path.iterdir())


def test_a_failed_fit_is_not_stored(compute, tmp_path):
    store = FitStore(new_graph(), tmp_path / "memory")
    with pytest.raises(ZeroDivisionError):
        store.get(KEY, lambda: 1 / 0)
    assert store.get(KEY, compute) == [1, 2]


def test_a_fit_that_goes_into_a_folder_is_not_copied_for_its_own_process(tmp_path):
    fit, key = {"weights": [1.0]}, StoreKey("key", lambda: "name")
    first, second = (FitStore(record_of(Graph([[0], [1]])), str(tmp_path)) for _ in range(2))
    assert first.get(key, lambda: fit) is fit
    assert second.get(key, dict) == fit
