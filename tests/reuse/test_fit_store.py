from skgcl import Graph
from skgcl._graph import record_of
from skgcl._reuse import FitStore, StoreKey


def test_a_fit_that_goes_into_a_folder_is_not_copied_for_its_own_process(tmp_path):
    fit, key = {"weights": [1.0]}, StoreKey("key", lambda: "name")
    first, second = (FitStore(record_of(Graph([[0], [1]])), str(tmp_path)) for _ in range(2))
    assert first.get(key, lambda: fit) is fit
    assert second.get(key, dict) == fit
