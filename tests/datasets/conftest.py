from urllib.error import URLError

import pytest

from skgcl.datasets import _source


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    def refuse(url, timeout):
        raise URLError("no network")

    monkeypatch.setattr(_source, "urlopen", refuse)
