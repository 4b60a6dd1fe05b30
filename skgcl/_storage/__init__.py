"""Files without pickle: the archive, what it may hold, and every migration from older forms."""

from skgcl._storage._archive import Archive
from skgcl._storage._graph_file import GRAPH_FILE
from skgcl._storage._hashing import graph_hash, model_hash
from skgcl._storage._history import History, as_skorch, as_stored, pack_history, unpack_history
from skgcl._storage._load import load
from skgcl._storage._migrations import released_class
from skgcl._storage._records import (
    Choices,
    OwnCode,
    allow_subclasses,
    estimator_record,
    network_record,
    record,
    register,
)
from skgcl._storage._save import MODEL_FILE, save
from skgcl._storage._trust import trust
