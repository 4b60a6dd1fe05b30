"""Graphs on a device: batches, sampled neighbourhoods and sparse products."""

from skgcl._tensors._batch import GraphBatch, check_batch
from skgcl._tensors._edges import size_in_bytes
from skgcl._tensors._features import Features
from skgcl._tensors._host import ColumnSource, HostGraph, Step
from skgcl._tensors._loader import ALONE, GraphLoader, Shard, count_batches
from skgcl._tensors._node_loader import Loader, NodeLoader
from skgcl._tensors._placing import for_sums, to_device, without_autocast
from skgcl._tensors._sampling import Sampler
from skgcl._tensors._sparse import SparseMatrix
