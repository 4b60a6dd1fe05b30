import numpy as np
import pytest
import torch
from hypothesis import given, strategies as st

from skgcl._storage import Archive
from skgcl._storage._archive import Call
from skgcl.exceptions import UnreadableFileError

ARCHIVE = Archive("test", format=2, typed_since=2)
LEAVES = st.none() | st.booleans() | st.integers() | st.text() | st.floats(allow_nan=False)


def read(path, **builders):
    return ARCHIVE.read(path, lambda number: builders, list)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("archive") / "file"


@given(
    st.recursive(
        LEAVES,
        lambda inner: (
            st.lists(inner)
            | st.tuples(inner, inner)
            | st.dictionaries(st.sampled_from(["a", "$call", "$tuple", 3, (1, "b")]), inner)
        ),
        max_leaves=8,
    )
)
def test_nested_values_come_back(path, value):
    ARCHIVE.write(path, [value, np.ones(1)])
    assert read(path)[0] == value


def test_only_the_given_builders_are_called(path):
    ARCHIVE.write(path, [Call("sum", {"values": np.arange(4)})])
    assert read(path, sum=lambda values: values.sum()) == [6]
    with pytest.raises(UnreadableFileError, match="sum"):
        read(path)


@pytest.mark.parametrize(
    ("old", "new"),
    [(b'"F32"', b'"I32"'), (b"[2,3]", b"[3,2]"), (b'"skgcl_format":"2"', b'"skgcl_format":"1"')],
    ids=["type", "shape", "format"],
)
def test_the_checksum_covers_more_than_the_bytes(path, old, new):
    ARCHIVE.write(path, [torch.ones(2, 3)])
    assert old in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old, new))
    with pytest.raises(UnreadableFileError, match="checksum"):
        read(path)
