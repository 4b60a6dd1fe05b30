import pytest

from tests.test_examples import run_example


def test_a_trial_trains_once(monkeypatch, capsys, trainings):
    pytest.importorskip("optuna")
    arguments = ["--trials", "2", "--max-epochs", "2"]
    output = run_example("optuna_search.py", monkeypatch, capsys, *arguments)
    assert len(trainings) == 2
    assert float(output.split()[-1]) > 0.8
