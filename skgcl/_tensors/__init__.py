"""Graphs on a device: batches, sampled neighbourhoods and sparse products."""

from skgcl._tensors._batch import GraphBatch, check_batch
from skgcl._tensors._batch_ops import (
    bare_like,
    boundaries_of,
    count_seeds,
    edges_of,
    features_of,
    has_one_hot_columns,
    hop_sizes_of,
    membership_of,
    origin_of,
    permutation_within_graphs,
    reduce_by_graph,
    seeds_of,
    source_of,
    with_derived_edges,
    with_edges,
    with_features,
    with_shuffled_twins,
)
from skgcl._tensors._features import Features
from skgcl._tensors._host import ColumnSource, HostGraph, Step
from skgcl._tensors._loader import ALONE, GraphLoader, Shard, count_batches, sharded_loader
from skgcl._tensors._node_loader import Loader, NodeLoader
from skgcl._tensors._placing import for_sums, sent, to_device, without_autocast
from skgcl._tensors._sampling import Sampler
from skgcl._tensors._sparse import SparseMatrix, for_products, times
from skgcl._tensors._spreading import ENTRIES_AT_ONCE, spreading
