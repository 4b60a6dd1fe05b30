"""Model files as a stranger could write them."""

import io
import json
import zipfile

import numpy as np
import skops.io
from sklearn.preprocessing import FunctionTransformer

from skgcl._storage import MODEL_FILE
from skgcl._storage._archive import Call


def write_skops(path, content):
    arguments = {"content": np.frombuffer(content, np.uint8), "parts": []}
    MODEL_FILE.write(path, Call("Skops", arguments))
    return path


def unchecked(path, estimator):
    """Store an estimator without save's own refusals."""
    return write_skops(path, skops.io.dumps(estimator))


def node(loader, name, **rest):
    module, _, cls = name.rpartition(".")
    return {"__loader__": loader, "__module__": module, "__class__": cls} | rest


def plain(value):
    return node("JsonNode", "builtins.str", content=json.dumps(value), is_json=True)


def call(name, *arguments):
    content = node("TupleNode", "builtins.tuple", content=[plain(each) for each in arguments])
    return node("ConstructorFromReduceNode", name, content=content)


def holding(path, payload, **changes):
    """Store a harmless step that holds one hand-written node of skops' schema."""
    with zipfile.ZipFile(io.BytesIO(skops.io.dumps(FunctionTransformer()))) as archive:
        schema = json.loads(archive.read("schema.json")) | changes
    schema["content"]["content"]["kw_args"] = payload
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("schema.json", json.dumps(schema))
    return write_skops(path, content.getvalue())
