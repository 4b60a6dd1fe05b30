"""Names, homes, options and downloads."""

import shutil
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, build_opener

import pytest

from skgcl.datasets import _source, load_dataset
from tests.datasets.files import write_arxiv, write_tu


def listing(folder):
    return sorted(folder.rglob("*"))


@pytest.fixture
def served(monkeypatch):
    """Bodies by file name, which a server on loopback gives in answer to every download."""
    bodies = {}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = bodies.get(self.path.rpartition("/")[2])
            if body is None:
                return self.send_error(404)
            self.send_response(200)
            self.send_header("Content-Length", len(body) + (body in (b"cut", b"stall")))
            self.end_headers()
            self.wfile.write(body)
            time.sleep(0.5 * (body == b"stall"))

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:

        def open_locally(url, timeout):
            local = f"http://127.0.0.1:{server.server_port}{urlsplit(url).path}"
            return build_opener(ProxyHandler({})).open(local, timeout=timeout)

        monkeypatch.setattr(_source, "urlopen", open_locally)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield bodies
        server.shutdown()


def zipped(folder):
    with open(shutil.make_archive(folder, "zip", folder.parent, folder.name), "rb") as file:
        return file.read()


@pytest.mark.parametrize("name", ["MUTAG", " mutag", "tu/Mutag", "TU-MUTAG"])
def test_a_name_may_be_written_in_many_ways_and_a_load_writes_nothing(tmp_path, name, capsys):
    write_tu(tmp_path / "TU/MUTAG/raw", "MUTAG")
    before = listing(tmp_path)
    assert [load_dataset(name, str(tmp_path)).name for _ in range(2)] == ["MUTAG"] * 2
    assert listing(tmp_path) == before
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("ogbg-hiv", {}, "Did you mean .*'ogbg-molhiv'"),
        ("planetoid", {}, "'Cora', 'CiteSeer', 'PubMed'"),
        ("zzzzzz", {}, "MoleculeNet.*'TU/NAME'"),
        ("TU/../Cora", {}, "No data set"),
        ("OGBN-MAG", {}, "several types of node"),
        ("Cora", {"random_state": 0}, "random_state=0 has no effect on Cora"),
        ("ESOL", {"use_attributes": True}, "only on the TU sets"),
        ("PCQM4M-10K", {"n_samples": 5}, "only on 'PCQM4M'"),
        ("PCQM4M", {"n_samples": 0}, "at least 1"),
    ],
)
def test_bad_requests_are_refused(tmp_path, name, options, message):
    with pytest.raises(ValueError, match=message):
        load_dataset(name, tmp_path, **options)


def test_the_home_is_the_argument_or_the_variable_or_the_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    for given, variable, home in [("a", "b", "a"), (None, "b", "b"), (None, "", "skgcl")]:
        monkeypatch.setenv("SKGCL_DATA", variable and str(tmp_path / variable))
        with pytest.raises(FileNotFoundError) as error:
            load_dataset("WikiCS", given and tmp_path / given)
        assert str(tmp_path / home / "WikiCS/raw/data.json") in str(error.value)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("PubMed", ["planetoid/raw/master/data/ind.pubmed.allx", "Planetoid/PubMed/raw"]),
        ("lipo", ["datasets/Lipophilicity.csv", "MoleculeNet/lipo/raw/Lipophilicity.csv"]),
        ("TU/Letter-low", ["/Letter-low.zip", "TU/Letter-low/raw", "Letter-low_A.txt"]),
        ("ogbn-arxiv", ["/arxiv.zip", "OGB/ogbn_arxiv", "split/time/test.csv.gz"]),
    ],
)
def test_offline_the_error_says_what_to_put_where(tmp_path, name, words):
    with pytest.raises(FileNotFoundError, match="no network") as error:
        load_dataset(name, tmp_path)
    assert all(word in str(error.value) for word in words)
    assert listing(tmp_path) == []


def test_archives_are_downloaded_once_and_only_if_allowed(tmp_path, served):
    write_tu(tmp_path / "DD", "DD")
    write_arxiv(tmp_path / "arxiv")
    served.update({f"{name}.zip": zipped(tmp_path / name) for name in ("DD", "arxiv")})
    home = tmp_path / "new/home"
    with pytest.raises(FileNotFoundError, match="download_if_missing is False"):
        load_dataset("DD", home, download_if_missing=False)
    for _ in range(2):
        assert load_dataset("dd", home).X[0].n_features == 4
        assert len(load_dataset("ogbn-arxiv", home).X) == 4
        served.clear()
    assert not list(tmp_path.rglob(".download*"))


def test_only_the_missing_files_are_downloaded(tmp_path, served):
    (folder := tmp_path / "Airports/usa/raw").mkdir(parents=True)
    (folder / "labels-usa-airports.txt").write_text("node label\n1 0\n2 1\n")
    served["usa-airports.edgelist"] = b"1 2\n"
    assert load_dataset("usa", tmp_path).X.graph.n_edges == 2


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (None, "404"),
        (b"cut", "ended after 3 of 4 bytes"),
        (b"stall", "timed out"),
        (b"<html>", "not a zip"),
        (b"PK\x05\x06" + bytes(18), "did not hold them"),
    ],
)
def test_a_failed_download_leaves_nothing(tmp_path, served, monkeypatch, body, cause):
    monkeypatch.setattr(_source, "_TIMEOUT", 0.2 if body == b"stall" else 10)
    served["DD.zip"] = body
    with pytest.raises(FileNotFoundError, match=cause):
        load_dataset("DD", tmp_path)
    assert listing(tmp_path) == []


def test_damaged_files_are_named(tmp_path):
    write_arxiv(tmp_path / "OGB/ogbn_arxiv")
    path = tmp_path / "OGB/ogbn_arxiv/raw/edge.csv.gz"
    path.write_bytes(path.read_bytes()[:-12])
    with pytest.raises(ValueError, match=r"ogbn_arxiv cannot be read.*delete them"):
        load_dataset("ogbn-arxiv", tmp_path)
    write_tu(tmp_path / "TU/DD/raw", "DD", graph_labels=[0, 1])
    with pytest.raises(ValueError, match="2 targets for 3 samples"):
        load_dataset("DD", tmp_path)
