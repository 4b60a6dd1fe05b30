"""The kinds of sample, and the door through which X becomes one of them."""

from skgcl._samples._budget import (
    Placement,
    bytes_to_train_whole,
    encoded_width,
    explaining_memory,
    is_out_of_memory,
    piece_size,
)
from skgcl._samples._convert import as_samples
from skgcl._samples._kinds import Encoded, GraphSamples, NodeSamples, PairSamples, Samples
